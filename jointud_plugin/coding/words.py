"""Word forms as the arrays that the network reads.

An `Array`, here and in the modules beside it, is a NumPy array or, in `modules`, a torch tensor.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from jointud_plugin.coding.casing import casing
from jointud_plugin.coding.characters import is_plain_word, plain, stand_in

PADDING, UNKNOWN = 0, 1
RESERVED = 2
"""Ids below this are not entries of a table, so no word can be mistaken for them."""

MAX_CHARACTERS = 64
"""The network sees only the two ends of a longer word, which is its own lemma."""


Arrays = dict[str, np.ndarray]
"""The inputs or outputs of an exported graph, by name."""


class Spelling[Array: Any](NamedTuple):
    """The C characters of W words end to end, each word followed by one `PADDING`."""

    characters: Array
    """(C): their ids."""
    owner: Array
    """(C): the word that each belongs to."""
    remaining: Array
    """(C): 1 for a word's last character, 2 for the one before; 0 for padding."""
    lengths: Array
    """(W): the words' lengths."""
    grid: Array
    """(W, longest): where each word's characters are; the last one fills the row."""


class Words[Array: Any](NamedTuple):
    """All that the network reads of W words out of context."""

    spelling: Spelling[Array]
    ids: dict[str, Array]
    """(W) for each of the coder's `tables`, and for `casing` if it is wanted."""

    def by_name(self) -> dict[str, Array]:
        """The inputs of the `words` graph."""
        return self.spelling._asdict() | self.ids


def clip(form: str) -> str:
    """`form`, or its two ends if it has more than `MAX_CHARACTERS`."""
    half = MAX_CHARACTERS // 2
    return form if len(form) <= MAX_CHARACTERS else form[:half] + form[-half:]


def number(entries: Sequence[str], start: int = 0) -> dict[str, int]:
    """The id of each entry, counting from `start`."""
    return dict(zip(entries, range(start, start + len(entries)), strict=True))


def character_rows(starts: np.ndarray, spelling: Spelling) -> np.ndarray:
    """Where the characters (C) of `spelling` are in a table in which its words have `starts`."""
    owner = spelling.owner
    return (starts - spelling.grid[:, 0])[owner] + np.arange(len(owner))


@dataclass
class WordCoder:
    """A model's alphabet and word lists, which turn forms into `Words`."""

    alphabet: list[str]
    decompose: bool
    """Whether accents and the parts of Hangul syllables are characters of their own (NFD)."""
    tables: dict[str, list[str]] = field(default_factory=dict)
    """Word lists by input name. A form is looked up as it is, then in lower case."""
    casing: bool = False
    plain: bool = False
    """Whether words are seen without their typography (`coding.characters`)."""

    def seen(self, form: str) -> str:
        """`form`, which is in NFC, as the model sees it."""
        return plain(form) if self.plain else form

    def letters(self, text: str) -> str:
        """`text`, which is in NFC, as the characters that the network reads and writes."""
        return normalize("NFD", self.seen(text)) if self.decompose else self.seen(text)

    def as_letters(self, seen: Sequence[str]) -> Sequence[str]:
        """The `letters` of some forms that are already as `seen` gives them."""
        return [normalize("NFD", form) for form in seen] if self.decompose else seen

    def character_ids(self, text: str) -> np.ndarray:
        """The id of each character, or `UNKNOWN`."""
        points = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)
        return self._character_table.take(points, mode="clip")

    def spell(self, texts: Sequence[str]) -> Spelling[np.ndarray]:
        """Lay out the characters of `texts`, which are as `letters` gives them."""
        characters = self.character_ids("\0".join(texts) + "\0")
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        ends = (lengths + 1).cumsum() - 1
        owner = np.arange(len(texts)).repeat(lengths + 1)
        grid = (ends - lengths)[:, None] + np.arange(lengths.max())
        return Spelling(
            characters=characters,
            owner=owner,
            remaining=ends[owner] - np.arange(len(characters)),
            lengths=lengths,
            grid=np.minimum(grid, ends[:, None] - 1),
        )

    def encode(self, forms: Sequence[str]) -> Words[np.ndarray]:
        """The network's input for some forms, which are in NFC and clipped."""
        if self.plain:
            forms = [form if is_plain_word(form) else self._familiar(form) for form in forms]
        arrays = {}
        for name, ids in self._word_ids.items():
            arrays[name] = np.array([ids.get(f) or ids.get(f.lower(), UNKNOWN) for f in forms])
        if self.casing:
            arrays["casing"] = np.array([casing(form) for form in forms])
        return Words(self.spell(self.as_letters(forms)), arrays)

    def _familiar(self, form: str) -> str:
        """As it is seen, but a dash or bracket that training never had is a common one."""
        seen = plain(form)
        return stand_in(seen) if len(seen) == 1 and seen not in self._known else seen

    @cached_property
    def _known(self) -> set[str]:
        return set(self.alphabet)

    @cached_property
    def _word_ids(self) -> dict[str, dict[str, int]]:
        tables = {name: number(words, RESERVED) for name, words in self.tables.items()}
        for ids in tables.values() if self.plain else ():
            for word in list(filterfalse(str.isascii, ids)):
                ids.setdefault(plain(word), ids[word])
        return tables

    @cached_property
    def _character_table(self) -> np.ndarray:
        points = [ord(character) for character in self.alphabet]
        table = np.full(max(points) + 2, UNKNOWN)
        table[points] = np.arange(len(points)) + RESERVED
        table[0] = PADDING
        return table
