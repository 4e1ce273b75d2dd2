"""What every task does, and what it may ask of a network."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from jointud_plugin.coding.accuracy import compare
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.words import Arrays, Spelling, WordCoder
from jointud_plugin.tasks.analysis import Analysis
from jointud_plugin.ud.examples import Example


class Scores(Protocol):
    """What a network made of one batch, in torch or in its exported graphs."""

    def take(self, task: Task) -> np.ndarray:
        """The scores that the task's head gave. Taken once, so that they need not be kept."""

    def ask(self, task: Task, question: Any) -> Any:
        """The head's answer to a question that depends on choices made from earlier scores."""


class ScoredBatch(NamedTuple):
    """A batch's scores, and where its words are among those of all the batches."""

    span: slice
    scores: Scores


class GraphBatch(Protocol):
    """What the exported graphs hold of a batch of N words, for a task's own graph to read."""

    states: np.ndarray
    """(N, H): the words in their sentences."""

    def characters(self, positions: list[int], spelling: Spelling) -> np.ndarray:
        """The states (C, dim) of the characters of the words at `positions`."""


KINDS: dict[str, type[Task]] = {}
"""Every subclass of `Task` that has been imported, by its `kind`."""


class Task:
    """Some columns that a model predicts: their labels, how they are decoded, how they are scored.

    A task needs no torch. It is saved with the exported graphs, and shared between threads.
    """

    kind: ClassVar[str]
    """The name under which an archive stores tasks of this class."""
    name: str
    """Unique within a model."""
    columns: Sequence[str]
    """Columns of CoNLL-U in lower case, or keys of MISC."""
    graph_name = ""
    """The name of the exported graph that answers its questions, if it asks any."""
    redundant_metrics: Sequence[str] = ()
    """Those that the mean accuracy leaves out, because another metric covers them."""

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    @property
    def scores_name(self) -> str:
        """The output of the `sentences` graph that holds its scores."""
        return f"{self.name}_scores"

    @staticmethod
    def vocabulary_entries(example: Example) -> Iterable[tuple[str, object]]:
        """The (namespace, entry) pairs that a training sentence adds to the vocabulary."""
        return ()

    def decode(self, analysis: Analysis, scores: Scores) -> None:
        """Write the task's columns for one batch. The tasks before it have written theirs."""

    def finish(self, analysis: Analysis, batches: Sequence[ScoredBatch]) -> None:
        """Write what waits until every batch is decoded. `analysis` has the words of them all."""

    def run_graph(self, graph: Callable[[Arrays], Arrays], batch: GraphBatch, question: Any) -> Any:
        """Answer a `question` of `Scores.ask` with the exported graph, as the head would."""
        raise NotImplementedError

    def matches(self, values: Mapping[str, Sequence[str]], gold: Example) -> dict[str, np.ndarray]:
        """For each of its columns (N): 1 if right, 0 if wrong, NaN where gold has a gap."""
        return {column: compare(values[column], gold.column(column)) for column in self.columns}

    def metrics(self, matches: Mapping[str, np.ndarray]) -> Mapping[str, np.ndarray]:
        """The same by metric. By default, each column is one."""
        return matches

    def settings(self) -> dict[str, Any]:
        """What an archive stores of the task, as JSON."""
        raise NotImplementedError

    @classmethod
    def from_settings(cls, settings: dict[str, Any], words: WordCoder, lexicon: Lexicon) -> Task:
        """The task that had these `settings`, in a model with these tables."""
        return cls(**settings)
