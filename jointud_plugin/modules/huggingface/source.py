"""Finding and loading a Hugging Face encoder, in a folder or on the hub."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoTokenizer

from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import write_text

RECORD = "encoder.json"
_MODEL_FILE_ENDINGS = {".bin", ".codes", ".json", ".model", ".safetensors", ".txt"}
_SAFE: dict[str, Any] = {"trust_remote_code": False}


@dataclass(frozen=True)
class EncoderSource:
    """Exactly which encoder a model was trained on. The archive keeps this as `RECORD`."""

    name: str
    """A repository on the hub, or a folder's absolute path."""
    revision: str | None
    """The repository's commit."""
    layers: list[int]
    digest: str | None = None
    """Of the folder's files."""
    plain: bool = False
    """Whether it reads words without their typography."""

    @classmethod
    def find(cls, name: str, revision: str | None, layers: list[int] | None) -> EncoderSource:
        """Pin down what `name` holds now. Without `layers`, the last layer is used."""
        digest = None
        with _explaining_failure(name, revision):
            if os.path.isdir(name):
                name, revision, digest = os.path.abspath(name), None, _digest(name)
                config_file = Path(name, "config.json")
            else:
                config_file = Path(
                    transformers.utils.cached_file(name, "config.json", revision=revision)
                )
                revision = config_file.parent.name
            depth = AutoConfig.from_pretrained(config_file, **_SAFE).num_hidden_layers
        layers = layers or [depth]
        if not 0 <= min(layers) <= max(layers) <= depth:
            raise JointUDError(f"{name} has layers 0 to {depth}, not {layers}")
        return cls(name, revision, layers, digest)

    @classmethod
    def read(cls, folder: Path) -> EncoderSource:
        """The record in an archive's own folder."""
        return cls(**json.loads((folder / RECORD).read_text("utf-8")))

    def write(self, folder: Path) -> None:
        """Put the record in an archive's own folder."""
        folder.mkdir(parents=True, exist_ok=True)
        write_text(folder / RECORD, [self.to_json()])

    def to_json(self) -> str:
        """The record as text. It changes whenever the encoder does."""
        return json.dumps(asdict(self))

    def config(self) -> transformers.PretrainedConfig:
        """The encoder's configuration, cut off after the last layer in use."""
        with _explaining_failure(self.name, self.revision):
            config = AutoConfig.from_pretrained(self.name, revision=self.revision, **_SAFE)
        config.num_hidden_layers = max(*self.layers, 1)
        return config

    def load(self) -> tuple[transformers.PreTrainedTokenizerBase, transformers.PreTrainedModel]:
        """The tokenizer and the pretrained model. Goes online only for what is not yet cached."""
        if self.digest and os.path.isdir(self.name) and _digest(self.name) != self.digest:
            raise JointUDError(
                f"the encoder in {self.name} has changed since the model was trained on it; "
                "put the earlier one back, or train again"
            )
        # Or, for weights in a `.bin` file, transformers asks a service on the hub to convert them.
        os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
        transformers.logging.set_verbosity_error()  # It lists the weights of the layers left out.
        transformers.logging.set_tqdm_hook(_without_bar)  # Downloads keep their own bars.
        with suppress(OSError, ValueError):
            return self._load(local_files_only=True)
        with _explaining_failure(self.name, self.revision):
            return self._load(local_files_only=False)

    def _load(self, local_files_only: bool) -> tuple[Any, Any]:
        options = _SAFE | {"revision": self.revision, "local_files_only": local_files_only}
        tokenizer = _tokenizer(self.name, options)
        model = AutoModel.from_pretrained(
            self.name, config=self.config(), dtype=torch.float32, **options
        )
        return tokenizer, model


def load_without_weights(
    folder: Path,
) -> tuple[transformers.PreTrainedTokenizerBase, transformers.PreTrainedModel]:
    """A fine-tuned encoder's tokenizer and model, for the archive's weights to be loaded into."""
    config = AutoConfig.from_pretrained(folder, **_SAFE)
    return _tokenizer(str(folder), _SAFE), AutoModel.from_config(config, **_SAFE).float()


def _tokenizer(name: str, options: dict[str, Any]) -> transformers.PreTrainedTokenizerBase:
    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    if getattr(tokenizer, "add_prefix_space", None) is False:  # Byte-level, as in RoBERTa.
        tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True, **options)
    # Where the files are missing, transformers makes up a tokenizer that knows no text.
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise OSError("its tokenizer's files are missing")
    return tokenizer


def _without_bar(make_bar: Any, arguments: tuple, options: dict[str, Any]) -> Any:
    return make_bar(*arguments, **options | {"disable": True})


def _digest(folder: str) -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(folder).iterdir()):
        if path.suffix in _MODEL_FILE_ENDINGS and path.is_file():
            with path.open("rb") as file:
                digest.update(os.fsencode(path.name) + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


@contextmanager
def _explaining_failure(name: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        problem = (
            "could not be loaded"
            if os.path.isdir(name)
            else "is not a folder or in the Hugging Face cache, and could not be downloaded"
        )
        raise JointUDError(
            f"the model needs the encoder {name}{f' at revision {revision}' if revision else ''}, "
            f"which {problem} ({str(error).splitlines()[0][:200]})"
        ) from error
