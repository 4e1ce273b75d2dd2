"""What the case of the next letter says about a sentence's end.

A treebank has a few sentences that run past a stop, and lists whose items start small. A network
learns those by heart, and then doubts the plainest ends in other text. In a paragraph of only
one case, any letter may open a sentence.
"""

import numpy as np

from jointud_plugin.segmentation.atoms import Atoms
from jointud_plugin.segmentation.character_kinds import Kind

_BEFORE_CAPITAL, _BEFORE_SMALL_LETTER = 4.0, -2.0
_LONGEST_ABBREVIATION, _LONGEST_TITLE = 3, 5
"""In letters: `ca.` and `etc.`; and with a capital, `Dr.` and `Prof.`."""


def case_evidence(text: str, atoms: Atoms, is_end: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """(A): what to add to the `log_odds` that a sentence ends, given which atoms end a token."""
    is_stop = (atoms.kinds == Kind.PERIOD) & (atoms.lengths == 1)
    longest_short_form = np.where(atoms.capitals > 0, _LONGEST_TITLE, _LONGEST_ABBREVIATION)
    is_whole_word = is_end & (atoms.kinds == Kind.LETTER) & (atoms.lengths > longest_short_form)
    is_final_sign = (atoms.kinds == Kind.TERMINAL) | (is_stop & _of_previous(is_whole_word, atoms))
    is_letter = atoms.kinds == Kind.LETTER
    is_small = is_letter & (atoms.capitals == 0)
    has_both_cases = _in_paragraph(is_small, atoms) & _in_paragraph(atoms.capitals > 0, atoms)
    may_open = np.where(has_both_cases, atoms.capitals == 1, is_letter)
    evidence = _BEFORE_CAPITAL * (is_final_sign & np.roll(may_open, -1) & atoms.spaced)

    is_doubtful = (atoms.kinds >= Kind.PERIOD) & ~is_stop & (log_odds > 0) & has_both_cases
    for sign in np.flatnonzero(is_doubtful).tolist():
        if atoms.next_character(text, sign).islower():
            evidence[sign] = _BEFORE_SMALL_LETTER
    return evidence


def _of_previous(values: np.ndarray, atoms: Atoms) -> np.ndarray:
    """(A): the value of the atom before each, within its paragraph."""
    return np.roll(values & ~atoms.closes_paragraph, 1)


def _in_paragraph(is_marked: np.ndarray, atoms: Atoms) -> np.ndarray:
    """(A): whether any atom of each one's paragraph is marked."""
    paragraphs = atoms.closes_paragraph.cumsum() - atoms.closes_paragraph
    return np.bincount(paragraphs, is_marked)[paragraphs] > 0
