"""Whether a full stop is an abbreviation's, where the network's answer is plainly wrong."""

import re
from unicodedata import normalize

import numpy as np

from jointud_plugin.coding.characters import plain
from jointud_plugin.segmentation.atoms import Atoms
from jointud_plugin.segmentation.character_kinds import Kind
from jointud_plugin.segmentation.conventions import Conventions

_SHORT = 3
"""The most letters before a full stop of an abbreviation that the treebank does not have."""
_SHORT_INNER = 4
"""The same before its inner full stops."""
_LONGEST = 40
_BETWEEN_PARTS = re.compile(r"[\s.'-]+")


def release_stops(
    text: str, atoms: Atoms, is_end: np.ndarray, is_known: np.ndarray, conventions: Conventions
) -> list[int]:
    """Unless the sentence plainly goes on, only a likely abbreviation keeps a full stop.

    The others are split off in `is_end` (A). Returns those that follow a word of the treebank.
    """
    before_stop = np.roll((atoms.kinds == Kind.PERIOD) & atoms.spaced, -1)
    last_words = np.flatnonzero(~is_end & (atoms.kinds == Kind.LETTER) & before_stop)
    token_starts = np.append(0, np.flatnonzero(is_end) + 1)
    first_atoms = token_starts[np.searchsorted(token_starts, last_words, side="right") - 1]
    after_known_words = []
    for first, last in zip(first_atoms.tolist(), last_words.tolist(), strict=True):
        following = atoms.next_character(text, last + 1)
        if following.islower() or following.isdigit():
            continue
        written = text[atoms.starts[first] : atoms.ends[last]][-_LONGEST:]
        *inner_parts, word = _BETWEEN_PARTS.split(plain(normalize("NFC", written)))
        if word.lower() in conventions.abbreviations:
            continue
        # A capital may mark an initial or a title, which other texts write without a stop.
        if is_known[last] and not inner_parts and word.islower():
            is_end[last] = True
            after_known_words.append(last + 1)
        else:
            is_end[last] = not _looks_abbreviated(inner_parts, word)
    return after_known_words


def _looks_abbreviated(inner_parts: list[str], word: str) -> bool:
    """`Dr` and `t.ex` do. `report.pdf` and `A4B` do not."""
    has_case = word.lower() != word.upper()
    return (
        len(word) <= (_SHORT if has_case else 1)
        and all(len(part) <= _SHORT_INNER for part in inner_parts)
        and not any(map(str.isdigit, word))
    )


def stops_before_numbers(atoms: Atoms, is_end: np.ndarray) -> np.ndarray:
    """(A): whether each atom is a stop that an abbreviation has kept before a number: `ca. 5`."""
    is_kept = (atoms.kinds == Kind.PERIOD) & np.roll(~is_end & (atoms.kinds == Kind.LETTER), 1)
    return is_kept & np.roll(atoms.kinds == Kind.DIGIT, -1)


def keep_last_stops(atoms: Atoms, is_end: np.ndarray, log_odds: np.ndarray) -> None:
    """An abbreviation that has kept its inner full stop keeps its last too: `t.ex.`, `U.S.`."""
    is_stop = (atoms.kinds == Kind.PERIOD) & (atoms.lengths == 1)
    is_short = (atoms.kinds == Kind.LETTER) & (atoms.lengths <= _SHORT) & ~atoms.spaced
    stops = np.flatnonzero(is_stop & atoms.spaced & (log_odds <= 0))
    stops = stops[stops >= 3]
    is_dotted = is_short[stops - 3] & is_stop[stops - 2] & is_short[stops - 1]
    is_end[stops[is_dotted & ~is_end[stops - 3] & ~is_end[stops - 2]] - 1] = False
