"""Reading a model archive, without trusting it."""

import gzip
import tarfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from jointud_plugin.archive.external_data import check_self_contained
from jointud_plugin.archive.locating import is_address, locate
from jointud_plugin.archive.members import (
    FOLDER,
    Members,
    check_format,
    damaged,
    own_files,
    parsing,
    shown,
)
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import PathLike

MAX_GIGABYTES = 8
"""Unpacked. Members are read into memory, and a small file can unpack to any size."""


def read_archive(model: PathLike, wanted: Callable[[str], bool] = bool) -> Members:
    """The wanted regular files of a model, by name. `model` is anything that `locate` takes."""
    path = locate(model)
    source = model if is_address(model) else path
    try:
        files = Members(source, dict(_unpack(path, wanted)))
    except (gzip.BadGzipFile, tarfile.TarError, EOFError, zlib.error) as error:
        raise damaged(source, error) from error
    except OSError as error:
        raise JointUDError(f"{shown(source)}: {error.strerror}") from error
    check_format(source, own_files(files))
    for name, data in files.items():
        if name.endswith(".onnx"):
            with parsing(files, name):
                check_self_contained(data)
    return files


def read_folder(run: PathLike) -> Members:
    """What `own_files` gives, from an unpacked archive or a run in progress."""
    files = [file for file in Path(run, FOLDER).glob("*") if file.is_file()]
    return Members(run, {file.name: file.read_bytes() for file in files})


def _unpack(path: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    size = 0
    with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        for member in archive:
            name = PurePosixPath(member.name)
            if name.is_absolute() or ".." in name.parts or "\\" in member.name:
                raise tarfile.TarError(f"{member.name} points outside the archive")
            if (size := size + member.size) > MAX_GIGABYTES * 10**9:
                raise tarfile.TarError(f"it unpacks to more than {MAX_GIGABYTES} GB")
            if wanted(str(name)) and member.isfile() and (file := archive.extractfile(member)):
                yield str(name), file.read()
        while stream.read(1 << 20):  # The checksum is at the very end.
            pass
