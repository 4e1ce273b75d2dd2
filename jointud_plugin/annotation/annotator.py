"""The Annotator, through which every command and the Python API annotate."""

from __future__ import annotations  # `inspect` must not need the types that are imported late.

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

from jointud_plugin import archive
from jointud_plugin.annotation.corpus import Corpus, Report
from jointud_plugin.annotation.graphs import GraphNetwork
from jointud_plugin.annotation.labeller import Labeller
from jointud_plugin.annotation.network import Network
from jointud_plugin.annotation.options import Options, checked_options
from jointud_plugin.annotation.streams import processed
from jointud_plugin.annotation.work import Work
from jointud_plugin.console import available_cores
from jointud_plugin.documents.identity import identified
from jointud_plugin.documents.pieces import Opening, Origin
from jointud_plugin.documents.reading import text_pieces
from jointud_plugin.encoders import open_encoder
from jointud_plugin.errors import ArgumentError, JointUDError
from jointud_plugin.segmentation.splitter import Splitter
from jointud_plugin.ud.files import PathLike
from jointud_plugin.ud.sentences import Sentence

if TYPE_CHECKING:
    from conllu import TokenList

    from jointud_plugin.documents.document import Document


class Annotator:
    """Writes a model's columns for text, word lists, `TokenList`s, documents or files.

    Make one with `Annotator.load`. It may be shared between threads, and pickled. The `Options`
    may be given to `load`, to `with_options` or to a single call.
    """

    def __init__(self, network: Network, files: archive.Files, **options: Unpack[Options]) -> None:
        """`files` are the archive's own."""
        self.network = network
        self.path: Path | None = None
        """The archive on this machine, if `load` opened one."""
        self.options: dict[str, Any] = {}
        self._model_name = ""
        labeller = Labeller(network, archive.read_json(files, archive.CALIBRATION))
        loaded = network.encoder if isinstance(network, GraphNetwork) else None
        splitter = Splitter(files, open_encoder=lambda: loaded or open_encoder(files))
        self.work = Work(splitter, labeller)
        self._configure({"threads": None, **options})

    @classmethod
    def load(cls, path: PathLike, **options: Unpack[Options]) -> Annotator:
        """Open a `model.tar.gz`, a run's folder, a URL or `hf://OWNER/REPO@REVISION`.

        A fault in any file raises `JointUDError`.
        """
        from jointud_plugin.annotation.loading import open_network

        if not isinstance(path, str | os.PathLike):
            raise ArgumentError(
                f"expected the path or address of a model, not {type(path).__name__}"
            )
        checked_options(options)
        annotator = cls(*open_network(local := archive.locate(path)), **options)
        annotator.path = local.absolute()
        annotator._model_name = os.path.abspath(path) if os.path.exists(path) else str(path)
        return annotator

    def with_options(self, **options: Unpack[Options]) -> Annotator:
        """A copy with other options, which shares the loaded model and so costs next to nothing."""
        if not options:
            return self
        other = object.__new__(type(self))  # `copy` would go through `__reduce__`.
        vars(other).update(vars(self))
        other._configure(options)
        return other

    def _configure(self, given: Mapping[str, Any]) -> None:
        self.options = self.options | checked_options(given)
        if "threads" in given:
            self.workers = self.network.workers(given["threads"] or available_cores())
        splitter = self.work.splitter
        if "udpipe" in given and (given["udpipe"] or splitter.is_given):
            splitter = splitter.with_udpipe(given["udpipe"])
        changes = {
            name: given[name] for name in ("fill_gaps", "confidence", "style") if name in given
        }
        if "batch_size" in given:
            changes["max_sentences"] = given["batch_size"]
        if "lexicon" in given:
            changes["lexicon"] = self._read_lexicon(given["lexicon"]) if given["lexicon"] else None
        labeller = replace(self.work.labeller, **changes)
        self.work = Work(splitter, labeller, bool(self.options.get("offsets")))

    def _read_lexicon(self, path: PathLike) -> object:
        from jointud_plugin.annotation.user_lexicon import UserLexicon

        slots = [slot for slot in self.network.scheme.tags.slots if slot.column == "upos"]
        return UserLexicon(path, [tag for slot in slots for tag in slot.labels])

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._model_name:
            raise TypeError("only an Annotator from Annotator.load can be pickled")
        return partial(type(self).load, self._model_name, **self.options), ()

    @property
    def columns(self) -> list[str]:
        """What the model predicts, out of lemma, upos, xpos, feats, head and deprel."""
        return list(self.network.scheme.columns)

    @property
    def tokenizes(self) -> bool:
        """Whether it can split raw text."""
        try:
            self.work.splitter.check("text")
        except JointUDError:
            return False
        return True

    @property
    def udpipe_parses(self) -> bool:
        """Whether raw text gets its trees from UDPipe, as in the paper."""
        return self.work.udpipe_parses

    @overload
    def annotate(  # type: ignore[overload-overlap]
        self, item: str, input_format: str = "text", **options: Unpack[Options]
    ) -> list[TokenList]: ...

    @overload
    def annotate(
        self, item: Sequence[str] | TokenList, input_format: str = ..., **options: Unpack[Options]
    ) -> TokenList: ...

    def annotate(self, item: Any, input_format: str = "text", **options: Unpack[Options]) -> Any:
        """The sentences of a text, or the one sentence of a word list or `TokenList`."""
        from jointud_plugin.annotation import objects

        annotator = self.with_options(**options)
        return objects.annotate(annotator.work, annotator.workers, item, input_format)

    def stream(
        self,
        items: Iterable[str | Sequence[str] | TokenList],
        input_format: str = "text",
        **options: Unpack[Options],
    ) -> Iterator[TokenList]:
        """The sentences of any number of items, lazily and in order. No item is changed."""
        from jointud_plugin.annotation import objects

        annotator = self.with_options(**options)
        return objects.stream(annotator.work, annotator.workers, items, input_format)

    def annotate_documents(
        self,
        documents: Iterable[Document | Mapping[str, Any] | str],
        input_format: str = "text",
        *,
        text_field: str = "text",
        **options: Unpack[Options],
    ) -> Iterator[Document]:
        """A `Document` with sentences for each document, record or text, lazily and in order."""
        from jointud_plugin.annotation import objects

        annotator = self.with_options(**options)
        work, workers = annotator.work, annotator.workers
        return objects.documents(work, workers, documents, input_format, text_field)

    def annotate_files(
        self,
        paths: PathLike | Iterable[PathLike],
        input_format: str | None = None,
        *,
        output_format: str = "conllu",
        encoding: str | None = None,
        text_field: str = "text",
        **options: Unpack[Options],
    ) -> Iterator[str]:
        """The output for files and folders, as one string a sentence."""
        corpus = Corpus(paths, input_format, output_format, encoding, text_field)
        blocks = corpus.blocks(self.with_options(**options))
        return (sentence.decode() for block in blocks for sentence in block.sentences)

    def annotate_corpus(
        self,
        paths: PathLike | Iterable[PathLike],
        input_format: str | None = None,
        *,
        output_file: PathLike | None = None,
        output_dir: PathLike | None = None,
        output_format: str | None = None,
        encoding: str | None = None,
        text_field: str = "text",
        ray: str | None = None,
        **options: Unpack[Options],
    ) -> Report:
        """Do what `jointud annotate` does. With `output_dir`, see the report for bad files."""
        corpus = Corpus(
            paths, input_format, output_format, encoding, text_field, output_file, output_dir, ray
        )
        return corpus.write(self.with_options(**options))

    def split(self, chunks: Iterable[str], input_format: str) -> Iterator[Sentence]:
        """The sentences of one raw text, ready for `label`."""
        self.work.splitter.check(input_format)
        pieces = text_pieces(filter(None, chunks), Opening(Origin(input_format), {}))
        for _, sentences in identified(processed(pieces, self.work.read, 1)):
            yield from sentences

    def label(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Write the model's columns into `sentences`, and yield them in order."""
        from jointud_plugin.annotation.token_lists import checked_sentence

        labelled = processed(
            map(checked_sentence, sentences), self.work.labeller.label, self.workers
        )
        return (sentence for sentence, _ in labelled)
