"""Raw text as CoNLL-U sentences from which the text can be rebuilt."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count
from unicodedata import is_normalized, normalize

from jointud_plugin.segmentation.multiword import Rule, resplit
from jointud_plugin.segmentation.udpipe import Token, UDPipe
from jointud_plugin.ud.sentences import MAX_WORDS, MISC, Row, Sentence, blank_row
from jointud_plugin.ud.spacing import SPACE, spacing_notes

MAX_PASSAGE = 200_000
"""Characters. UDPipe's choices depend a little on where its input starts, so it is given as many
whole paragraphs as fit. A longer paragraph or line is cut, after a sentence's end if it has one."""

_SPACES = re.compile(f"[{SPACE}]*")
_SPACE_RUN = re.compile(f"[{SPACE}]+")
_BLANK_LINE = re.compile(rf"\n(?:(?!\n)[{SPACE}])*\n|\u2029")
_LAST_CUTS = [
    re.compile(rf"(?s).*(?:{_BLANK_LINE.pattern})[{SPACE}]*+(?=.)"),
    re.compile(rf"(?s).*[.!?。！？][{SPACE}]++(?=.)"),
    re.compile(rf"(?s).*[^{SPACE}][{SPACE}]++(?=.)"),
]


def passages(chunks: Iterable[str], input_format: str) -> Iterator[str]:
    """Cut text into runs of paragraphs, or into lines, each with the white space after it."""
    text = ""
    for chunk in chunks:
        text += chunk
        start = 0
        while (end := _passage_end(text, start, input_format != "text")) < len(text):
            yield text[start:end]
            start = end
        text = text[start:]
    if text:
        yield text


def _passage_end(text: str, start: int, by_line: bool) -> int:
    start = _skip_spaces(text, start)
    limit = start + MAX_PASSAGE
    if by_line and (end := text.find("\n", start, limit)) >= 0:
        return _skip_spaces(text, end)
    if limit >= len(text):
        return len(text)
    cuts = (pattern.match(text, start, limit) for pattern in _LAST_CUTS)
    return next((cut.end() for cut in cuts if cut), None) or _skip_spaces(text, limit)


def _skip_spaces(text: str, position: int) -> int:
    spaces = _SPACES.match(text, position)
    return spaces.end() if spaces else position


@dataclass
class Splitter:
    tokenizer: UDPipe | None
    rules: Mapping[str, Rule]

    def split(
        self, chunks: Iterable[str], input_format: str, ids: Iterator[int] | None = None
    ) -> Iterator[Sentence]:
        """The sentences of one document. Several documents may share their `ids`."""
        ids = ids or count(1)
        openers = ["# newdoc", "# newpar"]
        for passage in passages(chunks, input_format):
            cursor = _Cursor(passage)
            for tokens in chain.from_iterable(map(_bounded, self._tokenize(passage, input_format))):
                sentence, text = cursor.take(tokens)
                comments = [*openers, f"# sent_id = {next(ids)}", f"# text = {text}"]
                sentence.rows[:0] = [[comment] for comment in comments]
                openers = ["# newpar"] if _BLANK_LINE.search(cursor.spaces) else []
                yield sentence

    def _tokenize(self, passage: str, input_format: str) -> Iterator[list[Token]]:
        # A line break inside a paragraph is a space like any other (the paper's bug, §4).
        paragraphs = _BLANK_LINE.split(normalize("NFC", passage))
        spaced = (_SPACE_RUN.sub(" ", paragraph).strip(" ") for paragraph in paragraphs)
        plain = ("\n\n" if input_format == "text" else " ").join(filter(None, spaced))
        if not plain:
            return
        if input_format == "tokens":
            yield [(form, ()) for form in plain.split(" ")]
            return
        assert self.tokenizer is not None
        for tokens in self.tokenizer.tokenize(plain, one_sentence=input_format == "lines"):
            yield resplit(self.rules, tokens) if self.rules else tokens


def _bounded(tokens: list[Token]) -> Iterator[list[Token]]:
    """Cut a sentence that is past the limit."""
    start = words = 0
    for index, (_, parts) in enumerate(tokens):
        words += len(parts) or 1
        if words > MAX_WORDS:
            yield tokens[start:index]
            start, words = index, len(parts) or 1
    yield tokens[start:]


class _Cursor:
    """Finds tokens in the passage as it came, with its own spacing and its own accents."""

    def __init__(self, passage: str) -> None:
        self._text = passage
        self._position = _skip_spaces(passage, 0)
        self._before = passage[: self._position]
        self._composed = is_normalized("NFC", passage)
        self.spaces = ""

    def take(self, tokens: list[Token]) -> tuple[Sentence, str]:
        """The next sentence, and its text on one line."""
        rows: list[Row] = []
        words: list[Row] = []
        text = []
        for token, parts in tokens:
            start = self._position
            if self._composed and self._text.startswith(token, start):
                form = original = token
            else:
                original = self._original(token)
                form = _SPACE_RUN.sub(" ", original)
            if not form:
                continue  # An accent that the tokenizer cut off has gone with its letter.
            end = start + len(original)
            self._position = _skip_spaces(self._text, end)
            self.spaces = self._text[end : self._position]
            first = len(words) + 1
            row = blank_row(f"{first}-{first + len(parts) - 1}" if parts else str(first), form)
            if self.spaces != " " or self._before or form != original:
                row[MISC] = spacing_notes(self._before, original, self.spaces)
                self._before = ""
            rows.append(row)
            if parts:
                words += [blank_row(str(number), part) for number, part in enumerate(parts, first)]
                rows += words[-len(parts) :]
            else:
                words.append(row)
            text.append(form + " " if self.spaces else form)
        return Sentence(rows, words), "".join(text).rstrip(" ")

    def _original(self, token: str) -> str:
        # Decomposed, a text has the same length whichever way its accents were written.
        wanted = len(normalize("NFD", token.replace(" ", "")))
        end = self._position
        while wanted > 0 and (end := _skip_spaces(self._text, end)) < len(self._text):
            wanted -= len(normalize("NFD", self._text[end]))
            end += 1
        return self._text[self._position : end]
