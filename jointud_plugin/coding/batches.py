"""Grouping sentences of like length, so that a long one does not pad its neighbours."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np

Batch = Sequence[Sequence[str]]
"""Sentences of forms in NFC, none of them empty."""

FeatureReader = Callable[[Batch], np.ndarray]
"""A transformer: from a batch to its words' features (N, slots, dim). Threads may share it."""


def batches(
    order: Iterable[int], lengths: Sequence[int], max_words: int, max_sentences: int | None = None
) -> Iterator[list[int]]:
    """Cut `order` into batches that hold at most `max_words` with padding, or one sentence."""
    batch: list[int] = []
    longest = 0
    for index in order:
        longest = max(longest, lengths[index])
        if batch and (longest * (len(batch) + 1) > max_words or len(batch) == max_sentences):
            yield batch
            batch, longest = [], lengths[index]
        batch.append(index)
    if batch:
        yield batch


def forms_of(batches: Iterable[Batch]) -> list[str]:
    """The words of all the batches, end to end."""
    return list(chain.from_iterable(chain.from_iterable(batches)))


def spans_of(lengths: Iterable[int]) -> list[slice]:
    """Where each piece is, if pieces of these lengths lie end to end."""
    return [slice(start, end) for start, end in pairwise(accumulate(lengths, initial=0))]


class Layout[Array: Any](NamedTuple):
    """How N words laid end to end map to B sentences padded to T places, and back."""

    word_at: Array
    """(B, T): the word in each place. Padding repeats a sentence's last word."""
    mask: Array
    """(B, T): false for padding."""
    place_of_word: Array
    """(N): where each word is among the B * T places."""


def lay_out(lengths: Sequence[int]) -> Layout[np.ndarray]:
    """The layout of sentences of these lengths."""
    sizes = np.array(lengths)[:, None]
    steps = np.arange(sizes.max())
    mask = steps < sizes
    word_at = sizes.cumsum(axis=0) - sizes + np.minimum(steps, sizes - 1)
    return Layout(word_at, mask, mask.ravel().nonzero()[0])
