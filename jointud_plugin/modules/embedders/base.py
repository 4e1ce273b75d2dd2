"""The two kinds of embedder."""

from collections.abc import Sequence

from torch import Tensor

from jointud_plugin.coding.words import Words
from jointud_plugin.modules.head import Part


class WordEmbedder(Part):
    """Sees a form out of context, once for each distinct word of a batch."""

    output_dim: int

    def forward(self, words: Words) -> Tensor:
        """(W, output_dim)."""
        raise NotImplementedError


class SentenceEmbedder(Part):
    """Sees whole sentences. A subclass has `features` and `project`, or only `forward`.

    To export, it also has `export`. Only `project` is traced: the features are an input.
    """

    output_dim: int

    def forward(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """(N, output_dim), for the words of all sentences end to end."""
        return self.project(self.features(sentences))

    def features(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """(N, ...) in float32, which an exported model gets from the package `encoders`."""
        raise NotImplementedError

    def project(self, features: Tensor) -> Tensor:
        """(N, output_dim), from the `features`."""
        raise NotImplementedError

    def export(self) -> dict[str, bytes]:
        """The archive's files that give the `features` without torch; none if that cannot be."""
        return {}

    def prepare(self, sentences: Sequence[Sequence[str]]) -> None:
        """Do once, before training, any work on these sentences that epochs can share."""

    def start_epoch(self, epochs_left: int) -> None:
        """Get ready for an epoch of training. `epochs_left` counts that one too."""
