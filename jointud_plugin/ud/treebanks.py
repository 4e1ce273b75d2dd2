"""Finding a treebank's files: in a folder, under `UD_HOME`, or in its repository."""

import os
import shutil
import urllib.request
from collections.abc import Iterable, Iterator
from http.client import HTTPException
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from platformdirs import user_cache_path

from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.examples import Example, read_gold
from jointud_plugin.ud.files import replacing
from jointud_plugin.ud.sentences import Sentence

DataPath = str | dict[str, str]
"""A file, `ud:UD_Name/file.conllu`, or `{"path": either, "part": "train" or "held_out"}`."""

RELEASE = "r2.2"
REPOSITORIES = "https://raw.githubusercontent.com/UniversalDependencies"
_RENAMED = {"UD_French-Spoken": "UD_French-Rhapsodie"}
_TIMEOUT_SECONDS = 5
_HOLD_OUT_EVERY = 10

T = TypeVar("T")


class Treebank(NamedTuple):
    train: Path
    dev: Path | None
    test: Path | None


def find_treebank(path: Path) -> Treebank:
    """The files of a UD folder, or one training file of any name."""
    if not path.is_dir():
        return Treebank(path, None, None)
    train, dev, test = (_find_part(path, part) for part in ("train", "dev", "test"))
    if train is None:
        raise JointUDError(f"{path}: no *-ud-train.conllu here; name the training file itself")
    return Treebank(train, dev, test)


def _find_part(folder: Path, part: str) -> Path | None:
    pattern = f"[!.]*-ud-{part}.conllu"
    found = sorted(folder.glob(pattern)) or sorted(folder.glob(f"{pattern}.gz"))
    if len(found) > 1:
        raise JointUDError(f"{folder}: {len(found)} files match *-ud-{part}.conllu; name one")
    return found[0] if found else None


def read_data(data: DataPath) -> Iterator[tuple[Sentence, Example]]:
    if isinstance(data, str):
        return read_gold(resolve(data))
    return _part(read_gold(resolve(data["path"])), held_out=data["part"] == "held_out")


def _part(items: Iterable[T], held_out: bool) -> Iterator[T]:
    """Every tenth item, or the others. Fewer than ten are too few to split: both get all."""
    items = iter(items)
    first = list(islice(items, _HOLD_OUT_EVERY))
    for number, item in enumerate(chain(first, items), 1):
        if len(first) < _HOLD_OUT_EVERY or (number % _HOLD_OUT_EVERY == 0) == held_out:
            yield item


def resolve(path: str) -> Path:
    """A local file for `path`, which is downloaded once if it starts with `ud:`."""
    if not path.startswith("ud:"):
        return Path(path)
    treebank, name = path.removeprefix("ud:").split("/")
    if (home := os.environ.get("UD_HOME")) and (local := Path(home, treebank, name)).exists():
        return local
    cached = user_cache_path("jointud") / RELEASE / treebank / name
    if not cached.exists():
        _download(f"{REPOSITORIES}/{_RENAMED.get(treebank, treebank)}/{RELEASE}/{name}", cached)
    return cached


def _download(url: str, target: Path) -> None:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            say(f"Downloading {url}")
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as stream:
                shutil.copyfileobj(response, stream)
                if response.length:
                    raise HTTPException("the connection closed early")
    except (OSError, HTTPException) as error:
        raise JointUDError(
            f"cannot download {url} ({getattr(error, 'reason', error)}). Pass the treebank's "
            f"folder with --treebank, or set UD_HOME to a folder that holds {target.parent.name}"
        ) from error
