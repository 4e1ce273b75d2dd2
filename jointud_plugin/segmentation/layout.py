"""What the white space of a text means: line ends, paragraph ends and wrapped lines."""

import re
from functools import cache
from unicodedata import east_asian_width, name

from jointud_plugin.segmentation.protocol import Segments
from jointud_plugin.ud.spacing import SPACE

LINE_BREAK = r"(?>\r\n|\n|\r)"
BLANK_LINE = re.compile(rf"{LINE_BREAK}(?:(?![\r\n])[{SPACE}])*+{LINE_BREAK}|\u2029")
SPACE_RUN = re.compile(f"[{SPACE}]+")
WORD = re.compile(f"[^{SPACE}]+")

_SPACES = re.compile(f"[{SPACE}]*")
_WRAP = re.compile(rf"(?<=[\u0e00-\U0003ffff]){LINE_BREAK}(?=[\u0e00-\U0003ffff])")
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


def wrapped_lines(text: str) -> list[tuple[int, int]]:
    """The spans of the line breaks in scripts without spaces, where they mean nothing."""
    if max(text, default="") < "\u0e00":
        return []
    sides = (
        (wrap.span(), text[wrap.start() - 1] + text[wrap.end()]) for wrap in _WRAP.finditer(text)
    )
    # Quotation marks and dashes are of no script, so they go by their neighbour.
    return [
        span
        for span, pair in sides
        if any(map(is_unspaced, pair)) and all(is_unspaced(c) or not c.isalpha() for c in pair)
    ]


def split_at_spaces(text: str) -> Segments:
    """`text` as one sentence, whose tokens are whatever white space separates."""
    spans = [word.span() for word in WORD.finditer(text)]
    return Segments([start for start, _ in spans], [end for _, end in spans], [len(spans)])
