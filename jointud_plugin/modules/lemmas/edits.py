"""A lemma decoder without a loop: it labels each character with an edit."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor

from jointud_plugin.coding.edits import LOWER, Edit, Guesses, find_edits, read_edits
from jointud_plugin.coding.tags import IGNORED, Slot
from jointud_plugin.coding.words import MAX_CHARACTERS
from jointud_plugin.modules.head import cross_entropy, rows
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import Dropout, Linear
from jointud_plugin.modules.lemmas.base import LemmaDecoder, LemmaInput, TagEmbedding

_BASIC_EDITS = [LOWER, ("", "keep", ""), ("", "upper", ""), ("", "drop", "")]


@LemmaDecoder.register("edits")
class EditDecoder(LemmaDecoder):
    """A small network reads each character's state, its word's state and the word's tags."""

    exportable = True

    def __init__(
        self,
        inventory: Inventory,
        slots: Sequence[Slot],
        input_dim: int,
        character_dim: int,
        *,
        weight: float = 1.0,
        lexicon: bool = True,
        hidden_dim: int = 128,
        tag_dropout: float = 0.2,
        dropout: float = 0.1,
        max_edits: int = 1000,
    ) -> None:
        super().__init__(weight, lexicon)

        def commonest() -> list[Edit]:
            letters = inventory.coder.letters
            pairs = dict.fromkeys(entry[:2] for entry in inventory.analyses if entry.lemma)
            counts = Counter(
                edit
                for form, lemma in pairs
                if len(form) <= MAX_CHARACTERS
                for edit in _aligned(letters(form), letters(lemma))
            )
            # An edit that only one word needs is the lexicon's business, if there is one.
            return _BASIC_EDITS + [
                e for e, n in counts.most_common(max_edits) if n > 1 or not lexicon
            ]

        self.edits = [tuple(edit) for edit in inventory.derive("edit_labels", commonest)]
        self._ids = {edit: index for index, edit in enumerate(self.edits)}
        self.word = Linear(input_dim, hidden_dim)
        self.tags = TagEmbedding(slots, hidden_dim, tag_dropout)
        self.character = Linear(character_dim, hidden_dim)
        self.hidden = Linear(hidden_dim, hidden_dim)
        self.dropout = Dropout(dropout)
        self.output = Linear(hidden_dim, len(self.edits))

    def forward(self, words: LemmaInput) -> Tensor:
        """The scores (C, edits)."""
        context = self.dropout(self.tags(self.word(words.states), words.choices))
        hidden = (self.character(words.characters) + rows(context, words.spelling["owner"])).relu()
        return self.output(hidden + self.hidden(hidden).relu())

    def loss(self, words: LemmaInput, lemmas: Sequence[str], shares: Tensor) -> Tensor:
        gold = []
        for text, lemma in zip(words.texts, lemmas, strict=True):
            gold += [self._ids.get(edit, IGNORED) for edit in _aligned(text, lemma)]
            gold.append(IGNORED)
        labels = torch.tensor(gold, device=shares.device)
        return cross_entropy(self(words), labels, shares[words.spelling["owner"]])

    def guess(self, words: LemmaInput) -> Guesses:
        spelling = {name: values.cpu().numpy() for name, values in words.spelling.items()}
        return read_edits(self.edits, words.texts, spelling, self(words).float().cpu().numpy())


@lru_cache(maxsize=1 << 17)
def _aligned(form: str, lemma: str) -> list[Edit]:
    return [LOWER if edit == LOWER else edit for edit in find_edits(form, lemma)]
