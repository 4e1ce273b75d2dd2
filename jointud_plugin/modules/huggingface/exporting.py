"""Making the files from which an encoder runs without torch."""

import json

import numpy as np
import torch
from torch import Tensor, nn

from jointud_plugin import encoders
from jointud_plugin.coding.batches import Batch
from jointud_plugin.console import say
from jointud_plugin.encoders.exported import ExportedEncoder, piece_vector_type
from jointud_plugin.encoders.pooling import pool
from jointud_plugin.modules.huggingface.bert_layout import Bert, is_bert, read_bert
from jointud_plugin.modules.huggingface.integer_graph import InputRange, integer_graph
from jointud_plugin.modules.huggingface.torch_encoder import TorchEncoder

_MAX_ERROR = 0.3
"""The most that rounding may change the features, in their standard deviations."""
_RANDOM_WINDOWS = 16
_RANDOM_WINDOW_SIZE = 30
_TABLE_ROWS_PER_STEP = 4096


@torch.no_grad()
def export_encoder(encoder: TorchEncoder, sample: Batch) -> dict[str, bytes]:
    """The encoder's archive members; none, and a word on why, if it has to run in torch.

    `sample` is some text of the kind that it will read, to which the rounding is fitted.
    """
    config = encoder.model.config
    if not is_bert(config):
        return _refused(f"This {config.model_type} encoder is not built as BERT is")
    if not encoder.tokenizer.is_fast:
        return _refused("This encoder's tokenizer needs the `transformers` package")
    bert, windows = read_bert(encoder.model), encoder.cutter(sample)
    states, ranges = _observe(encoder, bert, windows.ids + _random_windows(encoder, bert))
    settings = {
        "layers": encoder.layers,
        "pooling": encoder.poolings,
        "dim": config.hidden_size,
        "framing": encoder.cutter.framing._asdict(),
        "plain": encoder.cutter.reads_plain,
    }
    files = {
        encoders.GRAPH: integer_graph(bert, encoder.layers, ranges),
        encoders.PIECES: _piece_table(bert.pieces),
        encoders.TOKENIZER: encoder.tokenizer.backend_tokenizer.to_str().encode(),
        encoders.SETTINGS: json.dumps(settings).encode(),
    }
    exact = pool(states.cpu().numpy()[windows.rows], windows.piece_counts, encoder.poolings)
    errors = ExportedEncoder(files)(sample) - exact
    # Against the features' own spread, unless the sample is too small to have one.
    spread = np.maximum(exact.std(axis=0), 0.1 * exact.std())
    if not np.sqrt(np.mean((errors / spread) ** 2)) <= _MAX_ERROR:
        return _refused("This encoder loses too much when it is rounded to 8 bits")
    return files


def _refused(reason: str) -> dict[str, bytes]:
    say(f"{reason}, so the model will run in torch.")
    return {}


def _random_windows(encoder: TorchEncoder, bert: Bert) -> list[list[int]]:
    """Pieces of every script, so that the grids are wide enough for text unlike the sample."""
    before, after, size, _ = encoder.cutter.framing
    shape = _RANDOM_WINDOWS, min(size, _RANDOM_WINDOW_SIZE)
    # Vocabularies start with their commonest pieces, and this draws those most often.
    ids = len(bert.pieces) ** np.random.default_rng(0).random(shape)
    return [before + window + after for window in ids.astype(int).tolist()]


def _observe(
    encoder: TorchEncoder, bert: Bert, windows: list[list[int]]
) -> tuple[Tensor, dict[nn.Module, InputRange]]:
    """The windows' states, and the inputs' ranges for the layers that round on a fixed grid."""
    inputs: dict[nn.Module, list[Tensor]] = {
        linear: [] for layer in bert.layers for linear in (layer.query, layer.expansion)
    }

    def record(linear: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        inputs[linear].append(arguments[0].flatten(0, 1))

    hooks = [linear.register_forward_pre_hook(record) for linear in inputs]
    states = encoder.states(windows)
    for hook in hooks:
        hook.remove()
    ranges = {}
    for linear, recorded in inputs.items():
        rows = torch.cat(recorded).cpu().numpy()
        mean = rows.mean(axis=0)
        ranges[linear] = InputRange(mean, np.abs(rows - mean).max(axis=0))
    return states, ranges


def _piece_table(vectors: Tensor) -> bytes:
    """Each piece's vector in 8 bits, with its own step."""
    table = np.empty(len(vectors), piece_vector_type(vectors.size(1)))
    for start in range(0, len(vectors), _TABLE_ROWS_PER_STEP):
        rows = slice(start, start + _TABLE_ROWS_PER_STEP)
        values = vectors[rows].detach().cpu().numpy()
        steps = np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-8) / 127
        table["step"][rows], table["values"][rows] = steps, np.round(values / steps)
    return table.tobytes()
