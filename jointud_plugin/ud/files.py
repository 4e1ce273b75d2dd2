"""Text in from files and pipes, and out to files that appear whole or not at all."""

import codecs
import errno
import gzip
import io
import os
import re
import select
import shutil
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from jointud_plugin.errors import JointUDError, at_line

PathLike = str | os.PathLike[str]

MAX_LINE_BYTES = 1 << 20
PAUSE = ""
"""As a chunk of text: a pipe has fallen silent, so what has come so far should be answered."""
_SILENCE_SECONDS = 0.02
_CHUNK = 1 << 15
_DESCRIPTOR = re.compile(r"/(?:dev|proc/(\d+))/fd/(\d+)")
_MAX_LINKS = 40


def source_name(path: PathLike) -> str:
    """What messages call an input."""
    return "<stdin>" if path == "-" else str(path)


def is_gzip(path: PathLike) -> bool:
    """Whether the name ends in `.gz`, in either case."""
    return str(path).lower().endswith(".gz")


def standard_descriptor(name: str) -> int:
    """The number of `stdin` or `stdout`, which a shell may have closed."""
    if (stream := getattr(sys, name)) is None:
        raise JointUDError(f"<{name}>: is closed")
    return stream.fileno()


def read_chunks(
    path: PathLike, encoding: str | None = None, verbatim: bool = False, pauses: bool = False
) -> Iterator[str]:
    """The text of a file, a `.gz` file or `-`, in pieces, without a BOM.

    encoding: what the user chose. Without it the text is UTF-8, and errors offer no other.
    verbatim: keep CRs. Otherwise every line end becomes LF.
    pauses: yield `PAUSE` whenever a pipe has nothing more for now.
    """
    name = source_name(path)
    try:
        target = standard_descriptor("stdin") if path == "-" else path
        with open(target, "rb", buffering=0, closefd=path != "-") as file:
            stream = gzip.GzipFile(fileobj=file) if is_gzip(path) else file
            may_pause = pauses and stream is file and os.name == "posix" and not file.seekable()
            chunks = _decoded(stream, encoding or "utf-8", verbatim, may_pause)
            yield from checked(chunks, name, encoding)
    except (OSError, EOFError, zlib.error) as error:
        raise JointUDError(f"{name}: {getattr(error, 'strerror', None) or error}") from error


def _decoded(stream: Any, encoding: str, verbatim: bool, may_pause: bool) -> Iterator[str]:
    # This is the decoder of `open`, whose own `read` would wait for a pipe to fill a chunk.
    # Bad bytes become surrogates, so that `checked` can tell which line they are on.
    characters = codecs.getincrementaldecoder(encoding)("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(characters, translate=not verbatim)
    at_start, at_end = True, False
    while not at_end:
        at_end = not (block := stream.read(_CHUNK))
        if chunk := decoder.decode(block, final=at_end):
            chunk, at_start = chunk.removeprefix("\ufeff") if at_start else chunk, False
        if chunk:
            yield chunk
        if may_pause and not select.select([stream], [], [], _SILENCE_SECONDS)[0]:
            yield PAUSE


def checked(chunks: Iterable[str], source: str, encoding: str | None = None) -> Iterator[str]:
    """Pass text on, refusing what could not be decoded or holds a NUL."""
    line, chunk = 1, ""
    advice = "save the file as UTF-8" + (
        " or name its encoding with --encoding" if encoding else ""
    )
    try:
        for chunk in chunks:
            chunk.encode()
            if "\0" in chunk:
                line += chunk.count("\n", 0, chunk.index("\0"))
                raise at_line(source, line, f"a NUL byte, as in a binary file or UTF-16; {advice}")
            line += chunk.count("\n")
            yield chunk
    except UnicodeError as error:
        if isinstance(error, UnicodeEncodeError):
            line += chunk.count("\n", 0, error.start)
        raise at_line(source, line, f"not {encoding or 'UTF-8'}; {advice}") from None


def read_lines(path: PathLike, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file, without their ends."""
    runs = line_runs(read_chunks(path, encoding), source_name(path))
    return chain.from_iterable(run[:-1].split("\n") for run in runs)


def line_runs(chunks: Iterable[str], source: str, limit: int = MAX_LINE_BYTES) -> Iterator[str]:
    """Text in runs of whole, ended lines of at most `limit` bytes. A `PAUSE` is passed on."""
    begun: list[str] = []
    begun_bytes, number = 0, 1
    for chunk in chunks:
        # Chunks are short, so only a line that began in an earlier one can be too long.
        begun_bytes += len(chunk.partition("\n")[0].encode())
        if begun_bytes > limit:
            raise at_line(source, number, f"the line is longer than the limit of {limit >> 20} MB")
        if chunk == PAUSE:
            yield PAUSE
        elif end := chunk.rfind("\n") + 1:
            yield "".join([*begun, chunk[:end]])
            begun, begun_bytes = [chunk[end:]], len(chunk[end:].encode())
            number += chunk.count("\n")
        else:
            begun.append(chunk)
    if begun_bytes:
        yield "".join([*begun, "\n"])


def in_chunks(text: str) -> Iterator[str]:
    """A string in pieces of the size that `read_chunks` gives."""
    return (text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK))


def file_identity(file: PathLike | int) -> tuple[int, int] | None:
    """What all the names and descriptors of one regular file share. Anything else has none."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def named_descriptor(path: PathLike) -> int | None:
    """The open file of this process that a name like `/dev/stdout` or `/dev/fd/3` stands for."""
    name = os.path.abspath(path)
    for _ in range(_MAX_LINKS):
        folder = os.path.realpath(os.path.dirname(name))
        if parts := _DESCRIPTOR.fullmatch(os.path.join(folder, os.path.basename(name))):
            return int(parts[2]) if parts[1] in (None, str(os.getpid())) else None
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


@contextmanager
def replacing(path: PathLike, sync: bool = True) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only if the block ends without an error.

    A device, a pipe or an open descriptor is written to as it is. Without `sync`, a power cut
    soon afterwards may leave the file empty.
    """
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    if mode and (descriptor := named_descriptor(path)) is not None:
        with open(descriptor, "wb", closefd=False) as stream:
            yield stream
    elif mode and not stat.S_ISREG(mode):
        with open(path, "wb") as stream:
            yield stream
    elif mode and not (mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "the file is read-only", str(path))
    else:
        with _draft_of(path, exists=mode is not None) as stream:
            yield stream
            if sync:
                stream.flush()
                os.fsync(stream.fileno())


@contextmanager
def _draft_of(path: PathLike, exists: bool) -> Iterator[IO[bytes]]:
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:48]}.{os.urandom(4).hex()}.part")
    try:
        with open(draft, "xb") as stream:
            if exists:
                shutil.copymode(target, draft)
            yield stream
        os.replace(draft, target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: PathLike, pieces: Iterable[str]) -> None:
    """Write UTF-8 as `write_bytes` does."""
    write_bytes(path, map(str.encode, pieces))


def write_bytes(path: PathLike, pieces: Iterable[bytes]) -> None:
    """Write to `path`, whole or not at all; compressed if its name ends in `.gz`."""
    with replacing(path) as stream:
        if is_gzip(path):
            with gzip.GzipFile("", "wb", compresslevel=4, fileobj=stream) as compressed:
                compressed.writelines(pieces)
        else:
            stream.writelines(pieces)
