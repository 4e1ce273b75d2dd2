"""The teachers' labels for the user's text: made once, and kept as files in the run's cache."""

import gzip
import json
import math
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import torch

from jointud_plugin.annotation import pools
from jointud_plugin.cache import cached, digest
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.training.teaching.overlap import DevSentences
from jointud_plugin.training.teaching.settings import Teaching
from jointud_plugin.training.teaching.teachers import Teacher, content_digest
from jointud_plugin.training.teaching.texts import Piece, read_pieces
from jointud_plugin.ud.files import PathLike
from jointud_plugin.ud.sentences import Sentence, read_sentences
from jointud_plugin.ud.treebanks import DataPath, named_treebanks, read_data

MARK = "# annotation = model-labelled"
"""Every sentence that a teacher labelled has this comment."""

_KIND = "model-labelled"
_ENDING = ".conllu.gz"
_REPORT_SECONDS = 20


class LabelFile(NamedTuple):
    """One piece of text as one teacher labelled it, and the columns which that teacher has."""

    path: str
    words: int
    columns: list[str]


@dataclass
class Labels:
    """All that the teachers labelled. Each labels the whole text, and the counts are of all."""

    files: list[LabelFile] = field(default_factory=list)
    dev_sentences: int = 0
    long_sentences: int = 0

    @property
    def words(self) -> int:
        """How many words there are to learn from."""
        return sum(file.words for file in self.files)

    def describe(self) -> str:
        """What is kept and what was dropped, for the user."""
        long = f" and {self.long_sentences:,} that are too long" if self.long_sentences else ""
        return (
            f"Teaching with {self.words:,} model-labelled words. "
            f"Dropped {self.dev_sentences:,} sentences that repeat the dev data{long}."
        )


def label_texts(
    teaching: Teaching, run: PathLike, train: DataPath, dev: DataPath, cores: int | None = None
) -> Labels:
    """Have each teacher label what it has not yet labelled. If that is nothing, none is opened."""
    dev_sentences = DevSentences(sentence for sentence, _ in read_data(dev))
    target = next(iter(named_treebanks(train)))
    teachers = {content_digest(path): path for path in teaching.teachers}
    pieces = [digest(piece[:2]) for piece in read_pieces(teaching)]

    def make_index(file: IO[bytes]) -> None:
        labels, threads = Labels(), torch.get_num_threads()
        for content, path in teachers.items():
            teacher, progress = Teacher(path, target, cores), _Progress(path, len(pieces))
            label_piece = partial(_labelled_file, teacher, content, run)
            for labelled in pools.threads(label_piece, read_pieces(teaching), teacher.workers):
                _add_usable(labels, labelled, teacher.columns, dev_sentences, teaching, run)
                progress.advance()
            del teacher, label_piece  # Before the next is loaded.
        torch.set_num_threads(threads)  # A teacher that runs in torch has set its own.
        if not labels.words:
            raise JointUDError(f"no text is left to teach with. {labels.describe()}")
        file.write(json.dumps(asdict(labels)).encode())

    key = [*teachers, *pieces, target, str(teaching.max_sentence_words), *dev_sentences.texts]
    index = cached(run, f"{_KIND}-index", key, make_index, ".json")
    stored = json.loads(index.read_bytes())
    files = [LabelFile(str(index.with_name(name)), *rest) for name, *rest in stored.pop("files")]
    return Labels(files, **stored)


def _labelled_file(teacher: Teacher, teacher_digest: str, run: PathLike, piece: Piece) -> Path:
    key = [teacher_digest, teacher.style, piece.format, piece.text]
    return cached(run, _KIND, key, partial(_label, teacher, piece), _ENDING)


def _label(teacher: Teacher, piece: Piece, file: IO[bytes]) -> None:
    _write(map(_marked, teacher.label(piece)), file)


def _marked(sentence: Sentence) -> Sentence:
    sentence.rows.insert(len(sentence.comments()), [MARK])
    return sentence


def _write(sentences: Iterable[Sentence], file: IO[bytes]) -> None:
    with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as compressed:
        compressed.write("".join(map(str, sentences)).encode())


def _add_usable(
    labels: Labels,
    labelled: Path,
    columns: list[str],
    dev: DevSentences,
    teaching: Teaching,
    run: PathLike,
) -> None:
    """Add a file to `labels`, or a copy if some of it is dropped: other runs drop other parts."""
    sentences = list(read_sentences(labelled))
    new = [sentence for sentence in sentences if not dev.repeated_in(sentence)]
    kept = [sentence for sentence in new if len(sentence.words) <= teaching.max_sentence_words]
    labels.dev_sentences += len(sentences) - len(new)
    labels.long_sentences += len(new) - len(kept)
    if not kept:
        return
    if len(kept) < len(sentences):
        key = [labelled.name, *(str(sentence.line) for sentence in kept)]
        labelled = cached(run, _KIND, key, partial(_write, kept), _ENDING)
    words = sum(len(sentence.words) for sentence in kept)
    labels.files.append(LabelFile(labelled.name, words, columns))


class _Progress:
    """A line now and then, which reads as well in a log as on a terminal."""

    def __init__(self, teacher: str, pieces: int) -> None:
        say(f"Labelling the text with {teacher}.")
        self._pieces, self._done = pieces, 0
        self._reported_at, self._reported_done = time.monotonic(), 0

    def advance(self) -> None:
        self._done += 1
        seconds = time.monotonic() - self._reported_at
        if seconds >= _REPORT_SECONDS and self._done < self._pieces:
            left = seconds * (self._pieces - self._done) / (self._done - self._reported_done)
            say(
                f"labelled {self._done / self._pieces:4.0%}, about {math.ceil(left / 60)} min to go"
            )
            self._reported_at, self._reported_done = time.monotonic(), self._done
