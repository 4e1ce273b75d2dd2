"""Any Hugging Face encoder as a sentence embedder: frozen, adapted or fine-tuned."""

import os
from dataclasses import replace
from pathlib import Path

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_global_primary
from torch import Tensor, nn

from jointud_plugin import archive, encoders
from jointud_plugin.coding.batches import Batch
from jointud_plugin.console import say
from jointud_plugin.encoders.pooling import POOLINGS
from jointud_plugin.modules.embedders.base import SentenceEmbedder
from jointud_plugin.modules.huggingface.adapters import Adapters, AdaptingEncoder, EncoderSizes
from jointud_plugin.modules.huggingface.bert_layout import is_bert
from jointud_plugin.modules.huggingface.exporting import export_encoder
from jointud_plugin.modules.huggingface.frozen import FrozenEncoder
from jointud_plugin.modules.huggingface.source import RECORD, EncoderSource, load_without_weights
from jointud_plugin.modules.huggingface.torch_encoder import TorchEncoder
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import Dropout, Linear

_SAMPLE_WORDS = 1000
"""About how much of the training text the rounding to 8 bits is fitted to."""
_STANDARDISING_WORDS = 10_000


@SentenceEmbedder.register("transformer")
class TransformerEmbedder(SentenceEmbedder):
    """Standardises a transformer's `layers`, mixes them by learned weights, and projects the mix.

    `pooling` says which pieces stand for a word: any of "mean", "first" and "last". Each has a mix
    of its own, and the mixes are joined. With `int8`, the archive gets the encoder in 8 bits.
    An encoder that is not fine-tuned is frozen, but for the last `adapter_epochs`.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(
        self,
        inventory: Inventory,
        serialization_dir: str,
        *,
        model_name: str,
        revision: str | None = None,
        layers: list[int] | None = None,
        pooling: list[str] | None = None,
        fine_tune: bool = False,
        adapter_epochs: int = 0,
        adapter_rank: int = 32,
        int8: bool = True,
        dim: int = 256,
        dropout: float = 0.2,
        word_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self._poolings = ["mean"] if pooling is None else list(dict.fromkeys(pooling))
        if not self._poolings or not set(self._poolings) <= set(POOLINGS):
            raise ConfigurationError(f"pooling must be a list of some of {list(POOLINGS)}")
        self._int8 = int8
        self._sample: Batch = []
        folder = Path(serialization_dir, archive.FOLDER)
        source = _pinned_source(folder, model_name, revision, layers, inventory)
        self._source, self._run = source, serialization_dir
        self.encoder: TorchEncoder | FrozenEncoder
        self.adapters, self._adapter_epochs, self._has_adapted = None, adapter_epochs, False
        if adapter_epochs and not fine_tune:
            self.adapters = _adapters(source, adapter_rank, inventory)
        if fine_tune:
            self.encoder = _tunable(folder, source, self._poolings, inventory.trained)
            self.tuned = self.encoder.model  # As an attribute, it is trained and saved.
            width = self.tuned.config.hidden_size
        else:
            files = _exported_files(folder) if inventory.trained else {}
            self.encoder = self._frozen(files)
            exported = self.encoder.exported
            width = exported.dim if exported else source.config().hidden_size
            if inventory.trained and not exported:  # If it is missing, say so before any work.
                self.register_load_state_dict_post_hook(_load_encoder)
        shape = len(self._poolings) * len(source.layers), width
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("deviation", torch.ones(shape))
        self.mix = nn.Parameter(torch.full(shape, 1 / len(source.layers)))
        self.dropout, self.word_dropout = Dropout(dropout), nn.Dropout1d(word_dropout)
        self.projection = Linear(len(self._poolings) * width, dim)
        self.output_dim = dim

    def features(self, sentences: Batch) -> Tensor:
        """(N, poolings * layers, width): the encoder's states, pooled for each word."""
        if isinstance(self.encoder, FrozenEncoder):
            return self.encoder(sentences, self.mix.device)
        return self.encoder(sentences)

    def project(self, features: Tensor) -> Tensor:
        """(N, output_dim), from what `features` gives."""
        scale = self.mix / self.deviation
        by_pooling = len(self._poolings), len(self.mix) // len(self._poolings), self.mix.size(1)
        mixed = (features * scale).reshape(-1, *by_pooling).sum(2)
        mixed = mixed - (self.mean * scale).reshape(by_pooling).sum(1)
        return self.projection(self.word_dropout(self.dropout(mixed.flatten(1))))

    @torch.no_grad()
    def prepare(self, sentences: Batch) -> None:
        """Compute a frozen encoder's features. The first call must have the training data."""
        is_training_data = not self._sample
        if is_training_data:
            self._sample = _spread(sentences, _SAMPLE_WORDS)
        if isinstance(self.encoder, FrozenEncoder):
            if is_training_data and self._int8:
                self.encoder.export(self._sample)
            self.encoder.keep(sentences, self.mix.device)
        if not self.mean.any():  # A model that training goes on from has its own.
            features = self.features(_spread(sentences, _STANDARDISING_WORDS))
            self.mean.copy_(features.mean(0))
            self.deviation.copy_(features.std(0, correction=0) + 1e-3)

    def start_epoch(self, epochs_left: int) -> None:
        """For the last epochs, run the encoder anew on each batch, so that its adapters learn."""
        if self.adapters and epochs_left <= self._adapter_epochs and not self._has_adapted:
            self._has_adapted = True
            say(f"Adapting {self._source.name}, which makes the remaining epochs slower.")
            self.encoder = AdaptingEncoder(self._source, self._poolings, self.adapters)

    def export(self) -> dict[str, bytes]:
        """The archive members that run the encoder without torch; none if it needs torch."""
        if self._has_adapted:  # Training is over, so the adapters can be merged.
            self.encoder, self._has_adapted = self._frozen({}), False
            if self._int8:
                self.encoder.export(self._sample)
        if isinstance(self.encoder, FrozenEncoder):
            return self.encoder.files
        if not self._int8 or not (files := export_encoder(self.encoder, self._sample)):
            return {}
        # Training is over, and the rest of the model is to be checked on what it will be given.
        self.encoder = self._frozen(files)
        return files

    def _frozen(self, files: dict[str, bytes]) -> FrozenEncoder:
        return FrozenEncoder(self._source, self._poolings, self._run, files, self.adapters)


def _load_encoder(embedder: TransformerEmbedder, _: object) -> None:
    if isinstance(embedder.encoder, FrozenEncoder):
        embedder.encoder.in_torch(torch.device("cpu"))


def _adapters(source: EncoderSource, rank: int, inventory: Inventory) -> Adapters | None:
    """The vocabulary keeps their sizes, since a trained model may be far from its encoder."""

    def sizes() -> list[EncoderSizes]:
        if is_bert(config := source.config()):
            return [EncoderSizes.of(config)]
        say(f"This {config.model_type} encoder is not built as BERT is, so it gets no adapters.")
        return []

    known = inventory.derive("adapter_labels", sizes)
    return Adapters(EncoderSizes(*known[-1]), rank) if known else None


def _pinned_source(
    folder: Path, name: str, revision: str | None, layers: list[int] | None, inventory: Inventory
) -> EncoderSource:
    """The encoder that a trained model has recorded, or else the one named, which is recorded."""
    if inventory.trained:
        recorded = EncoderSource.read(folder)
        # The user may have moved it, and named the new folder in the overrides.
        return replace(recorded, name=os.path.abspath(name)) if os.path.isdir(name) else recorded
    if (folder / RECORD).exists():  # A recovered run keeps to the commit that it began with.
        revision = EncoderSource.read(folder).revision
    source = replace(EncoderSource.find(name, revision, layers), plain=inventory.coder.plain)
    if is_global_primary():
        source.write(folder)
    return source


def _tunable(
    folder: Path, source: EncoderSource, poolings: list[str], trained: bool
) -> TorchEncoder:
    """An encoder to fine-tune. The archive gets all of it that is not among the model's weights."""
    stored = folder / archive.ENCODER
    tokenizer, model = load_without_weights(stored) if trained else source.load()
    if not trained and is_global_primary():
        model.config.save_pretrained(stored)
        tokenizer.save_pretrained(stored)
    return TorchEncoder(tokenizer, model, source.layers, poolings, source.plain)


def _exported_files(folder: Path) -> dict[str, bytes]:
    if not (folder / encoders.GRAPH).exists():
        return {}
    return {name: (folder / name).read_bytes() for name in encoders.MEMBERS}


def _spread(sentences: Batch, words: int) -> Batch:
    """Sentences at even intervals, with about this many words in all."""
    return sentences[:: sum(map(len, sentences)) // words + 1]
