"""Grouping sentences of like length, so that a long one does not pad its neighbours."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from jointud_plugin.coding.words import Arrays

Batch = Sequence[Sequence[str]]
"""Sentences of forms in NFC, none of them empty."""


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
    return list(chain.from_iterable(chain.from_iterable(batches)))


def layout(lengths: Sequence[int]) -> Arrays:
    """How N words laid end to end map to B padded sentences and back.

    slots (B, T): the word in each place; padding repeats a sentence's last word.
    mask (B, T): false for padding.
    places (N): where each word is among the B * T places.
    """
    sizes = np.array(lengths)[:, None]
    steps = np.arange(sizes.max())
    mask = steps < sizes
    slots = sizes.cumsum(axis=0) - sizes + np.minimum(steps, sizes - 1)
    return {"slots": slots, "mask": mask, "places": np.flatnonzero(mask)}
