"""What the Annotator needs of a network, be it the torch model or its exported graphs."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from jointud_plugin.coding.batches import Batch
from jointud_plugin.coding.decoding import Scores
from jointud_plugin.coding.scheme import Scheme


class Network(Protocol):
    scheme: Scheme
    batch_words: int
    """The size of batch, padding included, that runs fastest."""

    def workers(self, threads: int) -> int:
        """Use `threads` cores, and say how many batches should be under way at once."""

    def score(self, batches: Sequence[Batch]) -> Iterator[Scores]:
        """Runs each batch when it is asked for. Safe to call from several threads."""
