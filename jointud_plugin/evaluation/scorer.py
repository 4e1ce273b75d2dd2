"""Asking the official CoNLL 2018 scorer about one stretch.

udtools is under the GPL, so nothing but scoring imports this module.
"""

import io
import sys
from collections.abc import Collection, Sequence
from typing import Any
from unicodedata import normalize

from udtools import udeval

from jointud_plugin.evaluation.stretches import Stretch
from jointud_plugin.ud.sentences import DEPREL, FORM, HEAD, ID, MAX_WORDS, XPOS, Row, Sentence

UNIVERSAL_FEATURES: Collection[str] = udeval.UNIVERSAL_FEATURES
"""The only features that the scores count."""

_UNATTACHED = object()
"""The head of a word that a system left without one. It matches no gold head."""


def count_matches(stretch: Stretch, metrics: Collection[str], trees: bool) -> list[tuple[int, int]]:
    """For each metric, how many items are right, and how many the two sides have in all."""
    results = udeval.evaluate(_load(stretch.gold, trees), _load(stretch.predicted, trees))
    return [
        (results[metric].correct, results[metric].gold_total + results[metric].system_total)
        for metric in metrics
    ]


def align_words(stretch: Stretch) -> dict[int, int]:
    """The predicted word that the scorer matches with each gold word, if there is one.

    Words are numbered from 0 through the stretch.
    """
    if _tokenization(stretch.gold) == _tokenization(stretch.predicted):
        return {index: index for index in range(sum(len(s.words) for s in stretch.gold))}
    # The scorer does not return its alignment, but it compares the tags of just the matched words.
    matches: dict[int, int] = {}
    sides = _load(stretch.gold, trees=False), _load(stretch.predicted, trees=False)
    for side in sides:
        for index, word in enumerate(side.words):
            word.columns[XPOS] = _RecordingTag(index, matches)
    udeval.evaluate(*sides)
    return matches


class _RecordingTag:
    """Stands for a word's tag, and notes which word's tag it is compared with."""

    def __init__(self, index: int, matches: dict[int, int]) -> None:
        self.index, self.matches = index, matches

    def __eq__(self, other: Any) -> bool:
        self.matches[self.index] = other.index
        return True


def _scored_rows(sentence: Sentence) -> list[Row]:
    """Words and multiword tokens, but not comments or empty nodes."""
    return [row for row in sentence.rows if len(row) > 1 and "." not in row[ID]]


def _tokenization(sentences: Sequence[Sentence]) -> list[tuple[str, str]]:
    return [(row[ID], row[FORM]) for sentence in sentences for row in _scored_rows(sentence)]


def _load(sentences: Sequence[Sentence], trees: bool) -> Any:
    """The scorer insists on heads, so a word that has none is loaded as one more root."""
    # It walks trees by recursion.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 2 * MAX_WORDS))
    lines = []
    for sentence in sentences:
        for row in _scored_rows(sentence):
            head = row[HEAD] if trees and row[HEAD] != "_" else "0"
            lines.append("\t".join([*row[:HEAD], head, row[DEPREL], "_", "_\n"]))
        lines.append("\n")
    text = io.StringIO(normalize("NFD", "".join(lines)))
    loaded = udeval.load_conllu(text, "", {"multiple_roots_okay": True})
    rows = (row for sentence in sentences for row in sentence.words)
    for word, row in zip(loaded.words, rows, strict=True):
        if row[HEAD] == "_":
            word.parent = _UNATTACHED
    return loaded
