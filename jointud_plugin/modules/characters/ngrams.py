"""Character n-grams, which give a small network a memory for morphemes."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from jointud_plugin.coding.words import Spelling, clip
from jointud_plugin.modules.head import to_tensors
from jointud_plugin.modules.inventory import Inventory

_MULTIPLIERS = (7919, 104729, 1299709, 15485863, 32452843, 49979687, 67867967, 86028121, 982451653)
_BUCKETS = 262_139
_SCALE = 3.0
"""As for words: a row is updated only in the batches that have it."""
_DROPOUT = 0.4


class NgramEmbedding(nn.Module):
    """For each character, the sum of a vector for each window of the given `widths` around it.

    Only n-grams that several words have get one. The others would let training words be learned
    by heart, and leave the network unprepared for new words, which have none of them.
    """

    row_of: Tensor

    def __init__(self, inventory: Inventory, widths: Sequence[int], rows: int, dim: int) -> None:
        super().__init__()
        if not all(0 < width <= len(_MULTIPLIERS) for width in widths):
            raise ValueError(f"ngrams are widths from 1 to {len(_MULTIPLIERS)}")
        self._widths = sorted(widths)
        buckets = inventory.derive("ngram_labels", lambda: self._commonest(inventory, rows))
        row_of = torch.zeros(_BUCKETS, dtype=torch.int32)
        row_of[buckets] = torch.arange(1, len(buckets) + 1, dtype=torch.int32)
        self.register_buffer("row_of", row_of, persistent=False)
        self.table = nn.Embedding(len(buckets) + 1, dim, padding_idx=0)
        nn.init.zeros_(self.table.weight)
        self._scale = _SCALE

    def fold(self) -> None:
        """Before export: multiply the table by its scale, once."""
        self.table.weight.data, self._scale = self._scale * self.table.weight.data, 1.0

    def forward(self, onto: Tensor, ids: Tensor, before: Tensor, after: Tensor) -> Tensor:
        """Add to `onto` (C, dim). The others (C) are as `distances` gives them."""
        for buckets in self._buckets(ids, before, after):
            vectors = self.table(self.row_of[buckets])
            if self.training:
                kept = torch.rand_like(vectors[:, :1]) >= _DROPOUT
                vectors = vectors * (kept / (1 - _DROPOUT))
            onto = onto + (vectors if self._scale == 1 else self._scale * vectors)
        return onto

    def _buckets(self, ids: Tensor, before: Tensor, after: Tensor) -> Iterator[Tensor]:
        """For each width, the hash (C) of the window around each character."""
        reach = self._widths[-1] // 2
        padded, hashed = nn.functional.pad(ids, (reach, reach)), torch.zeros_like(ids)
        for width, multiplier in enumerate(_MULTIPLIERS[: self._widths[-1]], 1):
            offset = width // 2 * (1 if width % 2 else -1)  # 0, -1, 1, -2, 2 and so on.
            inside = (before >= -offset) if offset < 0 else (after > offset)
            shifted = padded[reach + offset : (offset - reach) or None]
            hashed = hashed + (shifted * inside.long() + 1) * multiplier
            if width in self._widths:
                yield hashed % _BUCKETS

    def _commonest(self, inventory: Inventory, rows: int) -> list[int]:
        coder = inventory.coder
        words = {coder.letters(clip(entry.form.lower())) for entry in inventory.analyses}
        spelling = to_tensors(coder.spell(list(words)), torch.device("cpu"))
        ids, before, after = distances(spelling)
        occurrences = torch.cat(
            [buckets[after > 0] for buckets in self._buckets(ids, before, after)]
        )
        counts, buckets = torch.bincount(occurrences).sort(descending=True, stable=True)
        return buckets[counts > 1][:rows].tolist()


def distances(spelling: Spelling) -> tuple[Tensor, Tensor, Tensor]:
    """The characters (C), how many precede each in its word, and how far off its padding is."""
    after = spelling.remaining
    return spelling.characters, spelling.lengths[spelling.owner] - after, after
