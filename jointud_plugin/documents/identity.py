"""The ids of sentences, and the comments that carry a document's identity in CoNLL-U."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from jointud_plugin.documents.pieces import Opening, Origin, Part, Piece
from jointud_plugin.errors import JointUDError
from jointud_plugin.segmentation.passages import TextPassage
from jointud_plugin.ud.files import MAX_LINE_BYTES
from jointud_plugin.ud.sentences import Sentence

NUMBER = "\0"
"""A worker writes this for a sentence's number, which it cannot know. No input may hold it."""

_RESERVED = re.compile(r"[%+:\s\0-\x1f\ud800-\udfff]")
_BREAKS_A_LINE = re.compile("[\0-\x1f\x85\u2028\u2029\ud800-\udfff]")
_NOT_IN_A_KEY = re.compile(r"[=\s\0-\x1f\ud800-\udfff]")
_NEWDOC_ID = re.compile(r"(?m)^\ufeff*#[^\S\n]*newdoc[^\S\n]+id[^\S\n]*=(.*)")
_METADATA = re.compile(r"(?m)^\ufeff*#[^\S\n]*meta::([^=\n]*)=(.*)")


class UniqueNames:
    """Gives a name back as it is the first time, and with `~2`, `~3`... after that."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def __call__(self, name: str) -> str:
        """A name that has not been given before."""
        unique = name
        while unique in self._uses:
            self._uses[name] += 1
            unique = f"{name}~{self._uses[name]}"
        self._uses[unique] = 1
        return unique


def sentence_prefix(name: str) -> str:
    """The start of sentence ids for a document: `1901/brev 2.txt` gives `1901:brev+2.txt-`.

    UD allows no white space or slash in them. Different names give different prefixes.
    """
    escaped = _RESERVED.sub(lambda c: "+" if c[0] == " " else f"%{ord(c[0]):04X}", name)
    return escaped.replace("/", ":") + "-"


class Numbering:
    """Counts sentences from 1 for each prefix. Documents without an id share one count."""

    def __init__(self) -> None:
        self._nameless, self._named, self._prefix = count(1), count(1), ""

    def numbers(self, origin: Origin) -> Iterator[int]:
        """The numbers of the next sentences of a document."""
        if not origin.sentence_prefix:
            return self._nameless
        if origin.sentence_prefix != self._prefix:
            self._named, self._prefix = count(1), origin.sentence_prefix
        return self._named


def add_id(sentence: Sentence, origin: Origin, number: int | str) -> None:
    """Give a sentence of raw text its `# sent_id`, which goes between `# newpar` and `# text`."""
    place = 1 if sentence.rows[0] == ["# newpar"] else 0
    sentence.rows.insert(place, [f"# sent_id = {origin.sentence_prefix}{number}"])


def identified(
    results: Iterable[tuple[Piece, list[Sentence] | JointUDError | None]],
) -> Iterator[tuple[Piece, list[Sentence]]]:
    """Each piece with its sentences, which get their ids and their document's comments.

    A fault among the results is raised.
    """
    numbering = Numbering()
    comments: list[str] = []
    for piece, sentences in results:
        if isinstance(sentences, JointUDError):
            raise sentences
        if isinstance(piece, Opening):
            comments = opening_comments(piece)
        elif sentences and isinstance(piece, Part) and isinstance(piece.content, TextPassage):
            for sentence, number in zip(sentences, numbering.numbers(piece.origin), strict=False):
                add_id(sentence, piece.origin, number)
            sentences[0].rows[:0] = [[comment] for comment in comments]
            comments = []
        yield piece, sentences or []


def one_line(value: Any) -> str:
    """Any value as text on one line: as it is if it can be, and otherwise as JSON."""
    if isinstance(value, str) and not _BREAKS_A_LINE.search(value):
        return value.strip()
    return "" if value is None else to_json(value)


def to_json(value: Any) -> str:
    """JSON that every reader takes for one line of UTF-8."""
    return escape_breaks(json.dumps(value, ensure_ascii=False, default=str))


def escape_breaks(json_text: str) -> str:
    """Escape what JSON allows in a string, but some programs take for the end of a line."""
    return _BREAKS_A_LINE.sub(lambda match: rf"\u{ord(match[0]):04x}", json_text)


def opening_comments(opening: Opening) -> list[str]:
    """`# newdoc`, and a `# meta::NAME = VALUE` for each of the document's fields."""
    document_id = opening.origin.document_id
    comments = [f"# newdoc id = {document_id}" if document_id else "# newdoc"]
    for name, value in opening.metadata.items():
        comment = f"# meta::{_NOT_IN_A_KEY.sub('_', str(name))} = {one_line(value) or '_'}"
        if len(comment.encode()) > MAX_LINE_BYTES:
            raise JointUDError(
                f"{opening.place}: the field {name} is longer than the limit of 1 MB for a line "
                "of CoNLL-U; leave it out, or write JSONL"
            )
        comments.append(comment)
    return comments


def read_opening_comments(conllu: str) -> tuple[str, dict[str, Any]]:
    """The id and the metadata that the first sentence of some CoNLL-U gives its document."""
    first_sentence = conllu.lstrip().partition("\n\n")[0]
    newdoc = _NEWDOC_ID.search(first_sentence)
    metadata = {name.strip(): value.strip() for name, value in _METADATA.findall(first_sentence)}
    return newdoc[1].strip() if newdoc else "", metadata
