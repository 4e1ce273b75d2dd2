"""A transformer that runs in ONNX Runtime."""

import json
from collections.abc import Iterator, Mapping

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

        self._cutter = WindowCutter(
            tokenize, Framing(**settings["framing"]), settings.get("plain", False)
        )
        self._graph = Graph(files[GRAPH])

    def __call__(self, sentences: Batch) -> np.ndarray:
        """(N, poolings * layers, dim), for the N words of all the sentences end to end."""
        windows = self._cutter(sentences)
        counts = windows.piece_counts
        word_ends = counts.cumsum()
        shape = len(counts), len(self._poolings) * self._layer_count, self.dim
        features = np.empty(shape, np.float32)
        # Words are pooled as soon as their pieces are read, since a word may have dozens.
        unpooled = np.empty((0, self._layer_count, self.dim), np.float32)
        first_row = pooled_words = 0
        for call in _calls(windows.ids):
            states = self._states(call)
            start, stop = windows.rows.searchsorted([first_row, first_row + len(states)])
            unpooled = np.concatenate([unpooled, states[windows.rows[start:stop] - first_row]])
            ready = slice(pooled_words, int(word_ends.searchsorted(stop, side="right")))
            features[ready] = pool(unpooled, counts[ready], self._poolings)
            unpooled = unpooled[counts[ready].sum() :]
            first_row, pooled_words = first_row + len(states), ready.stop
        return features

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


def _calls(windows: list[list[int]]) -> Iterator[list[list[int]]]:
    """The windows in their order, in groups of about equal size."""
    piece_count = sum(map(len, windows))
    pieces_per_call = piece_count / max(1, round(piece_count / _PIECES_PER_CALL))
    call: list[list[int]] = []
    for window in windows:
        call.append(window)
        if sum(map(len, call)) >= pieces_per_call:
            yield call
            call = []
    if call:
        yield call
