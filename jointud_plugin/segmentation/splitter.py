"""Raw text as CoNLL-U sentences from which the text can be rebuilt."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count, pairwise
from operator import add
from typing import TYPE_CHECKING

from jointud_plugin import archive
from jointud_plugin.coding.batches import FeatureReader
from jointud_plugin.errors import JointUDError, at_line
from jointud_plugin.segmentation.layout import BLANK_LINE, SPACE_RUN, split_at_spaces
from jointud_plugin.segmentation.long_tokens import cut_long_tokens
from jointud_plugin.segmentation.passages import MAX_SPACES, TOO_MUCH_SPACE, TextPassage
from jointud_plugin.segmentation.protocol import SEGMENTER_GRAPH, Segmenter, Segments
from jointud_plugin.ud.files import PathLike
from jointud_plugin.ud.formats import TEXT_FORMATS
from jointud_plugin.ud.sentences import ID, MAX_WORDS, NUMERALS, Row, Sentence, blank_row
from jointud_plugin.ud.spacing import spacing_notes

if TYPE_CHECKING:
    from jointud_plugin.segmentation.udpipe import UDPipe

_USUAL_NOTES = {" ": "_", "": "SpaceAfter=No"}
_IDS = NUMERALS[1:]


class Splitter:
    """Turns passages into sentences, with a model's own segmenter or a UDPipe in its place.

    The model's own is not loaded until there is text for it.
    """

    def __init__(
        self,
        files: archive.Files,
        udpipe: UDPipe | None = None,
        open_encoder: Callable[[], FeatureReader | None] = lambda: None,
    ) -> None:
        """`files` are the archive's own, and `open_encoder` gives its transformer if it has one."""
        self._files, self._given_udpipe, self._open_encoder = files, udpipe, open_encoder

    def with_udpipe(self, path: PathLike | None) -> Splitter:
        """A splitter with the UDPipe model that the user names or, with None, the model's own."""
        from jointud_plugin.segmentation.udpipe import UDPipe

        return Splitter(self._files, UDPipe(path) if path else None, self._open_encoder)

    @property
    def is_given(self) -> bool:
        """Whether it is the user's UDPipe, and not the model's own."""
        return self._given_udpipe is not None

    @property
    def parser(self) -> UDPipe | None:
        """The UDPipe that splits the text, if it can also parse."""
        return self._udpipe if self._udpipe and self._udpipe.parses else None

    def check(self, input_format: str) -> None:
        """Refuse a format that is not one of text, or that needs a segmenter that is not here."""
        if input_format not in TEXT_FORMATS:
            raise JointUDError(f"the format of text is one of {', '.join(TEXT_FORMATS)}")
        if input_format != "tokens" and not self._segmenter:
            raise JointUDError(
                f"{'the --udpipe model' if self._given_udpipe else 'this model'} has no tokenizer, "
                "so it cannot split raw text. Pass a UDPipe model that has one with --udpipe, or "
                "give CoNLL-U or --input-format tokens"
            )

    def sentences(self, passages: Sequence[TextPassage], input_format: str) -> list[list[Sentence]]:
        """The sentences of each passage, with `# newpar`, `# text` and notes of the spacing."""
        self.check(input_format)
        texts = [passage.text for passage in passages]
        if input_format != "tokens" and self._segmenter:
            segmented = self._segmenter.segment(texts, one_sentence=input_format == "lines")
        else:
            segmented = list(map(split_at_spaces, texts))
        return [list(_sentences(*pair)) for pair in zip(passages, segmented, strict=True)]

    @cached_property
    def _udpipe(self) -> UDPipe | None:
        if self._given_udpipe or archive.UDPIPE not in self._files:
            return self._given_udpipe
        from jointud_plugin.segmentation.udpipe import UDPipe

        # The rules correct the tokenizer that they were trained with, and no other.
        rules = archive.read_json(self._files, archive.MULTIWORD)
        return UDPipe.from_bytes(self._files[archive.UDPIPE], rules)

    @cached_property
    def _segmenter(self) -> Segmenter | None:
        if self._udpipe:
            return self._udpipe if self._udpipe.tokenizes else None
        if SEGMENTER_GRAPH not in self._files:
            return None
        from jointud_plugin.segmentation.network import NetworkSegmenter

        return NetworkSegmenter.from_files(self._files, self._open_encoder)


def _sentences(passage: TextPassage, segments: Segments) -> Iterator[Sentence]:
    if not segments.starts:
        return
    segments = cut_long_tokens(passage.text, segments)
    text, ends = passage.text, segments.ends
    forms, spaces, notes = _tokens(passage, segments)
    for first, last in pairwise(_sentence_edges(segments)):
        rows = [
            [number, form, "_", "_", "_", "_", "_", "_", "_", note]
            for number, form, note in zip(_IDS, forms[first:last], notes[first:last], strict=False)
        ]
        words = rows
        if segments.words and not segments.words.keys().isdisjoint(range(first, last)):
            rows, words = _with_words(rows, list(map(segments.words.get, range(first, last))))
        one_line = "".join(map(add, forms[first:last], spaces[first:last], strict=True)).rstrip(" ")
        comments = [[f"# text = {one_line}"]]
        follows_blank = first and BLANK_LINE.search(text, ends[first - 1], segments.starts[first])
        if follows_blank or (not first and passage.opens_paragraph):
            comments.insert(0, ["# newpar"])
        yield Sentence(comments + rows, words)


def _tokens(passage: TextPassage, segments: Segments) -> tuple[list[str], list[str], list[str]]:
    """Each token's FORM, the space or nothing that follows it in `# text`, and its MISC."""
    text, starts, ends = passage.text, segments.starts, segments.ends
    forms = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    spaces = [text[end:start] for end, start in zip(ends, [*starts[1:], None], strict=True)]
    notes = [_USUAL_NOTES.get(gap, "") for gap in spaces]
    unusual = {index for index, note in enumerate(notes) if not note}
    if SPACE_RUN.search("".join(forms)):
        unusual.update(compress(count(), map(SPACE_RUN.search, forms)))
    spaces_before = {0: text[: starts[0]]} if starts[0] else {}
    for index in [index for index in unusual - {len(forms) - 1} if ends[index] in segments.wraps]:
        spaces_before[index + 1], spaces[index] = spaces[index], ""

    for index in unusual | spaces_before.keys():
        notes[index] = spacing_notes(spaces_before.get(index, ""), forms[index], spaces[index])
        if len(notes[index].encode()) > 2 * MAX_SPACES:
            line = passage.line + text.count("\n", 0, ends[index])
            raise at_line(passage.source, line, TOO_MUCH_SPACE)
        forms[index] = _form(forms[index], starts[index], segments)
        spaces[index] = " " if spaces[index] else ""
    return forms, spaces, notes


def _form(token: str, start: int, segments: Segments) -> str:
    """White space within a token is one space, or none where it only wraps a line."""
    return SPACE_RUN.sub(lambda gap: "" if start + gap.start() in segments.wraps else " ", token)


def _sentence_edges(segments: Segments) -> Iterator[int]:
    """The token at which each sentence starts, and the last one's end. Long sentences are cut."""
    yield 0
    most_words = max(map(len, segments.words.values()), default=1)
    for first, last in pairwise([0, *segments.sentence_ends]):
        if (last - first) * most_words > MAX_WORDS:
            length = 0
            for index in range(first, last):
                length += (size := len(segments.words.get(index, "_")))
                if length > MAX_WORDS:
                    yield index
                    length = size
        yield last


def _with_words(
    tokens: list[Row], parts: Sequence[Sequence[str] | None]
) -> tuple[list[Row], list[Row]]:
    """The rows and the words of a sentence in which some tokens have `parts`."""
    rows: list[Row] = []
    words: list[Row] = []
    for token, forms in zip(tokens, parts, strict=True):
        first = len(words) + 1
        rows.append(token)
        if forms:
            token[ID] = f"{first}-{first + len(forms) - 1}"
            words += [blank_row(str(number), form) for number, form in enumerate(forms, first)]
            rows += words[-len(forms) :]
        else:
            token[ID] = str(first)
            words.append(token)
    return rows, words
