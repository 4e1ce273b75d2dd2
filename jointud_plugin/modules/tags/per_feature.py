"""A softmax for each morphological feature (the paper's §3.3.1)."""

import torch
from torch import Tensor, nn

from jointud_plugin.coding.batches import Layout
from jointud_plugin.coding.tags import IGNORED, Slot
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import Linear
from jointud_plugin.modules.tags.base import TagHead
from jointud_plugin.ud.features import split_features


@TagHead.register("per_feature")
class PerFeatureTags(TagHead):
    """Each feature of the training data takes one of its values, or `_` for none.

    A feature's λ is `weight`, or its entry in `feature_weights`.
    """

    exportable = True
    order: Tensor
    table: Tensor
    real: Tensor
    lambdas: Tensor

    def __init__(
        self,
        inventory: Inventory,
        column: str,
        input_dim: int,
        *,
        weight: float = 1.0,
        feature_weights: dict[str, float] | None = None,
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(1.0)
        if column != "feats":
            raise JointUDError(f"model.{column}: a per_feature head is for feats only")
        seen = [
            pair for feats in inventory.labels(column) for pair in split_features(feats).items()
        ]
        pairs = inventory.derive("feature_labels", lambda: [(name, "_") for name, _ in seen] + seen)
        groups: dict[str, list[int]] = {}
        for index, (name, _) in enumerate(pairs):
            groups.setdefault(name, []).append(index)
        self.slots = [
            Slot(column, name, [pairs[i][1] for i in ids]) for name, ids in groups.items()
        ]
        feature_weights = feature_weights or {}
        if not inventory.trained and (unknown := sorted(feature_weights.keys() - groups.keys())):
            say(f"feature_weights names what the training data lacks: {', '.join(unknown)}.")

        # All features share one matrix product; `table` (features, most values) regroups it.
        self.linear = Linear(input_dim, len(pairs))
        table = nn.utils.rnn.pad_sequence([torch.tensor(ids) for ids in groups.values()], True, -1)
        lambdas = torch.tensor([float(feature_weights.get(name, weight)) for name in groups])
        self.register_buffer("real", table >= 0, persistent=False)
        self.register_buffer("order", table[self.real], persistent=False)
        self.register_buffer("table", table.clamp(min=0), persistent=False)
        self.register_buffer("lambdas", lambdas, persistent=False)
        self.label_smoothing = label_smoothing

    def forward(self, states: Tensor, layout: Layout) -> Tensor:
        """The scores of each feature's values, one feature after another."""
        return self.linear(states).index_select(1, self.order)

    def loss(self, states: Tensor, layout: Layout, gold: Tensor, shares: Tensor) -> Tensor:
        """The sum of the features' cross-entropies, each times its λ."""
        scores = self.linear(states).float().index_select(1, self.table.flatten())
        scores = scores.view(-1, *self.table.shape).masked_fill(~self.real, -1e9).log_softmax(2)
        right = scores.gather(2, gold.clamp(min=0).unsqueeze(2)).squeeze(2)
        if self.label_smoothing:
            right = right.lerp((scores * self.real).sum(2) / self.real.sum(1), self.label_smoothing)
        return -(right * (gold != IGNORED) * self.lambdas * shares.unsqueeze(1)).sum()
