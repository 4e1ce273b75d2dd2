"""What the white space of a text means: line ends, paragraph ends and wrapped lines."""

import re
from functools import cache
from unicodedata import east_asian_width, name

from jointud_plugin.segmentation.protocol import Segments, Span
from jointud_plugin.ud.spacing import SPACE

LINE_BREAK = r"(?>\r\n|\n|\r)"
BLANK_LINE = re.compile(rf"{LINE_BREAK}(?:(?![\r\n])[{SPACE}])*+{LINE_BREAK}|\u2029")
SPACE_RUN = re.compile(f"[{SPACE}]+")
WORD = re.compile(f"[^{SPACE}]+")

_SPACES = re.compile(f"[{SPACE}]*")
LINE_END = re.compile(r"\r\n?|\n")
_FIRST_UNSPACED = "\u0e00"
_UNSPACED_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "TAI", "BALINESE", "JAVANESE")
_WIDE_SCRIPTS = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "BOPOMOFO", "YI")


def skip_spaces(text: str, position: int) -> int:
    """The first position from `position` on that is not white space."""
    spaces = _SPACES.match(text, position)
    return spaces.end() if spaces else position


@cache
def unspaced_script(character: str) -> str:
    """The script of `character` if that is written without spaces; otherwise empty."""
    script = re.split("[ -]", name(character, "").removeprefix("HALFWIDTH "))[0]
    return script if script in _UNSPACED_SCRIPTS + _WIDE_SCRIPTS else ""


def is_unspaced(character: str) -> bool:
    """Whether `character` is of a script without spaces, or is the wide punctuation of one."""
    wide_sign = east_asian_width(character) in "WF" and character <= "\uffef"
    return bool(unspaced_script(character)) or (wide_sign and not character.isalpha())


def wrapped_lines(text: str) -> list[Span]:
    """The spans of the line breaks in scripts without spaces, where they mean nothing."""
    breaks = (line_end.span() for line_end in LINE_END.finditer(text))
    return [(a, b) for a, b in breaks if _is_wrap(text[a - 1 : a], text[b : b + 1])]


def _is_wrap(before: str, after: str) -> bool:
    if min(before, after) < _FIRST_UNSPACED or SPACE_RUN.search(pair := before + after):
        return False
    # Quotation marks and dashes are of no script, so they go by their neighbour.
    return any(map(is_unspaced, pair)) and all(is_unspaced(c) or not c.isalpha() for c in pair)


def split_at_spaces(text: str) -> Segments:
    """`text` as one sentence, whose tokens are whatever white space separates."""
    spans = [word.span() for word in WORD.finditer(text)]
    return Segments([start for start, _ in spans], [end for _, end in spans], [len(spans)])
