"""The stream into which all input is cut, so that documents of any size are batched alike.

A document is an `Opening`, any number of `Part`s, and `CLOSING`. A file is its documents and a
`SourceEnd`. Only the parts need a worker. Every piece has a `size`, in lines of CoNLL-U.
"""

from enum import Enum
from typing import Any, NamedTuple

from jointud_plugin.errors import JointUDError
from jointud_plugin.segmentation.passages import TextPassage
from jointud_plugin.ud.sentences import Passage, Sentence


class Origin(NamedTuple):
    """What a worker needs to know of the document that a part is from."""

    input_format: str
    document_id: str | None = None
    sentence_prefix: str = ""
    """Followed by its number, this is a sentence's id."""
    is_alone: bool = True
    """Whether it is known that no other document can follow it."""


class Opening(NamedTuple):
    """The start of a document."""

    origin: Origin
    metadata: dict[str, Any]
    record: dict[str, Any] | None = None
    """All the fields that it came with, if it is a line of JSONL or a row of a table."""
    place: str = "<text>"
    """Its file and line, for messages."""
    size: int = 1


class Part(NamedTuple):
    """Some of a document: raw text, lines of CoNLL-U, or a sentence from a Python caller."""

    content: TextPassage | Passage | Sentence
    origin: Origin
    size: int
    start: int = 0
    """How many characters of a raw text come before it."""


class SourceEnd(NamedTuple):
    """The end of a file, which comes early if it has a fault."""

    fault: JointUDError | None = None
    size: int = 1


class Mark(Enum):
    """A piece without content."""

    CLOSING = "the end of a document"
    IDLE = "a pipe has fallen silent, so all that has come should be answered now"

    @property
    def size(self) -> int:
        """It makes no lines."""
        return 0


CLOSING, IDLE = Mark.CLOSING, Mark.IDLE
Piece = Opening | Part | SourceEnd | Mark
