"""What the line breaks inside a paragraph say: lists, headings, and words broken by a hyphen.

Treebanks have no line breaks to learn from, so these are rules. They hold in any language.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from jointud_plugin.coding.characters import plain
from jointud_plugin.segmentation.character_kinds import BULLETS
from jointud_plugin.segmentation.layout import LINE_BREAK

_LINE = re.compile(r"\S[^\r\n]*")
_MARKER = re.compile(
    rf"(?P<bullet>[{BULLETS}])|(?:(?P<dash>[-*+–—])|\(?(?P<counter>\d{{1,2}}|[a-z]|[ivx]+)[.)])(?=\s+\S)"
)
_INTRODUCES = tuple(":：.!?。！？")
_SHORT = 0.6
"""A line is short if it would fill less than this share of the longest, even with the next word."""
_LONGEST_WORD = 12
_BROKEN = re.compile(rf"([-\u2010\u00ad])([ \t]*{LINE_BREAK}[ \t]*)(?=([^\W_]+))")
_WORD_BEFORE = re.compile(r"[^\W_][\w\u0300-\u036f]*$")
_INNER_BOM = re.compile(r"\ufeff+(?=\w)")

Span = tuple[int, int]


@dataclass
class Lines:
    """Positions in a text."""

    items: list[int] = field(default_factory=list)
    """Where a list's item starts, and with it a sentence."""
    markers: list[Span] = field(default_factory=list)
    """The bullets and numbers of items. They are not sentences of their own."""
    after_short: list[int] = field(default_factory=list)
    """Where a line starts although the one before had room: a heading may have ended."""

    def add_paragraph(self, text: str, start: int, end: int) -> None:
        """Add what the paragraph `text[start:end]` shows."""
        lines = list(_LINE.finditer(text, start, end))
        markers = [_MARKER.match(line[0]) for line in lines]
        styles = Counter(marker.lastgroup for marker in markers if marker)
        width = max((len(line[0]) for line in lines), default=0)
        if markers and (marker := markers[0]):
            self.markers.append((lines[0].start(), lines[0].start() + marker.end()))
        for (previous, line), marker in zip(pairwise(lines), markers[1:], strict=True):
            before = previous[0].rstrip()
            next_word = len(line[0][:_LONGEST_WORD].partition(" ")[0])
            had_room = len(before) + next_word < _SHORT * width
            if marker and _is_item(marker, before, styles[marker.lastgroup], had_room):
                self.items.append(line.start())
                self.markers.append((line.start(), line.start() + marker.end()))
            elif had_room and not line[0][0].islower() and before[-1] not in ",-":
                self.after_short.append(line.start())


def _is_item(marker: re.Match[str], line_before: str, alike: int, had_room: bool) -> bool:
    """Wrapping can put a dash or a number first on a line too, but seldom with other signs."""
    return (
        bool(marker["bullet"])
        or line_before.endswith(_INTRODUCES)
        or (alike > 1 and (had_room or marker["dash"] not in ("–", "—")))
    )


@dataclass
class Hyphenation:
    """What a treebank shows of hyphens, for reading one at the end of a line."""

    after_open_hyphen: list[str]
    """Words such as `and`, which follow a hyphen and a space: `pre- and post-war`."""
    before_hyphen: list[str]
    """The first parts of its hyphenated words."""

    def seams(
        self, text: str, knows: Callable[[list[str]], list[bool]]
    ) -> Iterator[tuple[Span, bool]]:
        """What to skip so that broken words are whole, and whether FORM skips it too.

        `för-⏎slaget` is read without the hyphen, and keeps it and a space in FORM, so that the
        tagger can do the same. `EU-⏎land` is read and written as `EU-land`.
        """
        for bom in _INNER_BOM.finditer(text):
            if text[bom.start() - 1 : bom.start()].isalpha():
                yield bom.span(), True
        breaks = [
            (broken, plain(left[0]), plain(broken[3]))
            for broken in _BROKEN.finditer(text)
            if (left := _WORD_BEFORE.search(text, max(broken.start() - 40, 0), broken.start()))
        ]
        if not breaks:
            return
        known = knows([word for _, left, right in breaks for word in (left + right, right)])
        for (broken, left, right), whole, part in zip(breaks, known[::2], known[1::2], strict=True):
            if broken[1] == "\u00ad":
                yield broken.span(2), True
            elif whole or right.lower() not in self.after_open_hyphen:
                is_compound = not whole and part and left.lower() in self.before_hyphen
                if is_compound or not _could_be_one_word(left + right):
                    yield broken.span(2), True
                else:
                    yield broken.span(), False


def _could_be_one_word(letters: str) -> bool:
    has_digit = any(map(str.isdigit, letters))
    return not has_digit and (letters.isupper() or letters[1:] == letters[1:].lower())
