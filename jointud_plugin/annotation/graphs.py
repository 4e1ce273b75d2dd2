"""A network that runs its exported graphs in ONNX Runtime."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import onnxruntime

from jointud_plugin.coding.batches import batches, layout
from jointud_plugin.coding.edits import Guesses, read_edits
from jointud_plugin.coding.scheme import Scheme
from jointud_plugin.coding.words import Arrays, clip

_MAX_REMEMBERED_WORDS = 50_000
_CHARACTERS_PER_CALL = 1024
"""Few enough that a layer's values stay in the processor's cache."""
_MAX_WORKERS = 6
"""Reading and decoding hold Python's lock, so more workers only use more memory."""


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
    batch_words = 1024

    def __init__(self, scheme: Scheme, graphs: Mapping[str, Graph]) -> None:
        self.scheme = scheme
        self.graphs = graphs
        self._vectors: dict[str, bytes] = {}

    def workers(self, threads: int) -> int:
        return min(threads, _MAX_WORKERS)

    def expect(self, sentences: Sequence[Sequence[str]]) -> None:
        if len(self._vectors) > _MAX_REMEMBERED_WORDS:
            self._vectors = {}  # Replaced, not cleared: another thread may be reading it.
        self._remember(self._vectors, set(map(clip, set(chain.from_iterable(sentences)))))

    def score(self, sentences: Sequence[Sequence[str]]) -> "GraphScores":
        forms = list(chain.from_iterable(sentences))
        known = self._vectors
        try:
            joined = b"".join(map(known.__getitem__, forms))
        except KeyError:
            forms = list(map(clip, forms))
            self._remember(known, set(forms))
            joined = b"".join(map(known.__getitem__, forms))
        vectors = np.frombuffer(joined, dtype=np.float32).reshape(len(forms), -1)
        lengths = list(map(len, sentences))
        outputs = self.graphs["sentences"]({"vectors": vectors, **layout(lengths)})
        return GraphScores(self, lengths, outputs)

    def _remember(self, known: dict[str, bytes], forms: set[str]) -> None:
        """A word's vector does not depend on its sentence, so it is computed once."""
        new = sorted((form for form in forms if form not in known), key=len)
        for batch in batches(range(len(new)), list(map(len, new)), _CHARACTERS_PER_CALL):
            words = new[batch[0] : batch[-1] + 1]
            vectors = self.graphs["words"](self.scheme.words.encode(words))["vectors"]
            rows = vectors.view(f"V{vectors[0].nbytes}").ravel().tolist()
            known.update(zip(words, rows, strict=True))


@dataclass
class GraphScores:
    network: GraphNetwork
    lengths: list[int]
    outputs: Arrays

    def tags(self) -> np.ndarray:
        return self.outputs.get("tags", np.empty((sum(self.lengths), 0)))

    def lemmas(self, positions: list[int], texts: list[str], choices: np.ndarray) -> Guesses:
        coder = self.network.scheme.lemmas
        assert coder is not None
        spelling = coder.words.spell(texts)
        inputs = {"states": self.outputs["states"][positions], "choices": choices, **spelling}
        scores = self.network.graphs["lemmas"](inputs)["edits"]
        return read_edits(coder.edits, texts, spelling, scores)

    def arcs(self) -> list[np.ndarray]:
        return [arcs[:n, :n] for arcs, n in zip(self.outputs["arcs"], self.lengths, strict=True)]

    def relations(self, heads: np.ndarray) -> np.ndarray:
        inputs = {"states": self.outputs["states"], "heads": heads}
        return self.network.graphs["relations"](inputs)["relations"]
