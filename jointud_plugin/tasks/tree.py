"""HEAD and DEPREL: the best tree of each sentence, and then a relation for each of its arcs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from jointud_plugin.coding.accuracy import compare
from jointud_plugin.coding.batches import spans_of
from jointud_plugin.coding.probabilities import chosen_probability
from jointud_plugin.coding.tags import IGNORED
from jointud_plugin.coding.trees import best_tree
from jointud_plugin.coding.words import Arrays, number
from jointud_plugin.tasks.analysis import Analysis
from jointud_plugin.tasks.base import GraphBatch, Scores, Task
from jointud_plugin.ud.examples import NO_HEAD, Example, head_of
from jointud_plugin.ud.sentences import DEPREL, HEAD, NUMERALS, Row

_FORCED = 1e6


class TreeTask(Task):
    """Dependency trees. It comes after the tags, which are in `analysis.values` by then.

    Its scores are (B, T, T), padded, as `best_tree` takes them. Its question is the position (N) of
    each word's head, a root's being its own, and the answer is scores (N, labels) for relations.
    """

    kind = name = "tree"
    columns = ("head", "deprel")
    scores_name = "arcs"
    graph_name = "relations"
    redundant_metrics = ("uas",)

    def __init__(self, labels: list[str]) -> None:
        self.labels = labels

    @staticmethod
    def vocabulary_entries(example: Example) -> Iterator[tuple[str, str]]:
        """The relations of the words that have a head."""
        arcs = zip(example.head, example.deprel, strict=True)
        return (("deprel_tags", label) for head, label in arcs if head != NO_HEAD and label)

    def encode(self, gold: Example, lengths: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The position (N) of each word's head and the id (N) of its relation, or `IGNORED`."""
        heads, ids = np.array(gold.head), number(self.labels)
        positions = np.where(heads == NO_HEAD, IGNORED, head_positions(heads, lengths))
        return positions, np.array([ids.get(label, IGNORED) for label in gold.deprel])

    def decode(self, analysis: Analysis, scores: Scores) -> None:
        """Search for the heads, and then ask for the scores of their relations."""
        heads = self._choose_heads(analysis, scores.take(self))
        relation_scores = scores.ask(self, head_positions(heads, analysis.lengths))
        self._choose_relations(analysis, heads, relation_scores)

    def _choose_heads(self, analysis: Analysis, padded_arcs: np.ndarray) -> np.ndarray:
        heads: list[int] = []
        probabilities = []
        spans = spans_of(analysis.lengths)
        for padded, length, span in zip(padded_arcs, analysis.lengths, spans, strict=True):
            arcs, rows = padded[:length, :length], analysis.given_rows[span]
            tree = best_tree(_with_given_heads(arcs, rows) if rows else arcs)
            heads += tree
            if analysis.wants_probabilities:
                chosen = head_positions(np.array(tree), [length])
                probabilities.append(chosen_probability(arcs, chosen))
        analysis.values["head"] = [NUMERALS[head] for head in heads]
        if analysis.wants_probabilities:
            analysis.probabilities["head"] = np.concatenate(probabilities)
        return np.array(heads)

    def _choose_relations(self, analysis: Analysis, heads: np.ndarray, scores: np.ndarray) -> None:
        if "root" in self.labels:
            scores[:, self.labels.index("root")] += np.where(heads == 0, _FORCED, -_FORCED)
        choices = scores.argmax(axis=1)
        analysis.values["deprel"] = [self.labels[choice] for choice in choices.tolist()]
        if analysis.wants_probabilities:
            analysis.probabilities["deprel"] = chosen_probability(scores, choices)

    def run_graph(
        self, graph: Callable[[Arrays], Arrays], batch: GraphBatch, question: np.ndarray
    ) -> np.ndarray:
        """The scores of the relations, given the positions of the heads."""
        return graph({"states": batch.states, "heads": question})["relations"]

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
        return {"labels": self.labels}


def head_positions(heads: np.ndarray, lengths: Sequence[int]) -> np.ndarray:
    """HEAD values (N) as positions among the N words. A word without one points at itself."""
    starts = np.repeat(np.cumsum(lengths) - lengths, lengths)
    return np.where(heads > 0, starts + heads - 1, np.arange(len(heads)))


def _with_given_heads(arcs: np.ndarray, rows: Sequence[Row]) -> np.ndarray:
    """A sentence's scores, with the heads that its rows have made impossible to pass over."""
    heads = np.array(
        [
            0 if (row[HEAD], row[DEPREL]) == ("_", "root") else head_of(row, len(rows))
            for row in rows
        ]
    )
    dependents = np.flatnonzero(heads != NO_HEAD)
    forced = arcs.astype(np.float64)
    forced[dependents, head_positions(heads, [len(rows)])[dependents]] += _FORCED
    return forced
