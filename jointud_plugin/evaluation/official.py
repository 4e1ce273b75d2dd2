"""The CoNLL 2018 metrics, from the official scorer.

udtools is under the GPL, so nothing but scoring imports this module.
"""

import io
import sys
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from udtools import udeval

from jointud_plugin.annotation.annotator import Annotator
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import PathLike
from jointud_plugin.ud.sentences import (
    COLUMNS,
    DEPREL,
    FORM,
    HEAD,
    ID,
    MAX_WORDS,
    Sentence,
    blank_row,
)
from jointud_plugin.ud.spacing import running_text

_TREE = ("head", "deprel")
NEEDS = {
    "Tokens": (),
    "Sentences": (),
    "Words": (),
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


class Evaluation(NamedTuple):
    gold: list[Sentence]
    predicted: list[Sentence]
    columns: list[str]
    """Those that are both predicted and in the gold file."""
    scores: dict[str, float | None]
    """F1 in percent, or None where a metric cannot be had."""


def evaluate(annotator: Annotator, gold: list[Sentence], source: PathLike, raw: bool) -> Evaluation:
    """The model sees only the forms or, if `raw`, only the text."""
    unlabelled = annotator.split(running_text(gold), "text") if raw else map(_forms_only, gold)
    predicted = list(annotator.label(unlabelled))
    written = [*annotator.columns, *(_TREE if raw and annotator.udpipe_parses else ())]
    columns = [column for column in written if _is_annotated(gold, column)]
    scores = score(gold, predicted, columns, source)
    if not raw:
        scores |= dict.fromkeys(("Tokens", "Sentences", "Words"))
    return Evaluation(gold, predicted, columns, scores)


def score(
    gold: Sequence[Sentence],
    predicted: Sequence[Sentence],
    columns: Collection[str],
    source: PathLike,
) -> dict[str, float | None]:
    # The scorer walks trees by recursion.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 2 * MAX_WORDS))
    try:
        found = udeval.evaluate(*(_load(side, "head" in columns) for side in (gold, predicted)))
    except udeval.UDError as error:
        raise JointUDError(
            f"{source}: the scorer refuses it: {' '.join(str(error).split())}"
        ) from error
    return {
        metric: 100 * found[metric].f1 if all(column in columns for column in needs) else None
        for metric, needs in NEEDS.items()
    }


def _forms_only(sentence: Sentence) -> Sentence:
    rows = [blank_row(row[ID], row[FORM]) if len(row) > 1 else row for row in sentence.rows]
    return Sentence(rows, [row for row in rows if row[ID].isdecimal()], sentence.line)


def _is_annotated(gold: Sequence[Sentence], column: str) -> bool:
    index = COLUMNS.index(column)
    filled = (word[index] != "_" for sentence in gold for word in sentence.words)
    return all(filled) if column == "head" else any(filled)


def _load(sentences: Sequence[Sentence], trees: bool) -> Any:
    """The scorer insists on trees, so where they are not compared both sides get a flat one."""
    text = io.StringIO()
    for sentence in sentences:
        for row in sentence.rows:
            if len(row) > 1 and "." not in row[ID]:
                cells = [*row[: DEPREL + 1], "_", "_"]
                if not trees:
                    cells[HEAD] = "0" if row[ID] == "1" else "1"
                text.write(normalize("NFC", "\t".join(cells)) + "\n")
        text.write("\n")
    text.seek(0)
    return udeval.load_conllu(text, "", {"multiple_roots_okay": True})
