"""Mending the best trees of a batch where they break UD's rules, at the least cost in score.

Few words break one, so they are found with arrays and then mended one by one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from jointud_plugin.coding.constraints import PENALTY, Constraints, WordClasses
from jointud_plugin.coding.probabilities import log_softmax
from jointud_plugin.ud import guidelines

_OFFERS, _ATTACHMENTS_TRIED = 3, 10
_UNPLACED = -1


class _Attachment(NamedTuple):
    """One way to attach a word."""

    score: float
    head: int
    label: int
    row: int
    """Which row of relation scores it comes from."""


@dataclass
class Forest:
    """The trees of a batch of N words, which its methods change."""

    constraints: Constraints
    classes: WordClasses
    arcs: np.ndarray
    """(N, T): each word's scores for the words of its sentence, and -inf for padding."""
    starts: np.ndarray
    """(N): the position of the first word of each word's sentence."""
    heads: np.ndarray
    """(N): positions. A root's is its own."""
    movable: np.ndarray
    """(N): false for a root, and for a word whose head was given."""
    score_relations: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """From the positions (P) of some dependents and of heads for them, to scores (P, labels)."""
    labels: np.ndarray = field(init=False)

    def mended(self, scores: np.ndarray) -> np.ndarray:
        """Labels (N) within the rules. `heads`, and `scores` (N, labels) for them, may change."""
        words = np.arange(len(scores))
        self.labels = (scores - self._penalties(words, self.heads)).argmax(axis=1)
        is_suspect = self._conflicts() | (self.labels != scores.argmax(axis=1))
        if is_suspect.any():
            self._reattach(np.flatnonzero(is_suspect), scores)
        if (is_suspect := self._conflicts()).any():
            self._relabel_upwards(np.isin(self.starts, self.starts[is_suspect]), scores)
        if self.constraints.keeps(guidelines.OBLIQUE_OF_NOMINAL):
            self._mend_obliques(scores)
        if self.constraints.keeps(guidelines.PUNCTUATION_CROSSES):
            self._untangle_punctuation()
        return self.labels

    def _penalties(self, words: np.ndarray, heads: np.ndarray) -> np.ndarray:
        """(P, labels): for the rules that a word can break whatever the other words' labels."""
        leftward = (words < heads)[:, None] * self.constraints.leftward_penalties
        return self.classes.tag_penalties[words] + leftward

    def _conflicts(self) -> np.ndarray:
        """(N): a function word and a dependent that it may not have, or two subjects or objects."""
        heads, labels, rules = self.heads, self.labels, self.constraints
        in_conflict = rules.cannot_head[self._negation, labels[heads], labels]
        in_conflict &= heads != np.arange(len(heads))
        in_conflict[heads[in_conflict]] = True
        kinds = rules.single_kind[labels]
        slots = 3 * heads + kinds
        return in_conflict | ((np.bincount(slots)[slots] > 1) & (kinds > 0))

    def _reattach(self, suspects: np.ndarray, scores: np.ndarray) -> None:
        """Take out the suspects, and put them back one by one, each where it scores best.

        They are offered their head, their second best, and the head of their head.
        """
        heads, starts = self.heads[suspects], self.starts[suspects]
        arcs, each = self.arcs[suspects], np.arange(len(suspects))
        others = arcs.copy()
        others[each, heads - starts] = others[each, suspects - starts] = -np.inf
        offered = np.stack([heads, others.argmax(axis=1) + starts, self.heads[heads]], axis=1)
        offered = np.where(self.movable[suspects, None], offered, heads[:, None])
        dependents = np.repeat(suspects, offered.shape[1])
        relations = self.score_relations(dependents, offered.ravel())
        totals = log_softmax(relations) - self._penalties(dependents, offered.ravel())
        totals += np.take_along_axis(log_softmax(arcs), offered - starts[:, None], 1).reshape(-1, 1)
        totals = totals.reshape(len(suspects), -1)
        best = np.argsort(-totals, axis=1, kind="stable")[:, :_ATTACHMENTS_TRIED]
        offer, label = np.divmod(best, relations.shape[1])
        columns = (
            np.take_along_axis(totals, best, 1),
            np.take_along_axis(offered, offer, 1),
            label,
            offer + offered.shape[1] * each[:, None],
        )
        choices = {
            word: list(map(_Attachment, *values, strict=True))
            for word, *values in zip(suspects.tolist(), *(c.tolist() for c in columns), strict=True)
        }
        trees = _Trees(self)
        for _, sentence in groupby(choices, key=self.starts.__getitem__):
            surest_first = sorted(sentence, key=lambda word: -choices[word][0].score)
            tries = [
                trees.try_order(order, choices) for order in (surest_first, surest_first[::-1])
            ]
            chosen = max(tries, key=lambda found: sum(a.score for a in found.values()))
            for word, attachment in chosen.items():
                self.heads[word], self.labels[word] = attachment.head, attachment.label
                scores[word] = relations[attachment.row]

    def _relabel_upwards(self, is_open: np.ndarray, scores: np.ndarray) -> None:
        """This cannot fail: whatever its dependents, a word can be a content word."""
        trees, words = _Trees(self), np.flatnonzero(is_open)
        ranked = np.argsort(self._penalties(words, self.heads[words]) - scores[words], axis=1)
        ranking = dict(zip(words.tolist(), ranked.tolist(), strict=True))
        for word in ranking:
            trees.labels[word] = _UNPLACED
        for word in sorted(ranking, key=lambda word: -len(trees.ancestors(word))):
            fitting = (
                label for label in ranking[word] if trees.fits(word, trees.heads[word], label)
            )
            self.labels[word] = trees.labels[word] = next(fitting, ranking[word][0])

    def _mend_obliques(self, scores: np.ndarray) -> None:
        """What modifies a nominal that is no predicate is `nmod`."""
        is_oblique, is_nmod, is_nominal, is_clausal = self.constraints.oblique_tables
        has_clause = np.zeros(len(self.heads), bool)
        has_clause[self.heads[is_clausal[self.labels]]] = True
        is_plain = self.classes.is_nominal & is_nominal[self.labels] & ~has_clause
        if is_nmod.any() and (wrong := is_oblique[self.labels] & is_plain[self.heads]).any():
            is_guess = scores[wrong].max(axis=1) < PENALTY
            best = np.where(is_nmod, scores[wrong], -np.inf).argmax(axis=1)
            self.labels[wrong] = np.where(is_guess, best, self.labels[wrong])

    def _untangle_punctuation(self) -> None:
        """Give each mark whose arc crosses another the best head with which it does not."""
        words = np.arange(len(self.heads))
        # A root's arc comes from before its sentence.
        heads = np.where(self.heads == words, self.starts - 1, self.heads)
        is_mark = self.constraints.is_punct[self.labels]
        marks = np.flatnonzero(is_mark & self.movable & (np.abs(heads - words) > 1))
        # Another sentence's arcs lie wholly to one side, or touch the last word of this one.
        near = np.minimum(self.starts[marks, None] + np.arange(self.arcs.shape[1]), words[-1])
        tangled = marks[_cross(marks[:, None], heads[marks, None], near, heads[near]).any(axis=1)]
        heads[tangled] = tangled
        for mark in tangled.tolist():
            start = self.starts[mark]
            sentence = start + np.flatnonzero(np.isfinite(self.arcs[mark]))
            ranked = start + np.argsort(-self.arcs[mark, : len(sentence)], kind="stable")
            free = (
                head
                for head in ranked[~is_mark[ranked]].tolist()
                if not _cross(mark, head, sentence, heads[sentence]).any()
                and not self._is_under(head, mark)
            )
            self.heads[mark] = heads[mark] = next(free, self.heads[mark])

    def _is_under(self, word: int, ancestor: int) -> bool:
        while word != ancestor and self.heads[word] != word:
            word = self.heads[word]
        return word == ancestor

    @cached_property
    def _negation(self) -> np.ndarray:
        return self.classes.is_negation.astype(np.intp)


def _cross(
    word: int | np.ndarray, head: int | np.ndarray, others: np.ndarray, their_heads: np.ndarray
) -> np.ndarray:
    """Whether each other arc has one end strictly inside this one, and one strictly outside."""
    sides = [np.sign(end - word) * np.sign(end - head) for end in (others, their_heads)]
    return sides[0] * sides[1] < 0


class _Trees:
    """A forest as lists, in which attachments can be tried."""

    def __init__(self, forest: Forest) -> None:
        self.heads, self.labels = forest.heads.tolist(), forest.labels.tolist()
        self._forest, self._single_kind = forest, forest.constraints.single_kind.tolist()

    def ancestors(self, word: int) -> list[int]:
        """`word`, its head, and so on up to the root."""
        path = [word]
        while self.heads[path[-1]] != path[-1]:
            path.append(self.heads[path[-1]])
        return path

    def fits(self, word: int, head: int, label: int) -> bool:
        """Whether `word` could be attached so, given the labels that are placed."""
        labels, negation = self.labels, self._forest._negation
        cannot_head, kind = self._forest.constraints.cannot_head, self._single_kind[label]
        if head != word and labels[head] != _UNPLACED:
            if cannot_head[negation[word], labels[head], label]:
                return False
        if kind and any(self._single_kind[labels[other]] == kind for other in self._placed(head)):
            return False
        return not any(cannot_head[negation[d], label, labels[d]] for d in self._placed(word))

    def try_order(
        self, words: Sequence[int], choices: dict[int, list[_Attachment]]
    ) -> dict[int, _Attachment]:
        """The attachments that `words` get if each in turn takes its best that fits."""
        heads, chosen = [self.heads[word] for word in words], {}
        for word in words:
            self.labels[word] = _UNPLACED
        for word, old_head in zip(words, heads, strict=True):
            acyclic = (
                c for c in choices[word] if c.head == old_head or word not in self.ancestors(c.head)
            )
            fitting = next((c for c in acyclic if self.fits(word, c.head, c.label)), None)
            # Row 0 of a word's offers is for the head that it has.
            first = choices[word][0]
            chosen[word] = fitting or _Attachment(
                -PENALTY, old_head, int(self._forest.labels[word]), first.row - first.row % _OFFERS
            )
            self.heads[word], self.labels[word] = chosen[word].head, chosen[word].label
        for word, head in zip(words, heads, strict=True):
            self.heads[word] = head
        return chosen

    def _placed(self, head: int) -> list[int]:
        """The dependents of `head` that have a label."""
        start = int(self._forest.starts[head])
        heads = self.heads[start : start + self._forest.arcs.shape[1]]
        return [
            word
            for word, its_head in enumerate(heads, start)
            if its_head == head != word and self.labels[word] != _UNPLACED
        ]
