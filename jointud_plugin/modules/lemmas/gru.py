"""The paper's lemma generation (§3.3.2), with the inputs of §5.1 switchable."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from jointud_plugin.coding.edits import Guesses
from jointud_plugin.coding.tags import IGNORED
from jointud_plugin.coding.words import UNKNOWN
from jointud_plugin.errors import JointUDError
from jointud_plugin.modules.head import cross_entropy, rows
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.lemmas.base import LemmaDecoder, LemmaInput
from jointud_plugin.modules.lemmas.spelling import END, padded, write_greedily

MAX_DISTANCE = 40


@LemmaDecoder.register("gru")
class GruDecoder(LemmaDecoder):
    """One GRU for each word, all sharing their weights, and starting from the word's state.

    The input at step j is (word state, j-th character, distance to the word's end, previous
    character). Its product with the input weights is a sum of four terms, none of which needs
    computing at each step: the first is fixed for a word, and the others are rows of small tables.
    """

    every_occurrence = True

    def __init__(
        self,
        inventory: Inventory,
        input_dim: int,
        embedding_dim: int,
        *,
        weight: float = 1.0,
        lexicon: bool = False,
        word_state_input: bool = True,
        position_input: bool = True,
        position_dim: int = 5,
        feedback: str = "one_hot",
    ) -> None:
        super().__init__(weight, lexicon)
        if feedback not in ("one_hot", "softmax"):
            raise JointUDError(f"model.lemma.feedback is one_hot or softmax, not {feedback}")
        self._coder, self._soft = inventory.coder, feedback == "softmax"
        gates, size = 3 * input_dim, inventory.alphabet_size
        self.from_word = nn.Linear(input_dim, gates, bias=False) if word_state_input else None
        self.from_character = nn.Linear(embedding_dim, gates)
        self.position = nn.Embedding(MAX_DISTANCE + 1, position_dim) if position_input else None
        self.from_position = nn.Linear(position_dim, gates, bias=False) if position_input else None
        self.from_previous = nn.Parameter(torch.empty(size, gates).uniform_(-0.1, 0.1))
        self.from_state = nn.Linear(input_dim, gates)
        self.output = nn.Linear(input_dim, size)

    def loss(self, words: LemmaInput, lemmas: Sequence[str], shares: Tensor) -> Tensor:
        """The mean cross-entropy of each lemma's characters, each given those before it."""
        # With the longest lemma first, the words still being written are always the first rows.
        steps = np.array([len(lemma) + 1 for lemma in lemmas])
        order = np.argsort(-steps, kind="stable")
        live = np.arange(steps.max())[:, None] < steps[order]
        step_of, rank = np.nonzero(live)
        word_of = order[rank]
        symbols = padded(self._coder, lemmas)
        word, step, gold, previous, length = (
            torch.from_numpy(values).to(shares.device)
            for values in (
                word_of,
                step_of,
                symbols[word_of, step_of],
                symbols[word_of, step_of - 1],  # Before the first comes a row's last: END.
                steps[word_of],
            )
        )
        inputs = self._inputs(words, self._fixed(words), word, step) + rows(
            self.from_previous, previous
        )
        state, states = rows(words.states, word[: len(lemmas)]), []
        for step_inputs in inputs.split(live.sum(axis=1).tolist()):
            state = self._advance(state[: len(step_inputs)], step_inputs)
            states.append(state)
        gold = gold.masked_fill(gold == UNKNOWN, IGNORED)
        return cross_entropy(self.output(torch.cat(states)), gold, shares[word] / length)

    def guess(self, words: LemmaInput) -> Guesses:
        """Write each lemma, taking the likeliest character at every step."""
        fixed, state = self._fixed(words), words.states.clone()
        size, longest = len(self.from_previous), words.spelling.grid.size(1)
        fed_back = self.from_previous[END].repeat(len(state), 1)

        def step(number: int, active: Tensor, _: Tensor) -> Tensor:
            inputs = self._inputs(words, fixed, active, torch.full_like(active, number))
            state[active] = self._advance(state[active], inputs + fed_back[active])
            scores = self.output(state[active])
            scores[:, UNKNOWN] = -torch.inf
            if self._soft:
                fed_back[active] = scores.softmax(1) @ self.from_previous
            else:
                fed_back[active] = self.from_previous[scores.argmax(1)]
            scores = nn.functional.pad(scores.log_softmax(1), (0, longest), value=-torch.inf)
            if number < longest:  # It has no way to write an unseen character, but to copy it.
                unseen = words.spelling.characters[self._places(words, active, number)] == UNKNOWN
                scores[unseen] = -torch.inf
                scores[unseen, size + number] = 0.0
            return scores

        return write_greedily(self._coder, words, step)

    def _fixed(self, words: LemmaInput) -> Tensor | None:
        return self.from_word(words.states) if self.from_word else None

    @staticmethod
    def _places(words: LemmaInput, word: Tensor, step: Tensor | int) -> Tensor:
        """Past a form's end, every step reads the padding that follows it."""
        return words.spelling.grid[word, 0] + words.spelling.lengths[word].clamp(max=step)

    def _inputs(
        self, words: LemmaInput, fixed: Tensor | None, word: Tensor, step: Tensor
    ) -> Tensor:
        """The first three terms (S, gates), for S pairs of a word and a step."""
        places = self._places(words, word, step)
        inputs = self.from_character(words.embedding(words.spelling.characters[places]))
        if self.position and self.from_position:
            distance = words.spelling.remaining[places].clamp(max=MAX_DISTANCE)
            inputs = inputs + self.from_position(self.position(distance))
        return inputs if fixed is None else inputs + rows(fixed, word)

    def _advance(self, state: Tensor, inputs: Tensor) -> Tensor:
        sizes = [2 * state.size(1), state.size(1)]
        input_gates, input_new = inputs.split(sizes, dim=1)
        state_gates, state_new = self.from_state(state).split(sizes, dim=1)
        reset, update = (input_gates + state_gates).sigmoid().chunk(2, dim=1)
        new = torch.addcmul(input_new, reset, state_new).tanh()
        return torch.addcmul(new, update, state - new)
