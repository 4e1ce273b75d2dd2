"""Scores as the commands print them, and as they write them in JSON."""

import re
from textwrap import shorten
from typing import Any

from jointud_plugin.evaluation.comparison import Comparison
from jointud_plugin.evaluation.official import Evaluation
from jointud_plugin.evaluation.resampling import Interval
from jointud_plugin.ud.sentences import FORM, Sentence

LETTERS = "AB"
"""What two systems are called."""
_PRINTED_SENTENCES = 5
_SENTENCE_WIDTH = 60
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

Cells = list[list[str]]
"""A table's rows, the headings first."""


def score_cells(evaluation: Evaluation) -> Cells:
    """One system's scores with their intervals."""
    return [
        ["Metric", "F1", "95% interval"],
        *(
            [metric, _number(score), _interval(evaluation.intervals[metric])]
            for metric, score in evaluation.scores.items()
        ),
    ]


def comparison_cells(comparison: Comparison) -> Cells:
    """Two systems' scores, and each difference with its interval and p-value."""
    evaluations, differences = comparison.evaluations, comparison.differences
    rows = [["Metric", *LETTERS, "A - B", "95% interval", "p"]]
    for metric in evaluations[0].scores | evaluations[1].scores:
        row = [metric, *(_number(evaluation.scores.get(metric)) for evaluation in evaluations)]
        if metric in differences:
            value, interval, p = differences[metric]
            row += [
                f"{value:+.2f}",
                _interval(interval, "+"),
                "<0.001" if p < 0.001 else f"{p:.3f}",
            ]
        rows.append(row + [""] * (len(rows[0]) - len(row)))
    return rows


def score_table(evaluation: Evaluation) -> str:
    """What `allennlp evaluate` prints of one system."""
    return _aligned(score_cells(evaluation))


def comparison_table(comparison: Comparison) -> str:
    """What is printed of two systems: the scores, and the sentences where they differ most."""
    names = map("{0}: {1.name}".format, LETTERS, comparison.evaluations, strict=True)
    parts = ["\n".join(names), _aligned(comparison_cells(comparison)), count_leads(comparison)]
    if shown := comparison.sentences[:_PRINTED_SENTENCES]:
        counts = [[str(item.sentence.line), *map(str, item.right)] for item in shown]
        lines = _aligned([["Gold line", "A right", "B right"], *counts]).split("\n")
        texts = ["Sentence", *(_opening_words(item.sentence) for item in shown)]
        parts.append("\n".join(map("  ".join, zip(lines, texts, strict=True))))
    return "\n\n".join(parts)


def count_leads(comparison: Comparison) -> str:
    """A sentence that says how often the two systems differ, and how often each is better."""
    leads = [sentence.lead for sentence in comparison.sentences]
    total = len(comparison.evaluations[0].gold)
    return (
        f"They differ in {len(leads):,} of {total:,} sentences: A is better in "
        f"{sum(lead > 0 for lead in leads):,}, and B in {sum(lead < 0 for lead in leads):,}."
    )


def comparison_record(comparison: Comparison) -> dict[str, Any]:
    """A comparison as plain values for JSON, with every sentence where the systems differ."""
    return {
        "systems": [
            {"name": system.name, "scores": system.scores, "intervals": system.intervals}
            for system in comparison.evaluations
        ],
        "differences": {
            metric: difference._asdict() for metric, difference in comparison.differences.items()
        },
        "sentences": [
            {"line": item.sentence.line, "right": item.right} for item in comparison.sentences
        ],
    }


def _number(score: float | None) -> str:
    return "n/a" if score is None else f"{score:.2f}"


def _interval(interval: Interval | None, sign: str = "") -> str:
    return f"{interval.low:{sign}.2f} to {interval.high:{sign}.2f}" if interval else ""


def _opening_words(sentence: Sentence) -> str:
    """The start of a sentence, without control characters, which would act on the terminal."""
    text = _CONTROL.sub("?", " ".join(word[FORM] for word in sentence.words))
    return shorten(text, _SENTENCE_WIDTH, placeholder=" ...")


def _aligned(rows: Cells) -> str:
    """Names to the left and numbers to the right."""
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join(
            [
                name.ljust(max(name_width, 9)),
                *(cell.rjust(max(width, 6)) for cell, width in zip(cells, widths, strict=True)),
            ]
        ).rstrip()
        for name, *cells in rows
    )
