"""Between this package's sentences and the `conllu.TokenList`s of the Python API."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from copy import copy
from functools import lru_cache
from os import PathLike
from typing import Any

from conllu import Metadata, Token, TokenList
from conllu.parser import parse_dict_value, parse_id_value
from conllu.serializer import serialize_field

from jointud_plugin.errors import ArgumentError, JointUDError
from jointud_plugin.ud.sentences import COLUMNS, FORM, MAX_WORDS, Row, Sentence

_FORBIDDEN = re.compile("[\0\t\n\r\ud800-\udfff]")
_PHRASE_SPACES = 4
"""More than a word has, even in Vietnamese."""
_parsed_notes = lru_cache(maxsize=4096)(parse_dict_value)


class DrawnTokenList(TokenList):
    """A `conllu.TokenList` that a notebook shows as a tree."""

    def _repr_html_(self) -> str:
        from jointud_plugin.ud.drawing import draw_tree

        drawing = draw_tree(from_token_list(self)) if self else ""
        return f'<div style="overflow-x: auto">{drawing}</div>'


def from_words(words: Sequence[str]) -> Sentence:
    """A sentence of these words."""
    _check_words(words)
    return Sentence.from_forms(words)


def checked_sentence(sentence: Sentence) -> Sentence:
    """A sentence that a caller made, once its forms have passed the checks of a list of words."""
    _check_words([word[FORM] for word in sentence.words])
    return sentence


def _check_words(words: Sequence[str]) -> None:
    """Refuse too many words, or one that does not fit in a FORM."""
    if len(words) > MAX_WORDS:
        raise JointUDError(f"a sentence of {len(words):,} words is past the limit of {MAX_WORDS:,}")
    try:  # One search of them all is much faster, and nearly always enough.
        is_sound = all(words) and not _FORBIDDEN.search("".join(words))
    except TypeError, ValueError:
        is_sound = False
    for number, word in enumerate(() if is_sound else words, 1):
        if not isinstance(word, str):
            hint = "; `stream` takes many sentences" if isinstance(word, list | tuple) else ""
            raise ArgumentError(f"word {number} is {type(word).__name__}, not str{hint}")
        if not word or _FORBIDDEN.search(word):
            raise JointUDError(
                f"word {number} ({word[:40]!r}) is empty, or holds a tab, a line break, a NUL or "
                "a surrogate"
            )


def from_item(item: Any, input_format: str) -> Sentence:
    """The sentence of a `TokenList` or a list of words.

    A word may hold a space, but a list that looks like sentences needs the format `words`.
    """
    if isinstance(item, TokenList):
        return from_token_list(item)
    if type(item) is not list:
        if isinstance(item, bytes | bytearray | Mapping | Set) or not isinstance(item, Iterable):
            hint = "; `annotate_files` reads files" if isinstance(item, PathLike) else ""
            raise ArgumentError(
                f"expected a str, a list of words or a TokenList, not {type(item).__name__}{hint}"
            )
        item = list(item)
    sentence = from_words(item)
    if input_format != "words" and " " in "".join(item):
        phrases = [word for word in item if " " in word.strip() and any(map(str.isalpha, word))]
        if 2 * len(phrases) >= len(item) or any(p.count(" ") >= _PHRASE_SPACES for p in phrases):
            raise JointUDError(
                f"a list is the words of one sentence, but {phrases[0][:40]!r} looks like text. "
                'For several texts call stream(texts); if these are words, add input_format="words"'
            )
    return sentence


def from_token_list(tokens: TokenList) -> Sentence:
    """Its words alone: `updated` takes the rest from the original."""
    words = _words(tokens)
    sentence = from_words([word.get("form") for word in words])
    for row, word in zip(sentence.words, words, strict=True):
        row[2:] = _cells(word)
    return sentence


def to_token_list(sentence: Sentence) -> TokenList:
    """A sentence that began as text or as words."""
    pairs = (comment.removeprefix("# ").partition(" = ") for comment in sentence.comments())
    metadata = Metadata({key: value or None for key, _, value in pairs})
    return DrawnTokenList([_token(row) for row in sentence.rows if len(row) > 1], metadata)


def updated(tokens: TokenList, sentence: Sentence) -> TokenList:
    """A copy of `tokens` with the values that have changed in `sentence`."""
    copies = [Token({key: copy(value) for key, value in token.items()}) for token in tokens]
    for word, row in zip(_words(copies), sentence.words, strict=True):
        new = _token(row)
        for column, before, after in zip(COLUMNS[2:], _cells(word), row[2:], strict=True):
            if before != after or column not in word:
                word[column] = new[column]
        for key in (*COLUMNS, *[key for key in word if key not in COLUMNS]):
            word[key] = word.pop(key, new.get(key))  # `serialize` writes in the order of the keys.
    return DrawnTokenList(copies, Metadata(tokens.metadata), tokens.default_fields)


def apply_tokens(sentence: Sentence, tokens: Sequence[Mapping[str, Any]]) -> None:
    """Write into `sentence` what has been changed in the tokens that `to_token_list` gave."""
    rows = [row for row in sentence.rows if len(row) > 1]
    if len(rows) != len(tokens):
        raise JointUDError('to add or remove tokens, edit "conllu" and not "sentences"')
    for row, token in zip(rows, tokens, strict=True):
        for index, (column, before) in enumerate(_token(row).items()):
            if token.get(column, before) != before:
                row[index] = serialize_field(token[column]) or "_"


def _words(tokens: Sequence[Token]) -> list[Token]:
    return [token for token in tokens if not isinstance(token.get("id"), tuple)]


def _cells(word: Token) -> list[str]:
    return [serialize_field(word.get(column)) or "_" for column in COLUMNS[2:]]


def _token(row: Row) -> Token:
    identifier, form, lemma, upos, xpos, feats, head, deprel, deps, misc = row
    fields: dict[str, Any] = {
        "id": int(identifier) if identifier.isdigit() else parse_id_value(identifier),
        "form": form,
        "lemma": lemma,
        "upos": upos,
        "xpos": None if xpos == "_" else xpos,
        "feats": None if feats == "_" else _notes(feats),
        "head": int(head) if head.isdecimal() else None,
        "deprel": deprel,
        "deps": None if deps == "_" else deps,
        "misc": None if misc == "_" else _notes(misc),
    }
    return Token(fields)


def _notes(cell: str) -> dict[str, str | None] | None:
    notes = _parsed_notes(cell)
    return notes and notes.copy()
