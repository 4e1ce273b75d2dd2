"""A network that runs its exported graphs in ONNX Runtime."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import onnxruntime

from jointud_plugin.annotation.word_store import WordStore
from jointud_plugin.coding.batches import Batch, forms_of, layout
from jointud_plugin.coding.edits import Guesses, read_scripts
from jointud_plugin.coding.scheme import Scheme
from jointud_plugin.coding.words import Arrays

_MAX_WORKERS = 8
"""One reader feeds them all, so more would add more memory than speed."""

onnxruntime.disable_telemetry_events()  # For a program that started it before importing JointUD.


class Graph:
    def __init__(self, serialized: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # A plan is kept for every new shape of input.
        # Export leaves nothing to optimise, and looking takes a good part of a cold start.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(serialized, options, ["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __call__(self, arrays: Arrays) -> Arrays:
        results = self._session.run(self._outputs, {name: arrays[name] for name in self._inputs})
        return dict(zip(self._outputs, results, strict=True))


class GraphNetwork:
    batch_words = 640

    def __init__(self, scheme: Scheme, graphs: Mapping[str, Graph]) -> None:
        self.scheme = scheme
        self.graphs = graphs
        self._words = WordStore(scheme.words, graphs["words"])

    def workers(self, threads: int) -> int:
        return min(threads, _MAX_WORKERS)

    def score(self, batches: Sequence[Batch]) -> Iterator["GraphScores"]:
        if self._words.is_full():  # Replaced, not cleared: another thread may be reading it.
            self._words = WordStore(self.scheme.words, self.graphs["words"])
        words = self._words
        remaining = words.ids(forms_of(batches))
        for sentences in batches:
            inputs = layout(lengths := list(map(len, sentences)))
            ids, remaining = remaining[: sum(lengths)], remaining[sum(lengths) :]
            # The graph picks its vectors from the whole store, which saves copying them out.
            inputs.update(vectors=words.vectors, slots=ids[inputs["slots"]])
            yield GraphScores(self, words, ids, lengths, self.graphs["sentences"](inputs))


@dataclass
class GraphScores:
    network: GraphNetwork
    words: WordStore
    ids: np.ndarray
    lengths: list[int]
    outputs: Arrays

    def tags(self) -> np.ndarray:
        return self.outputs.pop("tags", np.empty((sum(self.lengths), 0)))

    def lemmas(self, positions: list[int], texts: list[str], choices: np.ndarray) -> Guesses:
        coder = self.network.scheme.lemmas
        assert coder is not None
        spelling = coder.words.spell(texts)
        inputs = spelling | {
            "spelled": self.words.characters(self.ids[positions], spelling),
            "states": self.outputs["states"][positions],
            "choices": choices,
        }
        return read_scripts(coder.labels, texts, spelling, self.network.graphs["lemmas"](inputs))

    def arcs(self) -> list[np.ndarray]:
        padded = self.outputs.pop("arcs")
        return [arcs[:n, :n] for arcs, n in zip(padded, self.lengths, strict=True)]

    def relations(self, heads: np.ndarray) -> np.ndarray:
        inputs = {"states": self.outputs["states"], "heads": heads}
        return self.network.graphs["relations"](inputs)["relations"]
