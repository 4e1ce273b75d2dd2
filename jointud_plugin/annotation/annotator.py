"""The Annotator, through which every command and the Python API annotate."""

import io
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, count
from typing import TYPE_CHECKING, Any, overload

from jointud_plugin import archive
from jointud_plugin.annotation.labeller import Labeller
from jointud_plugin.annotation.network import Network
from jointud_plugin.annotation.streams import processed
from jointud_plugin.annotation.user_lexicon import UserLexicon
from jointud_plugin.console import available_cores
from jointud_plugin.errors import JointUDError
from jointud_plugin.segmentation.raw_text import Splitter
from jointud_plugin.segmentation.udpipe import UDPipe
from jointud_plugin.ud.files import PathLike, checked, read_chunks
from jointud_plugin.ud.formats import TEXT_FORMATS, format_of
from jointud_plugin.ud.sentences import Passage, Sentence, read_passages

if TYPE_CHECKING:
    from conllu import TokenList


class Annotator:
    """Writes a model's columns for text, word lists, `TokenList`s or files.

    Make one with `Annotator.load`. It may be shared between threads, and pickled.
    """

    def __init__(
        self,
        network: Network,
        files: archive.Files,
        *,
        udpipe: PathLike | None = None,
        threads: int | None = None,
        fill_gaps: bool = False,
        lexicon: PathLike | None = None,
        confidence: bool = False,
        batch_size: int | None = None,
    ) -> None:
        """`files` are the archive's own; the options are those of `load`."""
        self.network = network
        self._stored_udpipe = files.get(archive.UDPIPE)
        self._given_udpipe = UDPipe(udpipe) if udpipe else None
        # The rules correct the tokenizer that they were trained with, and no other.
        self._rules = {} if udpipe else archive.read_json(files, archive.MULTIWORD)
        self._labeller = Labeller(network, archive.read_json(files, archive.CALIBRATION))
        self._reload: partial[Annotator] | None = None
        self._configure(
            threads=threads,
            fill_gaps=fill_gaps,
            lexicon=lexicon,
            confidence=confidence,
            batch_size=batch_size,
        )

    def with_options(self, **options: Any) -> "Annotator":
        """A copy that shares the loaded model, with some of the options of `load` changed."""
        self._udpipe  # noqa: B018 (loaded now, so that copies share it)
        other = copy(self)
        other._configure(**options)
        if self._reload:
            if options.get("lexicon"):
                options["lexicon"] = os.path.abspath(options["lexicon"])
            other._reload = partial(self._reload, **options)
        return other

    def __copy__(self) -> "Annotator":
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def _configure(self, **options: Any) -> None:
        if "threads" in options:
            self._workers = self.network.workers(options.pop("threads") or available_cores())
        if options.get("lexicon"):
            slots = self.network.scheme.tags.slots
            tags = [tag for slot in slots if slot.column == "upos" for tag in slot.labels]
            options["lexicon"] = UserLexicon(options["lexicon"], tags)
        if "batch_size" in options:
            options["max_sentences"] = options.pop("batch_size")
        self._labeller = replace(self._labeller, **options)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        udpipe: PathLike | None = None,
        threads: int | None = None,
        fill_gaps: bool = False,
        lexicon: PathLike | None = None,
        confidence: bool = False,
        batch_size: int | None = None,
    ) -> "Annotator":
        """Open a `model.tar.gz`. A fault in any file raises `JointUDError`.

        udpipe: a UDPipe model to split raw text with, in place of the archive's.
        threads: how many cores to use; by default, all that the process may.
        fill_gaps: keep the input's values, and predict the others in agreement with them.
        lexicon: a file of form, optional UPOS and lemma, which overrules the model.
        confidence: add probabilities to MISC, and mark words that training never saw.
        batch_size: at most this many sentences a batch. It does not change the result.
        """
        from jointud_plugin.annotation.loading import open_network

        options: dict[str, Any] = {
            "udpipe": udpipe,
            "threads": threads,
            "fill_gaps": fill_gaps,
            "lexicon": lexicon,
            "confidence": confidence,
            "batch_size": batch_size,
        }
        annotator = cls(*open_network(path), **options)
        for name in ("udpipe", "lexicon"):
            options[name] = options[name] and os.path.abspath(options[name])
        annotator._reload = partial(cls.load, os.path.abspath(path), **options)
        return annotator

    def __reduce__(self) -> tuple[Any, ...]:
        if self._reload is None:
            raise TypeError("only an Annotator from Annotator.load can be pickled")
        return self._reload, ()

    @property
    def columns(self) -> list[str]:
        """What the model predicts, out of lemma, upos, xpos, feats, head and deprel."""
        return list(self.network.scheme.columns)

    @property
    def udpipe_parses(self) -> bool:
        """Whether raw text gets its trees from UDPipe, as in the paper."""
        return "head" not in self.columns and self._udpipe is not None and self._udpipe.parses

    @overload
    def annotate(self, item: str, input_format: str = "text") -> "list[TokenList]": ...  # type: ignore[overload-overlap]

    @overload
    def annotate(self, item: "Sequence[str] | TokenList") -> "TokenList": ...

    def annotate(self, item: Any, input_format: str = "text") -> Any:
        """The sentences of a text, or the one sentence of a word list or `TokenList`."""
        results = list(self.stream([item], input_format))
        return results if isinstance(item, str) else results[0]

    def stream(
        self, items: "Iterable[str | Sequence[str] | TokenList]", input_format: str = "text"
    ) -> "Iterator[TokenList]":
        """The sentences of any number of items, lazily and in order. No item is changed."""
        from conllu import TokenList

        from jointud_plugin.annotation import token_lists

        if isinstance(items, str | TokenList):
            items = [items]
        originals: deque[TokenList | None] = deque()

        def sentences() -> Iterator[Sentence]:
            ids = count(1)
            for item in items:
                if isinstance(item, str):
                    text = io.StringIO(item, newline=None).read()
                    found = self.split(checked([text], "<text>"), input_format, ids)
                elif isinstance(item, TokenList):
                    found = iter([token_lists.from_token_list(item)])
                else:
                    found = iter([token_lists.from_words(item)])
                for sentence in found:
                    originals.append(item if isinstance(item, TokenList) else None)
                    yield sentence

        for sentence in self.label(sentences()):
            original = originals.popleft()
            if original is None:
                yield token_lists.to_token_list(sentence)
            else:
                yield token_lists.updated(original, sentence)

    def annotate_files(
        self, paths: Iterable[PathLike], input_format: str | None = None
    ) -> Iterator[str]:
        """CoNLL-U for the files, one string a sentence. The format follows each file's ending."""
        return map(str, self.label(_sentences(self._read(paths, input_format))))

    def annotate_blocks(
        self, paths: Iterable[PathLike], input_format: str | None = None
    ) -> Iterator[tuple[bytes, int]]:
        """The same as blocks of UTF-8, each with its number of words. For commands: it forks."""

        def block(window: list[Passage | Sentence]) -> tuple[bytes, int]:
            sentences = self._labeller.label(list(_sentences(window)))
            encoded = b"".join(map(str.encode, map(str, sentences)))
            return encoded, sum(len(sentence.words) for sentence in sentences)

        return processed(self._read(paths, input_format), block, self._workers, fork=True)

    def _read(
        self, paths: Iterable[PathLike], input_format: str | None
    ) -> Iterator[Passage | Sentence]:
        paths, ids = [paths] if isinstance(paths, str | os.PathLike) else list(paths), count(1)
        for number, path in enumerate(paths, 1):
            if (file_format := input_format or format_of(path)) == "conllu":
                yield from read_passages(path)
            else:
                chunks = read_chunks(path)
                yield from self.split(
                    _ended(chunks) if number < len(paths) else chunks, file_format, ids
                )

    def split(
        self, chunks: Iterable[str], input_format: str, ids: Iterator[int] | None = None
    ) -> Iterator[Sentence]:
        """The sentences of one raw text, ready for `label`."""
        if input_format not in TEXT_FORMATS:
            raise JointUDError(f"the format of text is one of {', '.join(TEXT_FORMATS)}")
        udpipe = self._udpipe
        if input_format != "tokens" and not (udpipe and udpipe.tokenizes):
            raise JointUDError(
                f"{'the --udpipe model' if self._given_udpipe else 'this model'} has no tokenizer, "
                "so it cannot split raw text. Pass a UDPipe model that has one with --udpipe, or "
                "give CoNLL-U or --input-format tokens"
            )
        parser = udpipe if self.udpipe_parses else None
        for sentence in Splitter(udpipe, self._rules).split(chunks, input_format, ids):
            if parser:
                parser.parse(sentence)
                if self._labeller.fill_gaps:  # UDPipe's guesses are not the user's values.
                    sentence.blank(self.columns)
            yield sentence

    def label(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Write the model's columns into `sentences`, and yield them in order."""
        return chain.from_iterable(processed(sentences, self._labeller.label, self._workers))

    @cached_property
    def _udpipe(self) -> UDPipe | None:
        if self._given_udpipe or not self._stored_udpipe:
            return self._given_udpipe
        return UDPipe.from_bytes(self._stored_udpipe)


def _sentences(pieces: Iterable[Passage | Sentence]) -> Iterator[Sentence]:
    return chain.from_iterable(p.sentences() if isinstance(p, Passage) else [p] for p in pieces)


def _ended(chunks: Iterable[str]) -> Iterator[str]:
    """End a text with a line break, so that its last token is not joined to the next file's."""
    chunk = "\n"
    for chunk in chunks:
        yield chunk
    if not chunk[-1].isspace():
        yield "\n"
