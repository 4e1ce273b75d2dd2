"""The network: embedding layers, feature extraction layers and output layers (the paper's §3)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn

from jointud_plugin.coding.batches import Batch, layout
from jointud_plugin.coding.edits import Guesses
from jointud_plugin.coding.scheme import Scheme
from jointud_plugin.coding.words import Arrays, character_rows, clip, number
from jointud_plugin.modules.characters.base import CharacterEncoder
from jointud_plugin.modules.embedders.base import SentenceEmbedder, WordEmbedder
from jointud_plugin.modules.head import Tensors, rows
from jointud_plugin.modules.layers import Dropout, Linear
from jointud_plugin.modules.lemmas.base import LemmaDecoder, LemmaInput
from jointud_plugin.modules.neighbours import Neighbours
from jointud_plugin.modules.parser import Parser
from jointud_plugin.modules.tags.base import TagHead


class WordInput(nn.Module):
    """Joins all that is known of a word out of context (§3.1), and projects it if `dim` is set."""

    def __init__(
        self,
        characters: CharacterEncoder,
        embedders: dict[str, WordEmbedder],
        dim: int | None,
        dropout: float,
    ) -> None:
        super().__init__()
        self.characters = characters
        self.embedders = nn.ModuleDict(embedders)
        joined = characters.output_dim + sum(e.output_dim for e in embedders.values())
        self.output_dim = dim if dim and joined else joined
        self.projection: nn.Module = nn.Identity()
        if dim and joined:
            self.projection = nn.Sequential(
                Dropout(dropout), Linear(joined, dim), nn.LayerNorm(dim)
            )

    def forward(self, words: Tensors) -> tuple[Tensor, Tensor]:
        """The words' vectors (W, output_dim), and their characters' states (C, state_dim)."""
        states = self.characters(words)
        parts = [embedder(words) for embedder in self.embedders.values()]
        if self.characters.output_dim:
            parts.append(self.characters.pool(states, words))
        if not parts:
            return states.new_zeros(len(words["lengths"]), 0), states
        return self.projection(torch.cat(parts, dim=1)), states


class TorchNetwork(nn.Module):
    """Its methods are the stages that export turns into graphs. It is an Annotator's `Network`."""

    batch_words = 2048

    def __init__(
        self,
        scheme: Scheme,
        words: WordInput,
        sentence_embedder: SentenceEmbedder | None,
        encoder: Seq2SeqEncoder,
        tags: dict[str, TagHead],
        lemma: LemmaDecoder | None,
        parser: Parser | None,
        neighbours: Neighbours | None,
        token_dropout: float,
    ) -> None:
        super().__init__()
        self.scheme = scheme
        self.words = words
        self.sentence_embedder = sentence_embedder
        self.encoder = encoder
        self.tags = nn.ModuleDict(tags)
        self.lemma = lemma
        self.parser = parser
        self.neighbours = neighbours
        self.token_dropout = token_dropout

    @property
    def device(self) -> torch.device:
        return self.words.characters.embedding.weight.device

    def tensors(self, arrays: Arrays) -> Tensors:
        device = self.device
        return {name: torch.from_numpy(values).to(device) for name, values in arrays.items()}

    def encode(self, vectors: Tensor, places: Tensors) -> tuple[Tensor, Tensor | None]:
        """From vectors (N, D) to states (N, H) and, in training, what `neighbours` reads."""
        if self.training and self.token_dropout:
            vectors = vectors * (torch.rand_like(vectors[:, :1]) >= self.token_dropout)
        # Recurrent encoders work a step at a time, so (T, B) in memory spares them two copies.
        slots, found = places["slots"].t(), places["places"]
        inputs = rows(vectors, slots).transpose(0, 1), places["mask"]
        by_step = found.fmod(slots.size(0)) * slots.size(1)
        by_step = by_step + found.div(slots.size(0), rounding_mode="trunc")

        def words(padded: Tensor) -> Tensor:
            return rows(padded.transpose(0, 1).flatten(0, 1), by_step)

        if not (self.training and self.neighbours):
            return words(self.encoder(*inputs)), None
        states, sides = map(words, self.encoder.read(*inputs))
        return states, sides

    def tag_scores(self, states: Tensor, places: Tensors) -> Tensor:
        scores = [head(states, places) for head in self.tags.values()]
        return torch.cat(scores, dim=1) if scores else states[:, :0]

    def forward(
        self, sentences: Sequence[Sequence[str]], unaltered: Sequence[Sequence[str]] = ()
    ) -> "Encoded":
        """If training has altered the words, a sentence embedder reads them `unaltered`."""
        forms = list(map(clip, chain.from_iterable(sentences)))
        distinct = number(list(dict.fromkeys(forms)))
        words = self.scheme.words.encode(list(distinct))
        word_of = np.array([distinct[form] for form in forms])
        vectors, characters = self.words(self.tensors(words))
        vectors = rows(vectors, torch.from_numpy(word_of).to(self.device))
        if self.sentence_embedder:
            vectors = torch.cat([vectors, self.sentence_embedder(unaltered or sentences)], dim=1)
        lengths = list(map(len, sentences))
        places = self.tensors(layout(lengths))
        starts = words["grid"][word_of, 0]
        return Encoded(self, lengths, places, *self.encode(vectors, places), characters, starts)

    def score(self, batches: Sequence[Batch]) -> Iterator["Encoded"]:
        return map(torch.no_grad()(self.__call__), batches)

    def workers(self, threads: int) -> int:
        torch.set_num_threads(threads)
        return 1


@dataclass
class Encoded:
    """N words in context. The heads read it for their losses, and `decode` as `Scores`."""

    network: TorchNetwork
    lengths: list[int]
    layout: Tensors
    states: Tensor
    """(N, H)."""
    directions: Tensor | None
    characters: Tensor
    """The states of the distinct words' characters."""
    starts: np.ndarray
    """(N): where each word's characters begin."""

    def lemma_input(
        self, positions: list[int], texts: list[str], choices: np.ndarray
    ) -> LemmaInput:
        network = self.network
        spelling = network.scheme.words.spell(texts)
        arrays = {
            "characters": character_rows(self.starts[positions], spelling),
            "words": np.array(positions),
            "choices": choices,
        }
        characters, words, tags = network.tensors(arrays).values()
        return LemmaInput(
            texts,
            network.tensors(spelling),
            network.words.characters.embedding,
            rows(self.characters, characters),
            rows(self.states, words),
            tags,
        )

    @torch.no_grad()
    def tags(self) -> np.ndarray:
        return self.network.tag_scores(self.states, self.layout).cpu().numpy()

    @torch.no_grad()
    def lemmas(self, positions: list[int], texts: list[str], choices: np.ndarray) -> Guesses:
        assert self.network.lemma is not None
        return self.network.lemma.guess(self.lemma_input(positions, texts, choices))

    @torch.no_grad()
    def arcs(self) -> list[np.ndarray]:
        assert self.network.parser is not None
        padded = self.network.parser.arcs(self.states, self.layout).cpu().numpy()
        return [arcs[:n, :n] for arcs, n in zip(padded, self.lengths, strict=True)]

    @torch.no_grad()
    def relations(self, heads: np.ndarray) -> np.ndarray:
        assert self.network.parser is not None
        positions = torch.from_numpy(heads).to(self.states.device)
        return self.network.parser.relations(self.states, positions).cpu().numpy()
