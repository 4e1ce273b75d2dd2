"""HEAD and DEPREL: the best tree of each sentence, and then a relation for each of its arcs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from jointud_plugin.coding.accuracy import compare
from jointud_plugin.coding.constraints import PENALTY, Constraints
from jointud_plugin.coding.probabilities import chosen_probability
from jointud_plugin.coding.repairs import Forest
from jointud_plugin.coding.tags import IGNORED
from jointud_plugin.coding.trees import best_trees
from jointud_plugin.coding.words import Arrays, number
from jointud_plugin.tasks.analysis import Analysis
from jointud_plugin.tasks.base import GraphBatch, Scores, Task
from jointud_plugin.ud.examples import NO_HEAD, Example, head_of
from jointud_plugin.ud.guidelines import breaches
from jointud_plugin.ud.sentences import DEPREL, HEAD, NUMERALS

BREACHES = "breach_labels"
_FORCED = 1e6


class Arcs(NamedTuple):
    """The positions (P) of some dependents and of a head for each. A root's is its own."""

    dependents: np.ndarray
    heads: np.ndarray

    def as_words(self, count: int) -> tuple[np.ndarray | slice, np.ndarray]:
        """Some of a batch's `count` words, the dependents first, and a head among them for each."""
        if np.array_equal(self.dependents, np.arange(count)):
            return slice(None), self.heads
        places = np.arange(len(self.heads), 2 * len(self.heads))
        return np.concatenate(self), np.concatenate([places, places])


class TreeTask(Task):
    """Dependency trees. It comes after the tags, which are in `analysis.values` by then.

    Its scores are (B, T, T), padded, as `best_tree` takes them. Its question is some `Arcs`, and
    the answer is scores (P, labels) for their relations.
    """

    kind = name = "tree"
    columns = ("head", "deprel")
    scores_name = "arcs"
    graph_name = "relations"
    redundant_metrics = ("uas",)

    def __init__(self, labels: list[str], excused: list[str] | None = None) -> None:
        """Trees keep all of UD's rules but those `excused`. With None, they need keep none."""
        self.labels, self._excused = labels, excused

    @cached_property
    def _constraints(self) -> Constraints | None:
        return None if self._excused is None else Constraints(self.labels, self._excused)

    @staticmethod
    def vocabulary_entries(example: Example) -> Iterator[tuple[str, object]]:
        """The relations of the words that have a head, and a whole tree's breaches of rules."""
        arcs = zip(example.head, example.deprel, strict=True)
        yield from (("deprel_tags", label) for head, label in arcs if head != NO_HEAD and label)
        if NO_HEAD not in example.head and all(example.deprel):
            # A vocabulary keeps no counts, so each breach is told apart by its place.
            sentence = crc32(" ".join(example.form).encode())
            for word, rule in breaches(example.head, example.deprel, example.upos, example.feats):
                yield BREACHES, (rule, sentence + word)

    def encode(self, gold: Example, lengths: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The position (N) of each word's head and the id (N) of its relation, or `IGNORED`."""
        heads, ids = np.array(gold.head), number(self.labels)
        positions = np.where(heads == NO_HEAD, IGNORED, head_positions(heads, lengths))
        return positions, np.array([ids.get(label, IGNORED) for label in gold.deprel])

    def decode(self, analysis: Analysis, scores: Scores) -> None:
        """Search for the heads, score their relations, and mend what breaks a rule."""
        lengths = np.array(analysis.lengths)
        padded = scores.take(self)
        inside = np.arange(padded.shape[1]) < lengths[:, None]
        arcs = padded[inside]
        arcs[~inside.repeat(lengths, axis=0)] = -np.inf
        starts, words = np.repeat(lengths.cumsum() - lengths, lengths), np.arange(len(arcs))
        classes = self._constraints and self._constraints.word_classes(analysis.tags)
        searched = arcs
        if self._constraints and classes and self._constraints.punctuation_is_leaf:
            barred = np.zeros(inside.shape, arcs.dtype)
            barred[inside] = PENALTY * classes.is_punctuation
            searched = arcs - barred.repeat(lengths, axis=0)
        given_heads = _given_heads(analysis)
        heads = head_positions(_search(searched, starts, lengths, given_heads), lengths)

        score_relations = partial(self._score_relations, scores, self._given_labels(analysis))
        relations = score_relations(words, heads)
        if self._constraints and classes:
            movable = (heads != words) & (given_heads == NO_HEAD)
            forest = Forest(
                self._constraints, classes, searched, starts, heads, movable, score_relations
            )
            labels = forest.mended(relations)
        else:
            labels = relations.argmax(axis=1)

        numbers = np.where(heads == words, 0, heads - starts + 1)
        analysis.values["head"] = list(map(NUMERALS.__getitem__, numbers.tolist()))
        analysis.values["deprel"] = list(map(self.labels.__getitem__, labels.tolist()))
        if analysis.wants_probabilities:
            analysis.probabilities["head"] = chosen_probability(arcs, heads - starts)
            analysis.probabilities["deprel"] = chosen_probability(relations, labels)

    def _given_labels(self, analysis: Analysis) -> np.ndarray | None:
        """In filling gaps, the id (N) of each given relation, which the others must agree with."""
        if not (analysis.given_rows and self._constraints):
            return None
        ids = number(self.labels)
        return np.array([ids.get(label, IGNORED) for label in analysis.given("deprel")])

    def _score_relations(
        self, scores: Scores, given: np.ndarray | None, dependents: np.ndarray, heads: np.ndarray
    ) -> np.ndarray:
        """(P, labels), such that `root` goes with the root and with no other word."""
        relations = scores.ask(self, Arcs(dependents, heads))
        if "root" in self.labels:
            is_root = heads == dependents
            relations[:, self.labels.index("root")] += np.where(is_root, _FORCED, -_FORCED)
        if given is not None:
            known = np.flatnonzero(given[dependents] != IGNORED)
            relations[known, given[dependents[known]]] += _FORCED
        return relations

    def run_graph(
        self, graph: Callable[[Arrays], Arrays], batch: GraphBatch, question: Arcs
    ) -> np.ndarray:
        """The scores of the relations of some arcs."""
        words, heads = question.as_words(len(batch.states))
        scores = graph({"states": batch.states[words], "heads": heads})["relations"]
        return scores[: len(question.heads)]

    def matches(self, values: Mapping[str, Sequence[str]], gold: Example) -> dict[str, np.ndarray]:
        """As in the official scorer, the subtypes of relations do not count."""
        predicted, wanted = (
            [label.partition(":")[0] for label in labels]
            for labels in (values["deprel"], gold.deprel)
        )
        heads = compare(values["head"], gold.column("head"))
        return {"head": heads, "deprel": compare(predicted, wanted)}

    def metrics(self, matches: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The unlabelled and labelled attachment scores."""
        return {"uas": matches["head"], "las": matches["head"] * matches["deprel"]}

    def settings(self) -> dict[str, Any]:
        """Its constructor's arguments."""
        return {"labels": self.labels, "excused": self._excused}


def head_positions(heads: np.ndarray, lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """HEAD values (N) as positions among the N words. A word without one points at itself."""
    starts = np.repeat(np.cumsum(lengths) - lengths, lengths)
    return np.where(heads > 0, starts + heads - 1, np.arange(len(heads)))


def _given_heads(analysis: Analysis) -> np.ndarray:
    """The HEAD (N) that each word was given, or `NO_HEAD`."""
    if not analysis.given_rows:
        return np.full(len(analysis.forms), NO_HEAD)
    lengths = np.repeat(analysis.lengths, analysis.lengths).tolist()
    return np.array(
        [
            0 if (row[HEAD], row[DEPREL]) == ("_", "root") else head_of(row, length)
            for row, length in zip(analysis.given_rows, lengths, strict=True)
        ]
    )


def _search(
    arcs: np.ndarray, starts: np.ndarray, lengths: np.ndarray, given_heads: np.ndarray
) -> np.ndarray:
    """The HEAD (N) of each word in the best trees that have the `given_heads`."""
    if len(given := np.flatnonzero(given_heads != NO_HEAD)):
        arcs = arcs.astype(np.float64)
        arcs[given, (head_positions(given_heads, lengths) - starts)[given]] += _FORCED
    return best_trees(arcs, lengths)
