"""Any Hugging Face encoder as a sentence embedder, frozen or fine-tuned."""

import json
import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import IO, Any, Optional

import torch
import transformers
from allennlp.common.util import is_global_primary
from torch import Tensor, nn
from tqdm import tqdm
from transformers import AutoConfig, AutoModel, AutoTokenizer

from jointud_plugin import archive
from jointud_plugin.cache import cached
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.modules.embedders.base import SentenceEmbedder
from jointud_plugin.modules.embedders.word_pieces import WordPieces
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import Dropout, FrozenLinear, Linear, has_fast_bfloat16
from jointud_plugin.ud.files import write_text

_RECORD = "encoder.json"
_PIECES_PER_CALL = 1024
_SENTENCES_PER_STEP = 256
_SAFE: dict[str, Any] = {"trust_remote_code": False}


@SentenceEmbedder.register("transformer")
class TransformerEmbedder(SentenceEmbedder):
    """Standardises the chosen layers, mixes them by learned weights, and projects the mix."""

    mean: Tensor
    deviation: Tensor

    def __init__(
        self,
        inventory: Inventory,
        serialization_dir: str,
        *,
        model_name: str,
        revision: Optional[str] = None,
        layers: Optional[list[int]] = None,
        fine_tune: bool = False,
        dim: int = 256,
        dropout: float = 0.2,
        word_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self._run = serialization_dir
        self._pieces, self._record = _open(
            Path(serialization_dir, archive.FOLDER),
            model_name,
            revision,
            layers,
            fine_tune,
            inventory.trained,
        )
        self.tuned = self._pieces.encoder if fine_tune else None
        if not fine_tune:
            FrozenLinear.replace_in(self._pieces.encoder)
        shape = len(self._record["layers"]), self._pieces.encoder.config.hidden_size
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("deviation", torch.ones(shape))
        self.mix = nn.Parameter(torch.full(shape, 1 / shape[0]))
        self.dropout, self.word_dropout = Dropout(dropout), nn.Dropout1d(word_dropout)
        self.projection = Linear(shape[1], dim)
        self.output_dim = dim
        self._features: dict[tuple[str, ...], Tensor] = {}
        self._placed: torch.device | None = None

    def forward(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        features = (
            self._pieces(sentences, _PIECES_PER_CALL) if self.tuned else self._frozen(sentences)
        )
        scale = self.mix / self.deviation
        mixed = (torch.cat(features).to(scale) * scale).sum(1) - (self.mean * scale).sum(0)
        return self.projection(self.word_dropout(self.dropout(mixed)))

    def prepare(self, sentences: Sequence[Sequence[str]]) -> None:
        if self.tuned:
            features = torch.cat(self._compute(sentences[:_SENTENCES_PER_STEP], _PIECES_PER_CALL))
        else:
            key = chain([json.dumps(self._record)], map("\t".join, sentences))
            path = cached(self._run, "features", key, lambda file: self._store(sentences, file))
            features = torch.load(path, mmap=True, weights_only=True)
            for sentence, own in zip(
                sentences, features.split(list(map(len, sentences))), strict=True
            ):
                self._features[tuple(sentence)] = own
        if not self.mean.any():  # The first call, which has the training data.
            sample = features[:: len(features) // 10_000 + 1].float()
            self.mean.copy_(sample.mean(0))
            self.deviation.copy_(sample.std(0, correction=0) + 1e-3)

    def _store(self, sentences: Sequence[Sequence[str]], file: IO[bytes]) -> None:
        say(f"Running {self._record['name']} once over {len(sentences):,} sentences.")
        features = torch.empty(sum(map(len, sentences)), *self.mix.shape, dtype=torch.bfloat16)
        targets = features.split(list(map(len, sentences)))
        order = sorted(range(len(sentences)), key=lambda index: len(sentences[index]))
        for start in tqdm(range(0, len(order), _SENTENCES_PER_STEP)):
            step = order[start : start + _SENTENCES_PER_STEP]
            found = self._compute([sentences[index] for index in step], _PIECES_PER_CALL)
            for index, own in zip(step, found, strict=True):
                targets[index].copy_(own)
        torch.save(features, file)

    def _frozen(self, sentences: Sequence[Sequence[str]]) -> list[Tensor]:
        found = [self._features.get(tuple(sentence)) for sentence in sentences]
        # bfloat16 rounds coarsely enough for the shape of a batch to show in the result.
        per_call = 1 if has_fast_bfloat16(self.mix.device) else _PIECES_PER_CALL
        missing = [sentence for sentence, own in zip(sentences, found, strict=True) if own is None]
        computed = iter(self._compute(missing, per_call))
        return [next(computed) if own is None else own.to(self.mix.device) for own in found]

    @torch.no_grad()
    def _compute(self, sentences: Sequence[Sequence[str]], pieces_per_call: int) -> list[Tensor]:
        device = self.mix.device
        if not self.tuned and self._placed != device:
            self._pieces.encoder.to(device, torch.bfloat16 if has_fast_bfloat16(device) else None)
            self._placed = device
        with torch.autocast("cpu", enabled=False):
            return self._pieces(sentences, pieces_per_call)


def _open(
    folder: Path,
    name: str,
    revision: str | None,
    layers: list[int] | None,
    tune: bool,
    trained: bool,
) -> tuple[WordPieces, dict[str, Any]]:
    """The encoder, up to the last layer in use, and the record of it that the archive keeps."""
    transformers.logging.set_verbosity_error()  # It lists the weights of the layers left out.
    name = os.path.abspath(name) if os.path.isdir(name) else name
    if (folder / _RECORD).exists():
        record = json.loads((folder / _RECORD).read_text("utf-8"))
        name, revision = name if os.path.isdir(name) else record["name"], record["revision"]
    stored = tune and trained
    source = str(folder / archive.ENCODER) if stored else name
    options = _SAFE | ({} if stored else {"revision": revision})
    try:
        config = AutoConfig.from_pretrained(source, **options)
        layers = layers or [config.num_hidden_layers]
        if not 0 <= min(layers) <= max(layers) <= config.num_hidden_layers:
            raise JointUDError(f"{name} has layers 0 to {config.num_hidden_layers}, not {layers}")
        config.num_hidden_layers = max(*layers, 1)
        record = {"name": name, "revision": config._commit_hash or revision, "layers": layers}
        tokenizer = AutoTokenizer.from_pretrained(source, **options)
        if getattr(tokenizer, "add_prefix_space", None) is False:  # Byte-level, as in RoBERTa.
            tokenizer = AutoTokenizer.from_pretrained(source, add_prefix_space=True, **options)
        if stored:
            encoder = AutoModel.from_config(config, **_SAFE)
        else:
            encoder = AutoModel.from_pretrained(source, config=config, **options)
    except (OSError, ValueError) as error:
        raise JointUDError(
            f"the model needs the encoder {name}{f' at revision {revision}' if revision else ''}, "
            "which is not a folder or in the Hugging Face cache, and could not be downloaded "
            f"({str(error).splitlines()[0][:200]})"
        ) from error
    if not trained and is_global_primary():
        folder.mkdir(exist_ok=True)
        write_text(folder / _RECORD, [json.dumps(record)])
        if tune:
            config.save_pretrained(folder / archive.ENCODER)
            tokenizer.save_pretrained(folder / archive.ENCODER)
    return WordPieces(tokenizer, encoder.requires_grad_(tune), layers), record
