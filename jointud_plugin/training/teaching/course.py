"""The schedule of a taught run, and reading the labels that it calls for."""

import re
from dataclasses import dataclass
from functools import partial
from random import Random

from jointud_plugin.training.mixture import Block
from jointud_plugin.training.teaching.labels import LabelFile, Labels
from jointud_plugin.training.teaching.settings import COLUMNS, Teaching
from jointud_plugin.ud.examples import MISSING, NO_HEAD, Example, to_example
from jointud_plugin.ud.sentences import MISC, Sentence, read_sentences

_PROBABILITY = re.compile(r"\b(Lemma|Upos|Xpos|Feats|Head|Deprel)Prob=([\d.]+)")


@dataclass
class Course:
    """How many epochs there are, and how many words of each are model-labelled."""

    teaching: Teaching
    labels: Labels
    epochs: int
    words_per_epoch: int
    dilution: float
    """1, or less where the text is so short that extra gold data fills each epoch."""

    @classmethod
    def plan(
        cls, teaching: Teaching, labels: Labels, gold_words: float, epochs: int | None = None
    ) -> Course:
        """The course for a treebank of `gold_words`. `epochs` makes it shorter or longer."""
        text_words = labels.words / len(teaching.teachers)
        labelled = min(teaching.max_words, teaching.passes * text_words)
        mixed = labelled / (1 - teaching.mean_gold_share)
        total = max(mixed, labelled + teaching.min_gold_passes * gold_words)
        planned = max(teaching.min_epochs, round(total / teaching.words_per_epoch))
        return cls(
            teaching, labels, epochs or planned, max(1, round(total / planned)), mixed / total
        )

    def __repr__(self) -> str:
        """Short, as AllenNLP logs every setting."""
        return f"{self.epochs} epochs of {self.words_per_epoch:,} words"

    def labelled_words(self, epoch: int) -> int:
        """How many words of an epoch, counted from 0, are model-labelled. The rest are gold."""
        teaching = self.teaching
        is_final = epoch >= self.epochs - round(teaching.final_stretch * self.epochs)
        gold_share = teaching.final_gold_share if is_final else teaching.gold_share
        return round(self.words_per_epoch * self.dilution * (1 - gold_share))

    def blocks(self, style: str) -> list[Block]:
        """The files of labels, to be read as examples in the conventions of `style`."""
        return [Block(file.words, partial(self._read, file, style)) for file in self.labels.files]

    def _read(self, file: LabelFile, style: str, generator: Random) -> list[Example]:
        taught = self.teaching.taught_columns(file.columns)
        untaught = [column for column in COLUMNS if column not in taught]
        examples = []
        for sentence in read_sentences(file.path):
            example = to_example(sentence, file.path)
            example.style, example.model_labelled, example.misc = style, True, []
            for column in untaught:
                setattr(example, column, [_gap(column)] * len(example))
            if self.teaching.min_confidence or self.teaching.confidence_power:
                self._drop_doubts(sentence, example, generator)
            examples.append(example)
        return examples

    def _drop_doubts(self, sentence: Sentence, example: Example, generator: Random) -> None:
        """A value that is kept with some chance on each pass counts for that much in the loss."""
        least, power = self.teaching.min_confidence, self.teaching.confidence_power
        for position, word in enumerate(sentence.words):
            for name, note in _PROBABILITY.findall(word[MISC]):
                probability = float(note)
                if probability < least or generator.random() > probability**power:
                    getattr(example, name.lower())[position] = _gap(name.lower())


def _gap(column: str) -> str | int:
    return NO_HEAD if column == "head" else MISSING
