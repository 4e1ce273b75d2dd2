"""What a segmenter is: something that finds where the tokens and sentences of a text lie."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple, Protocol

SEGMENTER_GRAPH, SEGMENTER_TABLES = "segmenter.onnx", "segmenter.json"
SEGMENTER_JUDGE = "segmenter-judge.onnx"
"""The members of an archive that hold JointUD's own segmenter."""

Span = tuple[int, int]
"""A start and an end in a text."""


class Segments(NamedTuple):
    """The tokens of one text, in order. Only spacing lies between them."""

    starts: list[int]
    """Where each token begins in the text."""
    ends: list[int]
    sentence_ends: list[int]
    """For each sentence, how many tokens the text has had by its end."""
    words: Mapping[int, Sequence[str]] = {}
    """The words of each multiword token, by the token's index."""
    wraps: Set[int] = frozenset()
    """Where the line breaks begin that only wrap a line, and do not stand for a space."""


class Segmenter(Protocol):
    """Splits texts that are given as they came, with their own line breaks and accents."""

    def segment(self, texts: Sequence[str], one_sentence: bool) -> list[Segments]:
        """The segments of each text. With `one_sentence`, only tokens are looked for."""
