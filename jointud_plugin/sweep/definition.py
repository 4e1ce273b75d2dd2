"""A sweep's jsonnet file, checked before anything trains."""

import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import optuna

from jointud_plugin.coding.accuracy import METRICS
from jointud_plugin.errors import JointUDError
from jointud_plugin.model import TASKS
from jointud_plugin.sweep.folders import DATA_KEYS, map_files, study_name, without_test_data
from jointud_plugin.sweep.grid import FreePointSampler
from jointud_plugin.sweep.space import Dimension, read_dimension
from jointud_plugin.training import experiment
from jointud_plugin.training.experiment import Config
from jointud_plugin.ud.treebanks import read_data

_DEFAULTS: Config = {
    "metric": "accuracy",
    "sampler": "tpe",
    "seeds": 1,
    "trials": None,
    "prune_after": 3,
}
_METRICS = ("accuracy", *METRICS, "loss", *(f"{task}_loss" for task in TASKS))
_DEFAULT_TRIALS = 20
_CHECKED_SENTENCES = 500


@dataclass
class Sweep:
    """An experiment, the settings of it to search, and how to search them."""

    name: str
    """The file's, with a digest of all that makes two trials comparable."""
    experiment: Config
    space: list[Dimension]
    metric: str
    sampler: str
    seeds: int
    trials: int | None
    prune_after: int | None

    @property
    def maximize(self) -> bool:
        """Whether a higher value of the metric is better."""
        return not self.metric.endswith("loss")

    def total(self, asked: int | None) -> int:
        """How many trials the study should have, if the command line `asked` for so many."""
        if self.sampler != "grid":
            return asked or self.trials or _DEFAULT_TRIALS
        size = math.prod(len(dimension.grid()) for dimension in self.space)
        return min(size, asked or self.trials or size)

    def make_sampler(self) -> optuna.samplers.BaseSampler:
        """What chooses each trial's parameters."""
        if self.sampler == "grid":
            return FreePointSampler(self.space)
        # Unseeded: workers with one seed would all try the same values.
        if self.sampler == "random":
            return optuna.samplers.RandomSampler()
        return optuna.samplers.TPESampler(constant_liar=True)

    def make_pruner(self) -> optuna.pruners.BasePruner:
        """What stops a poor trial early."""
        if self.prune_after is None:
            return optuna.pruners.NopPruner()
        return optuna.pruners.MedianPruner(n_startup_trials=3, n_warmup_steps=self.prune_after - 1)

    def config(self, parameters: Mapping[str, Any], repeat: int) -> Config:
        """The experiment for a trial's parameters and one of its seeds."""
        changes = {d.key: d.value(parameters[d.key]) for d in self.space}
        config = experiment.overridden(self.experiment, changes)
        seeds = ("random_seed", "numpy_seed", "pytorch_seed")
        return config | {name: config.get(name, 1) + repeat for name in seeds}


def read_sweep(path: str, overrides: str, sources: experiment.Sources) -> Sweep:
    """Read a sweep file, and refuse it if its experiment or any searched setting is unsound."""
    fields = _DEFAULTS | experiment.read_jsonnet(path, overrides)
    try:
        _check_fields(fields)
        # Sorted, a whole part is chosen before any of its own settings.
        space = [read_dimension(key, spec) for key, spec in sorted(fields["space"].items())]
    except JointUDError as error:
        raise JointUDError(f"{path}: {error}") from error
    chosen = {
        key.removeprefix("experiment."): value
        for key, value in experiment.read_overrides(overrides).items()
        if key.startswith("experiment.")
    }
    config = experiment.with_sources(fields["experiment"], sources, chosen)
    # With absolute paths, `best.jsonnet` trains from any folder.
    config = map_files(without_test_data(config), os.path.abspath)
    experiment.check(config)
    for dimension in space:
        _check_dimension(path, config, dimension)
    experiment.announce_held_out(config)

    sentences = (sentence for key in DATA_KEYS for sentence, _ in read_data(config[key]))
    name = study_name(path, fields | {"trials": None, "experiment": config}, sentences)
    return Sweep(name, config, space, **{key: fields[key] for key in _DEFAULTS})


def _check_fields(fields: Config) -> None:
    if not all(
        isinstance(fields.get(name), dict) and fields[name] for name in ("experiment", "space")
    ):
        raise JointUDError("a sweep needs an `experiment` and a `space`")
    if unknown := sorted(fields.keys() - _DEFAULTS.keys() - {"experiment", "space"}):
        raise JointUDError(f"a sweep has no setting {unknown[0]}")
    metrics = (*_METRICS, *_added_metrics(fields["experiment"]))
    for name, allowed in (("metric", metrics), ("sampler", ("grid", "random", "tpe"))):
        if fields[name] not in allowed:
            raise JointUDError(f"{name} is one of {', '.join(allowed)}, not {fields[name]}")
    for name in ("seeds", "trials", "prune_after"):
        value = fields[name]
        if not (isinstance(value, int) and value > 0) and (value is not None or name == "seeds"):
            raise JointUDError(f"{name} must be a positive number")


def _added_metrics(config: Config) -> Iterator[str]:
    """The score and the loss of each task that an experiment adds to the usual columns."""
    for name, task in ((config.get("model") or {}).get("tasks") or {}).items():
        if isinstance(task, dict):
            yield from (task.get("key", name), f"{task.get('key', name)}_loss")


def _check_dimension(path: str, config: Config, dimension: Dimension) -> None:
    """A value that cannot be built is one trial's failure, but a misspelt name is the sweep's."""
    faults, values = [], dimension.examples()
    if "teaching" in config and not dimension.key.startswith("teaching."):
        # Each check would open the teachers again.
        config = experiment.overridden(config, {"teaching": None, "trainer.num_epochs": 1})
    for value in values:
        try:
            changes = {dimension.key: value, "dataset_reader.max_instances": _CHECKED_SENTENCES}
            experiment.check(experiment.overridden(config, changes))
        except JointUDError as error:
            faults.append(error)
            if len(faults) == len(values) or isinstance(error, experiment.UnknownSetting):
                raise JointUDError(f"{path}: {dimension.key}: {error}") from error
