"""From words to the windows of word pieces that a transformer reads."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from jointud_plugin.coding.batches import Batch
from jointud_plugin.coding.characters import plain
from jointud_plugin.coding.words import clip

_REMEMBERED_WORDS = 100_000
_LEAST_WORDS_IN_CAPITALS = 3
"""Fewer may well be abbreviations."""


class Framing(NamedTuple):
    """What an encoder expects of a window."""

    before: list[int]
    """The pieces that open every window, such as `[CLS]`."""
    after: list[int]
    """Those that close it, such as `[SEP]`."""
    size: int
    """The most pieces of text that fit between them."""
    unknown: int
    """The piece for a word that the tokenizer leaves nothing of."""


class Windows(NamedTuple):
    """N words as P pieces of text, in windows that may overlap."""

    ids: list[list[int]]
    """Each window's pieces, framed."""
    rows: np.ndarray
    """(P): where each piece of the text is among all the windows' pieces, laid end to end."""
    piece_counts: np.ndarray
    """(N): how many pieces each word has."""


def plain_sentence(sentence: Sequence[str]) -> list[str]:
    """The words without their typography and, if they are all in capitals, in ordinary case."""
    forms = list(map(plain, sentence))
    if not "".join(forms).isupper():
        return forms
    capitals = [index for index, form in enumerate(forms) if form.isupper()]
    # In a script without case, a few Latin abbreviations are all the case that there is.
    words = sum(any(map(str.isalpha, form)) for form in forms)
    if len(capitals) < _LEAST_WORDS_IN_CAPITALS or 2 * len(capitals) <= words:
        return forms
    # Python would give the Turkish capital a second dot.
    lowered = [form.replace("İ", "i").lower() for form in forms]
    first = capitals[0]
    lowered[first] = forms[first][0] + lowered[first][1:]
    return lowered


class WindowCutter:
    """Cuts sentences into pieces and windows. No window holds more than one sentence.

    With `reads_plain`, it cuts the sentence as `plain_sentence` gives it.
    """

    def __init__(
        self, tokenize: Callable[[str], list[int]], framing: Framing, reads_plain: bool = False
    ) -> None:
        if framing.size < 1:
            raise ValueError("the encoder's windows have no room for text")
        self.framing, self.reads_plain = framing, reads_plain
        self._pieces_of = lru_cache(_REMEMBERED_WORDS)(
            lambda word: tokenize(word) or [framing.unknown]
        )

    def __call__(self, sentences: Batch) -> Windows:
        windows: list[list[int]] = []
        rows: list[int] = []
        piece_counts: list[int] = []
        window_start = 0
        for sentence in sentences:
            forms = plain_sentence(sentence) if self.reads_plain else sentence
            words = [self._pieces_of(clip(form)) for form in forms]
            piece_counts.extend(map(len, words))
            for window, kept in self._overlapping(list(chain.from_iterable(words))):
                windows.append(window)
                rows.extend(range(window_start + kept.start, window_start + kept.stop))
                window_start += len(window)
        return Windows(windows, np.array(rows, dtype=int), np.array(piece_counts, dtype=int))

    def _overlapping(self, ids: Sequence[int]) -> Iterator[tuple[list[int], range]]:
        """A sentence's windows, each with the places whose states are kept; the rest is context.

        No piece is kept from within an eighth of a window of an edge that cuts the sentence.
        """
        before, after, size, _ = self.framing
        margin, done = size // 8, 0
        while done < len(ids):
            start = max(0, min(done - margin, len(ids) - size))
            stop = start + size
            end = len(ids) if stop >= len(ids) else stop - margin
            shift = len(before) - start
            yield [*before, *ids[start:stop], *after], range(done + shift, end + shift)
            done = end
