"""UDPipe, which splits raw text and, in the paper's system (§2), parses it."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

from ufal import udpipe

from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import PathLike
from jointud_plugin.ud.sentences import DEPS, FORM, LEMMA, Sentence

Token = tuple[str, Sequence[str]]
"""A surface form and, if it is a multiword token, its words."""


class UDPipe:
    """UDPipe reports faults by return value. This raises them."""

    def __init__(self, path: PathLike) -> None:
        if not Path(path).is_file():
            raise JointUDError(f"{path}: No such file")
        self._model = udpipe.Model.load(str(path))
        if self._model is None:
            raise JointUDError(f"{path}: not a UDPipe 1 model")
        self.tokenizes = self._model.newTokenizer("") is not None
        probe = udpipe.Sentence()
        probe.addWord("a")
        self._tags = self._model.tag(probe, "", udpipe.ProcessingError())
        self.parses = self._model.parse(probe, "", udpipe.ProcessingError())

    @classmethod
    def from_bytes(cls, model: bytes) -> "UDPipe":
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "udpipe.model")
            path.write_bytes(model)
            return cls(path)

    def tokenize(self, text: str, one_sentence: bool) -> Iterator[list[Token]]:
        """The sentences of `text`, whose only white space is single spaces and blank lines."""
        tokenizer = self._model.newTokenizer(
            "normalized_spaces;presegmented" if one_sentence else "normalized_spaces"
        )
        tokenizer.setText(text + "\n")
        # One string a sentence is much faster than a Python proxy for each word.
        writer = udpipe.OutputFormat.newConlluOutputFormat()
        sentence, error = udpipe.Sentence(), udpipe.ProcessingError()
        while tokenizer.nextSentence(sentence, error):
            yield list(_tokens(writer.writeSentence(sentence)))
        _check(error)

    def parse(self, sentence: Sentence) -> None:
        """Fill in UDPipe's own lemmas, tags and tree."""
        parsed, error = udpipe.Sentence(), udpipe.ProcessingError()
        for word in sentence.words:
            parsed.addWord(normalize("NFC", word[FORM]))
        if self._tags:
            self._model.tag(parsed, "", error)
            _check(error)
        self._model.parse(parsed, "", error)
        _check(error)
        lines = udpipe.OutputFormat.newConlluOutputFormat().writeSentence(parsed).split("\n")
        for word, line in zip(sentence.words, lines, strict=False):
            word[LEMMA:DEPS] = line.split("\t")[LEMMA:DEPS]


def _tokens(conllu: str) -> Iterator[Token]:
    rows = (line.split("\t", 2) for line in conllu.split("\n") if line and line[0] != "#")
    for identifier, form, _ in rows:
        if "-" in identifier:
            first, last = map(int, identifier.split("-"))
            yield form, [next(rows)[FORM] for _ in range(first, last + 1)]
        else:
            yield form, ()


def _check(error: udpipe.ProcessingError) -> None:
    if error.occurred():
        raise JointUDError(f"UDPipe: {error.message}")
