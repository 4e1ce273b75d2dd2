"""Working through a stream of any length in bounded memory, in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Protocol

from jointud_plugin.documents.pieces import IDLE

WINDOW_ROWS = 24_000
"""Sentences are sorted by length within this many lines."""
_LEAST_ROWS = 2_500
_WORTH_SHARING = 6_000
"""A shorter input would be done before its workers had started."""


class Sized(Protocol):
    """A sentence, or a piece of a document."""

    @property
    def size(self) -> int:
        """About how many lines of CoNLL-U it is."""


def processed[Item: Sized, Result](
    items: Iterable[Item],
    process: Callable[[list[Item]], Iterable[Result]],
    workers: int,
    fork: bool = False,
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result. `process` takes a window of items, and gives a result for each.

    Workers are threads or, with `fork`, processes.
    """
    for burst in _bursts(items):
        first: list[Item] = []
        rows = 0
        while workers > 1 and rows < _WORTH_SHARING and (item := next(burst, None)) is not None:
            first.append(item)
            rows += item.size or 1
        if rows < _WORTH_SHARING:
            yield from _paired(chain(first, burst), partial(map, process), 1)
        else:
            from jointud_plugin.annotation import pools  # A short input starts sooner without it.

            pool = partial(pools.processes if fork else pools.threads, process, workers=workers)
            yield from _paired(chain(first, burst), pool, workers)


def sent_away[Item: Sized, Result](
    items: Iterable[Item],
    process_all: Callable[[Iterator[list[Item]]], Iterable[Iterable[Result]]],
    workers: int,
) -> Iterator[tuple[Item, Result]]:
    """Like `processed`, for workers that are running already: `process_all` maps the windows."""
    return chain.from_iterable(_paired(burst, process_all, workers) for burst in _bursts(items))


def _bursts[Item: Sized](items: Iterable[Item]) -> Iterator[Iterator[Item]]:
    """The stream, cut after each `IDLE`. A burst is finished before any more is read."""
    items = iter(items)
    for first in items:
        yield _through_idle(chain([first], items))


def _through_idle[Item: Sized](items: Iterator[Item]) -> Iterator[Item]:
    for item in items:
        yield item
        if item is IDLE:
            return


def _paired[Item: Sized, Result](
    items: Iterable[Item],
    process_all: Callable[[Iterator[list[Item]]], Iterable[Iterable[Result]]],
    workers: int,
) -> Iterator[tuple[Item, Result]]:
    under_way: deque[list[Item]] = deque()

    def windows() -> Iterator[list[Item]]:
        for window in _windows(items, workers):
            under_way.append(window)
            yield window

    for results in process_all(windows()):
        yield from zip(under_way.popleft(), results, strict=True)


def _windows[Item: Sized](items: Iterable[Item], workers: int) -> Iterator[list[Item]]:
    """Each is one worker's share of what has been read ahead.

    That starts small and runs down at the end, so that the workers start and finish together.
    """
    waiting: deque[Item] = deque()
    rows, ahead = 0, _WORTH_SHARING if workers > 1 else WINDOW_ROWS

    def share() -> list[Item]:
        nonlocal rows
        window, left = [], rows - max(rows // workers, _LEAST_ROWS)
        while waiting and rows > left:
            window.append(waiting.popleft())
            rows -= window[-1].size or 1
        return window

    for item in items:
        waiting.append(item)
        rows += item.size or 1
        if rows >= ahead:
            yield share()
            ahead = min(2 * ahead, workers * WINDOW_ROWS)
    while waiting:
        yield share()
