"""Turning a network's own probabilities into ones that match how often it is right."""

from collections.abc import Mapping, Sequence

import numpy as np

from jointud_plugin.coding.probabilities import logit, sigmoid

Calibration = Mapping[str, Sequence[float]]
"""For each column, the weights of a logistic regression over `evidence`."""


def evidence(column: str, raw: Mapping[str, np.ndarray], unseen: np.ndarray) -> np.ndarray:
    """(N, 4): the column's own odds, those of the choice that it rests on, novelty and a bias."""
    odds = logit(raw[column])
    basis = "head" if column == "deprel" else "upos"
    other = logit(raw[basis]) if basis != column and basis in raw else np.zeros_like(odds)
    return np.stack([odds, other, unseen, np.ones_like(odds)], axis=1)


def calibrate(
    weights: Calibration, raw: Mapping[str, np.ndarray], unseen: np.ndarray
) -> dict[str, np.ndarray]:
    """Each column's calibrated probabilities (N), from the `raw` ones.

    A column without weights, such as one that dev data had no errors in, stays as it is.
    """
    return {
        column: sigmoid((evidence(column, raw, unseen) * weights[column]).sum(axis=1))
        if column in weights
        else values
        for column, values in raw.items()
    }
