"""The values that one setting may take."""

import json
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.distributions import FloatDistribution, IntDistribution

from jointud_plugin.errors import JointUDError


@dataclass
class Choices:
    """A setting that takes one of some listed values."""

    key: str
    options: dict[str, Any]
    """By name: a study stores only the name, so a value can be a whole part."""

    def suggest(self, trial: optuna.Trial) -> None:
        """Have the study's sampler choose this setting for `trial`."""
        trial.suggest_categorical(self.key, list(self.options))

    def value(self, parameter: str) -> Any:
        """What the experiment gets for the `parameter` that a study stores."""
        return self.options[parameter]

    def examples(self) -> list[Any]:
        """The values that are checked before anything trains."""
        return list(self.options.values())

    def grid(self) -> list[str]:
        """Every parameter that a grid tries."""
        return list(self.options)


@dataclass
class Range:
    """A setting that takes a number between two bounds."""

    key: str
    numbers: IntDistribution | FloatDistribution

    def suggest(self, trial: optuna.Trial) -> None:
        """Have the study's sampler choose this setting for `trial`."""
        numbers = self.numbers
        if isinstance(numbers, IntDistribution):
            trial.suggest_int(
                self.key, numbers.low, numbers.high, step=numbers.step, log=numbers.log
            )
        else:
            trial.suggest_float(
                self.key, numbers.low, numbers.high, step=numbers.step, log=numbers.log
            )

    def value(self, parameter: float) -> float:
        """What the experiment gets for the `parameter` that a study stores."""
        return parameter

    def examples(self) -> list[Any]:
        """The values that are checked before anything trains."""
        return [self.numbers.low, self.numbers.high]

    def grid(self) -> list[float]:
        """Every parameter that a grid tries."""
        low, high, step = self.numbers.low, self.numbers.high, self.numbers.step
        if not step or self.numbers.log:
            raise JointUDError(f"{self.key}: a grid needs `choices`, or a range with a `step`")
        return [round(low + index * step, 12) for index in range(round((high - low) / step) + 1)]


Dimension = Choices | Range


def read_dimension(key: str, spec: Any) -> Dimension:
    """Read one entry of a sweep's `space`.

    It is `{choices: [...] or {name: value}}`, or `{low, high}` with `log`, `step` or `integer`.
    """
    fields = set(spec) if isinstance(spec, dict) else set()
    if fields == {"choices"} and isinstance(options := spec["choices"], list | dict) and options:
        return Choices(
            key, options if isinstance(options, dict) else {_name(o): o for o in options}
        )
    if {"low", "high"} <= fields <= {"low", "high", "log", "step", "integer"}:
        kind = IntDistribution if spec.get("integer") else FloatDistribution
        try:
            return Range(key, kind(**{name: spec[name] for name in fields - {"integer"}}))
        except (TypeError, ValueError) as error:
            raise JointUDError(f"{key}: {error}") from error
    raise JointUDError(f"{key}: expected {{choices}} or {{low, high, log, step, integer}}")


def _name(option: Any) -> str:
    return option if isinstance(option, str) else json.dumps(option, ensure_ascii=False)
