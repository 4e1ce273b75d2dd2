"""From the evidence for each candidate to its probability.

The treebank is taken to be mostly right. The sources of evidence get the weights, in a log-linear
model, with which they best predict its own values. So no list of known errors is needed, and of
the candidates with a probability of 0.9, about nine in ten are what the treebank has.
"""

import numpy as np
from scipy.optimize import minimize

from jointud_plugin.crossvalidation.evidence import Candidates

_PULL_TO_THE_MODEL = 2.0
"""With little data, the weights stay near those that trust the fold's model alone."""


def weigh(candidates: Candidates) -> np.ndarray:
    """The probability (C) of each candidate, from evidence that leaves out the word's own value."""
    evidence, starts = candidates.evidence, candidates.starts
    sizes = np.diff(starts, append=len(evidence))
    model_alone = np.eye(evidence.shape[1])[0]

    def log_probabilities(weights: np.ndarray) -> np.ndarray:
        scores = (evidence @ weights.astype(np.float32)).astype(float)
        scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
        return scores - np.repeat(np.log(np.add.reduceat(np.exp(scores), starts)), sizes)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logarithms, drift = log_probabilities(weights), weights - model_alone
        loss = _PULL_TO_THE_MODEL * drift @ drift / 2 - logarithms[starts].sum()
        excess = np.exp(logarithms, dtype=np.float32)
        excess[starts] -= 1
        return loss, excess @ evidence + _PULL_TO_THE_MODEL * drift

    fitted = minimize(loss_and_gradient, model_alone, jac=True, method="L-BFGS-B", tol=1e-6)
    return np.exp(log_probabilities(fitted.x))
