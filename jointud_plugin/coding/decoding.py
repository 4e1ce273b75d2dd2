"""From a network's scores for some sentences to the values of their columns."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np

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
        """(N, labels of all slots)."""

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


class Analysis(NamedTuple):
    """By column, a value for each of N words and, if asked for, its uncalibrated probability."""

    values: dict[str, Sequence[str]]
    probabilities: dict[str, np.ndarray]


def decode(
    scheme: Scheme,
    sentences: Sequence[Sequence[str]],
    scores: Scores,
    given: Given | None = None,
    probabilities: bool = False,
) -> Analysis:
    forms = list(chain.from_iterable(sentences))
    analysis = Analysis({}, {})

    tag_scores = scores.tags()
    choices = scheme.tags.choose(tag_scores)
    if given and scheme.tags.slots:
        for index, (lemma, wanted) in enumerate(zip(given.lemmas, given.tags, strict=True)):
            if lemma or any(wanted):
                seen = scheme.lexicon.analyses(forms[index])
                bonus = _SEEN_WITH_LEMMA if lemma else _SEEN
                bonuses = {tags: bonus for tags, known in seen if lemma in ("", known)}
                choices[index] = scheme.tags.complete(tag_scores[index], wanted, bonuses)
    tags = scheme.tags.decode(choices)
    for column, values in zip(TAG_COLUMNS, zip(*tags, strict=True), strict=True):
        if column in scheme.columns:
            analysis.values[column] = values
    if probabilities:
        analysis.probabilities.update(scheme.tags.probabilities(tag_scores, choices))

    if scheme.lemmas:
        analysis.values["lemma"], analysis.probabilities["lemma"] = scheme.lemmas.decode(
            forms, tags, lambda rest, texts: scores.lemmas(rest, texts, choices[rest])
        )
    if scheme.relations:
        _parse(scheme.relations, scores, given, analysis, probabilities)
    return analysis


def head_positions(heads: np.ndarray, lengths: Sequence[int]) -> np.ndarray:
    """HEAD values (N) as positions among the N words. A word without one points at itself."""
    starts = np.repeat(np.cumsum(lengths) - lengths, lengths)
    return np.where(heads > 0, starts + heads - 1, np.arange(len(heads)))


def _parse(
    labels: list[str], scores: Scores, given: Given | None, analysis: Analysis, probabilities: bool
) -> None:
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
