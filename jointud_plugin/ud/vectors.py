"""Word vectors in fastText's text format, read as a stream."""

import gzip
import urllib.request
import zlib
from collections.abc import Container, Iterable
from contextlib import ExitStack
from http.client import HTTPException
from unicodedata import normalize

import numpy as np

from jointud_plugin.errors import JointUDError, at_line

_TIMEOUT_SECONDS = 30


def read_vectors(source: str, wanted: Container[str], max_others: int) -> dict[str, np.ndarray]:
    """The `wanted` words and the first `max_others` others, from a file or URL."""
    try:
        with ExitStack() as stack:
            if source.startswith(("http://", "https://")):
                stream = stack.enter_context(
                    urllib.request.urlopen(source, timeout=_TIMEOUT_SECONDS)
                )
            else:
                stream = stack.enter_context(open(source, "rb"))
            if source.partition("?")[0].endswith(".gz"):
                stream = stack.enter_context(gzip.open(stream))
            vectors = _parse(stream, source, wanted, max_others)
            if getattr(stream, "length", None):
                raise HTTPException("the connection closed early")
    except (OSError, EOFError, zlib.error, HTTPException) as error:
        raise JointUDError(f"{source}: {getattr(error, 'strerror', None) or error}") from error
    if not vectors:
        raise JointUDError(f"{source}: no vectors for this treebank in the file")
    return vectors


def _parse(
    lines: Iterable[bytes], source: str, wanted: Container[str], max_others: int
) -> dict[str, np.ndarray]:
    vectors: dict[str, np.ndarray] = {}
    dim = others = 0
    for number, line in enumerate(lines, 1):
        name, _, values = line.partition(b" ")
        try:
            word = normalize("NFC", name.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise at_line(source, number, "not UTF-8; use the .vec file, not the .bin") from None
        if number == 1 and word.isdecimal() and values.strip().isdigit():
            dim = int(values)
        elif line.strip() and word not in vectors and (word in wanted or others < max_others):
            try:
                vector = np.array(values.split(), dtype=np.float32)
            except ValueError:
                raise at_line(source, number, "expected a word and numbers") from None
            dim = dim or len(vector)
            if not dim or len(vector) != dim or not np.isfinite(vector).all():
                cause = f"expected a word and {dim or 'some'} finite numbers, separated by spaces"
                raise at_line(source, number, cause)
            vectors[word] = vector
            others += word not in wanted
    return vectors
