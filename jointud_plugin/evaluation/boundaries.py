"""Where a system splits the text into other tokens, words or sentences than the gold file does."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from jointud_plugin.evaluation.breakdowns import MOST_ERRORS, Mistake, commonest
from jointud_plugin.evaluation.stretches import Stretch, characters_of
from jointud_plugin.evaluation.words import Context, context_of
from jointud_plugin.ud.sentences import FORM, Row, Sentence

_END = attrgetter("end")
_LONGEST_QUOTE = 12
"""Tokens."""


class SegmentationErrors(NamedTuple):
    """How many errors there are of each kind, and some of them."""

    split_count: int
    splits: list[Mistake]
    """Text as the gold file splits it into words, and as the system does."""
    missed_count: int
    missed_ends: list[Context]
    """The last token of a gold sentence, after which the system goes on."""
    false_count: int
    false_ends: list[Context]
    """A token after which the system ends a sentence, and the gold file does not."""


class _Token(NamedTuple):
    row: Row
    words: list[Row]
    sentence: Sentence
    end: int
    """In characters from the start of the stretch."""

    def __str__(self) -> str:
        if len(self.words) == 1:
            return self.row[FORM]
        return f"{self.row[FORM]} ({' + '.join(word[FORM] for word in self.words)})"

    @property
    def ends_sentence(self) -> bool:
        return self.words[-1] is self.sentence.words[-1]

    @property
    def scored_words(self) -> list[str]:
        return [characters_of(word).lower() for word in self.words]


def segmentation_errors(stretches: Sequence[Stretch]) -> SegmentationErrors:
    """All the differences between the two sides' tokens, multiword tokens and sentence ends."""
    splits: list[tuple[tuple[str, ...], Context]] = []
    missed: list[Context] = []
    false: list[Context] = []
    for stretch in stretches:
        gold, predicted = list(_tokens(stretch.gold)), list(_tokens(stretch.predicted))
        rows = [token.row for token in gold]
        gold_before = {token.end: count for count, token in enumerate(gold, 1)}
        predicted_before = {token.end: count for count, token in enumerate(predicted, 1)}
        shared = [
            (gold_before[end], predicted_before[end])
            for end in gold_before
            if end in predicted_before
        ]
        for (start, predicted_start), (stop, predicted_stop) in pairwise([(0, 0), *shared]):
            expected, given = gold[start:stop], predicted[predicted_start:predicted_stop]
            if [t.scored_words for t in expected] != [t.scored_words for t in given]:
                context = context_of(expected[0].sentence, rows, start, stop)
                splits.append(((_quoted(expected), _quoted(given)), context))
        missed += _unshared_ends(gold, predicted, gold)
        false += _unshared_ends(predicted, gold, gold)
    return SegmentationErrors(
        len(splits),
        commonest(splits),
        len(missed),
        missed[:MOST_ERRORS],
        len(false),
        false[:MOST_ERRORS],
    )


def _tokens(sentences: Sequence[Sentence]) -> Iterator[_Token]:
    end = 0
    for sentence in sentences:
        for row, words in sentence.tokens():
            end += len(characters_of(row))
            yield _Token(row, words, sentence, end)


def _quoted(tokens: list[_Token]) -> str:
    return " · ".join(map(str, tokens[:_LONGEST_QUOTE])) + " …" * (len(tokens) > _LONGEST_QUOTE)


def _unshared_ends(side: list[_Token], other: list[_Token], gold: list[_Token]) -> list[Context]:
    """The tokens that end a sentence of `side` but none of `other`, with their gold lines."""
    other_ends = {token.end for token in other if token.ends_sentence}
    rows = [token.row for token in side]
    return [
        context_of(gold[bisect_left(gold, token.end, key=_END)].sentence, rows, index, index + 1)
        for index, token in enumerate(side)
        if token.ends_sentence and token.end not in other_ends
    ]
