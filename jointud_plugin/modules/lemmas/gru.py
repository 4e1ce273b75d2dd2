"""The paper's lemma generation (§3.3.2), with the inputs of §5.1 switchable."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from jointud_plugin.coding.edits import Guesses
from jointud_plugin.coding.spelled import SpelledLemmas, read_spelled
from jointud_plugin.coding.tags import IGNORED
from jointud_plugin.coding.words import UNKNOWN
from jointud_plugin.errors import JointUDError
from jointud_plugin.modules.head import cross_entropy, rows, to_arrays
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.lemmas.base import LemmaDecoder, LemmaInput
from jointud_plugin.modules.lemmas.spelling import END, padded, step_limits

MAX_DISTANCE = 40


@LemmaDecoder.register("gru")
class GruDecoder(LemmaDecoder):
    """One GRU for each word, all sharing their weights, and starting from the word's state.

    The input at step j is (word state, j-th character, distance to the word's end, previous
    character). Its product with the input weights is a sum of four terms, none of which needs
    computing at each step: the first is fixed for a word, and the others are rows of small tables.
    """

    exportable = True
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
        # Past a form's end, every step reads the padding that follows it.
        places = words.spelling.grid[word, 0] + words.spelling.lengths[word].clamp(max=step)
        inputs = rows(self._character_terms(words), places) + rows(self._word_terms(words), word)
        inputs = inputs + rows(self.from_previous, previous)
        state, states = rows(words.states, word[: len(lemmas)]), []
        for step_inputs in inputs.split(live.sum(axis=1).tolist()):
            state = state[: len(step_inputs)]
            state = _advance(state, step_inputs, self.from_state(state))
            states.append(state)
        gold = gold.masked_fill(gold == UNKNOWN, IGNORED)
        return cross_entropy(self.output(torch.cat(states)), gold, shares[word] / length)

    def guess(self, words: LemmaInput) -> Guesses:
        """The lemmas that `forward` writes."""
        return read_spelled(self._coder, words.texts, to_arrays(self(words)))

    def forward(self, words: LemmaInput) -> SpelledLemmas[Tensor]:
        """Write each lemma, taking the likeliest character at every step."""
        spelling = words.spelling
        forbidden = torch.zeros_like(self.output.bias)
        forbidden[UNKNOWN] = -torch.inf
        symbols, log_probabilities = _write(
            words.states,
            self._word_terms(words),
            self._character_terms(words),
            spelling.characters == UNKNOWN,
            spelling.grid[:, 0],
            spelling.lengths,
            step_limits(spelling.lengths),
            self.from_previous,
            [self.from_state.weight, self.from_state.bias],
            [self.output.weight, self.output.bias + forbidden],
            self._soft,
        )
        return SpelledLemmas(symbols, log_probabilities.exp())

    def _word_terms(self, words: LemmaInput) -> Tensor:
        """(W, gates): the term that stays the same at every step."""
        if self.from_word:
            return self.from_word(words.states)
        return words.states.new_zeros(words.states.size(0), self.from_previous.size(1))

    def _character_terms(self, words: LemmaInput) -> Tensor:
        """(C, gates): the terms of each character and of its distance to the word's end."""
        terms = self.from_character(words.embedding(words.spelling.characters))
        if self.position and self.from_position:
            distance = words.spelling.remaining.clamp(max=MAX_DISTANCE)
            terms = terms + self.from_position(self.position(distance))
        return terms


def _advance(state: Tensor, inputs: Tensor, from_state: Tensor) -> Tensor:
    """One step of a GRU, given the products (A, gates) of its input and of its state."""
    sizes = [2 * state.size(1), state.size(1)]
    input_gates, input_new = inputs.split(sizes, dim=1)
    state_gates, state_new = from_state.split(sizes, dim=1)
    reset, update = (input_gates + state_gates).sigmoid().chunk(2, dim=1)
    new = torch.addcmul(input_new, reset, state_new).tanh()
    return torch.addcmul(new, update, state - new)


@torch.jit.script_if_tracing  # A trace would unroll the loop; as a script it becomes ONNX's Loop.
def _write(
    state: Tensor,
    word_terms: Tensor,
    character_terms: Tensor,
    unseen: Tensor,
    starts: Tensor,
    lengths: Tensor,
    limits: Tensor,
    from_previous: Tensor,
    recurrent: list[Tensor],
    output: list[Tensor],
    soft: bool,
    end: int = END,
) -> tuple[Tensor, Tensor]:
    """The symbols (W, S) of W lemmas and their log-probabilities (W).

    `recurrent` and `output` are the weight and bias of those layers. Each step runs only the
    `active` words, whose lemmas have not ended.
    """
    active = torch.arange(state.size(0), device=state.device)
    blank, totals = torch.full_like(active, end), torch.zeros_like(state[:, 0])
    fed_back, written = from_previous.index_select(0, blank), blank.unsqueeze(1)
    step = torch.zeros_like(active[:1])
    while active.size(0) > 0:
        places = starts[active] + torch.minimum(lengths[active], step)
        inputs = character_terms[places] + word_terms[active] + fed_back
        state = _advance(state, inputs, nn.functional.linear(state, recurrent[0], recurrent[1]))
        scores = nn.functional.linear(state, output[0], output[1]).log_softmax(1)
        best, symbols = scores.max(dim=1)
        fed_back = scores.exp() @ from_previous if soft else from_previous[symbols]
        # It has no way to write an unseen character, but to copy it.
        symbols = torch.where(unseen[places], from_previous.size(0) + step, symbols)
        totals = totals.scatter(0, active, totals[active] + best.masked_fill(unseen[places], 0.0))
        written = torch.cat([written, blank.scatter(0, active, symbols).unsqueeze(1)], dim=1)
        step = step + 1
        going = ((symbols != end) & (step < limits[active])).nonzero()[:, 0]
        active, state, fed_back = active[going], state[going], fed_back[going]
    given_up = (written != end).long().sum(dim=1) >= limits
    return written.masked_fill(given_up.unsqueeze(1), end), totals
