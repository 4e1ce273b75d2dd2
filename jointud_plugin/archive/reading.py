"""Reading a model archive, without trusting it. The format is in docs/archive.md."""

import gzip
import json
import os
import tarfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import PathLike

FORMAT_VERSION = 2

FOLDER = "jointud"
"""What this package adds to AllenNLP's archive. The names below are inside it."""
MANIFEST = "manifest.json"
SCHEME = "scheme.json"
CALIBRATION = "calibration.json"
UDPIPE = "udpipe.model"
MULTIWORD = "multiword.json"
ENCODER = "encoder"

Files = Mapping[str, bytes]


def read_archive(path: PathLike, wanted: Callable[[str], bool] = bool) -> dict[str, bytes]:
    """The wanted regular files of an archive or a run's folder, by name. Nothing is written."""
    if os.path.isdir(path):
        path = Path(path, "model.tar.gz")
    files = {}
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
            for member in archive:
                name = PurePosixPath(member.name)
                if name.is_absolute() or ".." in name.parts or "\\" in member.name:
                    raise tarfile.TarError(f"{member.name} points outside the archive")
                if wanted(str(name)) and member.isfile() and (file := archive.extractfile(member)):
                    files[str(name)] = file.read()
            while stream.read(1 << 20):  # The checksum is at the very end.
                pass
    except (gzip.BadGzipFile, tarfile.TarError, EOFError, zlib.error) as error:
        raise damaged(path, error) from error
    except OSError as error:
        raise JointUDError(f"{path}: {error.strerror}") from error
    check_format(path, own_files(files))
    return files


def is_own(name: str) -> bool:
    return name.startswith(f"{FOLDER}/")


def own_files(files: Files) -> dict[str, bytes]:
    return {name.removeprefix(f"{FOLDER}/"): data for name, data in files.items() if is_own(name)}


def read_folder(run: PathLike) -> dict[str, bytes]:
    """What `own_files` gives, from an unpacked archive or a run in progress."""
    folder = Path(run, FOLDER)
    return {file.name: file.read_bytes() for file in folder.glob("*") if file.is_file()}


def check_format(path: PathLike, files: Files) -> None:
    if MANIFEST not in files:
        raise JointUDError(f"{path}: not a JointUD model (it has no {FOLDER}/{MANIFEST})")
    try:
        version = int(json.loads(files[MANIFEST])["format_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(path, f"no format version in {MANIFEST}") from error
    if version > FORMAT_VERSION:
        raise JointUDError(
            f"{path}: the model has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade jointud"
        )


def read_json(files: Files, name: str) -> dict[str, Any]:
    """An optional table: empty if the archive does not have it."""
    return json.loads(files.get(name, b"{}"))


def damaged(path: PathLike, cause: object) -> JointUDError:
    reason = str(cause).strip().partition("\n")[0]
    return JointUDError(f"{path}: damaged, or not a model archive ({reason})")
