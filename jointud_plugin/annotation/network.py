"""What the Annotator needs of a network, be it the torch model or its exported graphs."""

from collections.abc import Sequence
from typing import Protocol

from jointud_plugin.coding.decoding import Scores
from jointud_plugin.coding.scheme import Scheme


class Network(Protocol):
    scheme: Scheme
    batch_words: int
    """The size of batch, padding included, that runs fastest."""

    def workers(self, threads: int) -> int:
        """Use `threads` cores, and say how many batches should be under way at once."""

    def score(self, sentences: Sequence[Sequence[str]]) -> Scores:
        """For non-empty sentences of forms in NFC. Safe to call from several threads."""

    def expect(self, sentences: Sequence[Sequence[str]]) -> None:
        """Take notice of the sentences that the next calls of `score` will bring."""
