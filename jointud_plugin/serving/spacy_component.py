"""The spaCy component `jointud`.

spaCy imports this module, by its entry point, whenever it makes a pipeline. So nothing heavy is
imported until a model is used.
"""

import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import srsly
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab

from jointud_plugin.errors import JointUDError
from jointud_plugin.serving.spacy_docs import AlignedSentence, read_sentences, write_annotation
from jointud_plugin.serving.spacy_tokens import Token, make_doc, segment
from jointud_plugin.ud.sentences import Sentence

if TYPE_CHECKING:
    from jointud_plugin.annotation.annotator import Annotator

_FILE_NAMES = {"model": "model.tar.gz", "udpipe": "udpipe.model", "lexicon": "lexicon.tsv"}
"""The settings that name files, and what those are called in a saved pipeline."""
_TOKEN_WORDS = "jointud_token_words"
"""In `doc.user_data`, those of the tokenizer's tokens that have `words`."""


class JointUDComponent:
    """Fills in the lemmas, tags, morphology, sentences and trees of a Doc."""

    def __init__(self, files: dict[str, str], options: dict[str, Any]) -> None:
        """Both hold arguments of `Annotator.load`."""
        self._files, self._options = files, options

    @cached_property
    def annotator(self) -> Annotator:
        """Loaded at first use: `spacy.load` makes a component before it shows it its files."""
        from jointud_plugin.annotation.annotator import Annotator

        arguments: dict[str, Any] = self._files | self._options
        return Annotator.load(arguments.pop("model"), **arguments)

    def __call__(self, doc: Doc) -> Doc:
        """Annotate `doc` in place."""
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        """Annotate `docs` in place. The model gets the sentences of `batch_size` at a time."""
        docs = iter(docs)
        while batch := self._annotate(islice(docs, batch_size)):
            yield from batch

    def _annotate(self, docs: Iterable[Doc]) -> list[Doc]:
        """Docs are read and written while the model's threads work on those between them."""
        waiting: deque[tuple[Doc, list[AlignedSentence]]] = deque()

        def sentences() -> Iterator[Sentence]:
            for doc in docs:
                waiting.append((doc, aligned := self._sentences(doc)))
                yield from (each.sentence for each in aligned)

        annotated, columns = [], self.annotator.columns
        for sentence in self.annotator.label(sentences()):
            doc, aligned = waiting[0]
            if sentence is aligned[-1].sentence:  # Even an empty Doc has one.
                write_annotation(*waiting.popleft(), columns)
                annotated.append(doc)
        return annotated

    def _sentences(self, doc: Doc) -> list[AlignedSentence]:
        if _TOKEN_WORDS in doc.user_data:
            tokens = [Token(*fields) for fields in doc.user_data[_TOKEN_WORDS]]
        elif self.annotator.tokenizes:
            tokens = list(segment(self.annotator, doc.text))
        elif doc.has_annotation("SENT_START"):
            tokens = []
        else:
            raise JointUDError(
                "this model has no tokenizer, so it cannot find sentences. Add a sentencizer "
                'before it, or name a UDPipe model with the setting "udpipe"'
            )
        return read_sentences(
            doc,
            {token.start for token in tokens if token.opens_sentence},
            {(token.start, token.end): token.words for token in tokens if token.words},
        )

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Copy the model into the folder `path`, so that the pipeline needs nothing outside it."""
        Path(path).mkdir(exist_ok=True)
        for name, source in self._local_files().items():
            copy = Path(path, name)
            if not (copy.exists() and copy.samefile(source)):
                shutil.copyfile(source, copy)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> JointUDComponent:
        """Load what `to_disk` wrote."""
        folder = Path(path).absolute()
        self._files = {setting: str(folder / _FILE_NAMES[setting]) for setting in self._files}
        vars(self).pop("annotator", None)
        self.annotator  # noqa: B018 (a damaged pipeline should fail as it loads)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """The files that `to_disk` would write."""
        files = self._local_files()
        return srsly.msgpack_dumps({name: path.read_bytes() for name, path in files.items()})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> JointUDComponent:
        """Load what `to_bytes` gave."""
        contents = srsly.msgpack_loads(data)
        self._folder = TemporaryDirectory()  # It goes when the component does.
        for name in contents.keys() & _FILE_NAMES.values():
            Path(self._folder.name, name).write_bytes(contents[name])
        return self.from_disk(self._folder.name)

    def _local_files(self) -> dict[str, Path]:
        from jointud_plugin import archive

        return {
            _FILE_NAMES[setting]: archive.locate(path) if setting == "model" else Path(path)
            for setting, path in self._files.items()
        }


class JointUDTokenizer(DummyTokenizer):
    """Splits text into tokens and sentences with the component's model, which is saved there."""

    def __init__(self, vocab: Vocab, component: JointUDComponent) -> None:
        self.vocab, self._component = vocab, component

    def __call__(self, text: str) -> Doc:
        """A Doc whose `text` is `text`."""
        tokens = list(segment(self._component.annotator, text))
        doc = make_doc(self.vocab, text, tokens)
        doc.user_data[_TOKEN_WORDS] = [tuple(token) for token in tokens if token.words]
        return doc


@Language.factory(
    "jointud",
    default_config={
        "tokenizer": False,
        "threads": None,
        "style": None,
        "lexicon": None,
        "udpipe": None,
    },
    assigns=[
        f"token.{attribute}"
        for attribute in ("lemma", "pos", "tag", "morph", "head", "dep", "is_sent_start")
    ],
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    tokenizer: bool,
    threads: int | None,
    style: str | None,
    lexicon: str | None,
    udpipe: str | None,
) -> JointUDComponent:
    """Make the component and, with `tokenizer`, let its model tokenize for `nlp`."""
    files = {"model": model, "lexicon": lexicon, "udpipe": udpipe}
    options = {"threads": threads, "style": style}
    component = JointUDComponent(
        {setting: path for setting, path in files.items() if path},
        {setting: value for setting, value in options.items() if value is not None},
    )
    if tokenizer:
        nlp.tokenizer = JointUDTokenizer(nlp.vocab, component)
    return component
