"""What is one token in every language: an address, an ISO date or an emoji sequence."""

import re
from collections.abc import Iterator
from unicodedata import category

import regex

from jointud_plugin.segmentation.character_kinds import Kind

_NOT_IN_URL = (
    r"\s\ufeff<>\"«»\u2014-\u2027\u1100-\u11ff\u3000-\ud7af\uff00-\uffef\U0001f000-\U0001faff"
)
# These two take milliseconds to compile, so that waits until a text needs them.
_URL = rf"""(?x)
    (?: (?<![A-Za-z0-9]) (?ai: (?:[a-z]{{2,10}}\+)? [a-z][a-z0-9]{{1,9}}:// | www\. | mailto: )
      | (?<![A-Za-z0-9@\u00c0-\u036f.-]) (?:[A-Za-z0-9-]++\.)+ (?<=[A-Za-z0-9-]{{3}}\.)
        (?:[a-z]{{2}}|com|org|net|edu|gov|info) /  # Without a scheme, only a path shows it.
    ) (?: (?![,;]https?://) [^{_NOT_IN_URL}] )++"""
_NAME = r"A-Za-z0-9_\u00ad\u00c0-\u052f-"
_EMAIL = rf"(?<![.+%{_NAME}])\.*+([.+%{_NAME}]++@[{_NAME}]++(?:\.[{_NAME}]++)+)"
_PIECE_OF_URL = re.compile(r"(?ai)[:.](?://|(?<=www\.)|(?<=mailto:)|[a-z]{2,4}/)")
_ISO_DATE = re.compile(r"(?<![\w-])\d{4}-[01]\d-[0-3]\d(?![\w-])")
_DATE_MIDDLE = re.compile(r"-[01]\d-")
_GRAPHEME = regex.compile(r"\X")
_BRACKETS = {")": "(", "]": "[", "}": "{"}
_MAY_END_URL = "/#%&@_-)]}"
_LONGEST_EMOJI = 64

KindSpan = tuple[int, int, Kind]


def unbreakable_spans(text: str, emoji_positions: list[int]) -> list[KindSpan]:
    """The start, end and kind of each, in order and without overlap."""
    spans: list[KindSpan] = []
    for span in sorted([*_addresses(text), *_emoji(text, emoji_positions)]):
        if not spans or span[0] >= spans[-1][1]:
            spans.append(span)
    return spans


def _addresses(text: str) -> Iterator[KindSpan]:
    # Looking for a piece of each pattern is much quicker than looking for the pattern.
    if _PIECE_OF_URL.search(text):
        for url in re.finditer(_URL, text):
            yield url.start(), url.start() + _length_of_url(url[0]), Kind.ADDRESS
    if "@" in text:
        yield from ((*email.span(1), Kind.ADDRESS) for email in re.finditer(_EMAIL, text))
    for middle in _DATE_MIDDLE.finditer(text):
        if date := _ISO_DATE.match(text, max(middle.start() - 4, 0)):
            yield *date.span(), Kind.DIGIT


def _length_of_url(url: str) -> int:
    """Final punctuation is the sentence's, and so is a bracket that the address did not open."""
    unopened = {
        close: url.count(close) - url.count(opening) for close, opening in _BRACKETS.items()
    }
    end = len(url)
    while _is_outside_url(last := url[end - 1]) or unopened.get(last, 0) > 0:
        unopened[last] = unopened.get(last, 0) - 1
        end -= 1
    return end


def _is_outside_url(last: str) -> bool:
    return category(last).startswith(("P", "Cf")) and last not in _MAY_END_URL


def _emoji(text: str, positions: list[int]) -> Iterator[KindSpan]:
    end = 0
    for start in positions:
        # A slice, or else each flag would be counted back to the first of a row of them.
        if start >= end and (cluster := _GRAPHEME.match(text[start : start + _LONGEST_EMOJI])):
            yield start, (end := start + cluster.end()), Kind.EMOJI
