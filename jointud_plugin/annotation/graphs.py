"""A network that runs its exported graphs in ONNX Runtime."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jointud_plugin.annotation.word_store import WordStore
from jointud_plugin.coding.batches import Batch, FeatureReader, forms_of, lay_out
from jointud_plugin.coding.graph import Graph
from jointud_plugin.coding.words import Arrays, Spelling
from jointud_plugin.tasks.base import Task
from jointud_plugin.tasks.scheme import Scheme

_MAX_WORKERS = 8
"""One reader feeds them all, so more would add more memory than speed."""


def graph_names(scheme: Scheme) -> list[str]:
    """The graphs that a model with this scheme has, in the order that they run."""
    return ["words", "sentences", *(task.graph_name for task in scheme.tasks if task.graph_name)]


def sentence_inputs(vectors: np.ndarray, ids: np.ndarray, lengths: Sequence[int]) -> Arrays:
    """The `sentences` graph's inputs for N words, which have the rows `ids` (N) of `vectors`.

    The graph picks its vectors from the whole store, which saves copying them out.
    """
    word_at, mask, place_of_word = lay_out(lengths)
    return {"vectors": vectors, "slots": ids[word_at], "mask": mask, "places": place_of_word}


class GraphNetwork:
    """A `Network` that needs no torch. `encoder` gives the features of a sentence embedder."""

    batch_words = 640

    def __init__(
        self, scheme: Scheme, graphs: Mapping[str, Graph], encoder: FeatureReader | None = None
    ) -> None:
        self.scheme = scheme
        self.graphs = graphs
        self.encoder = encoder
        self._words = WordStore(scheme.words, graphs["words"])

    def workers(self, threads: int) -> int:
        """Each batch runs on one core."""
        return min(threads, _MAX_WORKERS)

    def score(self, batches: Sequence[Batch], style: str = "") -> Iterator[GraphScores]:
        """Read the new words of all the batches, and then run each batch when it is asked for."""
        if self._words.is_full():  # Replaced, not cleared: another thread may be reading it.
            self._words = WordStore(self.scheme.words, self.graphs["words"])
        words = self._words
        remaining = words.ids(forms_of(batches))
        for sentences in batches:
            lengths = list(map(len, sentences))
            ids, remaining = remaining[: sum(lengths)], remaining[sum(lengths) :]
            inputs = sentence_inputs(words.vectors, ids, lengths)
            if len(self.scheme.styles) > 1:
                inputs["styles"] = np.full(len(sentences), self.scheme.style_id(style))
            if self.encoder:
                inputs["features"] = self.encoder(sentences)
            outputs = self.graphs["sentences"](inputs)
            yield GraphScores(self.graphs, words, ids, outputs.pop("states"), outputs)


@dataclass
class GraphScores:
    """What the graphs made of a batch of N words: its `Scores`, and a task's `GraphBatch`."""

    graphs: Mapping[str, Graph]
    words: WordStore
    ids: np.ndarray
    """(N): the words' rows in the store."""
    states: np.ndarray
    task_scores: Arrays

    def take(self, task: Task) -> np.ndarray:
        """The task's output of the `sentences` graph."""
        return self.task_scores.pop(task.scores_name)

    def ask(self, task: Task, question: Any) -> Any:
        """The answer of the task's own graph."""
        return task.run_graph(self.graphs[task.graph_name], self, question)

    def characters(self, positions: list[int], spelling: Spelling) -> np.ndarray:
        """The states (C, dim) of the characters of the words at `positions`."""
        return self.words.characters(self.ids[positions], spelling)
