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


def cached(
    run: PathLike, kind: str, key: Iterable[str], make: Callable[[IO[bytes]], object]
) -> Path:
    """The file for `key`, which `make` writes unless some process has already.

    It derives from the user's text, so it stays in the run's folder unless they name another.
    """
    digest = hashlib.sha256()
    for piece in key:
        digest.update(piece.encode() + b"\0")
    path = Path(os.environ.get(VARIABLE) or Path(run, FOLDER), f"{kind}-{digest.hexdigest()[:32]}")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if not path.exists():
            with replacing(path) as stream:
                make(stream)
    return path
