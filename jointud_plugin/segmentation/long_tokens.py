"""Cutting tokens that are too long for a line of CoNLL-U, or to be normalised quickly."""

import re
from operator import sub

from jointud_plugin.segmentation.protocol import Segments
from jointud_plugin.ud.spacing import SPACE

MAX_TOKEN = 10_000
"""Characters."""
_PIECE = rf"(?s)[^{SPACE}](?:.{{0,{MAX_TOKEN - 2}}}[^{SPACE}])?"


def cut_long_tokens(text: str, segments: Segments) -> Segments:
    """The same segments, with each token of more than `MAX_TOKEN` characters as several."""
    if (
        len(text) <= MAX_TOKEN
        or max(map(sub, segments.ends, segments.starts, strict=True)) <= MAX_TOKEN
    ):
        return segments
    piece_pattern = re.compile(_PIECE)
    starts: list[int] = []
    ends: list[int] = []
    new_index = [0]
    for start, end in zip(segments.starts, segments.ends, strict=True):
        for piece in piece_pattern.finditer(text, start, end):
            starts.append(piece.start())
            ends.append(piece.end())
        new_index.append(len(starts))
    return Segments(
        starts,
        ends,
        [new_index[token] for token in segments.sentence_ends],
        {new_index[token]: words for token, words in segments.words.items()},
        segments.wraps,
    )
