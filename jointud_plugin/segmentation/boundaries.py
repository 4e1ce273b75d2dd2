"""Where tokens and sentences end, by the network's scores and the rules that go before them."""

from unicodedata import normalize

import numpy as np

from jointud_plugin.segmentation.atoms import Atoms
from jointud_plugin.segmentation.character_kinds import Kind
from jointud_plugin.segmentation.conventions import JOIN, OPEN, SPLIT, Conventions
from jointud_plugin.segmentation.lines import Lines

GOES_ON, ENDS_TOKEN, ENDS_SENTENCE = range(3)
"""The network's first scores for an atom. Those of the start rules and the end rules follow."""
BOUNDARIES = 3

_SHORT_LINE_BONUS = 4.0
_ABBREVIATED = 3
"""The most letters between the full stops of an abbreviation."""


def find_boundaries(
    text: str, atoms: Atoms, scores: np.ndarray, conventions: Conventions, lines: Lines
) -> tuple[np.ndarray, np.ndarray]:
    """For each atom: whether a token ends with it, and the log-odds that a sentence then does."""
    goes_on, ends_token, ends_sentence = scores[:, :BOUNDARIES].T
    gaps = conventions.gaps(atoms)
    log_odds = ends_sentence - ends_token
    log_odds[atoms.before(lines.after_short)] += _SHORT_LINE_BONUS
    for start, end in lines.markers:
        first, last = atoms.before([start + 1, end])
        log_odds[first : last + 1], gaps[last] = -np.inf, SPLIT
    log_odds[atoms.closes_paragraph] = log_odds[atoms.before(lines.items)] = np.inf
    is_end = np.where(gaps == OPEN, np.logaddexp(ends_token, ends_sentence) > goes_on, gaps != JOIN)
    is_end |= log_odds == np.inf
    _release_stops(text, atoms, is_end, conventions)
    _keep_last_stops(atoms, is_end, log_odds)
    return is_end, log_odds


def _release_stops(text: str, atoms: Atoms, is_end: np.ndarray, conventions: Conventions) -> None:
    """Unless the sentence plainly goes on, only a likely abbreviation keeps a full stop."""
    before_stop = np.roll((atoms.kinds == Kind.PERIOD) & atoms.spaced, -1)
    for atom in np.flatnonzero(~is_end & (atoms.kinds == Kind.LETTER) & before_stop).tolist():
        word = normalize("NFC", text[atoms.starts[atom] : atoms.ends[atom]])
        following = "" if atoms.closes_paragraph[atom + 1] else text[atoms.starts[atom + 2]]
        is_end[atom] = not (
            following.islower() or following.isdigit() or conventions.can_abbreviate(word)
        )


def _keep_last_stops(atoms: Atoms, is_end: np.ndarray, log_odds: np.ndarray) -> None:
    """An abbreviation that has kept its inner full stop keeps its last too: `t.ex.`, `U.S.`."""
    is_stop = (atoms.kinds == Kind.PERIOD) & (atoms.lengths == 1)
    is_short = (atoms.kinds == Kind.LETTER) & (atoms.lengths <= _ABBREVIATED) & ~atoms.spaced
    stops = np.flatnonzero(is_stop & atoms.spaced & (log_odds <= 0))
    stops = stops[stops >= 3]
    is_dotted = is_short[stops - 3] & is_stop[stops - 2] & is_short[stops - 1]
    is_end[stops[is_dotted & ~is_end[stops - 3] & ~is_end[stops - 2]] - 1] = False
