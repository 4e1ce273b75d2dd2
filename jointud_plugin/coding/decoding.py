"""From a network's scores for some sentences to the values of their columns."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple, Protocol

import numpy as np

from jointud_plugin.coding.batches import Batch, forms_of
from jointud_plugin.coding.edits import Guesses
from jointud_plugin.coding.probabilities import chosen_probability
from jointud_plugin.coding.scheme import Scheme
from jointud_plugin.coding.tags import TAG_COLUMNS
from jointud_plugin.coding.trees import best_tree
from jointud_plugin.ud.examples import NO_HEAD
from jointud_plugin.ud.sentences import NUMERALS

_FORCED = 1e6
_SEEN, _SEEN_WITH_LEMMA = 2.0, 20.0
"""In filling gaps, the bonus for tags that training had for the form, or for form and lemma."""


class Scores(Protocol):
    """A network's view of a batch. N counts the words of all its sentences, end to end."""

    def tags(self) -> np.ndarray:
        """(N, labels of all slots). Asked for once, like `arcs`, so neither need be kept."""

    def lemmas(self, positions: list[int], texts: list[str], choices: np.ndarray) -> Guesses:
        """For the W words at `positions`, given their letters and label ids (W, slots)."""

    def arcs(self) -> list[np.ndarray]:
        """For each sentence, the matrix that `best_tree` takes."""

    def relations(self, heads: np.ndarray) -> np.ndarray:
        """(N, relations), given the position (N) of each word's head; a root's is its own."""


class Given(NamedTuple):
    """Values (N) that the analysis must agree with: empty, or `NO_HEAD`, where there is none."""

    lemmas: list[str]
    tags: list[tuple[str, ...]]
    heads: list[int]

    def part(self, span: slice) -> "Given":
        return Given(self.lemmas[span], self.tags[span], self.heads[span])


class Analysis(NamedTuple):
    """By column, a value for each of N words and, if asked for, its uncalibrated probability."""

    values: dict[str, list[str]]
    probabilities: dict[str, np.ndarray]

    @classmethod
    def joined(cls, parts: Sequence["Analysis"]) -> "Analysis":
        values, probabilities = parts[0]
        return cls(
            {c: [value for part in parts for value in part.values[c]] for c in values},
            {c: np.concatenate([part.probabilities[c] for part in parts]) for c in probabilities},
        )


def decode(
    scheme: Scheme,
    batches: Sequence[Batch],
    scored: Iterable[Scores],
    given: Given | None = None,
    probabilities: bool = False,
) -> Analysis:
    """The analysis of all the batches' words, end to end.

    Words are looked up only when the network has finished: it would empty the processor's cache
    of the dictionaries after each batch.
    """
    forms, kept, starts = forms_of(batches), [], [0]
    chosen, parts = [], []
    for scores in scored:
        tag_scores = scores.tags()
        span = slice(starts[-1], starts[-1] + len(tag_scores))
        own = given and given.part(span)
        chosen.append(_choose_tags(scheme, forms[span], tag_scores, own))
        parts.append(_parse(scheme.relations, scores, own, probabilities))
        if probabilities:
            parts[-1].probabilities.update(scheme.tags.probabilities(tag_scores, chosen[-1]))
        kept.append(scores)
        starts.append(span.stop)

    analysis, choices = Analysis.joined(parts), np.concatenate(chosen)
    tags = scheme.tags.decode(choices)
    for index, column in enumerate(TAG_COLUMNS):
        if column in scheme.columns:
            analysis.values[column] = list(map(itemgetter(index), tags))
    if scheme.lemmas:
        lemmas = scheme.lemmas.decode(forms, tags, partial(_guess, kept, starts, choices))
        analysis.values["lemma"], analysis.probabilities["lemma"] = lemmas
    return analysis


def _guess(
    scored: list[Scores],
    starts: list[int],
    choices: np.ndarray,
    positions: list[int],
    texts: list[str],
) -> Guesses:
    """Ask each batch, which begins at its `starts`, for its own share of `positions`."""
    edges = pairwise(bisect_left(positions, start) for start in starts)
    return Guesses.joined(
        scores.lemmas([p - start for p in positions[a:b]], texts[a:b], choices[positions[a:b]])
        for scores, start, (a, b) in zip(scored, starts, edges, strict=False)
        if a < b
    )


def _choose_tags(
    scheme: Scheme, forms: Sequence[str], scores: np.ndarray, given: Given | None
) -> np.ndarray:
    choices = scheme.tags.choose(scores)
    if given and scheme.tags.slots:
        for index, (lemma, wanted) in enumerate(zip(given.lemmas, given.tags, strict=True)):
            if lemma or any(wanted):
                seen = scheme.lexicon.analyses(forms[index])
                bonus = _SEEN_WITH_LEMMA if lemma else _SEEN
                bonuses = {tags: bonus for tags, known in seen if lemma in ("", known)}
                choices[index] = scheme.tags.complete(scores[index], wanted, bonuses)
    return choices


def head_positions(heads: np.ndarray, lengths: Sequence[int]) -> np.ndarray:
    """HEAD values (N) as positions among the N words. A word without one points at itself."""
    starts = np.repeat(np.cumsum(lengths) - lengths, lengths)
    return np.where(heads > 0, starts + heads - 1, np.arange(len(heads)))


def _parse(labels: list[str], scores: Scores, given: Given | None, probabilities: bool) -> Analysis:
    analysis = Analysis({}, {})
    if not labels:
        return analysis
    found: list[int] = []
    certainty = []
    matrices = scores.arcs()
    for arcs in matrices:
        words = np.arange(len(arcs))
        searched = arcs
        if given:
            wanted = np.array(given.heads[len(found) : len(found) + len(arcs)])
            fixed = wanted != NO_HEAD
            searched = arcs.astype(np.float64)
            searched[words[fixed], head_positions(wanted, [len(arcs)])[fixed]] += _FORCED
        tree = best_tree(searched)
        found += tree
        if probabilities:
            certainty.append(chosen_probability(arcs, head_positions(np.array(tree), [len(arcs)])))

    heads = np.array(found)
    relations = scores.relations(head_positions(heads, [len(arcs) for arcs in matrices]))
    if "root" in labels:
        relations[:, labels.index("root")] += np.where(heads == 0, _FORCED, -_FORCED)
    choices = relations.argmax(axis=1)
    analysis.values["head"] = [NUMERALS[head] for head in found]
    analysis.values["deprel"] = [labels[choice] for choice in choices.tolist()]
    if probabilities:
        analysis.probabilities["head"] = np.concatenate(certainty)
        analysis.probabilities["deprel"] = chosen_probability(relations, choices)
    return analysis
