"""What a worker does with a window of input: read it, label it, and perhaps write it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import cast

from jointud_plugin.annotation.labeller import Labeller
from jointud_plugin.documents.formats import OutputFormat
from jointud_plugin.documents.identity import NUMBER, add_id
from jointud_plugin.documents.offsets import add_offsets
from jointud_plugin.documents.pieces import Part, Piece
from jointud_plugin.documents.writing import Block, render
from jointud_plugin.errors import JointUDError
from jointud_plugin.segmentation.passages import TextPassage
from jointud_plugin.segmentation.splitter import Splitter
from jointud_plugin.ud.sentences import Passage, Sentence
from jointud_plugin.ud.spacing import end_document

Outcome = list[Sentence] | JointUDError | None
"""A part's sentences, or its fault, which spoils no other part. Other pieces have None."""


@dataclass(frozen=True)
class Work:
    """Each method takes a window of pieces, and gives a result for each."""

    splitter: Splitter
    labeller: Labeller
    offsets: bool = False

    @property
    def udpipe_parses(self) -> bool:
        """Whether raw text gets its trees from UDPipe, as in the paper."""
        return "head" not in self.labeller.network.scheme.columns and bool(self.splitter.parser)

    def read(self, window: Sequence[Piece]) -> list[Outcome]:
        """The sentences, not yet labelled. All the raw text is segmented together."""
        parts = [piece for piece in window if isinstance(piece, Part)]
        outcomes: list[Outcome] = []
        for _, alike in groupby(parts, lambda part: (type(part.content), part.origin.input_format)):
            outcomes += _each_for_itself(self._read_alike, list(alike))
        remaining = iter(outcomes)
        return [next(remaining) if isinstance(piece, Part) else None for piece in window]

    def annotate(self, window: Sequence[Piece]) -> list[Outcome]:
        """The sentences, labelled."""
        outcomes = self.read(window)
        self.labeller.label([s for read in outcomes if isinstance(read, list) for s in read])
        return outcomes

    def write(
        self, window: Sequence[Piece], writer: OutputFormat
    ) -> list[Block | JointUDError | None]:
        """The labelled sentences as output, with a mark where their numbers will go."""
        results: list[Block | JointUDError | None] = []
        for part, outcome in zip(window, self.annotate(window), strict=True):
            if not isinstance(outcome, list):
                results.append(outcome)
            elif isinstance(part, Part):
                for sentence in outcome if isinstance(part.content, TextPassage) else ():
                    add_id(sentence, part.origin, NUMBER)
                results.append(render(outcome, part.origin, writer))
        return results

    def _read_alike(self, parts: list[Part]) -> list[list[Sentence]]:
        contents = [part.content for part in parts]
        if not isinstance(contents[0], TextPassage):
            return [
                list(content.sentences()) if isinstance(content, Passage) else [content]
                for content in cast("list[Passage | Sentence]", contents)
            ]
        passages = cast("list[TextPassage]", contents)
        split = self.splitter.sentences(passages, parts[0].origin.input_format)
        parser = self.splitter.parser if self.udpipe_parses else None
        for part, sentences in zip(parts, split, strict=True):
            if self.offsets:
                add_offsets(sentences, part.start)
            if sentences and not part.origin.is_alone:
                end_document(sentences[-1])
            if parser:
                for sentence in sentences:
                    parser.parse(sentence)
                    if self.labeller.fill_gaps:  # UDPipe's guesses are not the user's values.
                        sentence.blank(self.labeller.network.scheme.columns)
        return split


def _each_for_itself(
    read: Callable[[list[Part]], list[list[Sentence]]], parts: list[Part]
) -> list[Outcome]:
    """Read the parts together or, if that fails, singly, to find whose fault it is."""
    try:
        return list(read(parts))
    except JointUDError as fault:
        if len(parts) == 1:
            return [fault]
    return [outcome for part in parts for outcome in _each_for_itself(read, [part])]
