"""Where tokens and sentences end, by the network's scores and the rules that go before them."""

import re

import numpy as np

from jointud_plugin.segmentation.atoms import Atoms
from jointud_plugin.segmentation.case_evidence import case_evidence
from jointud_plugin.segmentation.character_kinds import Kind
from jointud_plugin.segmentation.conventions import OPEN, SPLIT, Conventions
from jointud_plugin.segmentation.full_stops import (
    keep_last_stops,
    release_stops,
    stops_before_numbers,
)
from jointud_plugin.segmentation.lines import Lines
from jointud_plugin.segmentation.protocol import Span

GOES_ON, ENDS_TOKEN, ENDS_SENTENCE = range(3)
"""The network's first scores for an atom. Those of the start rules and the end rules follow."""
BOUNDARIES = 3

_SHORT_LINE_BONUS = 4.0
_LIKELY = 2.0
"""The log-odds of a sentence's end that a rule suggests. A judge may still overrule it."""
_COMMAS = [ord(comma) for comma in ",،、"]
_CLOSING_QUOTES = ("»", "›", "”")
"""Some languages open a quotation with these, but then no space follows."""
_EMOTICON = re.compile(
    r"""(?x) [:;]
    (?: (?<![\d:;(].) -?(?:\)++|\(++)   # :)  ;-(
      | (?<!\S.) -?[DPp/|]              # :D  :-/
    ) (?![^\s.,!?])"""
)
_FOOTNOTE = re.compile(r"[.,;:!?](?=([¹²³⁰⁴-⁹]++)(?!\S))")


def find_boundaries(
    text: str,
    atoms: Atoms,
    scores: np.ndarray,
    is_known: np.ndarray,
    conventions: Conventions,
    lines: Lines,
) -> tuple[np.ndarray, np.ndarray]:
    """For each atom: whether a token ends with it, and the log-odds that a sentence then does.

    `scores` (A, labels) are the network's, and `is_known` (A) marks the treebank's own atoms.
    """
    goes_on, ends_token, ends_sentence = scores[:, :BOUNDARIES].T
    gaps = conventions.gaps(atoms)
    is_end = np.where(
        gaps == OPEN, np.logaddexp(ends_token, ends_sentence) > goes_on, gaps == SPLIT
    )
    is_end |= atoms.closes_paragraph
    log_odds = ends_sentence - ends_token

    likely_ends = release_stops(text, atoms, is_end, is_known, conventions)
    # Unicode says that `।` and `؟` end sentences, even if the treebank has neither.
    unseen_terminals = (atoms.kinds == Kind.TERMINAL) & atoms.spaced & ~is_known
    likely_ends += np.flatnonzero(unseen_terminals).tolist()
    is_trailing = _trailing_signs(text, atoms)
    for emoticon in _EMOTICON.finditer(text):
        is_trailing[_make_token(atoms, is_end, emoticon.span())] = True
    for footnote in _FOOTNOTE.finditer(text):
        sign = _make_token(atoms, is_end, footnote.span()).start
        is_trailing[_make_token(atoms, is_end, footnote.span(1))] = True
        if footnote[0] in ".!?":
            likely_ends.append(sign)
    for atom in likely_ends:
        if not atoms.next_character(text, atom).islower():
            log_odds[atom] = max(log_odds[atom], _LIKELY)
    log_odds += case_evidence(text, atoms, is_end, log_odds)
    _postpone_ends(text, atoms, is_end, log_odds, is_trailing)
    log_odds[stops_before_numbers(atoms, is_end)] = -np.inf

    log_odds[atoms.before(lines.after_short)] += _SHORT_LINE_BONUS
    for start, end in lines.markers:
        first, last = atoms.before([start + 1, end])
        log_odds[first : last + 1], is_end[last] = -np.inf, True
    log_odds[atoms.closes_paragraph] = log_odds[atoms.before(lines.sentence_starts)] = np.inf
    is_end |= log_odds == np.inf
    keep_last_stops(atoms, is_end, log_odds)
    return is_end, log_odds


def _make_token(atoms: Atoms, is_end: np.ndarray, span: Span) -> slice:
    """Mark `span` as one token in `is_end`. Returns its atoms."""
    first, last = atoms.before([span[0] + 1, span[1]])
    is_end[first:last], is_end[[first - 1, last]] = False, True
    return slice(first, last + 1)


def _trailing_signs(text: str, atoms: Atoms) -> np.ndarray:
    """(A): whether each atom is a sign that belongs to what comes before it."""
    touches_previous = ~np.roll(atoms.spaced, 1)
    is_stop = (atoms.kinds == Kind.PERIOD) & (atoms.lengths == 1)
    is_trailing = (is_stop | (atoms.kinds == Kind.COLON)) & touches_previous
    is_trailing |= np.isin(atoms.kinds, (Kind.TERMINAL, Kind.CLOSING))
    is_trailing |= np.isin(atoms.folded[atoms.offsets], _COMMAS)
    opens_nothing = atoms.spaced | np.roll(is_trailing, -1)
    for quote in np.flatnonzero((atoms.kinds == Kind.QUOTE) & opens_nothing).tolist():
        is_closing = text.startswith(_CLOSING_QUOTES, atoms.starts[quote])
        is_trailing[quote] = is_closing or touches_previous[quote]
    return is_trailing & ~np.roll(atoms.closes_paragraph, 1)


def _postpone_ends(
    text: str, atoms: Atoms, is_end: np.ndarray, log_odds: np.ndarray, is_trailing: np.ndarray
) -> None:
    """No sentence starts with a trailing sign. One that would end before it may end after it."""
    before_trailing = np.roll(is_trailing, -1) & ~atoms.closes_paragraph
    log_odds[before_trailing & ~is_end] = -np.inf  # Within a token, they mean nothing.
    for atom in np.flatnonzero(before_trailing).tolist():
        if log_odds[atom] > 0 and _can_end_sentence(text, atoms, atom + 1):
            log_odds[atom + 1] = max(log_odds[atom], log_odds[atom + 1])
    log_odds[before_trailing] = -np.inf


def _can_end_sentence(text: str, atoms: Atoms, sign: int) -> bool:
    is_pause = atoms.folded[atoms.offsets[sign]] in _COMMAS
    is_pause |= atoms.kinds[sign] == Kind.COLON and atoms.ends[sign - 1] == atoms.starts[sign]
    return not is_pause and not atoms.next_character(text, sign).islower()
