"""From the files and folders that a user names to the files to read, each with a name."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from jointud_plugin.documents.identity import UniqueNames, one_line
from jointud_plugin.errors import ArgumentError, JointUDError
from jointud_plugin.ud.files import PathLike, standard_descriptor
from jointud_plugin.ud.formats import FORMATS, INPUT_ENDINGS, TEXT_FORMATS, ending_of, format_of


class Source(NamedTuple):
    """One file to read, or standard input."""

    path: str
    relative_path: str
    """Where it is below the folder that was named; empty for standard input."""
    name: str
    """The same as a document's id: printable, and unique among the inputs."""
    input_format: str
    is_only_input: bool
    is_from_folder: bool


class Listing(NamedTuple):
    """The files to read, and those in the folders that were passed over for their endings."""

    sources: list[Source]
    passed_over: list[str]


def list_sources(
    inputs: PathLike | Iterable[PathLike],
    input_format: str | None = None,
    is_output: Callable[[str], bool] = lambda path: False,
) -> Listing:
    """List the inputs, refusing any that is missing. Folders are walked in the order of the names.

    is_output: tells the files and folders that are to be left out of the walk.
    """
    if input_format not in (None, *FORMATS):
        raise JointUDError(f"the input format is one of {', '.join(FORMATS)}, not {input_format}")
    paths = _existing(inputs)
    folders = {path for path in paths if path != "-" and os.path.isdir(path)}
    # Names are relative to what the inputs have in common, so that they neither clash nor tell
    # where the user keeps the corpus.
    folder_root = _common(map(os.path.abspath, folders))
    file_root = _common(os.path.dirname(os.path.abspath(p)) for p in {*paths} - folders - {"-"})
    listing, unique = Listing([], []), UniqueNames()
    for path in paths:
        files, root = [path], file_root
        if path in folders:
            if is_output(path):
                raise JointUDError(f"{path}: is an input; give the results a folder of their own")
            files, root = [], folder_root
            for file in _walk(path, is_output, set()):
                (files if _is_wanted(file, input_format) else listing.passed_over).append(file)
            if not files:
                raise JointUDError(f"{path}: {_nothing_found(input_format)}")
        for file in files:
            relative = "" if file == "-" else _below(root, file)
            name = relative and unique(_printable(relative))
            is_only = len(paths) == 1 and not folders
            listing.sources.append(
                Source(
                    file, relative, name, input_format or format_of(file), is_only, path in folders
                )
            )
    return listing


def _existing(inputs: PathLike | Iterable[PathLike]) -> list[str]:
    is_one = isinstance(inputs, str | bytes | os.PathLike) or not isinstance(inputs, Iterable)
    paths = []
    for path in [inputs] if is_one else inputs:  # type: ignore[union-attr]
        if not isinstance(path, str | os.PathLike):
            raise ArgumentError(
                f"expected the path of a file or a folder, not {type(path).__name__}"
            )
        paths.append(os.fspath(path))
        try:
            os.stat(standard_descriptor("stdin") if path == "-" else path)
        except OSError as error:
            raise JointUDError(f"{path}: {error.strerror}") from error
    return paths


def _common(folders: Iterable[str]) -> str:
    try:
        return os.path.commonpath(list(folders))
    except ValueError:  # There are none, or they are on different drives.
        return ""


def _below(root: str, file: str) -> str:
    whole = os.path.abspath(file)
    return os.path.splitdrive(whole.removeprefix(root))[1].lstrip(os.sep)


def _printable(relative_path: str) -> str:
    decoded = os.fsencode(relative_path).decode(errors="backslashreplace")
    return one_line(decoded.replace(os.sep, "/"))


def _walk(folder: str, is_output: Callable[[str], bool], visited: set[str]) -> Iterator[str]:
    """Every file below `folder` that is not hidden. Links are followed, to each folder once."""
    real_folder = os.path.realpath(folder)
    if real_folder in visited:
        return
    visited.add(real_folder)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield os.path.join(folder, "")  # Reading it fails in turn, which names it as bad.
        return
    for entry in entries:
        if entry.name.startswith(".") or is_output(entry.path):
            continue
        if os.path.isdir(entry.path):
            yield from _walk(entry.path, is_output, visited)
        elif os.path.isfile(entry.path) or not os.path.exists(entry.path):  # Not a pipe or device.
            yield entry.path


def _is_wanted(file: str, input_format: str | None) -> bool:
    by_ending = INPUT_ENDINGS.get(ending_of(file))
    if input_format is None:
        return by_ending is not None or file.endswith(os.sep)
    return by_ending in (None, "text" if input_format in TEXT_FORMATS else input_format)


def _nothing_found(input_format: str | None) -> str:
    if input_format:
        return f"the folder has no files that could be {input_format}"
    return f"the folder has no {', '.join(INPUT_ENDINGS)} files; --input-format reads other endings"
