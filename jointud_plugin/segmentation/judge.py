"""A second opinion on doubtful sentence ends, from a model's transformer.

The transformer reads only the words around them, for it is a hundred times slower than the rest.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np

from jointud_plugin.coding.batches import FeatureReader
from jointud_plugin.coding.words import Arrays

CONTEXT = 12
"""How many words the transformer reads on either side of a gap."""
_LONGEST_RUN = 96
_DOUBTFUL = (-6.0, 3.0)
"""The segmenter's log-odds for a sentence's end, between which the transformer is asked."""
_TRUST = 0.6


@dataclass
class SentenceJudge:
    """`graph` takes the features of the words `before` and `after` a gap, and gives `log_odds`."""

    encoder: FeatureReader
    graph: Callable[[Arrays], Arrays]

    def revised(self, forms: Sequence[str], log_odds: np.ndarray) -> np.ndarray:
        """The log-odds (T) that a sentence ends after each token of one paragraph, improved."""
        revised = log_odds.copy()
        doubtful = (log_odds > _DOUBTFUL[0]) & (log_odds < _DOUBTFUL[1])
        for gaps in _neighbouring(np.flatnonzero(doubtful[:-1]).tolist()):
            start = max(gaps[0] + 1 - CONTEXT, 0)
            run = [normalize("NFC", form) for form in forms[start : gaps[-1] + 1 + CONTEXT]]
            features, before = self.encoder([run]), np.array(gaps) - start
            opinion = self.graph({"before": features[before], "after": features[before + 1]})
            revised[gaps] += _TRUST * (opinion["log_odds"] - log_odds[gaps])
        return revised


def _neighbouring(gaps: list[int]) -> list[list[int]]:
    """The gaps in groups that are close enough to be read together."""
    groups: list[list[int]] = []
    for gap in gaps:
        if groups and gap - groups[-1][-1] <= 2 * CONTEXT and gap - groups[-1][0] < _LONGEST_RUN:
            groups[-1].append(gap)
        else:
            groups.append([gap])
    return groups
