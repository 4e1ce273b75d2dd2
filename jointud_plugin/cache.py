"""Work that a recovered run, or the trials of a sweep, need not do again."""

import hashlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

from filelock import FileLock

from jointud_plugin.ud.files import PathLike, replacing

VARIABLE = "JOINTUD_CACHE"
FOLDER = "cache"


def cache_folder(run: PathLike) -> Path:
    """What is cached derives from the user's text, so it stays with the run unless they say."""
    return Path(os.environ.get(VARIABLE) or Path(run, FOLDER))


def digest(pieces: Iterable[str]) -> str:
    """A short name that changes with any of `pieces`."""
    sha256 = hashlib.sha256()
    for piece in pieces:
        sha256.update(piece.encode() + b"\0")
    return sha256.hexdigest()[:32]


def cached(
    run: PathLike,
    kind: str,
    key: Iterable[str],
    make: Callable[[IO[bytes]], object],
    suffix: str = "",
    shared: bool = True,
) -> Path:
    """The file for `key`, which `make` writes unless some process has already.

    One that is of no use to other runs is not `shared`, and is deleted when this one ends.
    """
    path = (cache_folder(run) if shared else Path(run, FOLDER)) / f"{kind}-{digest(key)}{suffix}"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if not path.exists():
            with replacing(path) as stream:
                make(stream)
    return path
