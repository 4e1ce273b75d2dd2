"""A transformer that runs in ONNX Runtime."""

import json
from collections.abc import Mapping

import numpy as np
from tokenizers import Tokenizer

from jointud_plugin.coding.batches import Batch
from jointud_plugin.coding.graph import Graph
from jointud_plugin.encoders import GRAPH, PIECES, SETTINGS, TOKENIZER
from jointud_plugin.encoders.pieces import Framing, WindowCutter
from jointud_plugin.encoders.pooling import pool

_PIECES_PER_CALL = 256
"""With fewer, time goes to fetching weights from memory; with more, states leave the cache."""


def piece_vector_type(dim: int) -> np.dtype:
    """One row of the table of word pieces. It stands for the vector `step * values`."""
    return np.dtype([("step", "<f4", (1,)), ("values", "i1", (dim,))])


class ExportedEncoder:
    """Turns sentences into word features. Safe to call from several threads.

    A sentence's features are the same to the last bit whatever it is batched with.
    """

    def __init__(self, files: Mapping[str, bytes]) -> None:
        settings = json.loads(files[SETTINGS])
        self._poolings: list[str] = settings["pooling"]
        self.dim: int = settings["dim"]
        self._layer_count = len(settings["layers"])
        # The table is most of a multilingual encoder. Outside the graph, it is never copied.
        self._table = np.frombuffer(files[PIECES], piece_vector_type(self.dim))
        tokenizer = Tokenizer.from_buffer(files[TOKENIZER])
        tokenizer.no_truncation()
        tokenizer.no_padding()

        def tokenize(word: str) -> list[int]:
            return tokenizer.encode([word], is_pretokenized=True, add_special_tokens=False).ids

        self._cutter = WindowCutter(tokenize, Framing(**settings["framing"]))
        self._graph = Graph(files[GRAPH])

    def __call__(self, sentences: Batch) -> np.ndarray:
        """(N, poolings * layers, dim), for the N words of all the sentences end to end."""
        windows = self._cutter(sentences)
        piece_count = sum(map(len, windows.ids))
        states = np.empty((piece_count, self._layer_count, self.dim), np.float32)
        pieces_per_call = piece_count / max(1, round(piece_count / _PIECES_PER_CALL))
        waiting: list[list[int]] = []
        start = stop = 0
        for window in windows.ids:
            waiting.append(window)
            stop += len(window)
            if stop - start >= pieces_per_call or stop == piece_count:
                states[start:stop] = self._states(waiting)
                waiting, start = [], stop
        return pool(states, windows, self._poolings)

    def _states(self, windows: list[list[int]]) -> np.ndarray:
        """(pieces, layers, dim). The windows lie end to end, with no padding."""
        vectors = self._table[np.concatenate(windows)]
        lengths = np.array(list(map(len, windows)), np.int64)
        inputs = {
            "pieces": vectors["step"] * vectors["values"],
            "positions": np.concatenate([np.arange(length) for length in lengths]),
            "lengths": lengths,
        }
        return self._graph(inputs)["states"]
