"""From the evidence for each candidate to the probability that a given value is an error.

The treebank is taken to be mostly right. Each of its values is either what the evidence calls
for, by a log-linear model, or, at some small rate, a slip to any candidate. The weights and the
rate are those that make the treebank likeliest, so no list of known errors is needed.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from jointud_plugin.crossvalidation.evidence import Candidates

_EXPECTED_RATE, _EXPECTATION_WORDS = 0.01, 200
"""The rate of slips starts from this, as if so many words had shown it."""
_PULL_TO_THE_MODEL = 2.0
"""With little data, the weights stay near those that trust the model alone."""


class Verdicts(NamedTuple):
    """What the evidence says of W words with C candidates."""

    probabilities: np.ndarray
    """(C): that each candidate is the right value, before looking at the given one."""
    errors: np.ndarray
    """(W): that each word's given value is a slip."""


def weigh(candidates: Candidates) -> Verdicts:
    """Fit the weights of the evidence and the rate of slips, and apply them."""
    evidence, starts = candidates.evidence, candidates.starts
    sizes = np.diff(starts, append=len(evidence))
    model_alone = np.eye(evidence.shape[1])[0]

    def verdicts(parameters: np.ndarray) -> tuple[Verdicts, np.ndarray]:
        """Also the probability (W) of each given value."""
        scores, rate = evidence @ parameters[:-1].astype(np.float32), expit(parameters[-1])
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes), dtype=float)
        probabilities = odds / np.repeat(np.add.reduceat(odds, starts), sizes)
        by_slip = rate / sizes
        likelihoods = (1 - rate) * probabilities[starts] + by_slip
        return Verdicts(probabilities, by_slip / likelihoods), likelihoods

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        (probabilities, errors), likelihoods = verdicts(parameters)
        drift, rate = parameters[:-1] - model_alone, expit(parameters[-1])
        expected_slips = _EXPECTATION_WORDS * _EXPECTED_RATE
        loss = (
            _PULL_TO_THE_MODEL * drift @ drift / 2
            - np.log(likelihoods).sum()
            - expected_slips * np.log(rate)
            - (_EXPECTATION_WORDS - expected_slips) * np.log1p(-rate)
        )
        surplus = probabilities * np.repeat(1 - errors, sizes)
        surplus[starts] -= 1 - errors
        by_weight = surplus.astype(np.float32) @ evidence + _PULL_TO_THE_MODEL * drift
        by_rate = rate * (len(starts) + _EXPECTATION_WORDS) - errors.sum() - expected_slips
        return loss, np.append(by_weight, by_rate)

    start = np.append(model_alone, logit(_EXPECTED_RATE))
    bounds = [(None, None)] * len(model_alone) + [(-15, 0)]  # Slips are the lesser part.
    fitted = minimize(loss_and_gradient, start, jac=True, bounds=bounds, tol=1e-6)
    return verdicts(fitted.x)[0]
