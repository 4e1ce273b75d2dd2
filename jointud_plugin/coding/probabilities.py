"""Scores as probabilities."""

import numpy as np


def chosen_probability(scores: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The softmax of `scores` (N, labels) at `chosen` (N)."""
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights[np.arange(len(chosen)), chosen] / weights.sum(axis=1)


def log_softmax(scores: np.ndarray) -> np.ndarray:
    """The logarithms of the softmax of each row."""
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def logit(probability: np.ndarray) -> np.ndarray:
    """The log of the odds, kept finite."""
    clipped = np.clip(probability.astype(np.float64), 1e-5, 1 - 1e-5)
    return np.log(clipped / (1 - clipped))


def sigmoid(values: np.ndarray) -> np.ndarray:
    """The probability that has these log-odds."""
    return 0.5 + 0.5 * np.tanh(values / 2)
