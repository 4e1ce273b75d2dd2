"""From the states of word pieces to the features of words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jointud_plugin.encoders.pieces import Windows

POOLINGS = ("mean", "first", "last")
"""Which of its pieces stand for a word."""


def pool(states: Any, windows: Windows, poolings: Sequence[str]) -> Any:
    """(N, poolings * layers, dim), from the states (pieces, layers, dim) of all the windows.

    `states` is a NumPy array or a torch tensor, and the result is of the same kind.
    """
    counts = windows.piece_counts
    firsts = counts.cumsum() - counts
    chosen = [firsts + counts - 1 if pooling == "last" else firsts for pooling in poolings]
    features = states[windows.rows[np.stack(chosen, axis=1)]]
    if "mean" in poolings:
        for count in set(counts.tolist()) - {1}:  # The mean of one piece is there already.
            words = np.flatnonzero(counts == count)
            pieces = windows.rows[firsts[words, None] + np.arange(count)]
            features[words, poolings.index("mean")] = states[pieces].mean(1)
    return features.reshape(len(counts), len(poolings) * states.shape[1], states.shape[2])
