"""A cross-validation's `report.html`: its scores, and the treebank's likeliest errors."""

from pathlib import Path

from markupsafe import Markup

from jointud_plugin.crossvalidation.plan import Plan
from jointud_plugin.crossvalidation.scores import Result, Scores
from jointud_plugin.crossvalidation.suspects import Findings, Suspect
from jointud_plugin.evaluation.tables import score_cells
from jointud_plugin.reports.pages import Figures, plot, write_page
from jointud_plugin.ud.drawing import draw_tree
from jointud_plugin.ud.sentences import COLUMNS

_SUSPECTS_PER_COLUMN, _VARIATIONS, _PLACES_PER_VALUE = 50, 100, 3
_CURVE_METRICS = ("UPOS", "UFeats", "Lemmas", "LAS")


def write_crossvalidation_report(
    path: Path, plan: Plan, scores: Scores, findings: Findings
) -> None:
    """Write the page. It shows the first suspects of each column; `suspects.tsv` has them all."""
    by_column = {
        column.upper(): suspects
        for column in COLUMNS
        if (suspects := [suspect for suspect in findings.suspects if suspect.column == column])
    }
    write_page(
        path,
        "crossvalidation.html",
        title=f"Cross-validation: {plan.name}",
        files=list(dict.fromkeys(entry.file for entry in plan.entries)),
        sentences=len(plan.entries),
        by_document=plan.folds.by_document,
        scores=scores,
        score_cells=score_cells,
        metrics=[name for name, score in scores.overall.scores.items() if score is not None],
        curves=_curves(scores.curve),
        suspects=by_column,
        shown=_SUSPECTS_PER_COLUMN,
        describe=_describe_value,
        tree=_tree,
        variations=findings.variations,
        shown_variations=_VARIATIONS,
        places=_PLACES_PER_VALUE,
        words=findings.words,
    )


def _curves(curve: list[Result]) -> Figures:
    """A figure for each main metric: its score and interval by the amount of training data."""
    figures: Figures = {}
    sizes = [point.words for point in curve]
    for metric in _CURVE_METRICS if curve else ():
        scores = [score for _, point in curve if (score := point.scores[metric]) is not None]
        if len(scores) < len(curve):
            continue
        with plot(figures, metric, width=3.1) as axes:
            axes.plot(sizes, scores, "o-")
            for words, evaluation in curve:
                if interval := evaluation.intervals[metric]:
                    axes.vlines(words, *interval)
            axes.set_xscale("log")
            axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
            axes.set_xticks([], minor=True)
            axes.set_xlabel("training words")
    return figures


def _describe_value(suspect: Suspect, value: str) -> str:
    """A value for the reader: a head with its word, and FEATS without the undisputed features."""
    if suspect.column == "feats":
        agreed = set(suspect.given.split("|")) & set(suspect.predicted.split("|"))
        return " ".join(feature for feature in value.split("|") if feature not in agreed) or "_"
    if suspect.column != "head":
        return value
    return f"{value} {suspect.word.entry.example.form[int(value) - 1] if int(value) else '(root)'}"


def _tree(suspect: Suspect) -> Markup:
    """The treebank's own tree, with the suspect marked. The drawing escapes its text."""
    return Markup(draw_tree(suspect.word.entry.sentence, marked={suspect.word.number}))
