"""Working through a stream of any length in bounded memory, in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from jointud_plugin.ud.sentences import Sentence

WINDOW_ROWS = 12_000
"""Sentences are sorted by length within this many lines."""

Window = list[Sentence]


def windows(sentences: Iterable[Sentence]) -> Iterator[Window]:
    window: Window = []
    size = 0
    for sentence in sentences:
        window.append(sentence)
        size += len(sentence.rows) or 1
        if size >= WINDOW_ROWS:
            yield window
            window, size = [], 0
    if window:
        yield window


def processed(
    sentences: Iterable[Sentence], process: Callable[[Window], None], workers: int
) -> Iterator[Sentence]:
    """Yield each sentence once `process` has changed its window, `workers` windows at a time."""
    stream = windows(sentences)
    first = list(islice(stream, 2 if workers > 1 else 0))
    if len(first) < 2:
        for window in chain(first, stream):
            process(window)
            yield from window
        return

    from concurrent.futures import Future, ThreadPoolExecutor  # A short input starts sooner.

    pending: deque[tuple[Window, Future[None]]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for later in chain(first, stream, [None]):
            if later:
                pending.append((later, pool.submit(process, later)))
            while len(pending) > (workers if later else 0):
                window, future = pending.popleft()
                future.result()
                yield from window
    finally:
        pool.shutdown(cancel_futures=True)
