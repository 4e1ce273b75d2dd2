"""An encoder that training does not change, so that its work is done once and kept."""

import hashlib
import zipfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import IO

import torch
from torch import Tensor
from tqdm import tqdm

from jointud_plugin import encoders
from jointud_plugin.cache import cached
from jointud_plugin.coding.batches import Batch
from jointud_plugin.console import say
from jointud_plugin.modules.huggingface.adapters import Adapters
from jointud_plugin.modules.huggingface.bert_layout import read_bert
from jointud_plugin.modules.huggingface.exporting import export_encoder
from jointud_plugin.modules.huggingface.source import EncoderSource
from jointud_plugin.modules.huggingface.torch_encoder import TorchEncoder
from jointud_plugin.modules.layers import has_fast_bfloat16

_SENTENCES_PER_STEP = 128


class FrozenEncoder:
    """Gives the features of sentences: kept ones, or else from the exported graph, or from torch.

    Training on a CPU thus sees the very features that the exported model will be given.
    """

    def __init__(
        self,
        source: EncoderSource,
        poolings: Sequence[str],
        run: str,
        files: Mapping[str, bytes],
        adapters: Adapters | None = None,
    ) -> None:
        """`adapters` are merged into the encoder, as they are when it is loaded."""
        self._source, self._poolings, self._run, self._adapters = source, poolings, run, adapters
        self.files = dict(files)
        """The exported encoder's archive members, if it has been exported."""
        self.exported = encoders.open_encoder(files)
        self._in_torch: TorchEncoder | None = None
        self._kept: dict[tuple[str, ...], Tensor] = {}

    def __call__(self, sentences: Batch, device: torch.device) -> Tensor:
        """(N, poolings * layers, dim), for the N words of all the sentences end to end."""
        kept = [self._kept.get(tuple(sentence)) for sentence in sentences]
        missing = [s for s, features in zip(sentences, kept, strict=True) if features is None]
        computed = iter(self._compute(missing, device).split(_lengths(missing)) if missing else ())
        return torch.cat([next(computed) if k is None else k.to(device) for k in kept]).float()

    def export(self, sample: Batch) -> None:
        """Round the encoder to 8 bits, if it can be, and use it in that form from now on."""

        def write(file: IO[bytes]) -> None:
            say(f"Rounding {self._source.name} to 8 bits.")
            with zipfile.ZipFile(file, "w") as bundle:
                for name, data in export_encoder(self._load(), sample).items():
                    bundle.writestr(name, data)

        with zipfile.ZipFile(self._cached("encoder", _key(sample), write)) as bundle:
            self.files = {name: bundle.read(name) for name in bundle.namelist()}
        self.exported = encoders.open_encoder(self.files)

    def keep(self, sentences: Batch, device: torch.device) -> None:
        """Compute these sentences' features into a file, for later calls to read."""
        if all(tuple(sentence) in self._kept for sentence in sentences):
            return
        graph = self.files[encoders.GRAPH] if self._runs_exported(device) else b""
        key = [hashlib.sha256(graph).hexdigest(), *_key(sentences)]
        path = self._cached("features", key, partial(self._write, sentences, device))
        values = torch.from_file(str(path), size=path.stat().st_size // 2, dtype=torch.bfloat16)
        lengths = _lengths(sentences)
        features = values.view(sum(lengths), len(self._poolings) * len(self._source.layers), -1)
        self._kept.update(zip(map(tuple, sentences), features.split(lengths), strict=True))

    def in_torch(self, device: torch.device) -> TorchEncoder:
        """The encoder before any rounding, loaded when first needed."""
        self._in_torch = self._in_torch or self._load()
        dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
        model = self._in_torch.model
        if (model.device, model.dtype) != (device, dtype):
            model.to(device, dtype)
        return self._in_torch

    def _load(self) -> TorchEncoder:
        source = self._source
        encoder = TorchEncoder(*source.load(), source.layers, self._poolings, source.plain)
        if self._adapters:
            self._adapters.merge_into(read_bert(encoder.model))
        return encoder

    def _cached(self, kind: str, key: list[str], make: Callable[[IO[bytes]], None]) -> Path:
        """No other run has the same adapters, once they have learned."""
        learned = self._adapters.digest() if self._adapters else ""
        key = [self._source.to_json(), learned, *self._poolings, *key]
        return cached(self._run, kind, key, make, shared=not learned)

    def _runs_exported(self, device: torch.device) -> bool:
        return self.exported is not None and device.type == "cpu"

    def _write(self, sentences: Batch, device: torch.device, file: IO[bytes]) -> None:
        say(f"Running {self._source.name} once over {len(sentences):,} sentences.")
        starts = range(0, len(sentences), _SENTENCES_PER_STEP)
        steps = [sentences[start : start + _SENTENCES_PER_STEP] for start in starts]
        # The graph runs on one core, whereas torch spreads each step over all that it has.
        with ThreadPool(torch.get_num_threads() if self._runs_exported(device) else 1) as threads:
            computed = threads.imap(partial(self._compute, device=device), steps)
            for features in tqdm(computed, total=len(steps)):
                file.write(features.bfloat16().cpu().view(torch.uint8).numpy().tobytes())

    @torch.no_grad()
    def _compute(self, sentences: Batch, device: torch.device) -> Tensor:
        if self.exported and self._runs_exported(device):
            return torch.from_numpy(self.exported(sentences))
        with torch.autocast("cpu", enabled=False):
            return self.in_torch(device)(sentences)


def _key(sentences: Batch) -> list[str]:
    return list(map("\t".join, sentences))


def _lengths(sentences: Batch) -> list[int]:
    return list(map(len, sentences))
