"""A learned vector for each treebank, to keep their conventions apart (Stymne et al., 2018)."""

from torch import Tensor, nn


class Styles(nn.Module):
    """One vector is added to every word before the encoder, and another after it.

    The second lets each head, the lemma decoder too, read the style directly.
    """

    def __init__(self, count: int, input_dim: int, output_dim: int) -> None:
        super().__init__()
        self.before = nn.Embedding(count, input_dim)
        self.after = nn.Embedding(count, output_dim)
        for table in (self.before, self.after):
            nn.init.zeros_(table.weight)

    def mark_inputs(self, padded: Tensor, style_ids: Tensor) -> Tensor:
        """For vectors (T, B, input_dim) and each sentence's style (B)."""
        return padded + self.before(style_ids)

    def mark_states(self, states: Tensor, style_ids: Tensor) -> Tensor:
        """For states (N, output_dim) and each word's style (N)."""
        return states + self.after(style_ids)
