"""JSON Lines: each document's record, with `sentences` added."""

import re
from functools import lru_cache
from json.encoder import encode_basestring as quoted
from typing import Any

from jointud_plugin.documents.formats.base import OutputFormat, id_of
from jointud_plugin.documents.identity import NUMBER, escape_breaks, to_json
from jointud_plugin.documents.pieces import Opening, Origin
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.sentences import FORM, MISC, Row, Sentence
from jointud_plugin.ud.spacing import text_comment

_HAS_ITS_OWN_KEY = re.compile(r"#\s*(?:(?:sent_id|text)\s*=|newdoc\b|meta::)")


class Jsonl(OutputFormat):
    """The JSON is put together as text: a dictionary for each word would double the time."""

    separator = ", "
    repeats_text = True

    def opening(self, opening: Opening) -> str:
        """The record, up to its list of sentences."""
        fields: dict[str, Any] | None = opening.record
        if fields is None:
            document_id = opening.origin.document_id
            fields = ({"id": document_id} if document_id else {}) | opening.metadata
        if "sentences" in fields:
            raise JointUDError(
                f"{opening.place}: the field sentences would be overwritten; rename it"
            )
        return to_json(fields | {"sentences": []}).removesuffix("]}")

    def sentence(self, sentence: Sentence, origin: Origin) -> str:
        """An object with `id`, `text` and `words`, and with what else the sentence has."""
        if not sentence.words:
            return ""
        cells = self.word_cells(sentence)
        members = f'"text": {quoted(text_comment(sentence))}'
        if comments := [c for c in sentence.comments() if not _HAS_ITS_OWN_KEY.match(c)]:
            members += f', "comments": {to_json([comment[1:].strip() for comment in comments])}'
        members += f', "words": [{", ".join(map(_word, cells))}]'
        if any(word[MISC + 1] != "_" for word in cells):
            tokens = [_multiword(*pair) for pair in sentence.tokens() if pair[0] is not pair[1][0]]
            members += f', "multiword_tokens": [{", ".join(tokens)}]'
        if "\x85" in members or "\u2028" in members or "\u2029" in members:
            members = escape_breaks(members)
        sent_id = NUMBER.join(to_json(part)[1:-1] for part in id_of(sentence, origin).split(NUMBER))
        return f'{self.separator}{{"id": "{sent_id}", {members}}}'

    def closing(self, opening: Opening, text: str) -> str:
        """The end of the record. A file's text comes last, since only now is it all read."""
        if opening.record is None and opening.origin.input_format != "conllu":
            return f'], "text": {to_json(text)}}}\n'
        return "]}\n"


def _word(cells: Row) -> str:
    number, form, lemma, upos, xpos, feats, head, deprel, deps, misc, _, *offsets = cells
    span = f', "start": {offsets[0]}, "end": {offsets[1]}'.replace("_", "null") if offsets else ""
    return (
        f'{{"id": {number}, "form": {quoted(form)}, '
        f'"lemma": {"null" if lemma == "_" != form else quoted(lemma)}, '
        f"{_tags(upos, xpos, feats)}, {_attachment(head, deprel, deps)}, "
        f'"misc": {_notes(misc)}{span}}}'
    )


def _multiword(token: Row, words: list[Row]) -> str:
    ids = ", ".join(word[0] for word in words)
    return f'{{"ids": [{ids}], "form": {quoted(token[FORM])}, "misc": {_notes(token[MISC])}}}'


@lru_cache(maxsize=4096)
def _tags(upos: str, xpos: str, feats: str) -> str:
    return f'"upos": {_optional(upos)}, "xpos": {_optional(xpos)}, "feats": {_notes(feats)}'


@lru_cache(maxsize=4096)
def _attachment(head: str, deprel: str, deps: str) -> str:
    number = int(head) if head.isdecimal() and len(head) < 10 else _optional(head)
    return f'"head": {number}, "deprel": {_optional(deprel)}, "deps": {_optional(deps)}'


def _optional(cell: str) -> str:
    return "null" if cell == "_" else quoted(cell)


def _notes(cell: str) -> str:
    """FEATS or MISC as an object. The values of a repeated name are joined with `|`."""
    if cell == "_":
        return "{}"
    values: dict[str, str] = {}
    for note in cell.split("|"):
        name, _, value = note.partition("=")
        values[name] = f"{values[name]}|{value}" if name in values else value
    return "{" + ", ".join([f"{quoted(name)}: {quoted(values[name])}" for name in values]) + "}"
