"""Batches of sentences of like length, the same in every process."""

import math
import random
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from allennlp.common.util import is_distributed
from allennlp.data import DataLoader, DatasetReader, Instance, Vocabulary

from jointud_plugin.coding.batches import batches
from jointud_plugin.training import mixture
from jointud_plugin.training.mixture import Cycle, Source
from jointud_plugin.training.noise import WordInventor, recased
from jointud_plugin.training.teaching.course import Course
from jointud_plugin.ud.examples import Example

Batches = list[list[Example]]


@DataLoader.register("sentences")
class SentenceLoader(DataLoader):
    """Gives each epoch's batches, which depend only on the seed and the epoch's number.

    Workers take turns at whole batches, so that dev data is scored once, as by one process.
    `course` is set by teaching, not by the user.
    """

    def __init__(
        self,
        reader: DatasetReader,
        data_path: Any,
        *,
        words_per_batch: int = 2048,
        sentences_per_batch: int | None = None,
        shuffle: bool = False,
        min_batches: int = 1,
        size_exponent: float = mixture.SIZE_EXPONENT,
        case_noise: float = 0.0,
        invented_words: float = 0.0,
        course: Any = None,
    ) -> None:
        self._instances = list(reader.read(data_path))
        examples = [instance["sentences"].metadata for instance in self._instances]
        self._seed, self._epoch = random.getrandbits(32), 0
        limits = words_per_batch, sentences_per_batch, min_batches
        self._plan: _WholePasses | _Mixed
        if course or (shuffle and examples[0].style != examples[-1].style):
            self._plan = _Mixed(examples, *limits, size_exponent, course, self._seed)
        else:
            self._plan = _WholePasses(examples, *limits, shuffle)
        self._shuffle, self._case_noise = shuffle or bool(course), case_noise
        self._inventor = WordInventor(examples, invented_words) if invented_words else None
        self._invents_in_text = bool(course and course.teaching.invented_words)
        self._rank, self._workers = 0, 1
        if is_distributed():
            self._rank = torch.distributed.get_rank()
            self._workers = torch.distributed.get_world_size()

    def __len__(self) -> int:
        return math.ceil(self._plan.batches_per_epoch / self._workers)

    def __iter__(self) -> Iterator[dict[str, list[Example]]]:
        self._epoch += 1
        generator = random.Random(f"{self._seed} {self._epoch}")
        epoch = self._plan.batches(self._epoch - 1, generator)
        # A worker that ran out first would end the epoch for all.
        epoch += [epoch[0] if self._shuffle else []] * (-len(epoch) % self._workers)
        return (
            {"sentences": [self._altered(e, generator) for e in batch], "unaltered": batch}
            for batch in epoch[self._rank :: self._workers]
        )

    def skip_epoch(self) -> None:
        """Pass over an epoch that a recovered run has behind it."""
        self._epoch += 1

    def _altered(self, example: Example, generator: random.Random) -> Example:
        if self._inventor and (self._invents_in_text or not example.model_labelled):
            example = self._inventor(example, generator)
        return recased(example, generator) if generator.random() < self._case_noise else example

    def iter_instances(self) -> Iterator[Instance]:
        """The gold sentences alone, so that a teacher's guesses never reach the vocabulary."""
        return iter(self._instances)

    def index_with(self, vocab: Vocabulary) -> None:
        """The model makes its own arrays."""

    def set_target_device(self, device: torch.device) -> None:
        """The model makes its own arrays, on its own device."""


def _passes(min_batches: int, batches_per_pass: float) -> int:
    """How often an epoch repeats a small treebank."""
    return min(mixture.MAX_PASSES, math.ceil(max(min_batches, 1) / batches_per_pass))


class _WholePasses:
    """Epochs that hold every sentence of one treebank."""

    def __init__(
        self,
        examples: Sequence[Example],
        max_words: int,
        max_sentences: int | None,
        min_batches: int,
        shuffle: bool,
    ) -> None:
        self._examples, self._shuffle = examples, shuffle
        self._lengths = list(map(len, examples))
        order = sorted(range(len(examples)), key=self._lengths.__getitem__)
        self._sizes = list(map(len, batches(order, self._lengths, max_words, max_sentences)))
        self._passes = _passes(min_batches, len(self._sizes))
        self.batches_per_epoch = self._passes * len(self._sizes)

    def batches(self, epoch: int, generator: random.Random) -> Batches:
        return [batch for _ in range(self._passes) for batch in self._one_pass(generator)]

    def _one_pass(self, generator: random.Random) -> Batches:
        keys = [length + self._shuffle * generator.uniform(-1, 1) for length in self._lengths]
        order = iter(sorted(range(len(keys)), key=keys.__getitem__))
        one_pass = [[self._examples[next(order)] for _ in range(size)] for size in self._sizes]
        if self._shuffle:
            generator.shuffle(one_pass)
        return one_pass


class _Mixed:
    """Epochs that take a share of each treebank and, in a course, of a teacher's labels.

    One epoch's sentences are all that is in memory of the labels: it is the shuffle buffer.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        words_per_batch: float,
        sentences_per_batch: int | None,
        min_batches: int,
        size_exponent: float,
        course: Course | None,
        seed: int,
    ) -> None:
        treebanks = mixture.by_treebank(examples)
        sizes = [sum(map(len, treebank)) for treebank in treebanks]
        sampled = mixture.sampled_sizes(sizes, size_exponent)
        if sentences_per_batch:
            words_per_batch = min(words_per_batch, sentences_per_batch * sum(sizes) / len(examples))
        if course:
            words = course.words_per_epoch
        else:
            words = round(sum(sampled) * _passes(min_batches, sum(sampled) / words_per_batch))
        self.batches_per_epoch = math.ceil(words / words_per_batch)

        def gold_words(share: float, epoch: int) -> int:
            return round(share * (words - (course.labelled_words(epoch) if course else 0)))

        self._sources = [
            Source(Cycle.of(treebank, f"{seed} {place}"), partial(gold_words, size / sum(sampled)))
            for place, (treebank, size) in enumerate(zip(treebanks, sampled, strict=True))
        ]
        if course:
            labels = Cycle(course.blocks(style=examples[0].style), f"{seed} labels")
            self._sources.append(Source(labels, course.labelled_words))
        self._spare = examples[:1]

    def batches(self, epoch: int, generator: random.Random) -> Batches:
        examples = [example for source in self._sources for example in source.epoch(epoch)]
        # No sentence need begin in an epoch that is shorter than a sentence.
        return mixture.even_batches(examples or self._spare, self.batches_per_epoch, generator)
