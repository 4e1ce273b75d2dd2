"""What is one token in every language: an address, an ISO date or an emoji sequence."""

import re
from collections.abc import Iterator

import regex

from jointud_plugin.segmentation.character_kinds import Kind

_NOT_IN_URL = (
    r"\s\ufeff<>\"«»\u2014-\u2027\u1100-\u11ff\u3000-\ud7af\uff00-\uffef\U0001f000-\U0001faff"
)
_URL = re.compile(rf"(?i)(?<![a-z0-9])(?:[a-z]{{2,10}}://|www\.|mailto:)[^{_NOT_IN_URL}]+")
_NAME = r"A-Za-z0-9_\u00c0-\u024f-"
_EMAIL = re.compile(rf"(?<![.+%{_NAME}])[.+%{_NAME}]++@[{_NAME}]++(?:\.[{_NAME}]++)+")
_ISO_DATE = re.compile(r"(?<![\w-])\d{4}-[01]\d-[0-3]\d(?![\w-])")
_DATE_MIDDLE = re.compile(r"-[01]\d-")
_GRAPHEME = regex.compile(r"\X")
_BRACKETS = {")": "(", "]": "[", "}": "{"}

Span = tuple[int, int, Kind]


def unbreakable_spans(text: str, emoji_positions: list[int]) -> list[Span]:
    """The start, end and kind of each, in order and without overlap."""
    spans: list[Span] = []
    for span in sorted([*_addresses(text), *_emoji(text, emoji_positions)]):
        if not spans or span[0] >= spans[-1][1]:
            spans.append(span)
    return spans


def _addresses(text: str) -> Iterator[Span]:
    # Looking for a piece of each pattern is much quicker than looking for the pattern.
    if any(sign in text for sign in ("://", "www.", "WWW.", "mailto:")):
        for url in _URL.finditer(text):
            yield url.start(), url.start() + _length_of_url(url[0]), Kind.ADDRESS
    if "@" in text:
        yield from ((*address.span(), Kind.ADDRESS) for address in _EMAIL.finditer(text))
    for middle in _DATE_MIDDLE.finditer(text):
        if date := _ISO_DATE.match(text, max(middle.start() - 4, 0)):
            yield *date.span(), Kind.DIGIT


def _length_of_url(url: str) -> int:
    """Final punctuation is the sentence's, and so is a bracket that the address did not open."""
    unopened = {
        close: url.count(close) - url.count(opening) for close, opening in _BRACKETS.items()
    }
    end = len(url)
    while (last := url[end - 1]) in ".,;:!?'*" or unopened.get(last, 0) > 0:
        unopened[last] = unopened.get(last, 0) - 1
        end -= 1
    return end


def _emoji(text: str, positions: list[int]) -> Iterator[Span]:
    end = 0
    for start in positions:
        if start >= end and (cluster := _GRAPHEME.match(text, start)):
            yield start, (end := cluster.end()), Kind.EMOJI
