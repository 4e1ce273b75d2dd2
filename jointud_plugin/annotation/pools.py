"""Threads or processes that run one function. Each pool gives a way to submit its argument."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager
from typing import Any

from jointud_plugin.errors import JointUDError

Function = Callable[[Any], Any]
Submit = Callable[[Any], futures.Future]

_inherited: Function
"""In a forked worker, its pool's function, which is too large to send with each argument."""


@contextmanager
def threads(function: Function, workers: int) -> Iterator[Submit]:
    pool = futures.ThreadPoolExecutor(workers)
    try:
        yield lambda argument: pool.submit(function, argument)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def processes(function: Function, workers: int) -> Iterator[Submit]:
    """Forks, which share no lock. Only Linux forks safely, so other systems get threads."""
    if sys.platform != "linux":
        with threads(function, workers) as submit:
            yield submit
        return
    from multiprocessing import get_context

    pool = futures.ProcessPoolExecutor(workers, get_context("fork"), _begin, (function,))
    try:
        yield lambda argument: pool.submit(_call, argument)
    except futures.BrokenExecutor:
        raise JointUDError("a worker was killed; if memory ran out, lower --threads") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(function: Function) -> None:
    global _inherited
    _inherited = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C for all.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _call(argument: object) -> object:
    return _inherited(argument)
