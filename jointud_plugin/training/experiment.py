"""An experiment file and the command line, as one checked configuration."""

import contextlib
import io
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.params import parse_overrides

import jointud_plugin.plugin  # noqa: F401
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.training.overrides import (
    Config,
    UnknownSetting,
    apply_where_present,
    overridden,
)
from jointud_plugin.training.teaching.settings import pop_teaching
from jointud_plugin.training.teaching.teachers import check_teaching
from jointud_plugin.ud.shipped import shipped_folder
from jointud_plugin.ud.treebanks import as_data_path, find_treebank, joined
from jointud_plugin.ud.vectors import check_vectors

_UNKNOWN_NAME = re.compile(
    "Extra parameters|unexpected keyword|no setting|not in acceptable choices"
)
READ_BY_ALLENNLP = (
    "distributed",
    "evaluation",
    "include_in_archive",
    "numpy_seed",
    "pytorch_seed",
    "random_seed",
)


@dataclass
class Sources:
    """The files that the command line may name. The first treebank is the target."""

    treebank: str | Sequence[str] | None = None
    dev: str | None = None
    vectors: str | None = None
    udpipe: str | None = None
    from_model: str | None = None
    teacher: Sequence[str] | None = None
    text: Sequence[str] | None = None


def read_jsonnet(path: str, overrides: str = "") -> Config:
    """The settings in a jsonnet file, changed by the JSON of `-o`."""
    if not os.path.isfile(path):
        raise JointUDError(f"{path}: No such file (`jointud init DIR` writes out the experiments)")
    with _plain_errors(path):
        config = Params.from_file(path).as_dict(quiet=True)
    return overridden(config, read_overrides(overrides))


def read_overrides(overrides: str) -> Config:
    """The JSON of `-o`."""
    with _plain_errors("--overrides"):
        changes = parse_overrides(overrides)
    if not isinstance(changes, dict):
        raise JointUDError("""--overrides: expected an object, such as '{"random_seed": 2}'""")
    return changes


def with_sources(config: Config, sources: Sources, chosen: Config | None = None) -> Config:
    """A copy of `config` that uses `sources`. Teaching leaves the `chosen` overrides in force."""
    config = _with_teaching(overridden(config, {}), sources, chosen or {})
    config |= _data_paths(config, sources)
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


def _data_paths(config: Config, sources: Sources) -> Config:
    train, dev = config.get("train_data_path"), config.get("validation_data_path")
    others: list[Any] = []
    if named := sources.treebank:
        treebanks = list(map(find_treebank, [named] if isinstance(named, str) else named))
        train, *others = (as_data_path(treebank.train) for treebank in treebanks)
        dev = as_data_path(treebanks[0].dev)
    if not train:
        raise JointUDError("this experiment has no treebank of its own: name one with --treebank")
    if not (dev := sources.dev or dev):
        train, dev = ({"path": train, "part": part} for part in ("train", "held_out"))
    return {"train_data_path": joined([train, *others]), "validation_data_path": dev}


def _with_teaching(config: Config, sources: Sources, chosen: Config) -> Config:
    """Without a teacher, the `teaching` block goes. With one, it is completed and takes effect."""
    block = config.pop("teaching", None) or {}
    teachers = list(sources.teacher or block.get("teachers") or ())
    texts = list(sources.text or block.get("texts") or ())
    if bool(teachers) != bool(texts):
        raise JointUDError("--teacher and --text go together: the teacher labels the text")
    if not teachers:
        return config
    block = _default_teaching() | block | {"teachers": teachers, "texts": texts}
    apply_where_present(config, block.pop("overrides") or {})
    again = {key: value for key, value in chosen.items() if key.partition(".")[0] != "teaching"}
    return overridden(config, again) | {"teaching": block}


def _default_teaching() -> Config:
    """For what an experiment's block leaves out, or if it has none."""
    return read_jsonnet(str(shipped_folder() / "experiments" / "teaching.libsonnet"))


def announce_held_out(config: Config) -> None:
    """Say so if the dev data is taken from the training data."""
    if isinstance(config["validation_data_path"], dict):
        say(
            "No dev file: every tenth training sentence is held out to choose the best epoch "
            "(with fewer than ten, the training data itself serves)."
        )


def check(config: Config) -> None:
    """Read the data and build everything once, so that a fault shows before any file is touched."""
    trial = overridden({k: v for k, v in config.items() if k not in READ_BY_ALLENNLP}, {})
    for part in _pretrained(trial):  # Gigabytes, which are not worth reading twice.
        file = part.get("pretrained_file")
        if file:
            check_vectors(file)
        part["pretrained_file"] = None
    if trial.get("from_model") and any(_pretrained(config)):
        trial["from_model"] = None
    if isinstance(trial.get("trainer"), dict):
        trial["trainer"]["cuda_device"] = -1
    with _plain_errors("the experiment's teaching block"):
        teaching = pop_teaching(Params(trial))
    trial.pop("teaching", None)
    if teaching:  # The trial has no labels to count its epochs by.
        trial["trainer"]["num_epochs"] = trial["trainer"].get("num_epochs") or 1
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        with _plain_errors("the experiment's settings"):
            training = TrainModel.from_params(Params(trial), serialization_dir=folder, local_rank=0)
        for callback in training.trainer._callbacks:
            getattr(callback, "close", lambda: None)()
    if teaching:
        check_teaching(teaching, config["train_data_path"], training.model.network.scheme.columns)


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
