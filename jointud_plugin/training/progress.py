"""One line for each epoch."""

import re
import time
from collections.abc import Mapping
from typing import Any

from allennlp.training import GradientDescentTrainer, TrainerCallback

from jointud_plugin.console import say


def task_scores(metrics: Mapping[str, Any], prefix: str) -> dict[str, float]:
    """The tasks' percentages among those of the trainer's `metrics` that begin with `prefix`."""
    named = {key.removeprefix(prefix): metrics[key] for key in metrics if key.startswith(prefix)}
    return {
        name: score
        for name, score in named.items()
        if name not in ("accuracy", "loss") and not name.endswith("_loss")
    }


def task_losses(metrics: Mapping[str, Any]) -> dict[str, float]:
    """Each task's training loss among the trainer's `metrics`."""
    keys = filter(None, map(re.compile(r"training_(?!reg_loss)(.+)_loss").fullmatch, metrics))
    return {key[1]: metrics[key[0]] for key in keys}


def describe_scores(metrics: Mapping[str, Any], prefix: str) -> str:
    """The `task_scores` on one line."""
    return "  ".join(f"{name} {score:.2f}" for name, score in task_scores(metrics, prefix).items())


@TrainerCallback.register("progress")
class Progress(TrainerCallback):
    """Says each epoch's time, losses and dev scores, with a star for the best so far."""

    def on_start(
        self, trainer: GradientDescentTrainer, is_primary: bool = True, **kwargs: Any
    ) -> None:
        """Start the clock."""
        self._clock = time.monotonic()

    def on_epoch(
        self,
        trainer: GradientDescentTrainer,
        metrics: dict[str, Any],
        epoch: int,
        is_primary: bool = True,
        **kwargs: Any,
    ) -> None:
        """Write the epoch's line."""
        seconds, self._clock = time.monotonic() - self._clock, time.monotonic()
        if is_primary:
            losses = "  ".join(f"{task} {loss:.3f}" for task, loss in task_losses(metrics).items())
            scores = describe_scores(metrics, "validation_")
            best = " *" if metrics["best_epoch"] == epoch else ""
            number = f"{epoch + 1:>2}/{trainer._num_epochs}"
            say(f"epoch {number} {seconds:5.1f}s | loss: {losses} | dev: {scores}{best}")
