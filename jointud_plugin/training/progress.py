"""One line for each epoch."""

import time
from collections.abc import Mapping
from typing import Any

from allennlp.training import GradientDescentTrainer, TrainerCallback

from jointud_plugin.coding.accuracy import METRICS
from jointud_plugin.console import say
from jointud_plugin.model import TASKS


def describe_scores(metrics: Mapping[str, Any], prefix: str) -> str:
    return "  ".join(
        f"{name} {metrics[prefix + name]:.2f}" for name in METRICS if prefix + name in metrics
    )


@TrainerCallback.register("progress")
class Progress(TrainerCallback):
    def on_start(
        self, trainer: GradientDescentTrainer, is_primary: bool = True, **kwargs: Any
    ) -> None:
        self._clock = time.monotonic()

    def on_epoch(
        self,
        trainer: GradientDescentTrainer,
        metrics: dict[str, Any],
        epoch: int,
        is_primary: bool = True,
        **kwargs: Any,
    ) -> None:
        seconds, self._clock = time.monotonic() - self._clock, time.monotonic()
        if is_primary:
            keys = {task: f"training_{task}_loss" for task in TASKS}
            losses = "  ".join(
                f"{task} {metrics[key]:.3f}" for task, key in keys.items() if key in metrics
            )
            scores = describe_scores(metrics, "validation_")
            best = " *" if metrics["best_epoch"] == epoch else ""
            number = f"{epoch + 1:>2}/{trainer._num_epochs}"
            say(f"epoch {number} {seconds:5.1f}s | loss: {losses} | dev: {scores}{best}")
