"""A lemma as one edit for each character of its form."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from jointud_plugin.coding.probabilities import sigmoid
from jointud_plugin.coding.words import UNKNOWN, Arrays

Edit = tuple[str, str, str]
"""Text to insert before the character, what to do with it, and text to insert after it."""

LOWER: Edit = ("", "lower", "")
"""The usual edit, and label 0. It covers caseless characters, so that case is seldom a choice."""

_ACTIONS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "keep": str,
    "upper": str.upper,
    "drop": lambda _: "",
}
_MAX_DOUBTS = 3
_DOUBT = 5.0
"""A second-best edit is an alternative if it scores within this much of the best."""


class Guesses(NamedTuple):
    """What a lemma decoder makes of some words. An empty lemma means that it gave up."""

    lemmas: list[str]
    probabilities: np.ndarray
    alternatives: dict[int, list[str]]
    """Runners-up, best first, for the words that have any."""


def find_edits(form: str, lemma: str) -> list[Edit]:
    """Keep what the two have in common, and drop the rest of the form.

    New text goes after the last character that it replaces, or else after the one on its left.
    """
    from rapidfuzz.distance import Levenshtein  # Only training aligns.

    actions, after, before = ["drop"] * len(form), [""] * len(form), ""
    blocks = Levenshtein.editops([c.lower() for c in form], [c.lower() for c in lemma])
    done = written = 0
    for start, lemma_start, size in blocks.as_matching_blocks():
        if size == 1 and start > done:
            continue  # One letter after a dropped one is chance: it would split an ending in two.
        if start:
            after[start - 1] += lemma[written:lemma_start]
        else:
            before = lemma[:lemma_start]
        for index, wanted in enumerate(lemma[lemma_start : lemma_start + size], start):
            fits = (name for name, act in _ACTIONS.items() if act(form[index]) == wanted)
            actions[index] = next(fits, "drop")
            after[index] = wanted if actions[index] == "drop" else ""
        done, written = start + size, lemma_start + size
    return [("" if i else before, actions[i], after[i]) for i in range(len(form))]


def apply_edit(character: str, edit: Sequence[str]) -> str:
    before, action, after = edit
    return before + _ACTIONS[action](character) + after


def read_edits(
    edits: Sequence[Edit], texts: Sequence[str], spelling: Arrays, scores: np.ndarray
) -> Guesses:
    """Apply the best edits. `scores` (C, edits), which is overwritten, follows `spelling`."""
    text, owner = "\0".join(texts) + "\0", spelling["owner"]
    positions = np.arange(len(text))
    best = scores.argmax(axis=1)
    margin = scores[positions, best]
    scores[positions, best] = -np.inf
    second = scores.argmax(axis=1)
    margin -= scores[positions, second]
    best[spelling["remaining"] == 0] = 0
    margin[spelling["characters"] <= UNKNOWN] = np.inf

    pieces = list(map(str.lower, text))
    changed = np.flatnonzero(best)
    for position, label in zip(changed.tolist(), best[changed].tolist(), strict=True):
        pieces[position] = apply_edit(text[position], edits[label])
    for position in np.flatnonzero(spelling["characters"] == UNKNOWN).tolist():
        if edits[best[position]][1] != "lower":
            pieces[position] = text[position]

    doubts: dict[int, list[tuple[float, int, str]]] = {}
    doubtful = np.flatnonzero(margin < _DOUBT)
    columns = (doubtful, owner[doubtful], margin[doubtful], second[doubtful])
    for position, word, cost, label in zip(*(c.tolist() for c in columns), strict=True):
        piece = apply_edit(text[position], edits[label])
        if piece != pieces[position]:
            doubts.setdefault(word, []).append((cost, position, piece))
    starts = spelling["grid"][:, 0]
    alternatives = {
        word: _alternatives(pieces, int(starts[word]), len(texts[word]), found)
        for word, found in doubts.items()
    }
    probabilities = np.multiply.reduceat(sigmoid(margin), starts)
    return Guesses("".join(pieces).split("\0")[:-1], probabilities, alternatives)


def _alternatives(
    pieces: list[str], start: int, length: int, doubts: list[tuple[float, int, str]]
) -> list[str]:
    doubts = sorted(doubts)[:_MAX_DOUBTS]
    found = []
    for count in range(1, len(doubts) + 1):
        for changes in combinations(doubts, count):
            word, total = pieces[start : start + length], 0.0
            for cost, position, piece in changes:
                word[position - start] = piece
                total += cost
            if total < _DOUBT:
                found.append((total, "".join(word)))
    return [lemma for _, lemma in sorted(found)]
