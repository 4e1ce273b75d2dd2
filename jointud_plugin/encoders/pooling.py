"""From the states of word pieces to the features of words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

POOLINGS = ("mean", "first", "last")
"""Which of its pieces stand for a word."""


def pool(states: Any, counts: np.ndarray, poolings: Sequence[str]) -> Any:
    """(N, poolings * layers, dim), from the states (P, layers, dim) of words of `counts` pieces.

    `states` is a NumPy array or a torch tensor, and the result is of the same kind.
    """
    firsts = counts.cumsum() - counts
    chosen = [firsts + counts - 1 if pooling == "last" else firsts for pooling in poolings]
    features = states[np.stack(chosen, axis=1)]
    if "mean" in poolings:
        for count in set(counts.tolist()) - {1}:  # The mean of one piece is there already.
            words = np.flatnonzero(counts == count)
            pieces = firsts[words, None] + np.arange(count)
            features[words, poolings.index("mean")] = states[pieces].mean(1)
    return features.reshape(len(counts), len(poolings) * states.shape[1], states.shape[2])
