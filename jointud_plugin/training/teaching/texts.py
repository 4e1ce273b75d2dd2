"""The user's texts, in pieces that are labelled and cached one at a time."""

import os
import re
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from jointud_plugin.errors import JointUDError
from jointud_plugin.training.teaching.settings import Teaching
from jointud_plugin.ud.files import read_chunks
from jointud_plugin.ud.formats import RECORD_FORMATS, ending_of, format_of
from jointud_plugin.ud.sentences import DEPS, LEMMA, read_sentences

CONLLU = "conllu"
PIECE_CHARACTERS = 150_000
"""About 25,000 words: enough to keep the cores busy, and little to lose if a run is killed."""

_CHARACTERS_PER_WORD = 8
"""For counting the words of a script without spaces, too low rather than too high."""
_CUTS = [re.compile(f"(?s).*{end}") for end in ("\n\n", r"[.!?。！？]\n", r"\n", r"\s")]
"""Where a piece may end, the best first."""


class Piece(NamedTuple):
    """Some text, and about how many words it has. As CoNLL-U, it has no annotation."""

    text: str
    format: str
    words: int


def read_pieces(teaching: Teaching) -> Iterator[Piece]:
    """Pieces of each text in turn, until there are more words than training would use."""
    texts = [_pieces(path, teaching.text_format) for path in teaching.texts]
    words = 0
    for pieces in zip_longest(*texts):
        for piece in filter(None, pieces):
            words += piece.words
            yield piece
        if words >= teaching.max_words:
            return


def _pieces(path: str, text_format: str) -> Iterator[Piece]:
    if not os.path.isfile(path):  # A pipe could not be read again by --recover.
        raise JointUDError(f"{path}: {'not a file' if os.path.exists(path) else 'No such file'}")
    if format_of(path) in RECORD_FORMATS:
        raise JointUDError(f"{path}: --text takes plain text or CoNLL-U; save the text alone")
    is_conllu = ending_of(path) in (".conllu", ".conll", ".conllup")
    pieces = _conllu_pieces(path) if is_conllu else _raw_pieces(path, text_format)
    pieces = (piece for piece in pieces if piece.words)
    if not (first := next(pieces, None)):
        raise JointUDError(f"{path}: there is no text in the file")
    yield from chain([first], pieces)


def _raw_pieces(path: str, text_format: str) -> Iterator[Piece]:
    def piece(text: str) -> Piece:
        words = max(len(text.split()), len("".join(text.split())) // _CHARACTERS_PER_WORD)
        return Piece(text, text_format, words)

    waiting = ""
    for chunk in read_chunks(path):
        waiting += chunk
        while len(waiting) > PIECE_CHARACTERS:
            cuts = (cut.match(waiting, PIECE_CHARACTERS // 2, PIECE_CHARACTERS) for cut in _CUTS)
            end = next((cut.end() for cut in cuts if cut), PIECE_CHARACTERS)
            yield piece(waiting[:end])
            waiting = waiting[end:]
    yield piece(waiting)


def _conllu_pieces(path: str) -> Iterator[Piece]:
    sentences: list[str] = []
    words = 0
    for sentence in read_sentences(path):
        for word in sentence.words:
            word[LEMMA : DEPS + 1] = ["_"] * (DEPS + 1 - LEMMA)
        if sentence.words:
            sentences.append(str(sentence))
            words += len(sentence.words)
        if words > PIECE_CHARACTERS // _CHARACTERS_PER_WORD:
            yield Piece("".join(sentences), CONLLU, words)
            sentences, words = [], 0
    yield Piece("".join(sentences), CONLLU, words)
