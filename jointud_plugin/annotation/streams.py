"""Working through a stream of any length in bounded memory, in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from jointud_plugin.ud.sentences import Passage, Sentence

WINDOW_ROWS = 24_000
"""Sentences are sorted by length within this many lines."""
_LEAST_ROWS = 2_500

Piece = TypeVar("Piece", bound=Sentence | Passage)
Result = TypeVar("Result")


def processed(
    pieces: Iterable[Piece],
    process: Callable[[list[Piece]], Result],
    workers: int,
    fork: bool = False,
) -> Iterator[Result]:
    """The result for each window of `pieces`. Workers are threads or, with `fork`, processes."""
    stream = _windows(pieces, workers)
    first = list(islice(stream, 2 if workers > 1 else 0))
    if len(first) < 2:
        yield from map(process, chain(first, stream))
        return

    from jointud_plugin.annotation import pools  # A short input starts sooner without it.

    pool = pools.processes if fork else pools.threads
    yield from pool(process, chain(first, stream), workers)


def _windows(pieces: Iterable[Piece], workers: int) -> Iterator[list[Piece]]:
    """The last ones shrink, so that the workers finish together."""
    waiting: deque[Piece] = deque()
    rows = 0

    def window(size: int) -> list[Piece]:
        nonlocal rows
        taken, left = [], rows - size
        while waiting and rows > left:
            taken.append(waiting.popleft())
            rows -= taken[-1].size or 1
        return taken

    for piece in pieces:
        waiting.append(piece)
        rows += piece.size or 1
        if rows >= workers * WINDOW_ROWS:
            yield window(WINDOW_ROWS)
    while waiting:
        yield window(max(rows // workers, _LEAST_ROWS))
