"""What the network makes of a word out of context, computed once for all its occurrences."""

import os
from collections.abc import Callable, Sequence
from itertools import count, repeat
from threading import Lock

import numpy as np

from jointud_plugin.coding.batches import batches
from jointud_plugin.coding.words import (
    MAX_CHARACTERS,
    Arrays,
    Spelling,
    WordCoder,
    character_rows,
    clip,
)

_MAX_BYTES = 40_000_000
_MAX_FIRST_ROWS = 1 << 20
_CHARACTERS_PER_CALL = 1024
"""Few enough that a layer's values stay in the processor's cache."""

_EXTENDING = Lock()
"""Held across a fork, so that a child finds it free and no table half extended."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_EXTENDING.acquire,
        after_in_parent=_EXTENDING.release,
        after_in_child=_EXTENDING.release,
    )


class _Table:
    """Rows that are only ever added to, so that they can be read without a lock."""

    def __init__(self) -> None:
        self.rows = np.empty(0)
        self.length = 0

    def extend(self, new: np.ndarray) -> None:
        """Add the rows `new`."""
        end = self.length + len(new)
        if end > len(self.rows):
            # The system backs an array with memory only as it is written, so room is free.
            room = max(2 * end, min(2 * _MAX_BYTES // new[0].nbytes, _MAX_FIRST_ROWS))
            larger = np.empty((room, *new.shape[1:]), new.dtype)
            if self.length:
                larger[: self.length] = self.rows[: self.length]
            self.rows = larger
        self.rows[self.length : end] = new
        self.length = end


class WordStore:
    """The outputs of the `words` graph for every form seen so far. Threads may share it."""

    def __init__(self, coder: WordCoder, graph: Callable[[Arrays], Arrays]) -> None:
        self._coder, self._graph = coder, graph
        self._ids: dict[str, int] = {}
        self._vectors, self._starts, self._characters = _Table(), _Table(), _Table()
        self._size = 0

    def is_full(self) -> bool:
        """Whether it is time to start a new store."""
        return self._size > _MAX_BYTES

    def ids(self, forms: Sequence[str]) -> np.ndarray:
        """The rows (N) of `vectors` that stand for the forms, which are computed if need be."""
        ids = np.fromiter(map(self._ids.get, forms, repeat(-1)), np.int64, len(forms))
        if not len(positions := (ids < 0).nonzero()[0]):
            return ids
        missing = [forms[position] for position in positions.tolist()]
        new = sorted(set(missing), key=len)
        lengths = [min(len(form), MAX_CHARACTERS) for form in new]
        for batch in batches(range(len(new)), lengths, _CHARACTERS_PER_CALL):
            self._compute(new[batch[0] : batch[-1] + 1])
        ids[positions] = [self._ids[form] for form in missing]
        return ids

    @property
    def vectors(self) -> np.ndarray:
        """A row for each stored word, and then rows that are yet to be written."""
        return self._vectors.rows

    def characters(self, ids: np.ndarray, spelling: Spelling) -> np.ndarray:
        """The states (C, dim) of the characters of W words, which `spelling` lays out."""
        return self._characters.rows.take(character_rows(self._starts.rows[ids], spelling), axis=0)

    def _compute(self, forms: list[str]) -> None:
        words = self._coder.encode(list(map(clip, forms)))
        outputs = self._graph(words.by_name())
        with _EXTENDING:
            if "spelled" in outputs:
                self._starts.extend(words.spelling.grid[:, 0] + self._characters.length)
                self._characters.extend(outputs["spelled"])
            self._vectors.extend(outputs["vectors"])
            self._ids.update(zip(forms, count(self._vectors.length - len(forms))))
            self._size += sum(map(len, forms)) + sum(values.nbytes for values in outputs.values())
