"""Text in from files and pipes, and out to files that appear whole or not at all."""

import gzip
import io
import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from jointud_plugin.errors import JointUDError, at_line

PathLike = str | os.PathLike[str]

MAX_LINE_BYTES = 1 << 20
_CHUNK = 1 << 15


def source_name(path: PathLike) -> str:
    return "<stdin>" if path == "-" else str(path)


def read_chunks(
    path: PathLike, encoding: str | None = None, verbatim: bool = False
) -> Iterator[str]:
    """The text of a file, a `.gz` file or `-`, in pieces, without a BOM.

    Line ends become LF, unless `verbatim`.
    """
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            raw = gzip.GzipFile(fileobj=file) if str(path).lower().endswith(".gz") else file
            # Bad bytes become surrogates, so that `checked` can tell which line they are on.
            text = io.TextIOWrapper(
                raw, encoding or "utf-8-sig", "surrogateescape", "" if verbatim else None
            )
            yield from checked(iter(lambda: text.read(_CHUNK), ""), source_name(path))
    except (OSError, EOFError, zlib.error) as error:
        raise JointUDError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def checked(chunks: Iterable[str], source: str) -> Iterator[str]:
    """Pass text on, refusing what is not UTF-8 or holds a NUL."""
    line = 1
    for chunk in chunks:
        try:
            chunk.encode()
        except UnicodeEncodeError as error:
            line += chunk.count("\n", 0, error.start)
            raise at_line(source, line, "not UTF-8; save the file as UTF-8") from None
        if "\0" in chunk:
            line += chunk.count("\n", 0, chunk.index("\0"))
            raise at_line(source, line, "a NUL byte; the file is binary or UTF-16, not UTF-8 text")
        line += chunk.count("\n")
        yield chunk


def read_lines(path: PathLike, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file, without their ends."""
    return chain.from_iterable(run[:-1].split("\n") for run in read_line_runs(path, encoding))


def read_line_runs(path: PathLike, encoding: str | None = None) -> Iterator[str]:
    """A file in runs of whole, ended lines. None may be longer than `MAX_LINE_BYTES`."""
    rest, number = "", 1
    for chunk in read_chunks(path, encoding):
        text = rest + chunk
        # Only a line that began in an earlier chunk can be too long.
        if len(text.partition("\n")[0].encode()) > MAX_LINE_BYTES:
            raise at_line(source_name(path), number, "the line is longer than the limit of 1 MB")
        end = text.rfind("\n") + 1
        rest, number = text[end:], number + chunk.count("\n")
        if end:
            yield text[:end]
    if rest:
        yield rest + "\n"


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only if the block ends without an error."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as device:
            yield device
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:64]}.{os.urandom(4).hex()}.part")
    try:
        with open(draft, "xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: PathLike, pieces: Iterable[str]) -> None:
    write_bytes(path, map(str.encode, pieces))


def write_bytes(path: PathLike, pieces: Iterable[bytes]) -> None:
    """Write to `path`, whole or not at all; compressed if its name ends in `.gz`."""
    with replacing(path) as stream:
        if str(path).endswith(".gz"):
            with gzip.GzipFile("", "wb", compresslevel=4, fileobj=stream) as compressed:
                compressed.writelines(pieces)
        else:
            stream.writelines(pieces)
