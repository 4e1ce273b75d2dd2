"""The two kinds of embedder."""

from collections.abc import Sequence

from torch import Tensor

from jointud_plugin.modules.head import Part, Tensors


class WordEmbedder(Part):
    """Sees a form out of context, once for each distinct word of a batch."""

    output_dim: int

    def forward(self, words: Tensors) -> Tensor:
        """(W, output_dim), from the arrays of `WordCoder.encode`."""
        raise NotImplementedError


class SentenceEmbedder(Part):
    """Sees whole sentences."""

    output_dim: int

    def forward(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """(N, output_dim), for the words of all sentences end to end."""
        raise NotImplementedError

    def prepare(self, sentences: Sequence[Sequence[str]]) -> None:
        """Do once, before training, any work on these sentences that epochs can share."""
