"""The user's texts, in pieces that are labelled and cached one at a time."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from jointud_plugin.documents.pieces import CLOSING, Part, SourceEnd
from jointud_plugin.documents.reading import read_sources
from jointud_plugin.documents.sources import Source, list_sources
from jointud_plugin.errors import JointUDError
from jointud_plugin.segmentation.passages import TextPassage
from jointud_plugin.training.teaching.settings import Teaching
from jointud_plugin.ud.files import read_chunks
from jointud_plugin.ud.formats import RECORD_FORMATS, ending_of
from jointud_plugin.ud.sentences import DEPS, LEMMA, Sentence, read_sentences

CONLLU = "conllu"
PIECE_CHARACTERS = 150_000
"""About 25,000 words: a job for one core, and little to lose if a run is killed."""

_CONLLU_ENDINGS = (".conllu", ".conll", ".conllup")
_BLANK_LINE = "\n\n"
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
    texts = [_pieces(path, teaching) for path in teaching.texts]
    words = 0
    for pieces in zip_longest(*texts):
        for piece in filter(None, pieces):
            words += piece.words
            yield piece
        if words >= teaching.max_words:
            return


def _pieces(path: str, teaching: Teaching) -> Iterator[Piece]:
    """The pieces of one file, or of the files in a folder that annotating would read."""
    if not (os.path.isfile(path) or os.path.isdir(path)):  # --recover could not reread a pipe.
        raise JointUDError(f"{path}: {'not a file' if os.path.exists(path) else 'No such file'}")
    sources = list_sources(path).sources
    conllu = [source for source in sources if ending_of(source.path) in _CONLLU_ENDINGS]
    raw = [source for source in sources if ending_of(source.path) not in _CONLLU_ENDINGS]
    all_pieces = chain(
        _raw_pieces(_documents_joined(raw, teaching.text_field), teaching.text_format),
        _conllu_pieces(chain.from_iterable(read_sentences(source.path) for source in conllu)),
    )
    pieces = (piece for piece in all_pieces if piece.words)
    if not (first := next(pieces, None)):
        raise JointUDError(f"{path}: there is no text in it")
    yield from chain([first], pieces)


def _documents_joined(sources: Iterable[Source], text_field: str) -> Iterator[str]:
    """The text of files and records, with a blank line so that no sentence runs into the next."""
    for number, source in enumerate(sources):
        if number:
            yield _BLANK_LINE
        if source.input_format not in RECORD_FORMATS:
            yield from read_chunks(source.path)
            continue
        for piece in read_sources([source], text_field=text_field):
            if isinstance(piece, Part) and isinstance(piece.content, TextPassage):
                yield piece.content.text
            elif piece is CLOSING:
                yield _BLANK_LINE
            elif isinstance(piece, SourceEnd) and piece.fault:
                raise JointUDError(str(piece.fault).replace("--text-field", "teaching.text_field"))


def _raw_pieces(chunks: Iterable[str], text_format: str) -> Iterator[Piece]:
    def piece(text: str) -> Piece:
        words = max(len(text.split()), len("".join(text.split())) // _CHARACTERS_PER_WORD)
        return Piece(text, text_format, words)

    waiting = ""
    for chunk in chunks:
        waiting += chunk
        while len(waiting) > PIECE_CHARACTERS:
            cuts = (cut.match(waiting, PIECE_CHARACTERS // 2, PIECE_CHARACTERS) for cut in _CUTS)
            end = next((cut.end() for cut in cuts if cut), PIECE_CHARACTERS)
            yield piece(waiting[:end])
            waiting = waiting[end:]
    yield piece(waiting)


def _conllu_pieces(given: Iterable[Sentence]) -> Iterator[Piece]:
    sentences: list[str] = []
    words = 0
    for sentence in given:
        for word in sentence.words:
            word[LEMMA : DEPS + 1] = ["_"] * (DEPS + 1 - LEMMA)
        if sentence.words:
            sentences.append(str(sentence))
            words += len(sentence.words)
        if words > PIECE_CHARACTERS // _CHARACTERS_PER_WORD:
            yield Piece("".join(sentences), CONLLU, words)
            sentences, words = [], 0
    yield Piece("".join(sentences), CONLLU, words)
