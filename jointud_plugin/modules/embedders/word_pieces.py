"""A Hugging Face encoder's view of words: its layers' states, averaged over each word's pieces."""

from collections.abc import Iterator, Sequence
from itertools import chain
from threading import Lock
from typing import NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from jointud_plugin.coding.batches import batches
from jointud_plugin.coding.words import clip

_MAX_WINDOW = 512


class Window(NamedTuple):
    sentence: int
    ids: list[int]
    kept: slice
    """The pieces that take their states from this window. The others are context."""


class WordPieces:
    """Not a torch module, so that a frozen encoder stays out of the archive."""

    def __init__(
        self, tokenizer: PreTrainedTokenizerBase, encoder: PreTrainedModel, layers: Sequence[int]
    ) -> None:
        self.tokenizer, self.encoder, self._layers = tokenizer, encoder, layers
        probe = tokenizer("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self._before = ids[: special.index(0)]
        self._after = ids[len(ids) - special[::-1].index(0) :]
        # RoBERTa's first two positions are not for text.
        positions = getattr(encoder.config, "max_position_embeddings", _MAX_WINDOW) - 2
        longest = min(positions, tokenizer.model_max_length, _MAX_WINDOW)
        self._size = longest - len(self._before) - len(self._after)
        self._lock = Lock()

    def __call__(self, sentences: Sequence[Sequence[str]], pieces_per_call: int) -> list[Tensor]:
        """For each sentence, (words, layers, dim)."""
        pieces = [self._pieces(sentence) for sentence in sentences]
        windows = [
            w for i, words in enumerate(pieces) for w in self._windows(i, list(chain(*words)))
        ]
        lengths = [len(window.ids) for window in windows]
        states: dict[int, Tensor] = {}
        for batch in batches(
            sorted(range(len(windows)), key=lengths.__getitem__), lengths, pieces_per_call
        ):
            found = self._run([windows[index].ids for index in batch])
            states.update((i, own[windows[i].kept]) for i, own in zip(batch, found, strict=True))
        parts: list[list[Tensor]] = [[] for _ in sentences]
        for index, window in enumerate(windows):
            parts[window.sentence].append(states[index])
        return [_average(torch.cat(own), words) for own, words in zip(parts, pieces, strict=True)]

    def _pieces(self, sentence: Sequence[str]) -> list[list[int]]:
        with self._lock:  # A fast tokenizer may not be used by two threads at once.
            words = [[clip(form)] for form in sentence]
            found = self.tokenizer(words, is_split_into_words=True, add_special_tokens=False)
        return [ids or [self.tokenizer.unk_token_id or 0] for ids in found["input_ids"]]

    def _windows(self, sentence: int, ids: list[int]) -> Iterator[Window]:
        """Overlapping, so that no piece is kept from within an eighth of a window's cut edge."""
        margin, done = self._size // 8, 0
        while done < len(ids):
            start = max(0, min(done - margin, len(ids) - self._size))
            stop = start + self._size
            end = len(ids) if stop >= len(ids) else stop - margin
            shift = len(self._before) - start
            framed = self._before + ids[start:stop] + self._after
            yield Window(sentence, framed, slice(done + shift, end + shift))
            done = end

    def _run(self, windows: list[list[int]]) -> Tensor:
        rows = [torch.tensor(ids, device=self.encoder.device) for ids in windows]
        ids = nn.utils.rnn.pad_sequence(rows, True, self.tokenizer.pad_token_id or 0)
        mask = nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], True)
        states = self.encoder(ids, attention_mask=mask, output_hidden_states=True).hidden_states
        return torch.stack([states[layer] for layer in self._layers], dim=2)


def _average(states: Tensor, words: list[list[int]]) -> Tensor:
    counts = torch.tensor([len(ids) for ids in words], device=states.device)
    sums = states.new_zeros(len(words), *states.shape[1:], dtype=torch.float32)
    sums = sums.index_add(0, torch.repeat_interleave(counts), states.float())
    return sums / counts.view(-1, 1, 1)
