"""HEAD and DEPREL by deep biaffine attention (Dozat and Manning, 2017)."""

from collections import Counter

import numpy as np
import torch
from torch import Tensor, nn

from jointud_plugin.coding.batches import Layout
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.tags import IGNORED
from jointud_plugin.coding.words import WordCoder
from jointud_plugin.modules.head import cross_entropy, rows
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import Dropout, Linear
from jointud_plugin.modules.task_head import Encoded, Gold, GraphRecipe, TaskHead, WeightedLoss
from jointud_plugin.tasks.tree import BREACHES, Arcs, TreeTask
from jointud_plugin.ud.guidelines import PUNCTUATION_CROSSES

_SLIPS_PER_WORD = 0.001
"""For each distinct word of a treebank, how many breaches of one rule are taken for mistakes."""
_REACH = 12
"""Heads further away than this, on either side, share one distance term."""


def excused_rules(inventory: Inventory) -> list[str]:
    """The rules of UD that the training data breaks too often for it to be by mistake."""
    counts = Counter(rule for rule, _ in inventory.entries(BREACHES))
    most_slips = max(1, _SLIPS_PER_WORD * len(inventory.analyses))
    # Nearly every sentence has a chance to break these, so more slips are to be expected.
    chances = dict.fromkeys(("single subj", "single obj", PUNCTUATION_CROSSES), 10)
    return sorted(
        rule for rule, count in counts.items() if count > chances.get(rule, 1) * most_slips
    )


class Parser(TaskHead):
    """The head of the tree task. A subclass has `labels`, `arcs` and `relations`."""

    default_implementation = "biaffine"
    labels: list[str]
    excused: list[str] | None = None
    """The rules of UD that its trees need not keep; None for all of them."""
    task: TreeTask

    def arcs(self, states: Tensor, layout: Layout) -> Tensor:
        """(B, T, T): each word's score for each head, and on the diagonal for being the root."""
        raise NotImplementedError

    def relations(self, states: Tensor, heads: Tensor) -> Tensor:
        """(N, labels), given the position (N) of each word's head; a root's is its own."""
        raise NotImplementedError

    def attach(self, words: WordCoder, lexicon: Lexicon) -> None:
        """The task has the parser's `labels`."""
        self.task = TreeTask(self.labels, self.excused)

    def scores(self, states: Tensor, layout: Layout) -> Tensor:
        """The `arcs`."""
        return self.arcs(states, layout)

    def answer(self, encoded: Encoded, question: Arcs) -> np.ndarray:
        """The `relations` for the heads that the task has chosen."""
        words, heads = question.as_words(len(encoded.states))
        scores = self.relations(encoded.states[words], encoded.tensor(heads))
        return scores[: len(question.heads)].float().cpu().numpy()

    def graph_recipe(self, sample: Encoded) -> GraphRecipe:
        """The graph of `relations`."""
        inputs = {"states": sample.states, "heads": torch.arange(len(sample.states))}
        return GraphRecipe(lambda named: {"relations": self.relations(*named.values())}, inputs)

    def loss_terms(self, encoded: Encoded, gold: Gold) -> dict[str, WeightedLoss]:
        """The sum of the cross-entropies of heads and of relations, given the gold heads."""
        states, (word_at, mask, place_of_word) = encoded.states, encoded.layout
        heads, labels = map(encoded.tensor, self.task.encode(gold.words, encoded.lengths))
        arcs = self.arcs(states, encoded.layout).float().masked_fill(~mask.unsqueeze(1), -1e9)
        positions, missing = torch.arange(len(heads), device=heads.device), heads == IGNORED
        in_sentence = heads - positions + place_of_word % word_at.size(1)
        relations = self.relations(states, torch.where(missing, positions, heads))
        head_loss = cross_entropy(
            rows(arcs.flatten(0, 1), place_of_word),
            in_sentence.masked_fill(missing, IGNORED),
            gold.shares,
        )
        label_loss = cross_entropy(relations, labels.masked_fill(missing, IGNORED), gold.shares)
        return {"tree": WeightedLoss(self.weight, head_loss + label_loss)}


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
        valid_trees: bool = False,
    ) -> None:
        super().__init__(weight)
        self.labels = inventory.labels("deprel")
        self.excused = excused_rules(inventory) if valid_trees else None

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

    def arcs(self, states: Tensor, layout: Layout) -> Tensor:
        """A bilinear score, and one for the distance."""
        word_at = layout.word_at
        dependents = self.arc_dependent(states)
        queries = self.arc_form(dependents) * dependents.size(1) ** -0.25
        scores = rows(queries, word_at) @ rows(self.arc_head(states), word_at).transpose(1, 2)
        steps = torch.arange(word_at.size(1), device=word_at.device)
        offsets = (steps - steps.unsqueeze(1)).clamp(-_REACH, _REACH) + _REACH
        distances = rows(self.distance(dependents), word_at)
        return scores + distances.gather(2, offsets.expand_as(scores))

    def relations(self, states: Tensor, heads: Tensor) -> Tensor:
        """A biaffine score for each label."""
        dependents, governors = self.label_dependent(states), rows(self.label_head(states), heads)
        forms = self.label_form(dependents).view(dependents.size(0), len(self.labels), -1)
        bilinear = (forms @ governors.unsqueeze(2)).squeeze(2) * governors.size(1) ** -0.5
        return bilinear + self.label_bias(torch.cat([dependents, governors], dim=1))
