"""A lemma decoder without a loop: it scores the parts of a `Script` all at once."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cache, lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from jointud_plugin.coding.edits import (
    CASES,
    KEEP,
    Guesses,
    Script,
    ScriptLabels,
    ScriptScores,
    apply_edit,
    find_script,
    read_scripts,
)
from jointud_plugin.coding.starts import StartRules, start_of, useful_pairs
from jointud_plugin.coding.tags import IGNORED, Slot
from jointud_plugin.coding.words import MAX_CHARACTERS
from jointud_plugin.modules.head import cross_entropy, rows, to_arrays
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import Dropout, Linear
from jointud_plugin.modules.lemmas.base import LemmaDecoder, LemmaInput, TagEmbedding

_STOPS, _TAILS = 3, 6
"""How many lengths of stem are tried for each word, and how many of their endings are kept."""
_IMPOSSIBLE = -1e4

_script = lru_cache(maxsize=1 << 17)(find_script)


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

        @cache
        def words() -> list[tuple[str, Script]]:
            letters = inventory.coder.letters
            pairs = dict.fromkeys(entry[:2] for entry in inventory.analyses if entry.lemma)
            texts = [(letters(f), letters(to)) for f, to in pairs if len(f) <= MAX_CHARACTERS]
            return [(text, _script(text, lemma)) for text, lemma in texts]

        def scripts() -> list[Script]:
            return [script for _, script in words()]

        def starts() -> Iterable[tuple[str, str]]:
            for text, script in words():
                pieces = list(map(apply_edit, text, script.edits, strict=False))
                yield start_of(text, pieces)[1], script.ending

        def commonest(occurrences: Iterable[Hashable]) -> list[Hashable]:
            # A label that only one word needs is the lexicon's business, if there is one.
            counts = Counter(occurrences).most_common(max_edits)
            return [label for label, count in counts if count > 1 or not lexicon]

        edits = inventory.derive(
            "edit_labels",
            lambda: [KEEP, ("", False, ""), *commonest(e for s in scripts() for e in s.edits)],
        )
        endings = inventory.derive(
            "ending_labels", lambda: ["", *commonest(script.ending for script in scripts())]
        )
        pairs = inventory.derive("start_labels", lambda: useful_pairs(starts()))
        self.labels = ScriptLabels([tuple(edit) for edit in edits], endings, pairs)
        self._ids = {label: i for labels in self.labels[:2] for i, label in enumerate(labels)}
        self._rules = StartRules(pairs)
        self.word = Linear(input_dim, hidden_dim)
        self.tags = TagEmbedding(slots, hidden_dim, tag_dropout)
        self.character = Linear(character_dim, hidden_dim)
        self.hidden = Linear(hidden_dim, hidden_dim)
        self.dropout = Dropout(dropout)
        self.edit = Linear(hidden_dim, len(edits))
        self.stop = Linear(hidden_dim, 1)
        self.ending = Linear(hidden_dim, len(endings))
        self.case = Linear(hidden_dim, len(CASES))

    def forward(self, words: LemmaInput) -> ScriptScores[Tensor]:
        """The scores that `read_scripts` takes."""
        hidden, grid = self._hidden(words), words.spelling.grid
        stops = nn.functional.pad(self._stops(hidden, words), (0, _STOPS), value=_IMPOSSIBLE)
        stops, offsets = stops.topk(_STOPS, dim=1)
        last = torch.minimum(grid[:, :1] + offsets, grid[:, -1:])
        endings = self.ending(rows(hidden, last.flatten())).log_softmax(dim=1)
        count = len(self.labels.endings)
        tails = (endings + stops.view(-1, 1)).view(-1, _STOPS * count)
        tails, chosen = tails.topk(min(_TAILS, _STOPS * count), dim=1)
        return ScriptScores(
            edits=self.edit(hidden),
            cases=self.case(rows(hidden, grid[:, 0])),
            tails=tails,
            stops=offsets.gather(1, chosen.div(count, rounding_mode="trunc")) + 1,
            endings=chosen.fmod(count),
        )

    def loss(self, words: LemmaInput, lemmas: Sequence[str], shares: Tensor) -> Tensor:
        """The sum of the cross-entropies of the edits, the stem's end, the ending and the case."""
        scripts, edits = list(map(_script, words.texts, lemmas, strict=True)), []
        for text, script in zip(words.texts, scripts, strict=True):
            edits += [self._ids.get(edit, IGNORED) for edit in script.edits]
            edits += [IGNORED] * (len(text) + 1 - len(script.edits))
        per_word = [(len(s.edits) - 1, self._ids.get(s.ending, IGNORED), s.case) for s in scripts]
        gold, (stops, endings, cases) = (
            torch.from_numpy(np.array(ids).T).to(shares.device) for ids in (edits, per_word)
        )
        hidden, starts = self._hidden(words), words.spelling.grid[:, 0]
        return (
            cross_entropy(self.edit(hidden), gold, shares[words.spelling.owner])
            + cross_entropy(self._stops(hidden, words), stops, shares)
            + cross_entropy(self.ending(rows(hidden, starts + stops)), endings, shares)
            + cross_entropy(self.case(rows(hidden, starts)), cases, shares)
        )

    def guess(self, words: LemmaInput) -> Guesses:
        """The lemmas of the best scripts, and their close runners-up."""
        spelling, scores = to_arrays(words.spelling), to_arrays(self(words))
        return read_scripts(self.labels, words.texts, spelling, scores, self._rules)

    def _hidden(self, words: LemmaInput) -> Tensor:
        """(C, hidden_dim)."""
        context = self.dropout(self.tags(self.word(words.states), words.choices))
        hidden = (self.character(words.characters) + rows(context, words.spelling.owner)).relu()
        return hidden + self.hidden(hidden).relu()

    def _stops(self, hidden: Tensor, words: LemmaInput) -> Tensor:
        """(W, longest): each character's score as the last of the stem."""
        grid, lengths = words.spelling.grid, words.spelling.lengths
        outside = torch.arange(grid.size(1), device=grid.device) >= lengths.unsqueeze(1)
        return rows(self.stop(hidden), grid).squeeze(2).masked_fill(outside, _IMPOSSIBLE)
