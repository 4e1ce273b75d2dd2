"""A head for a key of MISC."""

from torch import Tensor

from jointud_plugin.coding.batches import Layout
from jointud_plugin.modules.head import cross_entropy
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import Linear
from jointud_plugin.modules.task_head import Encoded, Gold, TaskHead, WeightedLoss
from jointud_plugin.tasks.misc import MiscTask


@TaskHead.register("misc")
class MiscHead(TaskHead):
    """One softmax over the values that `key` has in the training data."""

    exportable = True
    task: MiscTask

    def __init__(self, inventory: Inventory, input_dim: int, *, key: str, weight: float = 1.0):
        super().__init__(weight)
        self.task = MiscTask(key, inventory.misc_labels(key))
        self.linear = Linear(input_dim, len(self.task.labels))

    def scores(self, states: Tensor, layout: Layout) -> Tensor:
        """(N, labels)."""
        return self.linear(states)

    def loss_terms(self, encoded: Encoded, gold: Gold) -> dict[str, WeightedLoss]:
        """The cross-entropy, under the name of the key."""
        label_ids = encoded.tensor(self.task.encode(gold.words))
        loss = cross_entropy(self.scores(encoded.states, encoded.layout), label_ids, gold.shares)
        return {self.task.name: WeightedLoss(self.weight, loss)}
