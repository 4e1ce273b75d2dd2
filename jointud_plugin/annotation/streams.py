"""Working through a stream of any length in bounded memory, in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from jointud_plugin.ud.sentences import Passage, Sentence

WINDOW_ROWS = 12_000
"""Sentences are sorted by length within this many lines."""

Piece = TypeVar("Piece", bound=Sentence | Passage)
Result = TypeVar("Result")


def processed(
    pieces: Iterable[Piece],
    process: Callable[[list[Piece]], Result],
    workers: int,
    fork: bool = False,
) -> Iterator[Result]:
    """The result for each window of `pieces`. Workers are threads or, with `fork`, processes."""
    stream = _windows(pieces)
    first = list(islice(stream, 2 if workers > 1 else 0))
    if len(first) < 2:
        yield from map(process, chain(first, stream))
        return

    from jointud_plugin.annotation import pools  # A short input starts sooner without it.

    with (pools.processes if fork else pools.threads)(process, workers) as submit:
        pending = deque(map(submit, first))
        for window in stream:
            pending.append(submit(window))
            if len(pending) > workers + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _windows(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    window: list[Piece] = []
    size = 0
    for piece in pieces:
        window.append(piece)
        size += len(piece.rows) or 1
        if size >= WINDOW_ROWS:
            yield window
            window, size = [], 0
    if window:
        yield window
