"""A teacher: opening it, checking that it suits the treebank, and having it label text."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from jointud_plugin import archive
from jointud_plugin.annotation.annotator import Annotator
from jointud_plugin.errors import JointUDError
from jointud_plugin.training.mixture import first_words
from jointud_plugin.training.teaching.settings import COLUMNS, Teaching
from jointud_plugin.training.teaching.texts import CONLLU, Piece, read_pieces
from jointud_plugin.ud.examples import Example, to_example
from jointud_plugin.ud.sentences import Sentence, parse_sentences
from jointud_plugin.ud.treebanks import DataPath, named_treebanks, read_data

_TAG_COLUMNS = ("upos", "xpos", "feats", "deprel")
_SAMPLE_WORDS = 1000
_MAX_FOREIGN_SHARE = 0.05
"""Of words. Two samples of one tag set differ only in their rarest tags."""


def content_digest(teacher: str) -> str:
    """A name for the model that changes with its content, and not with its place."""
    with open(archive.locate(teacher), "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Teacher:
    """A trained model that follows the conventions of the treebank `target`, if it knows them."""

    def __init__(self, path: str, target: str, threads: int | None = None) -> None:
        self.path = path
        annotator = Annotator.load(path, confidence=True, threads=threads)
        self.style, self.columns = annotator.network.scheme.known_style(target), annotator.columns
        self.workers = annotator.workers
        """How many pieces to label at once. One piece may be one paragraph, and so one job."""
        if self.workers > 1:
            annotator = annotator.with_options(threads=1)
        self._annotator = annotator.with_options(style=self.style or None)

    def label(self, piece: Piece) -> Iterator[Sentence]:
        """The sentences of `piece`, with the teacher's columns and its confidence in MISC."""
        with TemporaryDirectory() as folder:
            (file := Path(folder, "text")).write_bytes(piece.text.encode())
            annotated = "".join(self._annotator.annotate_files([file], piece.format))
        for sentence in parse_sentences(annotated.split("\n"), self.path):
            if sentence.words:
                sentence.blank(column for column in COLUMNS if column not in self.columns)
                yield sentence

    def check_splits(self, piece: Piece) -> None:
        """Refuse a teacher that cannot split raw text like `piece`."""
        try:
            if piece.format != CONLLU:
                list(self.label(piece._replace(text=piece.text.strip()[:100])))
        except JointUDError as error:
            cause = "this teacher cannot split raw text; give --text as CoNLL-U"
            raise JointUDError(f"{self.path}: {cause}") from error

    def check_tag_set(self, gold: Sequence[Example], columns: Sequence[str]) -> None:
        """Refuse a teacher that lacks the treebank's tags, or gives others."""
        sample = first_words(gold, _SAMPLE_WORDS)
        forms = "".join(str(Sentence.from_forms(example.form)) for example in sample)
        sentences = self.label(Piece(forms, CONLLU, _SAMPLE_WORDS))
        guesses = [to_example(sentence, self.path) for sentence in sentences]
        for column, known in self._tag_sets().items():
            wanted = [tag for example in gold for tag in getattr(example, column) if tag]
            tag_set = set(wanted)
            if column not in columns or tag_set <= {"_"}:
                continue
            lacking = [tag for tag in wanted if tag not in known]
            self._check_share(column, lacking, len(wanted), "lacks the treebank's")
            guessed = [tag for example in guesses for tag in getattr(example, column)]
            extra = [tag for tag in guessed if tag not in tag_set]
            self._check_share(column, extra, len(guessed), "gives an unknown")

    def _tag_sets(self) -> dict[str, set[str]]:
        """The values that the teacher was trained on, by column."""
        names = {f"vocabulary/{column}_tags.txt": column for column in _TAG_COLUMNS}
        files = archive.read_archive(self.path, lambda name: name in names or archive.is_own(name))
        lines = {column: files.get(name, b"").splitlines() for name, column in names.items()}
        return {column: set(map(json.loads, entries)) for column, entries in lines.items()}

    def _check_share(self, column: str, foreign: list[str], words: int, fault: str) -> None:
        if len(foreign) > _MAX_FOREIGN_SHARE * words:
            raise JointUDError(
                f"{self.path}: this teacher has another tag set: for {len(foreign) / words:.0%} of "
                f"words it {fault} {column.upper()}, such as {foreign[0]}. Train the teacher on "
                f"this treebank, or leave {column} out of teaching.columns"
            )


def check_teaching(teaching: Teaching, train: DataPath, learned: Sequence[str] = COLUMNS) -> None:
    """Refuse texts that cannot be read, and teachers that do not suit them or the student.

    `learned` are the student's columns: the teacher's tags do not matter in any other.
    """
    first_pieces: dict[str, Piece] = {}
    for piece in read_pieces(teaching):
        first_pieces.setdefault(piece.format, piece)
    name, target = next(iter(named_treebanks(train).items()))
    gold = [example for _, example in read_data(target)]
    for path in teaching.teachers:
        teacher = Teacher(path, name)
        columns = [c for c in teaching.taught_columns(teacher.columns) if c in learned]
        if not columns:
            raise JointUDError(f"{path}: this teacher predicts none of the columns to be taught")
        teacher.check_tag_set(gold, columns)
        for piece in first_pieces.values():
            teacher.check_splits(piece)
