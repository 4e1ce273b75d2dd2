"""What an archive holds, and reading its JSON members. The format is in docs/archive.md."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import PathLike

FORMAT_VERSION = 2

MODEL = "model.tar.gz"
"""The archive's name in a run's folder, and in a repository on the Hugging Face Hub."""
CONFIG = "config.json"

FOLDER = "jointud"
"""What this package adds to AllenNLP's archive. The names below are inside it."""
MANIFEST = "manifest.json"
TRAINING = "training.json"
SCHEME = "scheme.json"
CALIBRATION = "calibration.json"
UDPIPE = "udpipe.model"
MULTIWORD = "multiword.json"
ENCODER = "encoder"

Files = Mapping[str, bytes]


class Members(dict[str, bytes]):
    """An archive's files by name. `source` is what an error calls the archive."""

    def __init__(self, source: PathLike, files: Files) -> None:
        super().__init__(files)
        self.source = source


def is_own(name: str) -> bool:
    """Whether a member is one that this package adds to AllenNLP's."""
    return name.startswith(f"{FOLDER}/")


def own_files(files: Files) -> Members:
    """The members that this package adds, by their names inside its folder."""
    inside = {name.removeprefix(f"{FOLDER}/"): files[name] for name in filter(is_own, files)}
    return Members(_source(files), inside)


def check_format(path: PathLike, files: Files) -> None:
    """Refuse an archive that is not a JointUD model, or that a newer release wrote."""
    if MANIFEST not in files:
        raise JointUDError(f"{shown(path)}: not a JointUD model (it has no {FOLDER}/{MANIFEST})")
    with parsing(Members(path, files), MANIFEST):
        version = int(json.loads(files[MANIFEST])["format_version"])
    if version > FORMAT_VERSION:
        raise JointUDError(
            f"{shown(path)}: the model has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade jointud"
        )


def _are_numbers(values: Any) -> bool:
    return len(values) > 0 and all(isinstance(value, int | float) for value in values)


def _is_rule(rule: Any) -> bool:
    return bool("".join(rule["words"])) and _are_numbers([0, *rule["weights"].values()])


_ENTRY_CHECKS: dict[str, Callable[[Any], bool]] = {CALIBRATION: _are_numbers, MULTIWORD: _is_rule}
"""For the tables whose entries are not looked at until some word needs them."""


def read_json(files: Files, name: str) -> dict[str, Any]:
    """A member that holds a JSON object. It is empty if the archive does not have the member."""
    with parsing(files, name):
        table = json.loads(files.get(name, b"{}"))
        if not isinstance(table, dict):
            raise ValueError("not a JSON object")
        if name in _ENTRY_CHECKS and not all(map(_ENTRY_CHECKS[name], table.values())):
            raise ValueError("an entry of the wrong kind")
    return table


@contextmanager
def parsing(files: Files, name: str) -> Iterator[None]:
    """Turn what malformed content raises into one error that names the archive and the member."""
    try:
        yield
    except KeyError as error:
        raise damaged(_source(files), f"{name}: {error} is missing") from error
    except (
        ValueError,
        TypeError,
        AttributeError,
        IndexError,
        OverflowError,
        RecursionError,
    ) as error:
        raise damaged(_source(files), f"{name}: {error}") from error


def damaged(path: PathLike, cause: object) -> JointUDError:
    """The error for an archive that cannot be read."""
    reason = str(cause).strip().partition("\n")[0]
    return JointUDError(f"{shown(path)}: damaged, or not a model archive ({reason})")


def shown(model: PathLike) -> str:
    """A model's name for a message. A URL goes without its query, which may hold a token."""
    name = str(model)
    return name.partition("?")[0] if "://" in name else name


def _source(files: Files) -> PathLike:
    return files.source if isinstance(files, Members) else "the model"
