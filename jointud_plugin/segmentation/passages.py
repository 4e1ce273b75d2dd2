"""Cutting a stream of text into passages, each of which can be segmented without the others."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from jointud_plugin.errors import at_line
from jointud_plugin.segmentation.layout import BLANK_LINE, LINE_END, skip_spaces
from jointud_plugin.ud.files import PAUSE
from jointud_plugin.ud.spacing import SPACE

MAX_PASSAGE = 200_000
"""Characters. UDPipe's choices depend a little on where its input starts, so it is given as many
whole paragraphs as fit. A longer paragraph or line is cut, after a sentence's end if it has one."""
MAX_SPACES = 450_000
"""Characters of white space in a row. More could not be recorded on a line of CoNLL-U."""
TOO_MUCH_SPACE = "more white space in a row than a line of CoNLL-U can record; delete some of it"

_CHARACTERS_PER_ROW = 5
# Each run of white space is tried once, from its start, so that the time is linear.
_PARAGRAPH_GAP = rf"(?<![{SPACE}])(?=[{SPACE}]*?(?:{BLANK_LINE.pattern}))[{SPACE}]++"
_TO_LAST_PARAGRAPH = re.compile(rf"(?s).*{_PARAGRAPH_GAP}")
_LAST_CUTS = [
    re.compile(rf"(?s).*{_PARAGRAPH_GAP}(?=.)"),
    re.compile(rf"(?s).*(?:[.!?][{SPACE}]++|[。！？][{SPACE}]*+)(?=.)"),
    re.compile(rf"(?s).*[^{SPACE}][{SPACE}]++(?=.)"),
]
_TO_LAST_WORD = re.compile(rf"(?s)(?:.*[^{SPACE}])?")


@dataclass(slots=True)
class TextPassage:
    """Some paragraphs or one line, with the white space that follows: cheap to hand to a worker."""

    text: str
    opens_paragraph: bool = True
    source: str = "<text>"
    line: int = 1

    @property
    def size(self) -> int:
        """About how many lines of CoNLL-U it will make."""
        return len(self.text) // _CHARACTERS_PER_ROW + 3


def passages(
    chunks: Iterable[str], input_format: str, source: str = "<text>"
) -> Iterator[TextPassage]:
    """The passages of one document. End to end they are its text, however the chunks fall.

    At a `PAUSE` among them, the lines or paragraphs that have ended are passed on at once.
    """
    line, spaces_before = 1, "\n\n"
    for text in _cut(chunks, by_line=input_format != "text"):
        first, last = skip_spaces(text, 0), _end_of_last_word(text)
        if max(first, len(text) - last) > MAX_SPACES:
            raise at_line(source, line + text.count("\n", 0, last), TOO_MUCH_SPACE)
        opens_paragraph = BLANK_LINE.search(spaces_before + text[:first]) is not None
        yield TextPassage(text, opens_paragraph, source, line)
        line, spaces_before = line + text.count("\n"), text[last:]


def _cut(chunks: Iterable[str], by_line: bool) -> Iterator[str]:
    text = ""
    for chunk in chunks:
        text += chunk
        start = 0
        while (end := _passage_end(text, start, by_line)) < len(text):
            yield text[start:end]
            start = end
        text = text[start:]
        if len(text) > MAX_PASSAGE + 2 * MAX_SPACES:
            break  # For `passages` to refuse.
        if chunk == PAUSE and (end := _finished_part(text, by_line)):
            yield text[:end]
            text = text[end:]
    if text:
        yield text


def _passage_end(text: str, start: int, by_line: bool) -> int:
    start = skip_spaces(text, start)
    limit = start + MAX_PASSAGE
    if by_line and (line_end := LINE_END.search(text, start, limit)):
        return skip_spaces(text, line_end.end())
    if limit >= len(text):
        return len(text)
    cuts = (pattern.match(text, start, limit) for pattern in _LAST_CUTS)
    return next((cut.end() for cut in cuts if cut), None) or skip_spaces(text, limit)


def _finished_part(text: str, by_line: bool) -> int:
    """How much of `text` is lines or paragraphs that have ended."""
    start = skip_spaces(text, 0)
    if by_line:
        return len(text) if LINE_END.search(text, start) else 0
    finished = _TO_LAST_PARAGRAPH.match(text, start)
    return finished.end() if finished else 0


def _end_of_last_word(text: str) -> int:
    words = _TO_LAST_WORD.match(text)
    return words.end() if words else 0
