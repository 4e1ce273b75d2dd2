"""Faster forms of two of AllenNLP's own parts."""

from collections.abc import Iterable
from typing import Any

import torch
from allennlp.training.moving_average import MovingAverage
from allennlp.training.optimizers import Optimizer, make_parameter_groups


@Optimizer.register("fused_adamw")
class FusedAdamW(Optimizer, torch.optim.AdamW):
    """AllenNLP's `adamw` cannot ask for torch's one-pass kernel."""

    def __init__(
        self,
        model_parameters: list[tuple[str, torch.nn.Parameter]],
        parameter_groups: list[tuple[list[str], dict[str, Any]]] | None = None,
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        weight_decay: float = 0.01,
    ) -> None:
        groups = make_parameter_groups(model_parameters, parameter_groups)
        super().__init__(groups, lr=lr, betas=betas, weight_decay=weight_decay, fused=True)


@MovingAverage.register("weight_average")
class WeightAverage(MovingAverage):
    """An exponential average. Unlike AllenNLP's, it follows the weights after `--recover`."""

    def __init__(
        self, parameters: Iterable[tuple[str, torch.Tensor]], decay: float = 0.998
    ) -> None:
        super().__init__(parameters)
        self._decay = decay

    def apply(self, num_updates: int | None = None) -> None:
        """Move the average towards the weights; faster in the first steps, while it is poor."""
        updates = num_updates or 0
        decay = min(self._decay, (1 + updates) / (10 + updates))
        for name, parameter in self._parameters:
            self._shadows[name].lerp_(parameter.data, 1 - decay)

    def state_dict(self) -> dict[str, Any]:
        """The average alone: the weights are in the checkpoint already."""
        return dict(self._shadows)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Restore the average in place, so that it stays tied to the live weights."""
        for name, shadow in self._shadows.items():
            shadow.copy_(state_dict[name])
