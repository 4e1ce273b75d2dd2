"""The Python API's way through the pipeline: objects in, `TokenList`s and `Document`s out."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from conllu import TokenList

from jointud_plugin.annotation.streams import processed
from jointud_plugin.annotation.token_lists import from_item, to_token_list, updated
from jointud_plugin.annotation.work import Work
from jointud_plugin.documents.document import Document
from jointud_plugin.documents.identity import UniqueNames, identified, one_line, sentence_prefix
from jointud_plugin.documents.pieces import CLOSING, Opening, Origin, Part, Piece
from jointud_plugin.documents.reading import split_record, text_pieces
from jointud_plugin.errors import ArgumentError
from jointud_plugin.ud.files import checked, in_chunks
from jointud_plugin.ud.sentences import Sentence

_WORDS = Origin("words")


def annotate(work: Work, workers: int, item: Any, input_format: str) -> TokenList | list[TokenList]:
    """The result for one item. A single sentence needs no windows."""
    if isinstance(item, str):
        return list(stream(work, workers, [item], input_format))
    [sentence] = work.labeller.label([from_item(item, input_format)])
    return _result(item, sentence)


def stream(work: Work, workers: int, items: Any, input_format: str) -> Iterator[TokenList]:
    """The sentences of texts, word lists and `TokenList`s."""
    items = _several(items, str | TokenList, "texts, lists of words or TokenLists")
    originals: deque[Any] = deque()

    def pieces() -> Iterator[Piece]:
        for item in items:
            if isinstance(item, str):
                yield from string_pieces(work, item, Opening(Origin(input_format), {}))
            else:
                sentence = from_item(item, input_format)
                originals.append(item)
                yield Part(sentence, _WORDS, sentence.size)

    return (
        _result(originals.popleft(), sentence)
        if isinstance(piece, Part) and piece.origin is _WORDS
        else to_token_list(sentence)
        for piece, sentences in identified(processed(pieces(), work.annotate, workers))
        for sentence in sentences
    )


def documents(
    work: Work, workers: int, items: Any, input_format: str, text_field: str
) -> Iterator[Document]:
    """A new `Document`, with its sentences, for each document, record or text."""
    items = _several(items, str | Document | Mapping, "Documents, dictionaries or texts")
    under_way: deque[Document] = deque()
    unique = UniqueNames()

    def pieces() -> Iterator[Piece]:
        for number, item in enumerate(items, 1):
            place = f"<document {number}>"
            under_way.append(document := _as_document(item, text_field, place))
            name = one_line(document.id)
            prefix = name and sentence_prefix(unique(name))
            origin = Origin(input_format, name or None, prefix, is_alone=False)
            yield from string_pieces(
                work, document.text, Opening(origin, document.metadata, None, place)
            )

    for piece, sentences in identified(processed(pieces(), work.annotate, workers)):
        if sentences:
            under_way[0].sentences += map(to_token_list, sentences)
        elif piece is CLOSING:
            yield under_way.popleft()


def _several(items: Any, single: Any, expected: str) -> Iterable[Any]:
    if isinstance(items, single):
        return [items]
    if isinstance(items, bytes | Mapping) or not isinstance(items, Iterable):
        raise ArgumentError(f"expected {expected}, not {type(items).__name__}")
    if hasattr(items, "columns"):  # Iterating over a pandas table gives the names of its columns.
        raise ArgumentError(f'expected {expected}; give a table as table.to_dict("records")')
    return items


def _as_document(item: Any, text_field: str, place: str) -> Document:
    if isinstance(item, Document) and isinstance(item.text, str):
        return replace(item, metadata=dict(item.metadata), sentences=[])
    if isinstance(item, str):
        return Document(item)
    if isinstance(item, Mapping):
        text, document_id, metadata = split_record(item, text_field, place)
        return Document(text, document_id or None, metadata)
    wrong = item.text if isinstance(item, Document) else item
    hint = "; `annotate_corpus` reads files" if isinstance(wrong, PathLike) else ""
    raise ArgumentError(f"{place}: expected text, not {type(wrong).__name__}{hint}")


def string_pieces(work: Work, text: str, opening: Opening) -> Iterator[Piece]:
    """The pieces of a text that a caller has in memory, which is checked as a file is."""
    work.splitter.check(opening.origin.input_format)
    return text_pieces(checked(in_chunks(text), opening.place), opening)


def _result(item: Any, sentence: Sentence) -> TokenList:
    return updated(item, sentence) if isinstance(item, TokenList) else to_token_list(sentence)
