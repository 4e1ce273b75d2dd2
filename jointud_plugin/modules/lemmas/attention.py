"""A lemma decoder that attends to the form's characters, and can copy them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from jointud_plugin.coding.edits import Guesses
from jointud_plugin.coding.tags import Slot
from jointud_plugin.coding.words import UNKNOWN
from jointud_plugin.modules.bidirectional import BidirectionalLstm, mirror_of
from jointud_plugin.modules.head import rows
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import Dropout, Linear
from jointud_plugin.modules.lemmas.base import LemmaDecoder, LemmaInput, TagEmbedding
from jointud_plugin.modules.lemmas.spelling import END, padded, write_greedily

State = tuple[Tensor, Tensor]

_GROUP, _STRIDE = 48, 4
"""Words are trained in groups of this many, of like length, padded to a multiple of the stride.
On a CPU each new shape costs more than its arithmetic, so there are few."""


class Source(NamedTuple):
    """W words of at most L characters, and the padding after each, which stands for `END`."""

    context: Tensor
    """(W, dim): the word's state and tags."""
    memory: Tensor
    """(W, L + 1, dim)."""
    mask: Tensor
    """(W, L + 1)."""
    symbols: Tensor
    """(W, L + 1): what copying each place writes."""


@LemmaDecoder.register("attention")
class AttentionDecoder(LemmaDecoder):
    """Two LSTMs, each with attention. One softmax covers the alphabet and the form's places."""

    def __init__(
        self,
        inventory: Inventory,
        slots: Sequence[Slot],
        input_dim: int,
        character_dim: int,
        *,
        weight: float = 1.0,
        lexicon: bool = True,
        hidden_dim: int = 96,
        tag_dropout: float = 0.2,
        dropout: float = 0.2,
    ) -> None:
        super().__init__(weight, lexicon)
        self._coder, self._size = inventory.coder, inventory.alphabet_size
        dim = hidden_dim // 2 * 2
        self.word = Linear(input_dim, dim)
        self.tags = TagEmbedding(slots, dim, tag_dropout)
        self.character = Linear(character_dim, dim)
        self.reader = BidirectionalLstm(dim, dim // 2)
        self.previous = nn.Embedding(self._size, dim)
        self.writers = nn.ModuleList(nn.LSTM(dim, dim, batch_first=True) for _ in range(2))
        self.queries = nn.ModuleList(Linear(dim, dim) for _ in range(2))
        self.hidden = Linear(2 * dim, dim)
        self.output = Linear(dim, self._size)
        self.dropout = Dropout(dropout)

    def loss(self, words: LemmaInput, lemmas: Sequence[str], shares: Tensor) -> Tensor:
        """The negative log-likelihood of the lemmas' characters, each given those before it."""
        total = shares.new_zeros(())
        order = words.spelling.lengths.argsort(stable=True)
        filler = (-len(order) % _GROUP, 0)
        groups = nn.functional.pad(order, filler, value=int(order[0])).split(_GROUP)
        for group, group_shares in zip(
            groups, nn.functional.pad(shares[order], filler).split(_GROUP), strict=True
        ):
            texts = [lemmas[index] for index in group.tolist()]
            gold = torch.from_numpy(padded(self._coder, texts)).to(shares.device)
            gold = nn.functional.pad(gold, (0, -gold.size(1) % _STRIDE), value=END)
            previous = gold.roll(1, dims=1)
            if self.training:  # So that it carries on after copying an unseen character.
                previous = previous.masked_fill(torch.rand_like(previous.float()) < 0.03, UNKNOWN)
            scores, _ = self._write(self._read(words, group), previous, [None, None])
            right = scores.gather(2, gold.unsqueeze(2)).squeeze(2)
            counted = (gold != UNKNOWN) & ((gold != END) | (gold.roll(1, dims=1) != END))
            total = total - ((right * counted).sum(1) * group_shares).sum()
        return total

    def guess(self, words: LemmaInput) -> Guesses:
        """Write each lemma, taking the likeliest character at every step."""
        source = self._read(words, torch.arange(len(words.states), device=words.states.device))
        zeros = torch.zeros_like(source.context).unsqueeze(0)
        states = [(zeros.clone(), zeros.clone()) for _ in self.writers]

        def step(number: int, active: Tensor, symbols: Tensor) -> Tensor:
            previous = symbols.masked_fill(symbols >= self._size, UNKNOWN).unsqueeze(1)
            still_writing = Source(*(values[active] for values in source))
            scores, after = self._write(
                still_writing, previous, [(h[:, active], c[:, active]) for h, c in states]
            )
            for (h, c), new in zip(states, after, strict=True):
                h[:, active], c[:, active] = new
            scores[:, 0, UNKNOWN] = -torch.inf
            return scores[:, 0]

        return write_greedily(self._coder, words, step)

    def _read(self, words: LemmaInput, group: Tensor) -> Source:
        lengths = words.spelling.lengths[group].unsqueeze(1)
        steps = torch.arange((int(lengths.max()) // _STRIDE + 1) * _STRIDE, device=group.device)
        places = words.spelling.grid[group, :1] + torch.minimum(steps, lengths)
        context = self.dropout(self.tags(self.word(words.states[group]), words.choices[group]))
        inputs = self.character(rows(words.characters, places.t())) + context
        memory = inputs + self.reader(inputs, mirror_of(steps <= lengths))
        characters = words.spelling.characters[places]
        symbols = torch.where(characters == UNKNOWN, self._size + steps, characters)
        return Source(context, self.dropout(memory.transpose(0, 1)), steps <= lengths, symbols)

    def _write(
        self, source: Source, previous: Tensor, states: Sequence[State | None]
    ) -> tuple[Tensor, list[State]]:
        """Log-probabilities (W, S, alphabet + L + 1) after `previous` (W, S), and new states."""
        hidden, after = self.previous(previous) + source.context.unsqueeze(1), []
        for writer, query, state in zip(self.writers, self.queries, states, strict=True):
            output, new = writer(hidden, state)
            after.append(new)
            attention = (query(output) @ source.memory.transpose(1, 2)).float()
            attention = attention.masked_fill(~source.mask.unsqueeze(1), -1e9)
            read = attention.softmax(2).to(source.memory.dtype) @ source.memory
            hidden = output + read
        generated = self.output(self.dropout(self.hidden(torch.cat([output, read], 2)).relu()))
        written, copied = (
            torch.cat([generated.float(), attention], 2)
            .softmax(2)
            .split([self._size, attention.size(2)], dim=2)
        )
        merged = nn.functional.pad(written, (0, copied.size(2))).scatter_add(
            2, source.symbols.unsqueeze(1).expand_as(copied), copied
        )
        return (merged + 1e-12).log(), after
