"""Pretrained word vectors, from fastText's text format or from a spaCy pipeline."""

import gzip
import os
import zlib
from collections.abc import Collection, Container, Iterable
from contextlib import ExitStack
from unicodedata import normalize

import numpy as np

from jointud_plugin.errors import JointUDError, at_line
from jointud_plugin.ud.downloads import is_url, open_url
from jointud_plugin.ud.spacy_vectors import pipeline_vocabulary, read_pipeline_vectors


def check_vectors(source: str) -> None:
    """Refuse a source that is not there, without reading it."""
    if not (is_url(source) or pipeline_vocabulary(source) or os.path.exists(source)):
        raise JointUDError(f"{source}: No such file, and no installed spaCy pipeline")


def read_vectors(source: str, wanted: Collection[str], max_others: int) -> dict[str, np.ndarray]:
    """The `wanted` words and the first `max_others` others, from a file, URL or spaCy pipeline."""
    if vocabulary := pipeline_vocabulary(source):
        vectors = read_pipeline_vectors(vocabulary, wanted, max_others)
    else:
        vectors = _read_file(source, wanted, max_others)
    if not vectors:
        raise JointUDError(f"{source}: no vectors for this treebank in it")
    return vectors


def _read_file(source: str, wanted: Container[str], max_others: int) -> dict[str, np.ndarray]:
    try:
        with ExitStack() as stack:
            stream = stack.enter_context(open_url(source) if is_url(source) else open(source, "rb"))
            is_packed = source.partition("?")[0].lower().endswith(".gz")
            lines = stack.enter_context(gzip.open(stream)) if is_packed else stream
            return _parse(lines, source, wanted, max_others)
    except (OSError, EOFError, zlib.error) as error:
        raise JointUDError(f"{source}: {getattr(error, 'strerror', None) or error}") from error


def _parse(
    lines: Iterable[bytes], source: str, wanted: Container[str], max_others: int
) -> dict[str, np.ndarray]:
    vectors: dict[str, np.ndarray] = {}
    dim = others = rows = promised = unreadable = 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        name, _, values = line.partition(b" ")
        word = normalize("NFC", name.decode("utf-8-sig", "replace"))
        if number == 1 and word.isdecimal() and values.strip().isdigit():
            promised, dim = int(word), int(values)
            continue
        rows += 1
        # Tools cut long words in the middle of a character. No text has such a word.
        is_cut = "\ufffd" in word and "\ufffd".encode() not in name
        unreadable += is_cut
        is_kept = not is_cut and word not in vectors and (word in wanted or others < max_others)
        # Only the last line can lack its end, as when a download broke off.
        if is_kept or not dim or not line.endswith(b"\n"):
            dim = len(vector := _vector(values, dim, source, number))
            if is_kept:
                vectors[word] = vector
                others += word not in wanted
    if unreadable > max(1, rows // 100):
        raise JointUDError(f"{source}: {unreadable:,} words are not UTF-8; save the file as UTF-8")
    if rows < promised:
        raise JointUDError(
            f"{source}: the first line promises {promised:,} vectors, but there are {rows:,}. "
            "Download the file again or, if you shortened it, delete its first line"
        )
    return vectors


def _vector(values: bytes, dim: int, source: str, line: int) -> np.ndarray:
    try:
        vector = np.array(values.split(), dtype=np.float32)
    except ValueError:
        cause = "expected a word and numbers; use the .vec file, not the .bin"
        raise at_line(source, line, cause) from None
    if not len(vector) or len(vector) != (dim or len(vector)) or not np.isfinite(vector).all():
        cause = f"expected a word and {dim or 'some'} finite numbers, separated by spaces"
        raise at_line(source, line, cause)
    return vector
