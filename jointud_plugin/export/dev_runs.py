"""Running a finished network over gold sentences, to check it and to calibrate it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from jointud_plugin.annotation.network import Network, analyse
from jointud_plugin.coding.calibration import evidence
from jointud_plugin.ud.examples import Example, concatenate

_MIN_ERRORS = 10


class DevRun(NamedTuple):
    """Gold words, and by column the values that a network gave them, with their probabilities."""

    gold: Example
    values: dict[str, list[str]]
    probabilities: dict[str, np.ndarray]

    def disagreement(self, other: DevRun) -> float:
        """The share of words on which the two differ, in the column where they differ most."""
        columns = (zip(self.values[name], other.values[name], strict=True) for name in self.values)
        return max(sum(a != b for a, b in pairs) for pairs in columns) / len(self.gold)


def run_over(
    network: Network,
    examples: Sequence[Example],
    max_sentences: int | None = None,
    style: str = "",
) -> DevRun:
    """Analyse the examples' forms in one style: by default, that of the first example."""
    order, analysis = analyse(
        network,
        [example.form for example in examples],
        style=style or examples[0].style,
        probabilities=True,
        max_sentences=max_sentences,
    )
    gold = concatenate([examples[index] for index in order])
    return DevRun(gold, analysis.values, analysis.probabilities)


def fit_calibration(network: Network, run: DevRun) -> dict[str, list[float]]:
    """The weights for `coding.calibration`, for each column with enough errors to learn from."""
    unseen = network.scheme.lexicon.unseen(run.gold.form)
    weights = {}
    for column, right in network.scheme.matches(run.values, run.gold).items():
        if min((right == 0).sum(), (right == 1).sum()) >= _MIN_ERRORS:
            known = np.isfinite(right)
            model = LogisticRegression(C=10.0, fit_intercept=False, max_iter=1000)
            model.fit(evidence(column, run.probabilities, unseen)[known], right[known])
            weights[column] = model.coef_[0].round(5).tolist()
    return weights
