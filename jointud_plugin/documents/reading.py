"""Cutting files, records and strings into one stream of pieces."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from jointud_plugin.documents.identity import (
    UniqueNames,
    one_line,
    read_opening_comments,
    sentence_prefix,
)
from jointud_plugin.documents.pieces import CLOSING, IDLE, Opening, Origin, Part, Piece, SourceEnd
from jointud_plugin.documents.records import field_named, read_jsonl, read_table
from jointud_plugin.documents.sources import Source
from jointud_plugin.errors import JointUDError
from jointud_plugin.segmentation.passages import passages
from jointud_plugin.ud.files import PAUSE, read_chunks, source_name
from jointud_plugin.ud.formats import TEXT_FORMATS
from jointud_plugin.ud.sentences import cut_passages

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_METADATA_PER_ROW = 200
"""Characters that take about the memory of a line of CoNLL-U."""


def read_sources(
    sources: Iterable[Source], encoding: str | None = None, text_field: str = "text"
) -> Iterator[Piece]:
    """The pieces of some files. A fault ends its file, and is not raised."""
    for source in sources:
        try:
            yield from _read_source(source, encoding or "UTF-8", text_field)
        except JointUDError as fault:
            yield SourceEnd(fault)
        else:
            yield SourceEnd()


def _read_source(source: Source, encoding: str, text_field: str) -> Iterator[Piece]:
    verbatim = source.input_format not in ("conllu", "jsonl")
    chunks = read_chunks(source.path, encoding, verbatim, pauses=True)
    place = source_name(source.path)
    if source.input_format == "conllu":
        return conllu_pieces(chunks, place, source.name)
    if source.input_format in TEXT_FORMATS:
        prefix = source.name and sentence_prefix(source.name)
        origin = Origin(source.input_format, source.name or None, prefix, source.is_only_input)
        return text_pieces(chunks, Opening(origin, {}, place=place))
    return _record_pieces(chunks, source, text_field)


def text_pieces(chunks: Iterable[str], opening: Opening) -> Iterator[Piece]:
    """The pieces of one raw text."""
    is_paused, start = False, 0

    def watched() -> Iterator[str]:
        nonlocal is_paused
        for chunk in chunks:
            is_paused = chunk == PAUSE
            yield chunk

    yield opening
    for passage in passages(watched(), opening.origin.input_format, opening.place):
        yield Part(passage, opening.origin, passage.size, start)
        start += len(passage.text)
        if is_paused:
            yield IDLE
    yield CLOSING


def conllu_pieces(chunks: Iterable[str], place: str, name: str = "") -> Iterator[Piece]:
    """The pieces of some CoNLL-U, which is a document unless `# newdoc` makes it several."""
    origin, prefix = None, name and sentence_prefix(name)
    for whole_passage in cut_passages(chunks, place):
        if whole_passage is None:
            yield IDLE
            continue
        for passage, has_newdoc in whole_passage.by_document():
            if not passage.text.strip():
                continue
            if has_newdoc or origin is None:
                if origin is not None:
                    yield CLOSING
                document_id, metadata = read_opening_comments(passage.text)
                by_place = name if origin is None else f"{name}#{passage.line}"
                origin = Origin("conllu", document_id or by_place or None, prefix)
                yield Opening(origin, metadata, place=f"{place}:{passage.line}")
            yield Part(passage, origin, passage.size)
    if origin is None:
        yield Opening(Origin("conllu", name or None, prefix), {}, place=place)
    yield CLOSING


def _record_pieces(chunks: Iterable[str], source: Source, text_field: str) -> Iterator[Piece]:
    file, name, unique = source_name(source.path), source.name or "stdin", UniqueNames()
    is_jsonl = source.input_format == "jsonl"
    for record in read_jsonl(chunks, file) if is_jsonl else read_table(chunks, file, text_field):
        if record is None:
            yield IDLE
            continue
        place = f"{file}:{record.line}"
        text, given_id, metadata = split_record(record.fields, text_field, place)
        document_id = given_id or f"{name}#{record.line}"
        # Two files may well use the same ids, and each must be named without reading the other.
        in_corpus = f"{name}/{given_id}" if given_id and not source.is_only_input else document_id
        origin = Origin("text", document_id, sentence_prefix(unique(in_corpus)), is_alone=False)
        size = 1 + (record.length - len(text)) // _METADATA_PER_ROW
        yield from text_pieces([text], Opening(origin, metadata, record.fields, place, size))


def split_record(
    fields: Mapping[str, Any], text_field: str, place: str
) -> tuple[str, str, dict[str, Any]]:
    """A record's text, its id (empty if it has none) and its other fields."""
    text_key, id_key = field_named(text_field, fields), field_named("id", fields)
    if text_key is None:
        names = ", ".join(map(one_line, fields))[:200] or "none"
        raise JointUDError(
            f"{place}: no field is called {text_field}; choose one with --text-field "
            f"(there are: {names})"
        )
    text = "" if fields[text_key] is None else fields[text_key]
    if not isinstance(text, str):
        raise JointUDError(f"{place}: {text_key} is {type(text).__name__}, not a string")
    if _NOT_TEXT.search(text):
        raise JointUDError(f"{place}: {text_key} holds a NUL or half of a surrogate pair")
    metadata = {key: value for key, value in fields.items() if key not in (text_key, id_key)}
    return text, one_line(fields.get(id_key)), metadata
