"""The interface of a character encoder, and the plainest one."""

from torch import Tensor, nn

from jointud_plugin.coding.words import PADDING, Spelling
from jointud_plugin.modules.head import Part
from jointud_plugin.modules.inventory import Inventory


class CharacterEncoder(Part):
    """Runs once for each distinct word of a batch.

    Registered as `embedding`, it serves the lemma decoder and adds nothing to a word's vector.
    """

    default_implementation = "embedding"
    exportable = True

    def __init__(self, inventory: Inventory, *, embedding_dim: int = 30) -> None:
        super().__init__()
        self.embedding = nn.Embedding(inventory.alphabet_size, embedding_dim, padding_idx=PADDING)
        self.state_dim = embedding_dim
        self.output_dim = 0

    def forward(self, spelling: Spelling) -> Tensor:
        """A state (C, state_dim) for each character."""
        return self.embedding(spelling.characters)

    def pool(self, states: Tensor, spelling: Spelling) -> Tensor:
        """A vector (W, output_dim) for each word. Not called if `output_dim` is 0."""
        raise NotImplementedError


CharacterEncoder.register("embedding")(CharacterEncoder)
