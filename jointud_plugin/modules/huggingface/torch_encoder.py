"""Any Hugging Face encoder, run in torch."""

from collections.abc import Sequence
from threading import Lock

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from jointud_plugin.coding.batches import Batch, batches
from jointud_plugin.encoders.pieces import Framing, WindowCutter
from jointud_plugin.encoders.pooling import pool

_MAX_WINDOW = 512
_PIECES_PER_CALL = 1024


class TorchEncoder:
    """Turns sentences into word features, as `ExportedEncoder` does, but with gradients.

    It is not a torch module, so that a frozen encoder stays out of the model's weights.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        model: PreTrainedModel,
        layers: Sequence[int],
        poolings: Sequence[str],
        reads_plain: bool = False,
    ) -> None:
        self.tokenizer, self.model = tokenizer, model
        self.layers, self.poolings = layers, poolings
        self._lock = Lock()
        self.cutter = WindowCutter(self._tokenize, _framing(tokenizer, model), reads_plain)

    def __call__(self, sentences: Batch) -> Tensor:
        """(N, poolings * layers, dim), for the N words of all the sentences end to end."""
        windows = self.cutter(sentences)
        return pool(self.states(windows.ids)[windows.rows], windows.piece_counts, self.poolings)

    def states(self, windows: list[list[int]]) -> Tensor:
        """(pieces, layers, dim), for the pieces of all the windows end to end."""
        lengths = list(map(len, windows))
        shortest_first = sorted(range(len(windows)), key=lengths.__getitem__)
        states: dict[int, Tensor] = {}
        # bfloat16 rounds coarsely enough for the shape of a batch to show in the result.
        max_windows = 1 if self.model.dtype == torch.bfloat16 else None
        for batch in batches(shortest_first, lengths, _PIECES_PER_CALL, max_windows):
            states.update(zip(batch, self._padded([windows[i] for i in batch]), strict=True))
        return torch.cat([states[i][:length] for i, length in enumerate(lengths)]).float()

    def _padded(self, windows: list[list[int]]) -> Tensor:
        rows = [torch.tensor(ids, device=self.model.device) for ids in windows]
        ids = nn.utils.rnn.pad_sequence(rows, True, self.tokenizer.pad_token_id or 0)
        mask = nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], True)
        states = self.model(ids, attention_mask=mask, output_hidden_states=True).hidden_states
        return torch.stack([states[layer] for layer in self.layers], dim=2)

    def _tokenize(self, word: str) -> list[int]:
        with self._lock:  # A fast tokenizer may not be used by two threads at once.
            encoded = self.tokenizer([word], is_split_into_words=True, add_special_tokens=False)
        return encoded["input_ids"]


def _framing(tokenizer: PreTrainedTokenizerBase, model: PreTrainedModel) -> Framing:
    probe = tokenizer("a", return_special_tokens_mask=True)
    ids, is_special = probe["input_ids"], probe["special_tokens_mask"]
    before = ids[: is_special.index(0)]
    after = ids[len(ids) - is_special[::-1].index(0) :]
    # RoBERTa's first two positions are not for text.
    positions = getattr(model.config, "max_position_embeddings", _MAX_WINDOW) - 2
    longest = min(positions, tokenizer.model_max_length, _MAX_WINDOW)
    return Framing(before, after, longest - len(before) - len(after), tokenizer.unk_token_id or 0)
