"""Words that are broken at the end of a line, and how to read them whole."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize

import regex

from jointud_plugin.coding.characters import plain
from jointud_plugin.segmentation.features import FeatureTable
from jointud_plugin.segmentation.layout import LINE_BREAK
from jointud_plugin.segmentation.protocol import Span

_HYPHEN_AND_BREAK = re.compile(rf"([-\u2010\u00ad])([ \t]*+{LINE_BREAK}[ \t]*+)")
# Unlike the standard library's, this `\w` has accents and vowel signs.
_WORD = r"[\p{L}\p{N}][\w\u00ad]{0,40}"
_WORD_AFTER, _WORD_BEFORE = regex.compile(_WORD), regex.compile(f"(?r){_WORD}")
_BOMS = re.compile("\ufeff+")
_ADDRESS_SO_FAR = regex.compile(r"(?r)(?:://|www\.|@)\S{0,200}")


class Seam(NamedTuple):
    """Characters within a word that the segmenter does not read."""

    span: Span
    leaves_form: bool
    """Whether FORM goes without them too."""


class _Break(NamedTuple):
    """A hyphen at a line's end, and the plain letters on either side."""

    hyphen: re.Match[str]
    left: str
    right: str


@dataclass
class Hyphenation:
    """What a treebank shows of hyphens, for reading one at the end of a line."""

    after_open_hyphen: list[str]
    """Words such as `and`, which follow a hyphen and a space: `pre- and post-war`."""
    before_hyphen: list[str]
    """The first parts of its hyphenated words."""

    def __post_init__(self) -> None:
        self._first_parts = frozenset(self.before_hyphen)

    def seams(self, text: str, features: FeatureTable) -> Iterator[Seam]:
        """What to skip so that broken words are whole.

        `för-⏎slaget` is read without the hyphen, and keeps it and a space in FORM, so that the
        tagger can do the same. `EU-⏎land` is read and written as `EU-land`.
        """
        for start, end in (boms.span() for boms in _BOMS.finditer(text)):
            if text[start - 1 : start].isalpha() and text[end : end + 1].isalnum():
                yield Seam((start, end), leaves_form=True)
        if not (breaks := list(_breaks(text))):
            return
        wholes = features.knows([left + right for _, left, right in breaks])
        compounds = self._are_compounds(breaks, features)
        for (hyphen, left, right), is_word, is_compound in zip(
            breaks, wholes, compounds, strict=True
        ):
            if hyphen[1] == "\u00ad" or _ADDRESS_SO_FAR.match(text, 0, hyphen.start()):
                yield Seam(hyphen.span(2), leaves_form=True)
            elif is_word or right.lower() not in self.after_open_hyphen:
                is_compound |= len(left) == 1  # Typesetters leave no letter alone: `e-⏎post`.
                if (is_compound and not is_word) or not _could_be_one_word(left + right):
                    yield Seam(hyphen.span(2), leaves_form=True)
                else:
                    yield Seam(hyphen.span(), leaves_form=False)

    def _are_compounds(self, breaks: list[_Break], features: FeatureTable) -> list[bool]:
        """Whether both parts are words, of which the treebank has one beside a hyphen."""
        lefts, rights = [left for _, left, _ in breaks], [right for _, _, right in breaks]
        evidence = features.knows(lefts), features.knows(rights), features.knows(rights, after="-")
        return [
            knows_right and (left.lower() in self._first_parts or (knows_left and follows_hyphens))
            for left, knows_left, knows_right, follows_hyphens in zip(lefts, *evidence, strict=True)
        ]


def _breaks(text: str) -> Iterator[_Break]:
    for hyphen in _HYPHEN_AND_BREAK.finditer(text):
        left = _WORD_BEFORE.match(text, 0, hyphen.start())
        right = _WORD_AFTER.match(text, hyphen.end())
        if left and right:
            yield _Break(
                hyphen, plain(normalize("NFC", left[0])), plain(normalize("NFC", right[0]))
            )


def _could_be_one_word(letters: str) -> bool:
    has_digit = any(map(str.isdigit, letters))
    return not has_digit and (letters.isupper() or letters[1:] == letters[1:].lower())
