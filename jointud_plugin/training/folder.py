"""A run's folder: making it, keeping it from harm and from other trainings, and tidying it."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from allennlp.common import Params
from filelock import FileLock, Timeout

from jointud_plugin import archive
from jointud_plugin.errors import JointUDError
from jointud_plugin.training.history import gather_history
from jointud_plugin.training.overrides import Config
from jointud_plugin.ud.files import PathLike, write_text
from jointud_plugin.version import VERSION

_LOCK = ".lock"
_CHECKPOINTS = ("model_state_e*", "training_state_e*")


def new_folder(name: str) -> Path:
    """Make a folder under `runs/` that no other run has."""
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in count():
        with suppress(FileExistsError):
            (folder := Path("runs", f"{stem}-{number}" if number else stem)).mkdir(parents=True)
            break
    return folder


def write_manifest(run: PathLike) -> None:
    """Mark `run` as a JointUD run, with the format that its archive will have."""
    folder = Path(run, archive.FOLDER)
    folder.mkdir(parents=True, exist_ok=True)
    manifest = {"format_version": archive.FORMAT_VERSION, "jointud": VERSION}
    write_text(folder / archive.MANIFEST, [json.dumps(manifest)])


@contextmanager
def claimed(folder: Path, node: int = 0) -> Iterator[None]:
    """Keep other trainings out of `folder`. The system lets go if this process is killed."""
    try:
        lock = FileLock(folder / f"{_LOCK}{node or ''}").acquire(timeout=0)
    except Timeout:
        raise JointUDError(
            f"{folder}: another training is using this folder; stop it, or choose another folder"
        ) from None
    with lock:
        yield


def check_folder(folder: Path, config: Config, recover: bool, force: bool, node: int = 0) -> None:
    """Refuse to train in `folder` if that would lose anything that the user did not mean to."""
    if recover and force:
        raise JointUDError("--recover and --force cannot be used together")
    if not folder.exists() or (folder.is_dir() and not _entries(folder)):
        return
    if not _is_run(folder):
        raise JointUDError(f"{folder}: not empty, and not a JointUD run; choose another folder")
    with claimed(folder, node):
        if force:
            _check_unused(folder, config)
        elif recover:
            check_same_settings(folder, config)
        else:
            raise JointUDError(
                f"{folder}: holds a run; continue it with --recover, or replace it with --force"
            )


def _check_unused(folder: Path, config: Config) -> None:
    """Refuse if the training would read something that emptying `folder` deletes."""
    # Any word may happen to name a folder, so folders count only where one is expected.
    teaching = config.get("teaching", {})
    folders = [
        config.get("from_model") or ".",
        *teaching.get("teachers", ()),
        *teaching.get("texts", ()),
    ]
    paths = (text for text in _strings(config) if os.path.isfile(text) or os.path.dirname(text))
    for path in filter(os.path.exists, [".", *folders, *paths]):
        if (real := Path(path).resolve()).is_relative_to(folder.resolve()):
            raise JointUDError(f"{folder}: --force would delete {real}, which is in use")


def _strings(setting: Any) -> Iterator[str]:
    if isinstance(setting, str):
        yield setting
    elif isinstance(setting, dict | list):
        for item in setting.values() if isinstance(setting, dict) else setting:
            yield from _strings(item)


def check_same_settings(folder: Path, config: Config) -> None:
    """Refuse to go on with a run that was begun with other settings."""
    with suppress(FileNotFoundError, ValueError):  # The run was killed while writing it.
        old = Params(json.loads((folder / "config.json").read_bytes())).as_flat_dict()
        new = Params(config).as_flat_dict()
        if changed := sorted(key for key in old | new if old.get(key) != new.get(key)):
            raise JointUDError(
                f"{folder}: to recover, repeat the command; {changed[0]} has changed"
            )


def _entries(folder: Path) -> list[Path]:
    """What is in `folder`, but for the locks of those who have claimed it."""
    return [e for e in folder.glob("*") if e.name.rstrip("0123456789") != _LOCK]


def _is_run(folder: Path) -> bool:
    """It has the manifest, or nothing but the place where that was being written."""
    ours = folder / archive.FOLDER
    with suppress(JointUDError, OSError):
        if _entries(folder) == [ours]:
            if all(entry.name.startswith(f".{archive.MANIFEST}.") for entry in ours.iterdir()):
                return True
        archive.check_format(folder, {archive.MANIFEST: (ours / archive.MANIFEST).read_bytes()})
        return True
    return False


def is_finished(folder: Path) -> bool:
    """Whether the run has its figures and a whole model."""
    try:
        archive.read_archive(folder / archive.MODEL, archive.is_own)
    except JointUDError:
        return False
    return (folder / "metrics.json").exists()


def empty(folder: Path) -> None:
    """Delete a run, but for what marks the folder as one."""
    ours = folder / archive.FOLDER
    for entry in [*_entries(folder), *_entries(ours)]:
        if entry not in (ours, ours / archive.MANIFEST):
            _delete(entry)


def tidy(folder: Path) -> None:
    """Delete from a finished run what only recovery needed, and what its archive has too."""
    gather_history(folder)
    patterns = ["best.th", "vocabulary", "meta.json", "*.part", f"{archive.FOLDER}/*"]
    trainer = json.loads((folder / "config.json").read_bytes())["trainer"]
    if (trainer.get("checkpointer") or {}).get("keep_most_recent_by_count", 1) == 1:
        patterns += _CHECKPOINTS  # Otherwise the user has asked to keep some.
    # The manifest marks a run, and UDPipe's model is of use to another run's --udpipe.
    kept = [folder / archive.FOLDER / name for name in (archive.MANIFEST, archive.UDPIPE)]
    for entry in [entry for pattern in patterns for entry in folder.glob(pattern)]:
        if entry not in kept:
            _delete(entry)


def _delete(entry: Path) -> None:
    if entry.is_dir() and not entry.is_symlink():
        shutil.rmtree(entry)
    else:
        entry.unlink()
