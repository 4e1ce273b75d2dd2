"""Epochs of a fixed number of words, drawn from several treebanks and from a teacher's labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, count, groupby
from random import Random
from typing import NamedTuple

from jointud_plugin.ud.examples import Example

SIZE_EXPONENT = 0.5
MAX_PASSES = 4
"""No epoch holds a treebank more often than this."""


class Block(NamedTuple):
    """Sentences that are read together: a treebank, or one file of labels."""

    words: int
    read: Callable[[Random], Sequence[Example]]


@dataclass
class Cycle:
    """Endless passes over some blocks, each pass in a new order that depends only on `seed`."""

    blocks: Sequence[Block]
    seed: str

    @classmethod
    def of(cls, examples: Sequence[Example], seed: str) -> Cycle:
        """The passes over sentences that are in memory."""
        return cls([Block(sum(map(len, examples)), lambda _: examples)], seed)

    def stretch(self, start: int, stop: int) -> Iterator[Example]:
        """The sentences that begin from word `start` to before `stop`. No other block is read."""
        passes, _ = divmod(start, words := sum(block.words for block in self.blocks))
        position = passes * words
        for number in count(passes):
            order = Random(f"{self.seed} {number}").sample(self.blocks, len(self.blocks))
            for place, block in enumerate(order):
                if position >= stop:
                    return
                if position + block.words > start:
                    generator = Random(f"{self.seed} {number} {place}")
                    yield from _between(block, generator, start - position, stop - position)
                position += block.words


def _between(block: Block, generator: Random, start: int, stop: int) -> Iterator[Example]:
    examples, position = block.read(generator), 0
    for example in generator.sample(examples, len(examples)):
        if start <= position < stop:
            yield example
        position += len(example)


class Source(NamedTuple):
    """Where sentences come from, and how many words of them the epoch with a given number has."""

    cycle: Cycle
    words_in_epoch: Callable[[int], int]

    def epoch(self, number: int) -> Iterator[Example]:
        """The sentences of an epoch, counted from 0. Each goes on where the last one stopped."""
        start = sum(map(self.words_in_epoch, range(number)))
        return self.cycle.stretch(start, start + self.words_in_epoch(number))


def first_words(examples: Sequence[Example], words: int) -> list[Example]:
    """The fewest of the first examples that have so many words, or all."""
    return list(examples[: 1 + sum(total < words for total in accumulate(map(len, examples)))])


def by_treebank(examples: Sequence[Example]) -> list[list[Example]]:
    """The examples of each treebank, the target's first."""
    return [list(group) for _, group in groupby(examples, key=lambda example: example.style)]


def sampled_sizes(sizes: Sequence[int], exponent: float) -> list[float]:
    """How many words of each treebank go with one pass over the first.

    With an exponent of 0.5, a treebank four times as large gets twice as many words.
    """
    return [min(sizes[0] * (size / sizes[0]) ** exponent, MAX_PASSES * size) for size in sizes]


def even_batches(
    examples: Sequence[Example], number: int, generator: Random
) -> list[list[Example]]:
    """Exactly `number` batches of sentences of like length, with about as many words in each."""
    order = sorted(examples, key=lambda example: len(example) + generator.uniform(-1, 1))
    batches: list[list[Example]] = [[] for _ in range(number)]
    position, words = 0, sum(map(len, order))
    for example in order:
        batches[position * number // words].append(example)
        position += len(example)
    # A sentence that is longer than a batch leaves the next ones empty.
    batches = [batch or [generator.choice(order)] for batch in batches]
    generator.shuffle(batches)
    return batches
