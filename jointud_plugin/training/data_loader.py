"""Batches of sentences of like length, the same in every process."""

import math
import random
from collections.abc import Iterator
from typing import Any, Optional

import torch
from allennlp.common.util import is_distributed
from allennlp.data import DataLoader, DatasetReader, Instance, Vocabulary

from jointud_plugin.coding.batches import batches
from jointud_plugin.training.noise import WordInventor, recased
from jointud_plugin.ud.examples import Example

_MAX_PASSES = 4


@DataLoader.register("sentences")
class SentenceLoader(DataLoader):
    """Workers take turns at whole batches, so that dev data is scored once, as by one process."""

    def __init__(
        self,
        reader: DatasetReader,
        data_path: Any,
        *,
        words_per_batch: int = 2048,
        sentences_per_batch: Optional[int] = None,
        shuffle: bool = False,
        min_batches: int = 1,
        case_noise: float = 0.0,
        invented_words: float = 0.0,
    ) -> None:
        self._instances = list(reader.read(data_path))
        self._examples = [instance["sentences"].metadata for instance in self._instances]
        self._lengths = list(map(len, self._examples))
        order = sorted(range(len(self._lengths)), key=self._lengths.__getitem__)
        self._sizes = list(
            map(len, batches(order, self._lengths, words_per_batch, sentences_per_batch))
        )
        self._passes = min(_MAX_PASSES, math.ceil(max(min_batches, 1) / len(self._sizes)))
        self._shuffle, self._case_noise = shuffle, case_noise
        self._inventor = WordInventor(self._examples, invented_words) if invented_words else None
        self._seed, self._epoch = random.getrandbits(32), 0
        self._rank, self._workers = 0, 1
        if is_distributed():
            self._rank, self._workers = (
                torch.distributed.get_rank(),
                torch.distributed.get_world_size(),
            )

    def __len__(self) -> int:
        return math.ceil(self._passes * len(self._sizes) / self._workers)

    def __iter__(self) -> Iterator[dict[str, list[Example]]]:
        self._epoch += 1
        generator = random.Random(f"{self._seed} {self._epoch}")
        found = [batch for _ in range(self._passes) for batch in self._one_pass(generator)]
        # A worker that ran out first would end the epoch for all.
        found += [found[0] if self._shuffle else []] * (-len(found) % self._workers)
        return (
            {"sentences": [self._altered(e, generator) for e in batch], "unaltered": batch}
            for batch in found[self._rank :: self._workers]
        )

    def _one_pass(self, generator: random.Random) -> list[list[Example]]:
        keys = [length + self._shuffle * generator.uniform(-1, 1) for length in self._lengths]
        order = iter(sorted(range(len(keys)), key=keys.__getitem__))
        found = [[self._examples[next(order)] for _ in range(size)] for size in self._sizes]
        if self._shuffle:
            generator.shuffle(found)
        return found

    def _altered(self, example: Example, generator: random.Random) -> Example:
        if self._inventor:
            example = self._inventor(example, generator)
        return recased(example, generator) if generator.random() < self._case_noise else example

    def iter_instances(self) -> Iterator[Instance]:
        return iter(self._instances)

    def index_with(self, vocab: Vocabulary) -> None:
        """The model makes its own arrays."""

    def set_target_device(self, device: torch.device) -> None:
        """The model makes its own arrays, on its own device."""
