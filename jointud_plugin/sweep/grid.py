"""Trying each combination of values once, however many workers there are and however they end."""

import random
from collections.abc import Sequence
from itertools import product
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from jointud_plugin.sweep.space import Dimension
from jointud_plugin.sweep.states import Surplus, point, taken_points


class FreePointSampler(optuna.samplers.BaseSampler):
    """Gives each trial the first point of the grid that no other trial has.

    Optuna's own grid goes by trial numbers, and takes an interrupted trial's point for done.
    """

    def __init__(self, space: Sequence[Dimension]) -> None:
        keys = [dimension.key for dimension in space]
        combinations = product(*(dimension.grid() for dimension in space))
        self._points = [dict(zip(keys, values, strict=True)) for values in combinations]
        # So that the first few trials already vary every setting.
        random.Random(0).shuffle(self._points)

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """One setting's value, from a free point that agrees with the trial's values so far."""
        taken = taken_points(study.trials)
        for parameters in self._points:
            if trial.params.items() <= parameters.items() and point(parameters) not in taken:
                return parameters[param_name]
        raise Surplus

    def infer_relative_search_space(self, *_: Any) -> dict[str, BaseDistribution]:
        """Empty: the settings are sampled one by one."""
        return {}

    def sample_relative(self, *_: Any) -> dict[str, Any]:
        """Empty: the settings are sampled one by one."""
        return {}
