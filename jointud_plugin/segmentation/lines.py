"""What the line breaks inside a paragraph say of lists and headings.

Treebanks have no line breaks to learn from, so these are rules. They hold in any language.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from jointud_plugin.segmentation.character_kinds import BULLETS
from jointud_plugin.segmentation.layout import is_unspaced
from jointud_plugin.segmentation.protocol import Span

_LINE = re.compile(r"\S[^\r\n]*")
_MARKER = re.compile(
    rf"""(?x) [\u200b\u200e\u200f\ufeff]*+
    (?: (?P<bullet>[{BULLETS}])
      | (?P<dash>[-*+–—]) (?=\s+\S)
      | (?P<heading>\#{{1,6}}) (?=\s+\S)
      | [(（]? (?:\d{{1,2}}\.){{0,5}} (?P<counter>\d{{1,3}}|[^\W\d_]|[ivx]{{2,5}}|[IVX]{{2,5}})
        (?: [.)](?=\s+\S) | [、）．](?=\s*[^\s\d]) )
    )"""
)
_RULE = re.compile(r"([-=_*~])\1{2,}\s*")
"""A line that underlines a heading, or divides a page."""
_INTRODUCES = tuple(":：.!?。！？")
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = {"x" * (n // 10) + _ROMAN_UNITS[n % 10]: n for n in range(1, 40)}
_CHINESE_DIGITS = {digit: n for n, digit in enumerate("一二三四五六七八九十", 1)}
_SHORT = 0.6
"""A line is short if it would fill less than this share of the longest, even with the next word."""


@dataclass
class Lines:
    """Positions in a text."""

    sentence_starts: list[int] = field(default_factory=list)
    """Where a list's item starts, or a marked heading, or the text under one."""
    markers: list[Span] = field(default_factory=list)
    """The bullets and numbers of items. They are not sentences of their own."""
    after_short: list[int] = field(default_factory=list)
    """Where a line starts although the one before had room: a heading may have ended."""

    def add_paragraph(self, text: str, start: int, end: int) -> None:
        """Add what the paragraph `text[start:end]` shows."""
        lines = [_Line(line[0].rstrip(), line.start()) for line in _LINE.finditer(text, start, end)]
        if lines and lines[0].marker:
            self.markers.append(lines[0].marker_span())
        if len(lines) < 2:
            return
        # Wrapping leaves a long address alone on a line, which is then wider than the others.
        width = max(len(line.text) if line.first_word() != line.text else 0 for line in lines)
        size = max(line.size for line in lines)
        _find_series(lines)
        for previous, line in pairwise(lines):
            needed_width = len(previous.text) + 1 + len(line.first_word())
            had_room, was_full = needed_width < _SHORT * width, needed_width > width
            if line.marker and _is_item(line, previous, had_room, was_full):
                self.sentence_starts.append(line.start)
                self.markers.append(line.marker_span())
            elif _RULE.fullmatch(previous.text) or (previous.style == "heading" and not was_full):
                self.sentence_starts.append(line.start)
            elif had_room and not line.text[0].islower() and previous.text[-1] not in ",-，、":
                # Without spaces, the network cannot even see that a word ends here. But such a
                # line is wrapped only when it is full. Bytes make up for narrow Latin letters.
                is_heading = is_unspaced(previous.text[-1]) and previous.size < _SHORT * size
                (self.sentence_starts if is_heading else self.after_short).append(line.start)


class _Line:
    """A line without the space around it, and what may be the marker of an item at its start."""

    def __init__(self, text: str, start: int) -> None:
        self.text, self.start = text, start
        self.size = len(text.encode())
        self.marker = marker = _MARKER.match(text)
        self.style = marker and marker.lastgroup
        self.sign = marker[self.style] if marker and self.style else ""
        self.is_in_series = False
        """Whether another line has the same dash, or the counter before or after this one."""

    def marker_span(self) -> Span:
        return self.start, self.start + (self.marker.end() if self.marker else 0)

    def first_word(self) -> str:
        """The least of it that wrapping could have left on the line before."""
        return self.text[0] if is_unspaced(self.text[0]) else self.text.partition(" ")[0]


def _find_series(lines: list[_Line]) -> None:
    """Set `is_in_series`."""
    latest: dict[str | int, _Line] = {}
    for line in lines:
        if line.style == "dash":
            keys: list[tuple[str | int, str | int]] = [(line.sign, line.sign)]
        elif line.style == "counter":
            keys = [(number - 1, number) for number in _numbers(line.sign)]
        else:
            continue
        for key_before, _ in keys:
            if earlier := latest.get(key_before):
                earlier.is_in_series = line.is_in_series = True
        latest.update((key, line) for _, key in keys)


def _numbers(counter: str) -> list[int]:
    """The places in a list that `counter` could stand for. A letter's is its code point."""
    if counter.isdecimal():
        return [int(counter)]
    numbers = [ord(counter)] if len(counter) == 1 else []
    if numeral := _ROMAN.get(counter.lower()) or _CHINESE_DIGITS.get(counter):
        numbers.append(numeral)
    return numbers


def _is_item(line: _Line, previous: _Line, had_room: bool, was_full: bool) -> bool:
    """Wrapping can put a dash or a number first on a line too, but seldom with other signs."""
    is_introduced = previous.text.endswith(_INTRODUCES)
    if line.style == "counter":
        # After a full line, `kl.⏎14. Sedan` is no list. Nor is an initial: `Hej.⏎J. Berg kom`.
        return line.is_in_series or (is_introduced and not was_full and not line.sign.isupper())
    if line.style == "dash" and not is_introduced:
        # Long dashes are common in prose, and the lines of a page differ in length.
        was_broken_early = had_room if line.sign in "–—" else not was_full
        return line.is_in_series and (was_broken_early or previous.sign == line.sign)
    return line.style == "bullet" or is_introduced or not was_full
