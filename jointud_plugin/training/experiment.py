"""An experiment file and the command line, as one checked configuration."""

import contextlib
import io
import json
import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.params import parse_overrides, with_overrides

import jointud_plugin.plugin  # noqa: F401
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.treebanks import find_treebank

Config = dict[str, Any]

_UNKNOWN_NAME = re.compile(
    "Extra parameters|unexpected keyword|no setting|not in acceptable choices"
)
_READ_BY_ALLENNLP = (
    "distributed",
    "evaluation",
    "include_in_archive",
    "numpy_seed",
    "pytorch_seed",
    "random_seed",
)


class UnknownSetting(JointUDError):
    """A name that nothing takes, as against a value that does not suit."""


@dataclass
class Sources:
    """The files that the command line may name."""

    treebank: str | None = None
    dev: str | None = None
    vectors: str | None = None
    udpipe: str | None = None
    from_model: str | None = None


def read_jsonnet(path: str, overrides: str = "") -> Config:
    if not os.path.isfile(path):
        raise JointUDError(f"{path}: No such file (`jointud init DIR` writes out the experiments)")
    with _plain_errors(path):
        config = Params.from_file(path).as_dict(quiet=True)
    with _plain_errors("--overrides"):
        changes = parse_overrides(overrides)
    return overridden(config, changes)


def overridden(config: Config, changes: Config) -> Config:
    """A copy of `config`, with new values at some dotted keys."""
    for key, value in changes.items():
        try:
            config = with_overrides(config, {key: value})
        except (ValueError, KeyError) as error:
            raise UnknownSetting(f"the experiment has no setting {key}") from error
    return json.loads(json.dumps(config))


def with_sources(config: Config, sources: Sources) -> Config:
    config = overridden(config, {})
    if sources.treebank:
        train, dev, _ = find_treebank(Path(sources.treebank))
        config |= {"train_data_path": str(train), "validation_data_path": dev and str(dev)}
    if sources.dev:
        config["validation_data_path"] = sources.dev
    if not (path := config.get("train_data_path")):
        raise JointUDError("this experiment has no treebank of its own: name one with --treebank")
    if not config.get("validation_data_path"):
        config["train_data_path"] = {"path": path, "part": "train"}
        config["validation_data_path"] = {"path": path, "part": "held_out"}
    if sources.vectors:
        embedders = config["model"]["embedders"] = config["model"].get("embedders") or {}
        part = next(_pretrained(config), None) or embedders.setdefault(
            "vectors", {"type": "pretrained"}
        )
        part["pretrained_file"] = sources.vectors
    if sources.udpipe:
        config["udpipe"] = {"file": sources.udpipe}
    if sources.from_model:
        config["from_model"] = sources.from_model
    if model := config.get("from_model"):
        config["vocabulary"] = config.get("vocabulary", {}) | {"type": "from_model", "model": model}
    if distributed := config.get("distributed"):
        # A batch may have no gold value for some head.
        distributed.setdefault("ddp_accelerator", {"type": "torch", "find_unused_parameters": True})
    return config


def announce_held_out(config: Config) -> None:
    if isinstance(config["validation_data_path"], dict):
        say(
            "No dev file: every tenth training sentence is held out to choose the best epoch "
            "(with fewer than ten, the training data itself serves)."
        )


def check(config: Config) -> None:
    """Read the data and build everything once, so that a fault shows before any file is touched."""
    trial = overridden({k: v for k, v in config.items() if k not in _READ_BY_ALLENNLP}, {})
    for part in _pretrained(trial):  # Gigabytes, which are not worth reading twice.
        file = part.get("pretrained_file")
        if file and "://" not in file and not os.path.exists(file):
            raise JointUDError(f"{file}: No such file")
        part["pretrained_file"] = None
    if trial.get("from_model") and any(_pretrained(config)):
        trial["from_model"] = None
    if isinstance(trial.get("trainer"), dict):
        trial["trainer"]["cuda_device"] = -1
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        with _plain_errors("the experiment's settings"):
            training = TrainModel.from_params(Params(trial), serialization_dir=folder, local_rank=0)
        for callback in training.trainer._callbacks:
            getattr(callback, "close", lambda: None)()


def _pretrained(config: Config) -> Iterator[Config]:
    embedders = (config.get("model") or {}).get("embedders") or {}
    return (
        part
        for part in embedders.values()
        if isinstance(part, dict) and part.get("type") == "pretrained"
    )


@contextlib.contextmanager
def _plain_errors(source: str) -> Iterator[None]:
    """jsonnet and `FromParams` report a user's slip with exceptions of many kinds."""
    try:
        yield
    except (
        ConfigurationError,
        RuntimeError,
        TypeError,
        ValueError,
        KeyError,
        AttributeError,
    ) as error:
        message = " ".join(str(error).partition("If your registered class")[0].split())
        kind = UnknownSetting if _UNKNOWN_NAME.search(message) else JointUDError
        raise kind(f"{source}: {message[:400]}") from error
