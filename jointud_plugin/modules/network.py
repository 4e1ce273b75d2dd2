"""The network: embedding layers, feature extraction layers and output layers (the paper's §3)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn

from jointud_plugin.coding.batches import Batch, Layout, forms_of, lay_out
from jointud_plugin.coding.words import clip, number
from jointud_plugin.modules.embedders.base import SentenceEmbedder
from jointud_plugin.modules.head import rows, to_tensor, to_tensors
from jointud_plugin.modules.neighbours import Neighbours
from jointud_plugin.modules.styles import Styles
from jointud_plugin.modules.task_head import Encoded, TaskHead
from jointud_plugin.modules.word_input import WordInput
from jointud_plugin.tasks.base import Task
from jointud_plugin.tasks.scheme import Scheme


class TorchNetwork(nn.Module):
    """The `Network` that training changes, and that export traces.

    `heads` come in the order of the scheme's tasks, under the names that their weights have.
    """

    batch_words = 2048

    def __init__(
        self,
        scheme: Scheme,
        words: WordInput,
        sentence_embedder: SentenceEmbedder | None,
        encoder: Seq2SeqEncoder,
        heads: Mapping[str, TaskHead],
        neighbours: Neighbours | None,
        token_dropout: float,
    ) -> None:
        super().__init__()
        self.scheme = scheme
        self.words = words
        self.sentence_embedder = sentence_embedder
        self.encoder = encoder
        for name, head in heads.items():
            self.add_module(name, head)
        self.heads = {head.task.name: head for head in heads.values()}
        """By the name of their task."""
        self.neighbours = neighbours
        self.styles = None
        if len(scheme.styles) > 1:
            dims = encoder.get_input_dim(), encoder.get_output_dim()
            self.styles = Styles(len(scheme.styles), *dims)
        self.token_dropout = token_dropout

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.words.characters.embedding.weight.device

    def forward(
        self, sentences: Batch, unaltered: Batch = (), styles: Sequence[str] = ()
    ) -> Encoded:
        """Read some sentences, each in its own style or all in the default one.

        If training has altered the words, a sentence embedder reads them `unaltered`.
        """
        device, lengths = self.device, list(map(len, sentences))
        forms = list(map(clip, forms_of([sentences])))
        distinct = number(list(dict.fromkeys(forms)))
        words = self.scheme.words.encode(list(distinct))
        distinct_id = np.array([distinct[form] for form in forms])
        vectors, characters = self.words(to_tensors(words, device))
        vectors = rows(vectors, to_tensor(distinct_id, device))
        if self.sentence_embedder:
            vectors = torch.cat([vectors, self.sentence_embedder(unaltered or sentences)], dim=1)
        if self.training and self.token_dropout:
            vectors = vectors * (torch.rand_like(vectors[:, :1]) >= self.token_dropout)
        layout = to_tensors(lay_out(lengths), device)
        style_ids = list(map(self.scheme.style_id, styles or [""] * len(sentences)))
        states, directions = self.encode(
            rows(vectors, layout.word_at.t()), layout, torch.tensor(style_ids, device=device)
        )
        return Encoded(
            scheme=self.scheme,
            lengths=lengths,
            style_ids=style_ids,
            layout=layout,
            states=states,
            directions=directions,
            embedding=self.words.characters.embedding,
            characters=characters,
            character_starts=words.spelling.grid[distinct_id, 0],
        )

    def encode(
        self, padded: Tensor, layout: Layout, style_ids: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """From vectors (T, B, D) to states (N, H) and, in training, what `neighbours` reads.

        Recurrent encoders work a step at a time, so (T, B) in memory spares them two copies.
        """
        count, longest = layout.mask.shape
        sentence_of_word = layout.place_of_word.div(longest, rounding_mode="trunc")
        place_by_step = layout.place_of_word.fmod(longest) * count + sentence_of_word

        def by_word(outputs: Tensor) -> Tensor:
            return rows(outputs.transpose(0, 1).flatten(0, 1), place_by_step)

        if self.styles:
            padded = self.styles.mark_inputs(padded, style_ids)
        inputs, directions = (padded.transpose(0, 1), layout.mask), None
        if self.training and self.neighbours:
            states, directions = map(by_word, self.encoder.read(*inputs))
        else:
            states = by_word(self.encoder(*inputs))
        if self.styles:
            states = self.styles.mark_states(states, style_ids[sentence_of_word])
        return states, directions

    def score(self, batches: Sequence[Batch], style: str = "") -> Iterator[TorchScores]:
        """Run each batch when it is asked for."""
        read = torch.no_grad()(self.__call__)
        return (TorchScores(self, read(batch, styles=[style] * len(batch))) for batch in batches)

    def workers(self, threads: int) -> int:
        """torch spreads one batch over all the cores."""
        torch.set_num_threads(threads)
        return 1


@dataclass
class TorchScores:
    """The `Scores` of a batch, which the heads compute when a task wants them."""

    network: TorchNetwork
    encoded: Encoded

    @torch.no_grad()
    def take(self, task: Task) -> np.ndarray:
        """The scores of the task's head."""
        scores = self.network.heads[task.name].scores(self.encoded.states, self.encoded.layout)
        assert scores is not None
        return scores.cpu().numpy()

    @torch.no_grad()
    def ask(self, task: Task, question: Any) -> Any:
        """The answer of the task's head."""
        return self.network.heads[task.name].answer(self.encoded, question)
