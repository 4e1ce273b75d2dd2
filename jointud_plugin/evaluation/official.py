"""The CoNLL 2018 metrics of a model or of sentences that any tool annotated. Needs no torch."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING
from unicodedata import normalize

import numpy as np

from jointud_plugin.evaluation.resampling import Interval, Tally, bootstrap_intervals
from jointud_plugin.evaluation.scorer import align_words, count_matches
from jointud_plugin.evaluation.stretches import Stretch, cut_into_stretches
from jointud_plugin.ud.columns import read_cell
from jointud_plugin.ud.files import PathLike, source_name
from jointud_plugin.ud.sentences import FORM, HEAD, ID, Row, Sentence, blank_row
from jointud_plugin.ud.spacing import running_text

if TYPE_CHECKING:
    from jointud_plugin.annotation.annotator import Annotator
    from jointud_plugin.coding.lexicon import Lexicon

_TREE = ("head", "deprel")
SCORED_COLUMNS = ("lemma", "upos", "xpos", "feats", *_TREE)
SEGMENTATION = ("Tokens", "Sentences", "Words")
NEEDS = {
    **dict.fromkeys(SEGMENTATION, ()),
    "UPOS": ("upos",),
    "XPOS": ("xpos",),
    "UFeats": ("feats",),
    "AllTags": ("upos", "xpos", "feats"),
    "Lemmas": ("lemma",),
    "UAS": ("head",),
    "LAS": _TREE,
    "CLAS": _TREE,
    "MLAS": (*_TREE, "upos", "feats"),
    "BLEX": (*_TREE, "lemma"),
}
"""The columns that each metric compares."""


@dataclass
class Evaluation:
    """One system's output, scored against the gold."""

    gold: list[Sentence]
    predicted: list[Sentence]
    columns: list[str]
    """Those that are both predicted and in the gold file."""
    misc_keys: dict[str, str]
    """The keys of MISC that the system predicts, by the names of their metrics."""
    stretches: list[Stretch]
    tally: Tally
    name: str = "System"
    lexicon: Lexicon | None = None
    """What the system saw in training, if that is known."""

    @cached_property
    def scores(self) -> dict[str, float | None]:
        """F1 in percent, or None where a metric cannot be had."""
        return dict.fromkeys([*NEEDS, *self.misc_keys]) | self.tally.scores()

    @cached_property
    def intervals(self) -> dict[str, Interval | None]:
        """The 95% bootstrap interval of each score, or None where there is no score or sample."""
        return dict.fromkeys(self.scores) | bootstrap_intervals(self.tally)


def evaluate_sentences(
    gold: Iterable[Sentence],
    predicted: Iterable[Sentence],
    source: PathLike,
    *,
    predicted_source: PathLike | None = None,
    columns: Collection[str] | None = None,
    misc_keys: Collection[str] = (),
    gold_tokens: bool = False,
) -> Evaluation:
    """Score `predicted`, which must hold the same text as `gold` but may be split differently.

    The sources name the files in errors. `columns` are those that the system predicts: by
    default, all that it has filled. Each of `misc_keys` that the gold has is scored too. With
    `gold_tokens`, the system was given its tokens and sentences, and gets no score for them.
    """
    gold = [sentence for sentence in gold if sentence.words]
    predicted = [sentence for sentence in predicted if sentence.words]
    in_gold, in_predicted = _filled_columns(gold), _filled_columns(predicted)
    # Where neither side has XPOS or FEATS, `_` is the right value: MLAS and AllTags still count.
    agreed = {"xpos", "feats"} - in_gold - in_predicted
    if any(word[HEAD] == "_" for sentence in gold for word in sentence.words):
        in_gold.discard("head")
    compared = in_gold.intersection(in_predicted if columns is None else columns)
    metrics = [
        metric
        for metric, needs in NEEDS.items()
        if (set(needs) <= compared | agreed and set(needs) & compared)
        or (metric in SEGMENTATION and not gold_tokens)
    ]
    predicted_name = None if predicted_source is None else source_name(predicted_source)
    stretches = cut_into_stretches(gold, predicted, source_name(source), predicted_name)
    misc_metrics = {f"MISC:{key}" if key in NEEDS else key: key for key in misc_keys}
    in_gold_misc = {metric: key for metric, key in misc_metrics.items() if _is_filled(gold, key)}
    counts = [
        count_matches(stretch, metrics, trees="head" in compared)
        + _count_misc_matches(stretch, in_gold_misc.values())
        for stretch in stretches
    ]
    metrics += in_gold_misc
    tally = Tally(
        metrics,
        np.array(counts, dtype=float).reshape(len(stretches), len(metrics), 2),
        np.array([stretch.end for stretch in stretches]),
    )
    in_order = [column for column in SCORED_COLUMNS if column in compared]
    return Evaluation(gold, predicted, in_order, misc_metrics, stretches, tally)


def evaluate(annotator: Annotator, gold: list[Sentence], source: PathLike, raw: bool) -> Evaluation:
    """Score a model, which sees only the forms or, if `raw`, only the text."""
    unlabelled = annotator.split(running_text(gold), "text") if raw else map(_forms_only, gold)
    predicted = list(annotator.label(unlabelled))
    written = [*annotator.columns, *(_TREE if raw and annotator.udpipe_parses else ())]
    scheme = annotator.network.scheme
    evaluation = evaluate_sentences(
        gold, predicted, source, columns=written, misc_keys=scheme.misc_keys, gold_tokens=not raw
    )
    return replace(evaluation, lexicon=scheme.lexicon)


def score(
    gold: Sequence[Sentence],
    predicted: Sequence[Sentence],
    columns: Collection[str],
    source: PathLike,
) -> dict[str, float | None]:
    """Just the scores that `columns` allow."""
    return evaluate_sentences(gold, predicted, source, columns=columns).scores


def misc_of(word: Row, key: str) -> str:
    """The value that is scored for a key of MISC."""
    return normalize("NFC", read_cell(word, key))


def _count_misc_matches(stretch: Stretch, keys: Collection[str]) -> list[tuple[int, int]]:
    """As `count_matches` does for UPOS: on gold tokens, the score is plain accuracy."""
    if not keys:
        return []
    gold, predicted = (
        [word for sentence in side for word in sentence.words]
        for side in (stretch.gold, stretch.predicted)
    )
    pairs = [(gold[index], predicted[match]) for index, match in align_words(stretch).items()]
    return [
        (
            sum(misc_of(word, key) == misc_of(match, key) for word, match in pairs),
            len(gold) + len(predicted),
        )
        for key in keys
    ]


def _forms_only(sentence: Sentence) -> Sentence:
    rows = [blank_row(row[ID], row[FORM]) if len(row) > 1 else row for row in sentence.rows]
    return Sentence(rows, [row for row in rows if row[ID].isdecimal()], sentence.line)


def _filled_columns(sentences: Sequence[Sentence]) -> set[str]:
    return {column for column in SCORED_COLUMNS if _is_filled(sentences, column)}


def _is_filled(sentences: Sequence[Sentence], column: str) -> bool:
    """Whether some word has a value in a column of CoNLL-U, or for a key of MISC."""
    return any(read_cell(word, column) != "_" for s in sentences for word in s.words)
