"""Whether two atoms that touch are one token, wherever that needs no network to decide.

A gap is known by its setting: `0,0_` follows the comma of `149,90`. A treebank's own habit holds
for the settings that it has, and what is usual in UD for all the others.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from jointud_plugin.coding.characters import Remembered
from jointud_plugin.segmentation.atoms import Atoms
from jointud_plugin.segmentation.character_kinds import Kind

JOIN, SPLIT, OPEN = 0, 1, 2
"""What is known of a gap before the network has been asked."""

_NAMES: dict[int, str] = {
    Kind.LETTER: "a",
    Kind.DIGIT: "0",
    Kind.IDEOGRAPH: "i",
    Kind.HIRAGANA: "h",
    Kind.KATAKANA: "k",
    Kind.UNSPACED_LETTER: "t",
    Kind.EMOJI: "E",
    Kind.ADDRESS: "U",
}
_NAME_OF_KIND = np.array([ord(_NAMES.get(kind, "s")) for kind in range(max(Kind) + 1)], np.uint32)
"""`s` is any sign. `A` is a capitalised word after a full stop, and `_` is left out of account."""

_USUALLY_JOINED = re.compile(
    r"""(?x)
      .(?:[a0][a0]|[ihk][ihk]|tt).           # A4, and scripts that the model does not know
    | .0[.,:/٫٬-]0 | 0[.,:/٫٬-]0.            # 149,90  14.35  3/4
    | .[a0][-'´.:_&·׳״][a0] | [a0][-'´.:_&·׳״][a0].  # BBC:s  bl.a  AT&T
    | .a[+#][ s] | a\+\+.                    # C++  C#
    | [ ][#@]a.                              # Tags and user names
    | .[a0]-[ ]                              # barn- och
    | .([!?*=_^~#])\1.                       # !!  **
    """
)
_ABBREVIATION_OR_END = re.compile(r"_a\.[ s]")
_BEFORE_STOP = re.compile(r"([^\s.'-]+)\.$")
_MIN_EXAMPLES, _MIN_SHARE = 2, 0.002


@dataclass
class Conventions:
    """A treebank's habits: for each setting that it has, `JOIN`, `SPLIT` or, if both, `OPEN`."""

    habits: dict[str, int]
    joined_over_spaces: list[int]
    """The pairs of kinds that a token may have a space between: `100 000`, Vietnamese words."""
    abbreviations: list[str]
    """Its words that keep a full stop, in lower case and without it."""

    def __post_init__(self) -> None:
        self._decisions = Remembered(self._decide)

    @classmethod
    def learn(cls, atoms: Atoms, ends_token: np.ndarray, forms: Iterable[str]) -> Conventions:
        """From the atoms of gold text, which of them (A) end a token, and the tokens."""
        touching = ~atoms.spaced
        counts = Counter(zip(_settings(atoms), ends_token[touching].tolist(), strict=True))
        habits = {}
        for setting in sorted({setting for setting, _ in counts}):
            joined, split = counts[setting, False], counts[setting, True]
            if joined + split >= _MIN_EXAMPLES:
                habits[setting] = OPEN if joined and split else SPLIT if split else JOIN
        pairs = _kind_pairs(atoms)
        spaced = Counter(pairs[atoms.spaced].tolist())
        joined_pairs = [
            pair
            for pair, joins in Counter(pairs[atoms.spaced & ~ends_token].tolist()).items()
            if joins >= max(_MIN_EXAMPLES, _MIN_SHARE * spaced[pair])
        ]
        stopped = {word[1].lower() for form in forms if (word := _BEFORE_STOP.search(form))}
        return cls(habits, joined_pairs, sorted(stopped))

    def gaps(self, atoms: Atoms) -> np.ndarray:
        """(A): `JOIN`, `SPLIT` or `OPEN` for the gap after each atom."""
        gaps = np.where(np.isin(_kind_pairs(atoms), self.joined_over_spaces), OPEN, SPLIT)
        gaps[~atoms.spaced] = list(map(self._decisions.__getitem__, _settings(atoms)))
        is_whole = (atoms.kinds == Kind.EMOJI) | (atoms.kinds == Kind.ADDRESS)
        gaps[is_whole | np.roll(is_whole, -1)] = SPLIT
        return gaps

    def _decide(self, setting: str) -> int:
        if _ABBREVIATION_OR_END.fullmatch(setting):
            return OPEN
        return self.habits.get(setting, JOIN if _USUALLY_JOINED.fullmatch(setting) else SPLIT)


def _kind_pairs(atoms: Atoms) -> np.ndarray:
    return 100 * atoms.kinds.astype(np.int64) + np.roll(atoms.kinds, -1)


def _settings(atoms: Atoms) -> list[str]:
    """For each gap without a space: its two atoms and, beyond a sign, what lies on its far side."""
    left = np.flatnonzero(~atoms.spaced)
    right = left + 1
    is_sign = atoms.kinds >= Kind.PERIOD
    general = _NAME_OF_KIND[atoms.kinds]
    is_title = (atoms.capitals == 1) & (atoms.lengths > 2)
    general[is_title & np.roll((atoms.kinds == Kind.PERIOD) & ~atoms.spaced, 1)] = ord("A")
    exact = np.where(is_sign, atoms.folded[atoms.offsets], general)
    exact[(atoms.kinds == Kind.PERIOD) & (atoms.lengths > 1)] = ord("…")
    exact[(atoms.kinds == Kind.HYPHEN) & (atoms.lengths > 1)] = ord("—")
    before = np.where(atoms.spaced[left - 1], ord(" "), general[left - 1])
    after = np.where(atoms.spaced[right], ord(" "), general.take(right + 1, mode="clip"))
    columns = (
        np.where(is_sign[left], before, ord("_")),
        exact[left],
        exact[right],
        np.where(is_sign[right], after, ord("_")),
    )
    return np.column_stack(columns).astype("<u4").view("<U4").ravel().tolist()
