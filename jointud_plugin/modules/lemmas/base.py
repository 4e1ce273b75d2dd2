"""The interface of a lemma decoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from jointud_plugin.coding.edits import Guesses, ScriptLabels
from jointud_plugin.coding.lemmas import LemmaCoder
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.tags import Slot
from jointud_plugin.coding.words import MAX_CHARACTERS, Spelling, WordCoder, character_rows
from jointud_plugin.modules.head import Tensors, rows, to_tensors
from jointud_plugin.modules.task_head import Encoded, Gold, GraphRecipe, TaskHead, WeightedLoss
from jointud_plugin.tasks.lemmas import LemmaQuestion, LemmaTask

_TRACED_WORDS = ["to", "tell", "lengths", "apart"]


@dataclass
class LemmaInput:
    """W words to lemmatize, which have C characters."""

    texts: Sequence[str]
    """The words' letters. A traced `forward` may not use them."""
    spelling: Spelling[Tensor]
    embedding: nn.Embedding
    """The character embedding, which the character encoder shares."""
    characters: Tensor
    """(C, character_dim): the character encoder's states."""
    states: Tensor
    """(W, input_dim): the words in their sentences."""
    choices: Tensor
    """(W, slots): the tags' label ids; gold, or -1 for a gap, in training."""

    @classmethod
    def gather(cls, encoded: Encoded, question: LemmaQuestion) -> LemmaInput:
        """What `encoded` has of the words in `question`."""
        positions, texts, tag_ids = question
        spelling = encoded.scheme.words.spell(texts)
        characters = character_rows(encoded.character_starts[positions], spelling)
        return cls(
            texts,
            to_tensors(spelling, encoded.states.device),
            encoded.embedding,
            rows(encoded.characters, encoded.tensor(characters)),
            rows(encoded.states, encoded.tensor(np.array(positions))),
            encoded.tensor(tag_ids),
        )


class LemmaDecoder(TaskHead):
    """The head of the lemma task. A subclass has `loss` and `guess`.

    It is built with any of `inventory`, `slots`, `input_dim`, `character_dim` and `embedding_dim`.
    To export, its `forward` gives `ScriptScores` for its `labels`, or else `SpelledLemmas`.
    """

    reads_characters = True
    labels = ScriptLabels()
    every_occurrence = False
    """If false, a batch teaches each analysis once: the decoder is for the rare words."""

    def __init__(self, weight: float, lexicon: bool) -> None:
        super().__init__(weight)
        self.lexicon = lexicon

    def loss(self, words: LemmaInput, lemmas: Sequence[str], shares: Tensor) -> Tensor:
        """The words' losses, summed by their `shares` (W). `lemmas` are letters, like `texts`."""
        raise NotImplementedError

    def guess(self, words: LemmaInput) -> Guesses:
        """The lemmas of the words, as letters."""
        raise NotImplementedError

    def attach(self, words: WordCoder, lexicon: Lexicon) -> None:
        """The task puts the lexicon and its guards around the decoder."""
        self.task = LemmaTask(LemmaCoder(words, lexicon, self.lexicon, self.labels))

    def loss_terms(self, encoded: Encoded, gold: Gold) -> dict[str, WeightedLoss]:
        """The `loss` of the words that have a lemma, and are short enough to be read whole."""
        forms, lemmas = gold.words.form, gold.words.lemma
        positions = [
            index
            for index, (form, lemma) in enumerate(zip(forms, lemmas, strict=True))
            if lemma and len(form) <= MAX_CHARACTERS and len(lemma) <= 4 * MAX_CHARACTERS
        ]
        if not self.every_occurrence:
            upos, styles = gold.words.upos, np.repeat(encoded.style_ids, encoded.lengths).tolist()
            distinct = {(forms[i], lemmas[i], upos[i], styles[i]): i for i in positions}
            positions = list(distinct.values())
        if not positions:
            return {}
        letters = encoded.scheme.words.letters
        texts = [letters(forms[index]) for index in positions]
        words = LemmaInput.gather(encoded, LemmaQuestion(positions, texts, gold.tag_ids[positions]))
        loss = self.loss(words, [letters(lemmas[i]) for i in positions], gold.shares[positions])
        return {"lemma": WeightedLoss(self.weight, loss)}

    def answer(self, encoded: Encoded, question: LemmaQuestion) -> Guesses:
        """The `guess` for the words that the lexicon did not settle."""
        return self.guess(LemmaInput.gather(encoded, question))

    def graph_recipe(self, sample: Encoded) -> GraphRecipe:
        """The graph of `forward`."""

        def run(inputs: Tensors) -> Tensors:
            spelling = Spelling(*(inputs[name] for name in Spelling._fields))
            known = inputs["spelled"], inputs["states"], inputs["choices"]
            return self(LemmaInput((), spelling, sample.embedding, *known))._asdict()

        count, slots = len(_TRACED_WORDS), len(sample.scheme.tags.slots)
        spelling = to_tensors(sample.scheme.words.spell(_TRACED_WORDS), sample.states.device)
        inputs = {
            "spelled": sample.characters[: len(spelling.characters)],
            "states": sample.states[:count],
            "choices": torch.zeros(count, slots, dtype=torch.int64),
        }
        return GraphRecipe(run, spelling._asdict() | inputs)


class TagEmbedding(nn.Module):
    """A vector for each of a word's tags. Dropout keeps a decoder from relying on them."""

    def __init__(self, slots: Sequence[Slot], dim: int, dropout: float) -> None:
        super().__init__()
        self.tables = nn.ModuleDict()
        for slot in slots:
            table = nn.Embedding(len(slot.labels) + 1, dim, padding_idx=0)
            nn.init.zeros_(table.weight)
            self.tables[f"{slot.column} {slot.feature}".replace(".", " ")] = table
        self.dropout = dropout

    def forward(self, onto: Tensor, choices: Tensor) -> Tensor:
        """Add the tags `choices` (W, slots) to `onto` (W, dim)."""
        ids = choices + 1
        if self.training and self.dropout:
            ids = ids * (torch.rand(ids.shape, device=ids.device) >= self.dropout)
        for index, table in enumerate(self.tables.values()):
            onto = onto + table(ids[:, index])
        return onto
