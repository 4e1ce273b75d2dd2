"""The interface of a task's head, and what a head reads."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor, nn

from jointud_plugin.coding.batches import Layout
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.words import WordCoder
from jointud_plugin.modules.head import Head, Tensors, to_tensor
from jointud_plugin.tasks.base import Task
from jointud_plugin.tasks.scheme import Scheme
from jointud_plugin.ud.examples import Example


@dataclass
class Encoded:
    """The N words of a batch, end to end, as the network has read them."""

    scheme: Scheme
    lengths: list[int]
    """How many words each sentence has."""
    style_ids: list[int]
    """Each sentence's style."""
    layout: Layout[Tensor]
    states: Tensor
    """(N, input_dim): the words in their sentences."""
    directions: Tensor | None
    """In training, the same from the encoder's first layer, if `neighbours` wants them."""
    embedding: nn.Embedding
    """The character embedding."""
    characters: Tensor
    """(C, character_dim): the states of the distinct words' characters."""
    character_starts: np.ndarray
    """(N): where each word's characters begin among those."""

    def tensor(self, values: np.ndarray) -> Tensor:
        """`values` on the network's device."""
        return to_tensor(values, self.states.device)


class Gold(NamedTuple):
    """What the N words of a batch should get."""

    words: Example
    """The batch's sentences, end to end."""
    tag_ids: np.ndarray
    """(N, slots): the label ids of their tags, or `IGNORED`."""
    shares: Tensor
    """(N): each word's share of a loss."""


class WeightedLoss(NamedTuple):
    """A term of the paper's equation 1."""

    weight: float
    loss: Tensor


class GraphRecipe(NamedTuple):
    """A graph to trace: its function, and some inputs to run it on."""

    run: Callable[[Tensors], Tensors]
    inputs: Tensors


class TaskHead(Head):
    """The layers that learn one task. Built with the `inventory` and the `input_dim` of a state."""

    task: Task
    """Set by the constructor, or by `attach`."""
    reads_characters = False
    """Whether its graph needs the states of the characters."""

    def attach(self, words: WordCoder, lexicon: Lexicon) -> None:
        """Make the `task`, if it needs these tables, which are ready once all parts are built."""

    def scores(self, states: Tensor, layout: Layout) -> Tensor | None:
        """What the task's `decode` takes, from `states` (N, input_dim)."""
        return None

    def loss_terms(self, encoded: Encoded, gold: Gold) -> dict[str, WeightedLoss]:
        """Its losses by name. A gap in `gold`, or a label that it lacks, must add nothing."""
        raise NotImplementedError

    def answer(self, encoded: Encoded, question: Any) -> Any:
        """The answer to the task's question, if it asks one."""
        raise NotImplementedError

    def graph_recipe(self, sample: Encoded) -> GraphRecipe:
        """The graph that answers in its place after export, if the task asks a question."""
        raise NotImplementedError
