"""A lemma as a script: edit the characters of a stem, add an ending, and choose a case.

Where the stem stops and what follows it are one choice, so that no two endings are mixed.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from jointud_plugin.coding.probabilities import chosen_probability, sigmoid
from jointud_plugin.coding.starts import StartRules, start_of
from jointud_plugin.coding.words import UNKNOWN, Spelling

Edit = tuple[str, bool, str]
"""Text to insert before a character, whether to keep it, and text to insert after it."""

KEEP: Edit = ("", True, "")
"""The usual edit, and label 0."""

CASES: tuple[Callable[[str], str], ...] = (str.lower, str, str.capitalize)

_DOUBT = 5.0
"""A script is an alternative if it scores within this much of the best."""


class Script(NamedTuple):
    """How one form becomes its lemma."""

    edits: list[Edit]
    """One for each character of the stem, which has at least one."""
    ending: str
    case: int


class ScriptLabels(NamedTuple):
    """The edits and endings that a decoder chooses among."""

    edits: Sequence[Edit] = ()
    endings: Sequence[str] = ()
    starts: Sequence[Sequence[str | None]] = ()
    """The pairs of `StartRules`."""


class ScriptScores[Array: Any](NamedTuple):
    """A decoder's scores for W words of C characters."""

    edits: Array
    """(C, edits)."""
    cases: Array
    """(W, 3)."""
    tails: Array
    """(W, T): the scores of the best ways to end each word, in order."""
    stops: Array
    """(W, T): the length of each tail's stem."""
    endings: Array
    """(W, T): the id of each tail's ending."""


class Guesses(NamedTuple):
    """What a lemma decoder makes of some words. An empty lemma means that it gave up."""

    lemmas: list[str]
    probabilities: np.ndarray
    alternatives: Sequence[tuple[int, str]] = ()
    """Runners-up as (word, lemma), best first."""

    @classmethod
    def joined(cls, parts: Iterable[Guesses]) -> Guesses:
        """The guesses for several groups of words, end to end."""
        lemmas: list[str] = []
        probabilities, alternatives = [], []
        for part in parts:
            alternatives += [(len(lemmas) + word, lemma) for word, lemma in part.alternatives]
            lemmas += part.lemmas
            probabilities.append(part.probabilities)
        return cls(lemmas, np.concatenate(probabilities), alternatives)


def find_script(form: str, lemma: str) -> Script:
    """The script that turns `form` into `lemma`.

    `Hundarna` to `hund` keeps four letters and lower-cases them. Letters that differ only in case
    are kept too, if one of `CASES` then gives the lemma.
    """
    edits, ending = _align([c.lower() for c in form], [c.lower() for c in lemma], lemma)
    written = "".join(map(apply_edit, form, edits, strict=False)) + ending
    for case, change in enumerate(CASES):
        if change(written) == lemma:
            return Script(edits, ending, case)
    return Script(*_align(form, lemma, lemma), CASES.index(str))


def _align(source: Sequence[str], target: Sequence[str], lemma: str) -> tuple[list[Edit], str]:
    """New text goes after the last character that it replaces, or else the one on its left."""
    from rapidfuzz.distance import Indel  # Only training aligns.

    kept, after, before = [False] * len(source), [""] * len(source), ""
    done = written = 0
    blocks = Indel.editops(source, target).as_matching_blocks()
    for (start, lemma_start, size), following in pairwise(blocks):
        goes_on = following.size and following.a == start + size
        if size == 1 and start > done and not goes_on:
            continue  # One letter among dropped ones is chance: it would split an ending in two.
        if start:
            after[start - 1] = lemma[written:lemma_start]
        else:
            before = lemma[:lemma_start]
        done, written = start + size, lemma_start + size
        kept[start:done] = [True] * size
    return [("" if i else before, kept[i], after[i]) for i in range(done or 1)], lemma[written:]


def apply_edit(character: str, edit: Edit) -> str:
    """The text that `edit` makes of one character."""
    before, kept, after = edit
    return before + character * kept + after


def read_scripts(
    labels: ScriptLabels,
    texts: Sequence[str],
    spelling: Spelling,
    scores: ScriptScores,
    rules: StartRules | None = None,
) -> Guesses:
    """Write the best scripts for W words, whose C characters lie as in `spelling`.

    `scores.edits` is overwritten.
    """
    stems, owners, costs, certainty = _stems(labels.edits, texts, spelling, scores)
    tails, cases = scores.tails, scores.cases
    chosen = cases.argmax(axis=1)

    words, first = np.arange(len(texts)), np.zeros(len(texts), dtype=int)
    if rules:
        _keep_to_rules(rules, labels.endings, texts, stems, scores, first)
    case_costs, tail_costs = cases[words, chosen, None] - cases, tails[:, :1] - tails
    totals = (costs[:, None] + tail_costs[owners])[..., None] + case_costs[owners, None]
    # Each word's own script then sorts first, and its runners-up follow those of all the words.
    totals[words, first, chosen] = -np.inf
    close = (totals < _DOUBT).nonzero()
    order = totals[close].argsort(kind="stable")
    stem, tail, case = close[0][order], close[1][order], close[2][order]
    owner, lemmas = owners[stem], []
    parts = stem, scores.stops[owner, tail], scores.endings[owner, tail], case
    for index, stop, ending, case_id in zip(*(part.tolist() for part in parts), strict=True):
        kept = stems[index][:stop]
        text = kept if isinstance(kept, str) else "".join(kept)
        lemmas.append(CASES[case_id](text + labels.endings[ending]))
    return Guesses(
        lemmas[: len(texts)],
        certainty * chosen_probability(tails, first) * chosen_probability(cases, chosen),
        list(zip(owner.tolist(), lemmas, strict=True))[len(texts) :],
    )


def _keep_to_rules(
    rules: StartRules,
    endings: Sequence[str],
    texts: Sequence[str],
    stems: list[Sequence[str]],
    scores: ScriptScores,
    tails: np.ndarray,
) -> None:
    """Where a word's start and ending may not go together, mend its stem or choose another tail."""
    stops = scores.stops[:, 0].tolist()
    for word, (text, ending) in enumerate(zip(texts, scores.endings[:, 0].tolist(), strict=True)):
        stem = stems[word]
        length, start = (0, "") if stem is text else start_of(text, stem[: stops[word]])
        if rules.allows(start, endings[ending]):
            continue
        options = product(enumerate(scores.endings[word].tolist()), (start, ""))
        allowed = (
            (tail, kept) for (tail, end), kept in options if rules.allows(kept, endings[end])
        )
        tails[word], start = next(allowed, (0, ""))
        if not start:
            stems[word] = [*text[:length], *stem[length:]]


class _Stems(NamedTuple):
    """S candidate stems: each of W words with its best edits, then some with one second best."""

    pieces: list[Sequence[str]]
    """For each stem, the text that each character of its word has become."""
    owners: np.ndarray
    """(S): the word that each is a stem of."""
    costs: np.ndarray
    """(S): how much lower each scores than its word's best."""
    certainty: np.ndarray
    """(W): the probability of each word's best edits."""


def _stems(
    edits: Sequence[Edit], texts: Sequence[str], spelling: Spelling, scores: ScriptScores
) -> _Stems:
    owner, starts, edit_scores = spelling.owner, spelling.grid[:, 0], scores.edits
    positions = np.arange(len(owner))
    offsets = positions - starts[owner]
    best = edit_scores.argmax(axis=1)
    margin = edit_scores[positions, best]
    edit_scores[positions, best] = -np.inf
    second = edit_scores.argmax(axis=1)
    margin -= edit_scores[positions, second]
    # Unseen characters stay, and training taught no edits past the stem's end.
    fixed = (spelling.characters <= UNKNOWN) | (offsets >= scores.stops[owner, 0])
    best[fixed], margin[fixed] = 0, np.inf

    def changes(is_changed: np.ndarray, ids: np.ndarray) -> list[tuple[int, int, str]]:
        if not len(where := is_changed.nonzero()[0]):
            return []
        columns = owner[where].tolist(), offsets[where].tolist(), ids[where].tolist()
        return [
            (word, offset, apply_edit(texts[word][offset], edits[label]))
            for word, offset, label in zip(*columns, strict=True)
        ]

    stems: list[Sequence[str]] = list(texts)
    edited: dict[int, list[str]] = {}
    for word, offset, piece in changes(best, best):
        if word not in edited:
            stems[word] = edited[word] = list(texts[word])
        edited[word][offset] = piece
    doubtful = margin < _DOUBT
    for word, offset, piece in changes(doubtful, second):
        stems.append([*stems[word][:offset], piece, *stems[word][offset + 1 :]])
    return _Stems(
        stems,
        np.concatenate([np.arange(len(texts)), owner[doubtful]]),
        np.concatenate([np.zeros(len(texts)), margin[doubtful]]),
        np.multiply.reduceat(sigmoid(margin), starts),
    )
