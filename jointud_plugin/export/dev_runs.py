"""Running a finished network over gold sentences, to check it and to calibrate it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from jointud_plugin.annotation.network import Network
from jointud_plugin.coding.accuracy import accuracies, matches, tally
from jointud_plugin.coding.batches import batches
from jointud_plugin.coding.calibration import evidence
from jointud_plugin.coding.decoding import decode
from jointud_plugin.ud.examples import Example, concatenate

_MIN_ERRORS = 10


class DevRun(NamedTuple):
    gold: Example
    values: dict[str, list[str]]
    probabilities: dict[str, np.ndarray]

    def accuracies(self) -> dict[str, float]:
        return accuracies(tally(self.values, self.gold))

    def disagreement(self, other: "DevRun") -> float:
        """The share of words on which the two differ, in the column where they differ most."""
        pairs = (zip(own, other.values[column], strict=True) for column, own in self.values.items())
        return max(sum(a != b for a, b in column) for column in pairs) / len(self.gold)


def run_over(
    network: Network, examples: Sequence[Example], max_sentences: int | None = None
) -> DevRun:
    examples = sorted(examples, key=len)
    lengths = list(map(len, examples))
    cuts = batches(range(len(examples)), lengths, network.batch_words, max_sentences)
    forms = [[examples[index].form for index in cut] for cut in cuts]
    analysis = decode(network.scheme, forms, network.score(forms), probabilities=True)
    return DevRun(concatenate(examples), *analysis)


def fit_calibration(network: Network, run: DevRun) -> dict[str, list[float]]:
    """The weights for `coding.calibration`, for each column with enough errors to learn from."""
    unseen = np.array([form not in network.scheme.lexicon.forms for form in run.gold.form])
    weights = {}
    for column, right in matches(run.values, run.gold).items():
        if min((right == 0).sum(), (right == 1).sum()) >= _MIN_ERRORS:
            known = np.isfinite(right)
            model = LogisticRegression(C=10.0, fit_intercept=False, max_iter=1000)
            model.fit(evidence(column, run.probabilities, unseen)[known], right[known])
            weights[column] = model.coef_[0].round(5).tolist()
    return weights
