"""What became of each trial, and which trials count towards a study's total."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from jointud_plugin.sweep.training_process import is_disk_fault


class Surplus(Exception):
    """A trial has nothing to do: another worker was first to take the last one, or its point."""


def state(trial: FrozenTrial) -> str:
    """Optuna's state in lower case, but a failure that was not the trial's own is `interrupted`."""
    if trial.state == TrialState.FAIL:
        reason = trial.user_attrs.get("reason")
        return "failed" if reason and not is_disk_fault(reason) else "interrupted"
    return trial.state.name.lower()


def is_shown(trial: FrozenTrial) -> bool:
    """Whether a trial has begun to train, and so has a row in the results."""
    return state(trial) != "waiting" and not trial.user_attrs.get("surplus")


def counts(trial: FrozenTrial) -> bool:
    """Whether a trial is one of the study's total. An interrupted one is run again instead."""
    return is_shown(trial) and state(trial) != "interrupted"


def point(parameters: Mapping[str, Any]) -> Hashable:
    """A trial's parameters as something that a set can hold."""
    return frozenset(parameters.items())


def taken_points(trials: Iterable[FrozenTrial]) -> set[Hashable]:
    """The parameters that `trials` have tried or are trying."""
    return {point(trial.params) for trial in trials if counts(trial)}


def was_run_again(study: optuna.Study, number: int) -> bool:
    """Whether a trial was given up for dead, and its parameters queued anew."""
    history = optuna.storages.RetryHeartbeatStaleTrialCallback.retry_history
    return any(number in history(trial) for trial in study.trials)
