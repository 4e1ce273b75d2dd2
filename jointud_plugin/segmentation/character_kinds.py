"""What Unicode knows of a character, for a segmenter that may never have met it."""

from enum import IntEnum, auto
from typing import NamedTuple
from unicodedata import category, normalize

import numpy as np
import regex

from jointud_plugin.coding.characters import Remembered, plain_character
from jointud_plugin.segmentation.layout import SPACE_RUN, unspaced_script

BULLETS = "•◦‣⁃∙▪▫●○■□◆◇►▶▸➢➤✓✔☐☑\uf0b7\uf0a7"
"""The last two are what word processors' bullets become in plain text."""


class Kind(IntEnum):
    """The kinds of character, and of the atoms that they make. Archives hold these numbers."""

    SPACE = 1
    MARK = auto()
    LETTER = auto()
    DIGIT = auto()
    # From here on, each character is an atom. First, the letters of scripts without spaces.
    IDEOGRAPH = auto()
    HIRAGANA = auto()
    KATAKANA = auto()
    UNSPACED_LETTER = auto()
    EMOJI = auto()
    ADDRESS = auto()
    # From here on, signs.
    PERIOD = auto()
    TERMINAL = auto()
    COLON = auto()
    HYPHEN = auto()
    DASH = auto()
    OPENING = auto()
    CLOSING = auto()
    QUOTE = auto()
    PUNCTUATION = auto()
    SYMBOL = auto()


_SCRIPTS = {"CJK": Kind.IDEOGRAPH, "HIRAGANA": Kind.HIRAGANA, "KATAKANA": Kind.KATAKANA}
_SIGNS = {".": Kind.PERIOD, ":": Kind.COLON, ";": Kind.COLON, "-": Kind.HYPHEN}
_SIGNS |= dict.fromkeys("\"'", Kind.QUOTE)
_CATEGORIES = {"Pd": Kind.DASH, "Ps": Kind.OPENING, "Pe": Kind.CLOSING, "Nd": Kind.DIGIT}
_MAJOR_CATEGORIES = {"M": Kind.MARK, "P": Kind.PUNCTUATION, "S": Kind.SYMBOL}
_TERMINAL = regex.compile(r"\p{Sentence_Terminal}")
_EMOJI = regex.compile(
    r"(?![©®™‼⁉])[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}]"
)
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cc}]")


def kind_of(character: str) -> Kind:
    """The kind of a character of `decomposed` text."""
    general = category(character)
    if SPACE_RUN.match(character):
        return Kind.SPACE
    if character in BULLETS:
        return Kind.SYMBOL
    if kind := _SIGNS.get(character) or _CATEGORIES.get(general):
        return kind
    if _EMOJI.match(character):
        return Kind.EMOJI
    if _TERMINAL.match(character):
        return Kind.TERMINAL
    if general[0] in "LN" and (script := unspaced_script(character)):
        return _SCRIPTS.get(script, Kind.UNSPACED_LETTER)
    return _MAJOR_CATEGORIES.get(general[0], Kind.LETTER)


def _decomposed(point: int) -> str:
    if SPACE_RUN.match(character := chr(point)):
        return " "
    # A ligature of several words cannot be cut, so it has no spaces.
    seen = "" if _INVISIBLE.match(character) else plain_character(character).replace(" ", "")
    return normalize("NFD", seen)


_DECOMPOSED = Remembered(_decomposed)


class Characters(NamedTuple):
    """The C characters that a text is seen as: plain, decomposed, and without the invisible."""

    points: np.ndarray
    """(C): code points."""
    folded: np.ndarray
    """(C): the same in lower case, with every digit as 0."""
    kinds: np.ndarray
    """(C)."""
    sources: np.ndarray
    """(C): the position in the text that each comes from."""
    invisible: np.ndarray
    """The positions in the text that none comes from."""


# By code point, and filled in as characters are met. A kind of 0 marks one that is yet to be.
_KINDS, _LENGTHS = np.zeros((2, 0x110000), np.uint8)
_FOLDED = np.zeros(0x110000, np.uint32)


def characters_of(text: str) -> Characters:
    """See `text` as the segmenter does."""
    lengths = _LENGTHS[_known_points(text)]
    points = _known_points(text.translate(_DECOMPOSED))
    sources = np.repeat(np.arange(len(text)), lengths)
    return Characters(
        points, _FOLDED[points], _KINDS[points], sources, np.flatnonzero(lengths == 0)
    )


def _known_points(text: str) -> np.ndarray:
    """The code points of `text`, all of which are then in the tables."""
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    for point in set(points[_KINDS[points] == 0].tolist()):
        kind = kind_of(chr(point))
        _LENGTHS[point] = len(_DECOMPOSED[point])
        _FOLDED[point] = ord("0" if kind == Kind.DIGIT else chr(point).casefold()[0])
        _KINDS[point] = kind  # Last, for another thread takes it to mean that all are there.
    return points
