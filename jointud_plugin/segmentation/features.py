"""Atoms as the rows of the segmenter's embedding. Spellings are known only by their hashes."""

from dataclasses import dataclass

import numpy as np

from jointud_plugin.segmentation.atoms import Atoms, find_atoms
from jointud_plugin.segmentation.character_kinds import Kind

SUFFIXES, PREFIXES = (1, 2, 3, 5), (1, 2, 3)
SPELLING_FEATURES = 3 + len(SUFFIXES) + len(PREFIXES)
"""The atom, its pair with the next and with the previous, and its ends. Then come two of shape."""
WHOLE, _WITH_NEXT, _WITH_PREVIOUS = range(3)

_BUCKET_BITS = 20
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.cumprod(np.full(32, _MULTIPLIER))
_LONGEST = 7
_SHAPES, _SPACINGS = 4 * (_LONGEST + 1), 9
_KINDS = max(Kind) + 1
_FIRST_SPELLING_ROW = 1 + _KINDS * (_SHAPES + _SPACINGS)


@dataclass
class FeatureTable:
    """Row 0 stands for a spelling that training did not see often enough."""

    buckets: list[int]
    """The hash of each spelling that has a row."""

    def __post_init__(self) -> None:
        self._row_of = np.zeros(1 << _BUCKET_BITS, np.int32)
        self._row_of[self.buckets] = np.arange(len(self.buckets)) + _FIRST_SPELLING_ROW

    @classmethod
    def from_atoms(cls, atoms: Atoms, min_count: int, max_rows: int) -> FeatureTable:
        """Give rows to the commonest spellings among `atoms`."""
        counts = np.bincount(_hashes(atoms).ravel())
        commonest = np.argsort(-counts, kind="stable")[:max_rows]
        return cls(commonest[counts[commonest] >= min_count].tolist())

    def __len__(self) -> int:
        return _FIRST_SPELLING_ROW + len(self.buckets)

    def rows(self, atoms: Atoms) -> np.ndarray:
        """The embedding rows of each atom: (A, SPELLING_FEATURES + 2)."""
        shape = atoms.capitals * (_LONGEST + 1) + np.minimum(atoms.lengths, _LONGEST)
        after = atoms.spaced.astype(np.int64) + (atoms.closes_paragraph & atoms.spaced)
        spacing = 3 * np.append(2, after[:-1]) + after
        first = 1 + atoms.kinds.astype(np.int64) * (_SHAPES + _SPACINGS)
        spellings = self._row_of[_hashes(atoms)]
        return np.column_stack([*spellings, first + shape, first + _SHAPES + spacing])

    def knows(self, words: list[str], after: str = "") -> list[bool]:
        """Whether each word is one atom that recurred in training, `after` a sign if given."""
        # After a sign, so that even an invisible word has an atom to look at.
        written = [f"{after or '('}{word} " for word in words]
        atoms = find_atoms("".join(written))
        last = atoms.before(np.cumsum([len(word) for word in written]))
        is_one_atom = np.diff(last, prepend=-1) == 2
        rows = self._row_of[_hashes(atoms)[_WITH_PREVIOUS if after else WHOLE, last]]
        return (is_one_atom & (rows > 0)).tolist()


def _hashes(atoms: Atoms) -> np.ndarray:
    """(SPELLING_FEATURES, A)."""
    characters, offsets, lengths = atoms.folded.astype(np.uint64), atoms.offsets, atoms.lengths
    within = np.arange(len(characters)) - np.repeat(offsets, lengths)
    whole = np.add.reduceat(characters * _POWERS[within % len(_POWERS)], offsets)
    whole[atoms.kinds == Kind.ADDRESS] = 0
    # No pair reaches across a paragraph's end: a paragraph is read without its neighbours.
    mixed = (whole ^ (whole >> np.uint64(29))) * _MULTIPLIER
    with_next = whole + np.roll(mixed, -1) * ~atoms.closes_paragraph
    with_previous = whole + np.roll(mixed * ~atoms.closes_paragraph, 1)
    features = [whole, with_next, with_previous]
    for sizes, edge, step in ((SUFFIXES, offsets + lengths - 1, -1), (PREFIXES, offsets, 1)):
        affix = np.zeros_like(whole)
        for size in range(1, max(sizes) + 1):
            character = characters.take(edge + step * (size - 1), mode="clip")
            affix = (affix + character * (lengths >= size)) * _MULTIPLIER
            if size in sizes:
                features.append(affix)
    salted = np.stack(features) ^ (_POWERS[:SPELLING_FEATURES, None] >> np.uint64(7))
    return ((salted * _MULTIPLIER) >> np.uint64(64 - _BUCKET_BITS)).astype(np.int64)
