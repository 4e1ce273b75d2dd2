"""One training run, from its folder to its archive."""

import gzip
import json
import logging
import os
import shutil
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.training.util import make_vocab_from_params

from jointud_plugin import archive, cache
from jointud_plugin.archive import MODEL
from jointud_plugin.console import available_cores, say
from jointud_plugin.training import folder as folders
from jointud_plugin.training.failures import plain_failures
from jointud_plugin.training.folder import check_folder, new_folder, tidy
from jointud_plugin.training.overrides import Config, overridden
from jointud_plugin.training.teaching.labels import label_texts
from jointud_plugin.training.teaching.settings import pop_teaching
from jointud_plugin.ud.files import replacing, write_text

__all__ = ["MODEL", "check_folder", "new_folder", "tidy", "train"]


def train(
    config: Config, folder: Path, force: bool = False, cores: int | None = None, **options: Any
) -> dict[str, Any]:
    """Train, or go on training, in a folder that has passed `check_folder`. Gives the metrics.

    A run that has finished is left as it is. `options` are those of AllenNLP's `train_model`.
    """
    folder.resolve().mkdir(parents=True, exist_ok=True)
    with folders.claimed(folder, options.get("node_rank", 0)), plain_failures(folder):
        if force:
            folders.empty(folder)
        # Another training may have come and gone since the folder was checked.
        folders.check_same_settings(folder, config)
        if not folders.is_finished(folder):
            _train(config, folder, cores or available_cores(), options)
            if options.get("dry_run"):
                return {}
            _write_archive(config, folder)
        own_cache, kept = (folder / cache.FOLDER).resolve(), os.environ.get(cache.VARIABLE)
        if not (kept and Path(kept).resolve().is_relative_to(own_cache)):
            shutil.rmtree(folder / cache.FOLDER, ignore_errors=True)
        return json.loads((folder / "metrics.json").read_bytes())


def _train(config: Config, folder: Path, cores: int, options: dict[str, Any]) -> None:
    # With these two in place first, a run can be recovered wherever it is killed.
    folders.write_manifest(folder)
    write_text(folder / "config.json", [json.dumps(config, indent=2)])
    (folder / MODEL).unlink(missing_ok=True)  # It is not whole.
    # Here, labelling has all the cores and draws no random number of the training's.
    if teaching := pop_teaching(_params(config)):
        data = config["train_data_path"], config["validation_data_path"]
        say(label_texts(teaching, folder, *data, cores).describe())
    with _logging_to_file(), _without_archiving():
        if config.get("distributed"):
            shutil.rmtree(folder / "vocabulary", ignore_errors=True)
            make_vocab_from_params(_params(config), folder)
        _share_cores(config, cores)
        # Distributed workers start afresh, and import only what they are told to.
        packages = ["jointud_plugin.plugin", *options.get("include_package", ())]
        options = options | {"recover": True, "include_package": packages}
        train_model(_params(config), str(folder), **options)


def _params(config: Config) -> Params:
    """A copy, as AllenNLP takes out of its settings what it has read."""
    return Params(overridden(config, {}))


@contextmanager
def _without_archiving() -> Iterator[None]:
    """AllenNLP writes its archive in place, where an interruption would leave half a model."""
    command: Any = import_module(train_model.__module__)
    original, command.archive_model = command.archive_model, lambda *args, **kwargs: None
    try:
        yield
    finally:
        command.archive_model = original


def _write_archive(config: Config, folder: Path) -> None:
    """What AllenNLP's `archive_model` writes, but whole or not at all."""
    names = ["config.json", "best.th", "vocabulary", "meta.json"]
    patterns = dict.fromkeys([archive.FOLDER, *(config.get("include_in_archive") or ())])
    names += [str(path.relative_to(folder)) for glob in patterns for path in folder.glob(glob)]
    with (
        replacing(folder / MODEL) as file,
        # Weights hardly compress, and inflating them would be most of a cold start.
        gzip.GzipFile("", "wb", compresslevel=0, fileobj=file) as stored,
        tarfile.open(fileobj=stored, mode="w") as members,
    ):
        for name in names:
            members.add(folder / name, "weights.th" if name == "best.th" else name, filter=_shared)


def _shared(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Without the user's login name, and without the drafts that a killed run left."""
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if member.name.endswith(".part") else member


def _share_cores(config: Config, cores: int) -> None:
    """torch's threads spin while they wait, so two on one core are far slower than one.

    One core is therefore left for UDPipe's training, or whatever else the machine is doing.
    """
    if "OMP_NUM_THREADS" in os.environ:
        return
    workers = len((config.get("distributed") or {}).get("cuda_devices") or [-1])
    threads = max(1, min(8, (cores - 1) // workers))
    torch.set_num_threads(threads)
    if workers > 1:
        os.environ["OMP_NUM_THREADS"] = str(threads)


@contextmanager
def _logging_to_file() -> Iterator[None]:
    """AllenNLP logs to `out.log` and to standard output, in its workers too. Keep only the file."""
    root, hook = logging.getLogger(), sys.excepthook
    handlers, level = root.handlers[:], root.level
    # On a full disk, each line of the log would print a traceback.
    raising, logging.raiseExceptions = logging.raiseExceptions, False
    sys.stdout.flush()
    original = os.dup(1)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(original, 1)
        os.close(original)
        for handler in set(root.handlers) - set(handlers):
            with suppress(OSError):
                handler.close()
        logging.raiseExceptions = raising
        root.handlers[:], sys.excepthook = handlers, hook
        root.setLevel(level)
