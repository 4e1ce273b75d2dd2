"""One training run, from its folder to its archive."""

import gzip
import json
import logging
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import torch
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.training.util import make_vocab_from_params

from jointud_plugin import archive
from jointud_plugin.console import available_cores
from jointud_plugin.errors import JointUDError
from jointud_plugin.training.experiment import Config
from jointud_plugin.training.train_model import write_manifest
from jointud_plugin.ud.files import replacing, write_text

MODEL = "model.tar.gz"


def new_folder(name: str) -> Path:
    """Make a folder under `runs/` that no other run has."""
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in count():
        with suppress(FileExistsError):
            (folder := Path("runs", f"{stem}-{number}" if number else stem)).mkdir(parents=True)
            break
    return folder


def check_folder(folder: Path, config: Config, recover: bool, force: bool) -> None:
    """Refuse to train in `folder` if that would lose anything that the user did not mean to."""
    if recover and force:
        raise JointUDError("--recover and --force cannot be used together")
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not _is_run(folder):
        raise JointUDError(f"{folder}: not empty, and not a JointUD run; choose another folder")
    if not (recover or force):
        raise JointUDError(
            f"{folder}: holds a run; continue it with --recover, or replace it with --force"
        )
    if force:
        named = [
            value for value in Params(config).as_flat_dict().values() if isinstance(value, str)
        ]
        for path in [".", *filter(os.path.isfile, named), config.get("from_model") or "."]:
            if Path(path).resolve().is_relative_to(folder.resolve()):
                raise JointUDError(
                    f"{folder}: --force would delete {Path(path).resolve()}, which is in use"
                )
    else:
        with suppress(FileNotFoundError, ValueError):  # The run was killed while writing it.
            old = Params(json.loads((folder / "config.json").read_bytes())).as_flat_dict()
            new = Params(config).as_flat_dict()
            if changed := sorted(key for key in old | new if old.get(key) != new.get(key)):
                raise JointUDError(
                    f"{folder}: to recover, repeat the command; {changed[0]} has changed"
                )


def _is_run(folder: Path) -> bool:
    """It has the manifest, or nothing but the place where that was being written."""
    own = folder / archive.FOLDER
    with suppress(JointUDError, OSError):
        if [entry.name for entry in folder.iterdir()] == [own.name]:
            if all(entry.name.startswith(f".{archive.MANIFEST}.") for entry in own.iterdir()):
                return True
        archive.check_format(folder, {archive.MANIFEST: (own / archive.MANIFEST).read_bytes()})
        return True
    return False


def train(
    config: Config, folder: Path, force: bool = False, cores: int | None = None, **options: Any
) -> dict[str, Any]:
    """Train, or go on training, in a folder that has passed `check_folder`. Gives the metrics.

    `options` are those of AllenNLP's `train_model`.
    """
    if force and folder.exists():
        _empty(folder, but=archive.FOLDER)
        _empty(folder / archive.FOLDER, but=archive.MANIFEST)
    folder.resolve().mkdir(parents=True, exist_ok=True)
    # With these two in place first, a run can be recovered wherever it is killed.
    write_manifest(folder)
    write_text(folder / "config.json", [json.dumps(config, indent=2)])
    params = Params(json.loads(json.dumps(config)))
    with _logging_to_file():
        if config.get("distributed"):
            shutil.rmtree(folder / "vocabulary", ignore_errors=True)
            make_vocab_from_params(params.duplicate(), folder)
        _share_cores(config, cores or available_cores())
        # Distributed workers start afresh, and import only what they are told to.
        packages = ["jointud_plugin.plugin", *options.pop("include_package", ())]
        train_model(params, str(folder), recover=True, include_package=packages, **options)
    if options.get("dry_run"):
        return {}
    # Weights hardly compress, and inflating them would be most of a cold start.
    with gzip.open(folder / MODEL) as packed, replacing(folder / MODEL) as file:
        with gzip.GzipFile("", "wb", compresslevel=0, fileobj=file) as stored:
            shutil.copyfileobj(packed, stored)
    return json.loads((folder / "metrics.json").read_bytes())


def _empty(folder: Path, but: str) -> None:
    for entry in list(folder.glob("*")):
        if entry.name == but:
            continue
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def _share_cores(config: Config, cores: int) -> None:
    """torch's threads spin while they wait, so two on one core are far slower than one."""
    if "OMP_NUM_THREADS" in os.environ:
        return
    udpipe = isinstance(config.get("udpipe"), dict) and not config["udpipe"].get("file")
    workers = len((config.get("distributed") or {}).get("cuda_devices") or [-1])
    threads = max(1, min(8, (cores - udpipe) // workers))
    torch.set_num_threads(threads)
    if workers > 1:
        os.environ["OMP_NUM_THREADS"] = str(threads)


@contextmanager
def _logging_to_file() -> Iterator[None]:
    """AllenNLP logs to `out.log` and to standard output, in its workers too. Keep only the file."""
    root, hook = logging.getLogger(), sys.excepthook
    handlers, level = root.handlers[:], root.level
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
            handler.close()
        root.handlers[:], sys.excepthook = handlers, hook
        root.setLevel(level)
