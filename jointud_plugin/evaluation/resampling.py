"""How far a score, or the difference between two, could be due to the choice of test sentences."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 5000
_SEED = 0
"""The same files always give the same intervals."""
_PERCENTILES = 2.5, 97.5
_DRAWS_AT_ONCE = 1 << 19
_ROUNDING = 1e-9

Floats = NDArray[np.float64]


class Interval(NamedTuple):
    """A 95% confidence interval."""

    low: float
    high: float


class Difference(NamedTuple):
    """The first system's score less the second's."""

    value: float
    interval: Interval | None
    p: float
    """How often two equally good systems would differ this much or more, either way."""


class Tally(NamedTuple):
    """What a system got right in each stretch of the text."""

    metrics: list[str]
    counts: Floats
    """(stretches, metrics, 2): the items that are right, and the gold plus the predicted items."""
    ends: NDArray[np.int64]
    """(stretches): where each ends in the text."""

    def scores(self) -> dict[str, float]:
        """F1 in percent."""
        return dict(zip(self.metrics, _f1(self.counts.sum(axis=0)).tolist(), strict=True))

    def joined(self, metrics: list[str], ends: NDArray[np.int64]) -> Floats:
        """The counts of some metrics in longer stretches, which end at some of `self.ends`."""
        chosen = self.counts[:, [self.metrics.index(metric) for metric in metrics]]
        running = chosen.cumsum(axis=0)[np.searchsorted(self.ends, ends)]
        return np.diff(running, axis=0, prepend=0)


def bootstrap_intervals(tally: Tally) -> dict[str, Interval]:
    """The percentile bootstrap interval of each score. A single stretch gives none."""
    if len(tally.ends) < 2:
        return {}
    return dict(zip(tally.metrics, _intervals(_f1(_resampled(tally.counts))), strict=True))


def paired_differences(first: Tally, second: Tally) -> dict[str, Difference]:
    """Compare two systems on the metrics that both have.

    The interval is a paired bootstrap's: both systems are scored on the same resamples. The
    p-value is a paired permutation test's, which unlike a bootstrap's holds for few sentences too.
    """
    metrics = [metric for metric in first.metrics if metric in second.metrics]
    ends = np.intersect1d(first.ends, second.ends)
    counts = np.stack([first.joined(metrics, ends), second.joined(metrics, ends)], axis=1)
    observed = _f1_difference(counts.sum(axis=0))
    intervals = _intervals(_f1_difference(_resampled(counts)))
    as_large = np.abs(_f1_difference(_swapped(counts))) >= np.abs(observed) - _ROUNDING
    p_values = (as_large.sum(axis=0) + 1) / (RESAMPLES + 1)
    return {
        metric: Difference(float(value), interval if len(ends) > 1 else None, float(p))
        for metric, value, interval, p in zip(metrics, observed, intervals, p_values, strict=True)
    }


def _f1(totals: Floats) -> Floats:
    """(..., 2) counts to (...) percentages."""
    return 100 * (2 * totals[..., 0] / np.maximum(totals[..., 1], 1))


def _f1_difference(totals: Floats) -> Floats:
    """(..., 2 systems, metrics, 2) counts to (..., metrics) differences."""
    return _f1(totals[..., 0, :, :]) - _f1(totals[..., 1, :, :])


def _intervals(samples: Floats) -> list[Interval]:
    """(resamples, metrics) values to an interval for each metric."""
    return [Interval(*ends) for ends in np.percentile(samples, _PERCENTILES, axis=0).T.tolist()]


def _resampled(counts: Floats) -> Floats:
    """(stretches, ...) counts to (resamples, ...) totals of as many, drawn with replacement."""
    totals, stretches = [], len(counts)
    for drawn in _draws(stretches, below=stretches):
        drawn += stretches * np.arange(len(drawn))[:, None]
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        totals.append(np.tensordot(times.astype(float), counts, axes=1))
    return np.concatenate(totals)


def _swapped(counts: Floats) -> Floats:
    """(stretches, 2 systems, ...) counts to totals after the systems swap some at random."""
    change = counts[:, ::-1] - counts
    changes = [
        np.tensordot(swaps.astype(float), change, axes=1) for swaps in _draws(len(counts), below=2)
    ]
    return counts.sum(axis=0) + np.concatenate(changes)


def _draws(stretches: int, below: int) -> Iterator[NDArray[np.int64]]:
    """(resamples, stretches) random numbers, a few rows at a time so that memory stays small."""
    generator = np.random.default_rng(_SEED)
    rows = max(1, _DRAWS_AT_ONCE // stretches)
    for done in range(0, RESAMPLES, rows):
        yield generator.integers(below, size=(min(rows, RESAMPLES - done), stretches))
