"""Putting annotated pieces together again as the text of documents."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from jointud_plugin.documents.formats import OutputFormat, output_format
from jointud_plugin.documents.identity import NUMBER, Numbering
from jointud_plugin.documents.pieces import CLOSING, IDLE, Opening, Origin, Part, Piece, SourceEnd
from jointud_plugin.documents.reading import conllu_pieces
from jointud_plugin.errors import JointUDError
from jointud_plugin.segmentation.passages import TextPassage
from jointud_plugin.ud.files import in_chunks
from jointud_plugin.ud.sentences import Passage, Sentence

_NUMBER = NUMBER.encode()


class Block(NamedTuple):
    """Some output in UTF-8, one item a sentence. An empty block asks for a flush."""

    sentences: list[bytes]
    words: int = 0


def render(sentences: Sequence[Sentence], origin: Origin, writer: OutputFormat) -> Block:
    """The sentences of one part, as a worker hands them back."""
    texts = [writer.sentence(sentence, origin) for sentence in sentences]
    words = sum([len(sentence.words) for sentence in sentences])
    return Block([text.encode() for text in texts if text], words)


def assemble(
    results: Iterable[tuple[Piece, Block | JointUDError | None]], writer: OutputFormat
) -> Iterator[Block | SourceEnd]:
    """Number the sentences, and add what goes around each document.

    Each file gives one `SourceEnd`. That comes at the first fault, and the rest is dropped.
    """
    documents, has_failed = _Documents(writer), False
    for piece, result in results:
        if isinstance(piece, SourceEnd):
            if not has_failed:
                yield piece
            has_failed = False
        elif not has_failed:
            try:
                block = documents.add(piece, result)
            except JointUDError as fault:
                has_failed = True
                yield SourceEnd(fault)
            else:
                if block:
                    yield block


class _Documents:
    def __init__(self, writer: OutputFormat) -> None:
        self._writer, self._numbering = writer, Numbering()
        self._opening = Opening(Origin("conllu"), {})
        self._texts: list[str] = []
        self._is_empty = True

    def add(self, piece: Piece, result: Block | JointUDError | None) -> Block | None:
        if isinstance(result, JointUDError):
            raise result
        if isinstance(piece, Part) and result:
            return self._continue(piece, result)
        if isinstance(piece, Opening):
            self._opening, self._texts, self._is_empty = piece, [], True
        elif piece is CLOSING:
            write = self._writer.empty if self._is_empty else self._writer.closing
            if closing := write(self._opening, "".join(self._texts)):
                return Block([closing.encode()])
        return Block([]) if piece is IDLE else None

    def _continue(self, part: Part, block: Block) -> Block | None:
        if self._writer.repeats_text and isinstance(part.content, TextPassage):
            self._texts.append(part.content.text)
        numbered = zip(block.sentences, self._numbering.numbers(part.origin), strict=False)
        sentences = [sentence.replace(_NUMBER, b"%d" % number) for sentence, number in numbered]
        if sentences and self._is_empty:
            first = sentences[0].removeprefix(self._writer.separator.encode())
            sentences[0] = self._writer.opening(self._opening).encode() + first
            self._is_empty = False
        return Block(sentences, block.words) if sentences else None


def without_faults(items: Iterable[Block | SourceEnd]) -> Iterator[Block]:
    """The blocks of every file, up to the first fault, which is raised."""
    for item in items:
        if isinstance(item, Block):
            yield item
        elif item.fault:
            raise item.fault


def convert_conllu(chunks: Iterable[str], format_name: str, offsets: bool = False) -> Iterator[str]:
    """Annotated CoNLL-U, given in any pieces, as a file of an output format, lazily.

    offsets: the input has `TokenRange`, and the output should have a place for it.
    """
    writer = output_format(format_name, offsets)

    def rendered(piece: Piece) -> tuple[Piece, Block | None]:
        if isinstance(piece, Part) and isinstance(piece.content, Passage):
            return piece, render(list(piece.content.sentences()), piece.origin, writer)
        return piece, None

    yield writer.header()
    pieces = conllu_pieces(chain.from_iterable(map(in_chunks, chunks)), "<output>")
    for block in without_faults(assemble(map(rendered, pieces), writer)):
        yield b"".join(block.sentences).decode()
