"""The heads of the tag columns, as the head of one task."""

import torch
from torch import Tensor, nn

from jointud_plugin.coding.batches import Layout
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.tags import TagCoder
from jointud_plugin.coding.words import WordCoder
from jointud_plugin.modules.tags.base import TagHead
from jointud_plugin.modules.task_head import Encoded, Gold, TaskHead, WeightedLoss
from jointud_plugin.tasks.tags import TagTask


class TagHeads(TaskHead, nn.ModuleDict):
    """A `TagHead` for each predicted column, of which there may be none."""

    exportable = True

    def __init__(self, heads: dict[str, TagHead], agreement: float) -> None:
        super().__init__(weight=1.0)
        self.update(heads)
        self._heads, self._agreement = heads, agreement
        self.slots = [slot for head in heads.values() for slot in head.slots]

    def attach(self, words: WordCoder, lexicon: Lexicon) -> None:
        """The known combinations of tags are those of the lexicon."""
        combinations = [tags for tags, _ in lexicon.entries if all(tags)]
        self.task = TagTask(TagCoder(self.slots, combinations, self._agreement), lexicon, words)

    def scores(self, states: Tensor, layout: Layout) -> Tensor | None:
        """(N, labels of all slots)."""
        scores = [head(states, layout) for head in self._heads.values()]
        return torch.cat(scores, dim=1) if scores else None

    def loss_terms(self, encoded: Encoded, gold: Gold) -> dict[str, WeightedLoss]:
        """One loss for each column."""
        sizes = [len(head.slots) for head in self._heads.values()]
        label_ids = encoded.tensor(gold.tag_ids).split(sizes, dim=1) if sizes else ()
        return {
            column: WeightedLoss(
                head.weight, head.loss(encoded.states, encoded.layout, ids, gold.shares)
            )
            for (column, head), ids in zip(self._heads.items(), label_ids, strict=True)
        }
