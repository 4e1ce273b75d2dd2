"""UDPipe, which splits raw text and, in the paper's system (§2), parses it."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from unicodedata import is_normalized, normalize

from ufal import udpipe

from jointud_plugin.errors import JointUDError
from jointud_plugin.segmentation.layout import BLANK_LINE, SPACE_RUN, skip_spaces, wrapped_lines
from jointud_plugin.segmentation.multiword import Rule, Token, resplit
from jointud_plugin.segmentation.protocol import Segments
from jointud_plugin.ud.files import PathLike
from jointud_plugin.ud.sentences import DEPS, FORM, LEMMA, Sentence


class UDPipe:
    """A UDPipe 1 model as a `Segmenter` and a parser. `rules` correct its multiword tokens."""

    def __init__(self, path: PathLike, rules: Mapping[str, Rule] | None = None) -> None:
        self._rules = rules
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
    def from_bytes(cls, model: bytes, rules: Mapping[str, Rule]) -> UDPipe:
        """Open a model that an archive holds."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "udpipe.model")
            path.write_bytes(model)
            return cls(path, rules)

    def segment(self, texts: Sequence[str], one_sentence: bool) -> list[Segments]:
        """The segments of each text, which UDPipe sees in NFC and with tidy spacing."""
        return [self._segment(text, one_sentence) for text in texts]

    def _segment(self, text: str, one_sentence: bool) -> Segments:
        wraps = wrapped_lines(text)
        edges = [0, *(edge for span in wraps for edge in span), len(text)]
        unwrapped = "".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
        # Any other line break inside a paragraph is a space (the paper's bug, §4).
        paragraphs = BLANK_LINE.split(normalize("NFC", unwrapped))
        spaced = (SPACE_RUN.sub(" ", paragraph).strip(" ") for paragraph in paragraphs)
        tidy = (" " if one_sentence else "\n\n").join(filter(None, spaced))
        sentences = self._tokenize(tidy, one_sentence) if tidy else ()
        if rules := self._rules:
            sentences = (resplit(rules, tokens) for tokens in sentences)
        return _located(sentences, text)._replace(wraps={start for start, _ in wraps})

    def _tokenize(self, text: str, one_sentence: bool) -> Iterator[list[Token]]:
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


def _located(sentences: Iterable[list[Token]], text: str) -> Segments:
    """Find the tokens in the text as it came, with its own spacing and its own accents."""
    words: dict[int, Sequence[str]] = {}
    segments = Segments([], [], [], words)
    position, composed = skip_spaces(text, 0), is_normalized("NFC", text)
    for tokens in sentences:
        first = len(segments.starts)
        for form, parts in tokens:
            as_it_is = composed and text.startswith(form, position)
            end = position + len(form) if as_it_is else _end_of(form, text, position)
            if end == position:
                continue  # An accent that the tokenizer cut off has gone with its letter.
            if parts:
                words[len(segments.starts)] = parts
            segments.starts.append(position)
            segments.ends.append(end)
            position = skip_spaces(text, end)
        if len(segments.starts) > first:
            segments.sentence_ends.append(len(segments.starts))
    return segments


def _end_of(form: str, text: str, position: int) -> int:
    # Decomposed, a text has the same length whichever way its accents were written.
    wanted = len(normalize("NFD", form.replace(" ", "")))
    while wanted > 0 and (position := skip_spaces(text, position)) < len(text):
        wanted -= len(normalize("NFD", text[position]))
        position += 1
    return position


def _tokens(conllu: str) -> Iterator[Token]:
    rows = (line.split("\t", 2) for line in conllu.split("\n") if line and line[0] != "#")
    for identifier, form, _ in rows:
        if "-" in identifier:
            first, last = map(int, identifier.split("-"))
            yield form, [next(rows)[FORM] for _ in range(first, last + 1)]
        else:
            yield form, ()


def _check(error: udpipe.ProcessingError) -> None:
    """UDPipe reports faults by return value."""
    if error.occurred():
        raise JointUDError(f"UDPipe: {error.message}")
