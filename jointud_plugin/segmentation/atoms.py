"""Text as atoms: runs of letters, runs of digits, and single signs.

The segmenter's network reads atoms, and says which of them end a token or a sentence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jointud_plugin.coding.characters import plain
from jointud_plugin.segmentation.character_kinds import Characters, Kind, characters_of
from jointud_plugin.segmentation.protocol import Span
from jointud_plugin.segmentation.unbreakable import unbreakable_spans

_INVISIBLE = "\u00ad"
_ENOUGH = 8
"""How many characters to look at for an atom's first visible one."""


@dataclass
class Atoms:
    """The A atoms of a text. Every array but `folded` has one value for each."""

    starts: np.ndarray
    """Positions in the text."""
    ends: np.ndarray
    kinds: np.ndarray
    spaced: np.ndarray
    """Whether white space, or the text's end, follows."""
    closes_paragraph: np.ndarray
    capitals: np.ndarray
    """0 for none, 1 for a capital first letter, 2 for capitals at both ends, 3 for a last one."""
    folded: np.ndarray
    """(C): the characters of all atoms end to end, as in `Characters.folded`."""
    offsets: np.ndarray
    """Where each atom begins in `folded`."""
    lengths: np.ndarray

    def __len__(self) -> int:
        return len(self.starts)

    def before(self, positions: Sequence[int] | np.ndarray) -> np.ndarray:
        """The index of the last atom that starts before each position, or -1."""
        return np.searchsorted(self.starts, positions) - 1

    def next_character(self, text: str, atom: int) -> str:
        """What the atom after `atom` begins with; empty at the end of a paragraph."""
        if self.closes_paragraph[atom]:
            return ""
        return plain(text[self.starts[atom + 1] : self.ends[atom + 1]][:_ENOUGH])[0]


def find_atoms(text: str, paragraph_ends: Sequence[int] = (), hidden: Sequence[Span] = ()) -> Atoms:
    """The atoms of `text`, read as if the spans `hidden`, which are in order, were not there."""
    seen = _hide(text, hidden)
    characters = characters_of(seen)
    kinds, is_first = _kinds_and_firsts(seen, characters)
    is_space = kinds == Kind.SPACE
    visible = np.flatnonzero(~is_space)
    offsets = np.flatnonzero(is_first[visible])
    lengths = np.diff(offsets, append=len(visible))
    first, last = visible[offsets], visible[offsets + lengths - 1]
    # An accent has no case, so an atom's last letter is the one that stands for it.
    is_capital = (characters.points != characters.folded) & (kinds == Kind.LETTER)
    is_base = characters.kinds != Kind.MARK
    last_letter = np.maximum.accumulate(np.arange(len(kinds)) * is_base)[last]
    opens, closes = is_capital[first], is_capital[last_letter] & (last_letter > first)
    atoms = Atoms(
        starts=characters.sources[first],
        ends=characters.sources[last] + 1,
        kinds=kinds[first],
        spaced=np.append(is_space, True)[last + 1],
        closes_paragraph=np.zeros(len(first), bool),
        capitals=np.where(opens, 1 + closes, 3 * closes),
        folded=characters.folded[visible],
        offsets=offsets,
        lengths=lengths,
    )
    if len(atoms):
        atoms.closes_paragraph[atoms.before([*paragraph_ends, len(text)])] = True
        _attach_invisible(atoms, text, characters.invisible)
    return atoms


def _hide(text: str, spans: Sequence[Span]) -> str:
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], _INVISIBLE * (end - start)]
        done = end
    return "".join([*pieces, text[done:]])


def _kinds_and_firsts(text: str, characters: Characters) -> tuple[np.ndarray, np.ndarray]:
    """For each character (C), the kind of its atom and whether it is the first of that."""
    points, _, kinds, sources, _ = characters
    is_mark = kinds == Kind.MARK
    stray = is_mark & (np.append(Kind.SPACE, kinds)[:-1] == Kind.SPACE)
    is_mark &= ~stray
    kinds = np.where(stray, Kind.LETTER, kinds)
    kinds = kinds[np.maximum.accumulate(np.arange(len(kinds)) * ~is_mark)]

    # `...` and `--` are one sign each, as are the characters that one ligature is seen as.
    repeats = (points[1:] == points[:-1]) & np.isin(kinds[1:], (Kind.PERIOD, Kind.HYPHEN))
    in_run = (kinds[1:] == kinds[:-1]) & (kinds[1:] <= Kind.DIGIT)
    shares_source = (sources[1:] == sources[:-1]) & (kinds[:-1] != Kind.SPACE)
    is_first = np.append(True, ~(repeats | in_run | shares_source | is_mark[1:]))
    for start, end, kind in unbreakable_spans(text, sources[kinds == Kind.EMOJI].tolist()):
        first, after = np.searchsorted(sources, (start, end))
        kinds[first:after], is_first[first:after] = kind, False
        is_first[first : first + 1] = is_first[after : after + 1] = True
    return kinds, is_first


def _attach_invisible(atoms: Atoms, text: str, positions: np.ndarray) -> None:
    """An invisible character goes with the atom that it touches. One between spaces is spacing."""
    positions = np.array([p for p in positions.tolist() if not _is_spacing(text[p])], np.int64)
    if not len(positions):
        return
    is_edge = np.diff(positions) > 1
    run_starts, run_ends = (
        positions[np.append(True, is_edge)],
        positions[np.append(is_edge, True)] + 1,
    )
    previous = atoms.before(run_starts)
    follows = atoms.ends[previous] == run_starts
    atoms.ends[previous[follows]] = run_ends[follows]
    following = np.minimum(previous + 1, len(atoms) - 1)
    precedes = ~follows & (atoms.starts[following] == run_ends)
    atoms.starts[following[precedes]] = run_starts[precedes]


def _is_spacing(character: str) -> bool:
    return character.isspace() or character == "\ufeff"
