"""The segmenter's networks: a small tagger of atoms, and a judge of doubtful sentence ends."""

import torch
from allennlp.common import Lazy
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn

from jointud_plugin.modules.layers import Dropout, Linear


class AtomTagger(nn.Module):
    """Sums the embeddings of each atom's features, and puts the sums in context."""

    def __init__(
        self, encoder: Lazy[Seq2SeqEncoder], *, rows: int, dim: int, labels: int, side_labels: int
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(rows, dim, padding_idx=0)
        nn.init.zeros_(self.embedding.weight)  # What training never meets then says nothing.
        self.encoder = encoder.construct(input_dim=dim, input_size=dim)
        self.output = Linear(self.encoder.get_output_dim(), labels)
        self.side_output = Linear(self.encoder.get_output_dim(), side_labels)
        """For the tasks that only teach the encoder some grammar."""

    def states(self, rows: Tensor, mask: Tensor) -> Tensor:
        """From `rows` (B, T, features) and `mask` (B, T) to (B * T, the encoder's output)."""
        if self.training:  # The same, without a copy of each row.
            sums = nn.functional.embedding_bag(
                rows.flatten(0, 1), self.embedding.weight, mode="sum", padding_idx=0
            ).view(*mask.shape, -1)
        else:
            sums = self.embedding(rows).sum(dim=2)
        return self.encoder(sums, mask).flatten(0, 1)

    def forward(self, rows: Tensor, mask: Tensor) -> Tensor:
        """Scores (B * T, labels)."""
        return self.output(self.states(rows, mask))


class GapJudge(nn.Module):
    """Says whether a sentence ends between two words, from a transformer's features of both."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, sample: Tensor, hidden_dim: int, dropout: float) -> None:
        """`sample` (N, slots, dim) shows how the features are spread."""
        super().__init__()
        self.register_buffer("mean", sample.mean(0))
        self.register_buffer("deviation", sample.std(0, correction=0) + 1e-3)
        self.layers = nn.Sequential(
            Dropout(dropout),
            Linear(2 * sample.size(2), hidden_dim),
            nn.ReLU(),
            Linear(hidden_dim, 1),
        )

    def summary(self, features: Tensor) -> Tensor:
        """From (N, slots, dim) to (N, dim): the mean of the standardised slots."""
        return ((features - self.mean) / self.deviation).mean(1)

    def forward(self, before: Tensor, after: Tensor) -> Tensor:
        """The log-odds (N), from the `summary` of the words on either side of each gap."""
        return self.layers(torch.cat([before, after], dim=1)).squeeze(1)
