"""HEAD and DEPREL by deep biaffine attention (Dozat and Manning, 2017)."""

import torch
from torch import Tensor, nn

from jointud_plugin.coding.tags import IGNORED
from jointud_plugin.modules.head import Head, Tensors, cross_entropy, rows
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import Dropout, Linear

_REACH = 12
"""Heads further away than this, on either side, share one distance term."""


class Parser(Head):
    """Built with the `inventory` and the `input_dim` of a word's state."""

    default_implementation = "biaffine"
    labels: list[str]

    def arcs(self, states: Tensor, layout: Tensors) -> Tensor:
        """(B, T, T): each word's score for each head, and on the diagonal for being the root."""
        raise NotImplementedError

    def relations(self, states: Tensor, heads: Tensor) -> Tensor:
        """(N, labels), given the position (N) of each word's head; a root's is its own."""
        raise NotImplementedError

    def loss(
        self, states: Tensor, layout: Tensors, heads: Tensor, labels: Tensor, shares: Tensor
    ) -> Tensor:
        """`heads` (N) are positions and `labels` (N) are ids, either with -1 for a gap."""
        slots, mask, places = layout["slots"], layout["mask"], layout["places"]
        arcs = self.arcs(states, layout).float().masked_fill(~mask.unsqueeze(1), -1e9)
        own, missing = torch.arange(len(heads), device=heads.device), heads == IGNORED
        gold = (heads - own + places % slots.size(1)).masked_fill(missing, IGNORED)
        relations = self.relations(states, torch.where(missing, own, heads))
        return cross_entropy(rows(arcs.flatten(0, 1), places), gold, shares) + cross_entropy(
            relations, labels.masked_fill(missing, IGNORED), shares
        )


@Parser.register("biaffine")
class BiaffineParser(Parser):
    """With a term, chosen by the dependent, for the distance and direction of its head."""

    exportable = True

    def __init__(
        self,
        inventory: Inventory,
        input_dim: int,
        *,
        weight: float = 1.0,
        arc_dim: int = 256,
        label_dim: int = 64,
        dropout: float = 0.25,
    ) -> None:
        super().__init__(weight)
        self.labels = inventory.labels("deprel")

        def view(dim: int) -> nn.Module:
            return nn.Sequential(Linear(input_dim, dim), nn.LeakyReLU(0.1), Dropout(dropout))

        self.arc_dependent, self.arc_head = view(arc_dim), view(arc_dim)
        self.arc_form = Linear(arc_dim, arc_dim)
        self.distance = Linear(arc_dim, 2 * _REACH + 1)
        self.label_dependent, self.label_head = view(label_dim), view(label_dim)
        self.label_form = Linear(label_dim, len(self.labels) * label_dim)
        self.label_bias = Linear(2 * label_dim, len(self.labels))
        for form in (self.arc_form, self.label_form):
            nn.init.zeros_(form.weight)
            nn.init.zeros_(form.bias)

    def arcs(self, states: Tensor, layout: Tensors) -> Tensor:
        slots = layout["slots"]
        dependents = self.arc_dependent(states)
        queries = self.arc_form(dependents) * dependents.size(1) ** -0.25
        scores = rows(queries, slots) @ rows(self.arc_head(states), slots).transpose(1, 2)
        steps = torch.arange(slots.size(1), device=slots.device)
        offsets = (steps - steps.unsqueeze(1)).clamp(-_REACH, _REACH) + _REACH
        distances = rows(self.distance(dependents), slots)
        return scores + distances.gather(2, offsets.expand_as(scores))

    def relations(self, states: Tensor, heads: Tensor) -> Tensor:
        dependents, governors = self.label_dependent(states), rows(self.label_head(states), heads)
        forms = self.label_form(dependents).view(dependents.size(0), len(self.labels), -1)
        bilinear = (forms @ governors.unsqueeze(2)).squeeze(2) * governors.size(1) ** -0.5
        return bilinear + self.label_bias(torch.cat([dependents, governors], dim=1))
