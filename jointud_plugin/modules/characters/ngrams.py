"""Hashed character n-grams, which give a small network a memory for morphemes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_MULTIPLIERS = (7919, 104729, 1299709, 15485863, 32452843, 49979687, 67867967, 86028121, 982451653)
_SCALE = 3.0
"""As for words: a row is updated only in the batches that have it."""
_DROPOUT = 0.3


class NgramEmbedding(nn.Module):
    """For each character, the sum of a vector for each window of the given `widths` around it."""

    def __init__(self, widths: Sequence[int], rows: int, dim: int) -> None:
        super().__init__()
        if not all(0 < width <= len(_MULTIPLIERS) for width in widths):
            raise ValueError(f"ngrams are widths from 1 to {len(_MULTIPLIERS)}")
        self._widths = sorted(widths)
        self.table = nn.Embedding(rows, dim)
        nn.init.zeros_(self.table.weight)
        self._scale = _SCALE

    def fold(self) -> None:
        self.table.weight.data, self._scale = self._scale * self.table.weight.data, 1.0

    def forward(self, onto: Tensor, ids: Tensor, before: Tensor, after: Tensor) -> Tensor:
        """Add to `onto` (C, dim). `before` and `after` (C) count the word's other characters."""
        reach = self._widths[-1] // 2
        padded, hashed = nn.functional.pad(ids, (reach, reach)), torch.zeros_like(ids)
        for width, multiplier in enumerate(_MULTIPLIERS[: self._widths[-1]], 1):
            offset = width // 2 * (1 if width % 2 else -1)  # 0, -1, 1, -2, 2 and so on.
            inside = (before >= -offset) if offset < 0 else (after >= offset)
            shifted = padded[reach + offset : (offset - reach) or None]
            hashed = hashed + (shifted * inside.long() + 1) * multiplier
            if width in self._widths:
                vectors = self.table(hashed % self.table.num_embeddings)
                if self.training:
                    kept = torch.rand_like(vectors[:, :1]) >= _DROPOUT
                    vectors = vectors * (kept / (1 - _DROPOUT))
                onto = onto + (vectors if self._scale == 1 else self._scale * vectors)
        return onto
