"""Working through a stream of any length in bounded memory, in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeVar

from jointud_plugin.ud.sentences import Passage, Sentence

WINDOW_ROWS = 24_000
"""Sentences are sorted by length within this many lines."""
_LEAST_ROWS = 2_500
_WORTH_SHARING = 6_000
"""A shorter input would be done before its workers had started."""

Piece = TypeVar("Piece", bound=Sentence | Passage)
Result = TypeVar("Result")


def processed(
    pieces: Iterable[Piece],
    process: Callable[[list[Piece]], Result],
    workers: int,
    fork: bool = False,
) -> Iterator[Result]:
    """The result for each window of `pieces`. Workers are threads or, with `fork`, processes."""
    pieces, rows = iter(pieces), 0
    first: list[Piece] = []
    while workers > 1 and rows < _WORTH_SHARING and (piece := next(pieces, None)):
        first.append(piece)
        rows += piece.size or 1
    if rows < _WORTH_SHARING:
        yield from map(process, _windows(chain(first, pieces), 1))
        return

    from jointud_plugin.annotation import pools  # A short input starts sooner without it.

    pool = pools.processes if fork else pools.threads
    yield from pool(process, _windows(chain(first, pieces), workers), workers)


def _windows(pieces: Iterable[Piece], workers: int) -> Iterator[list[Piece]]:
    """Each is one worker's share of what has been read ahead.

    That starts small and runs down at the end, so that the workers start and finish together.
    """
    waiting: deque[Piece] = deque()
    rows, ahead = 0, _WORTH_SHARING if workers > 1 else WINDOW_ROWS

    def share() -> list[Piece]:
        nonlocal rows
        window, left = [], rows - max(rows // workers, _LEAST_ROWS)
        while waiting and rows > left:
            window.append(waiting.popleft())
            rows -= window[-1].size or 1
        return window

    for piece in pieces:
        waiting.append(piece)
        rows += piece.size or 1
        if rows >= ahead:
            yield share()
            ahead = min(2 * ahead, workers * WINDOW_ROWS)
    while waiting:
        yield share()
