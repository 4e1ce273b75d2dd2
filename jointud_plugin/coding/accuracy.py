"""Word-by-word comparison with gold tokens, for following training. `evaluation` is official."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

METRICS = ("upos", "xpos", "feats", "lemma", "uas", "las")
"""The metrics of the columns of CoNLL-U. Other tasks add their own."""


def compare(predicted: Sequence[str], gold: Sequence[str]) -> np.ndarray:
    """For each word (N): 1 if it is right, 0 if it is wrong, and NaN where gold has a gap."""
    pairs = zip(predicted, gold, strict=True)
    return np.array([value == wanted if wanted else np.nan for value, wanted in pairs], dtype=float)


@dataclass
class Tally:
    """For each metric, how many words are right and how many count."""

    right: Counter[str] = field(default_factory=Counter)
    total: Counter[str] = field(default_factory=Counter)

    def count(self, comparisons: Mapping[str, np.ndarray]) -> None:
        """Add what `compare` gave for each metric."""
        for metric, outcomes in comparisons.items():
            self.right[metric] += int(np.nansum(outcomes))
            self.total[metric] += int(np.isfinite(outcomes).sum())

    def add(self, other: Tally) -> None:
        """Add the counts of `other`."""
        self.right.update(other.right)
        self.total.update(other.total)

    def percentages(self) -> dict[str, float]:
        """The accuracy by each metric that any word counted for."""
        return {name: 100 * self.right[name] / total for name, total in self.total.items() if total}
