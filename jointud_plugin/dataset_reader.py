"""The DatasetReader: one instance, with one field, for each sentence of a treebank."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import MetadataField

from jointud_plugin.modules.inventory import ANALYSES, STYLES, WORDS, to_token
from jointud_plugin.tasks.scheme import KINDS
from jointud_plugin.ud.examples import Example, to_example
from jointud_plugin.ud.sentences import Sentence
from jointud_plugin.ud.treebanks import DataPath, read_data

_token = lru_cache(maxsize=1 << 16)(to_token)


class SentenceField(MetadataField):
    """An `Example`. The model makes arrays by the batch, to read each distinct word once."""

    __slots__ = ()

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        """Count the sentence's words and each task's labels, unless a model labelled it."""
        example: Example = self.metadata
        if example.model_labelled:
            return
        if example.style:
            counter[STYLES][_token(example.style)] = 1  # Equal counts keep the order of the data.
        columns = example.form, example.lemma, example.upos, example.xpos, example.feats
        for word in zip(*columns, strict=True):
            counter[ANALYSES][_token((*word, example.style))] += 1
            counter[WORDS][_token(word[0].lower())] += 1
        for task in KINDS.values():
            for namespace, entry in task.vocabulary_entries(example):
                counter[namespace][_token(entry)] += 1


@DatasetReader.register("jointud")
class TreebankReader(DatasetReader):
    """Every worker reads everything: the `sentences` data loader shares out whole batches."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(manual_distributed_sharding=True, **kwargs)

    def _read(self, file_path: DataPath) -> Iterator[Instance]:
        for _, example in read_data(file_path):
            yield Instance({"sentences": SentenceField(example)})

    def text_to_instance(self, words: Sequence[str]) -> Instance:
        """A sentence of these forms, without annotation."""
        example = to_example(Sentence.from_forms(words), "<words>")
        return Instance({"sentences": SentenceField(example)})
