"""`map` on several threads or processes: in order, and reading only a little ahead."""

import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from typing import Any, cast

from jointud_plugin.errors import JointUDError

Function = Callable[[Any], Any]


def threads(function: Function, jobs: Iterable[Any], workers: int) -> Iterator[Any]:
    """Threads, which take turns at whatever is Python."""
    from concurrent.futures import Future, ThreadPoolExecutor  # A command does without it.

    pool = ThreadPoolExecutor(workers)
    pending: deque[Future] = deque()
    try:
        for job in jobs:
            pending.append(pool.submit(function, job))
            if len(pending) > workers + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def processes(function: Function, jobs: Iterable[Any], workers: int) -> Iterator[Any]:
    """Forks, which share no lock. Only Linux forks safely, so other systems get threads."""
    if sys.platform != "linux":
        yield from threads(function, jobs, workers)
        return
    forks = _Forks(function, workers)
    try:
        for job in jobs:
            while forks.is_full():
                forks.receive()
            forks.send(job)
            yield from forks.results()
        while forks.busy:
            forks.receive()
            yield from forks.results()
    finally:
        forks.end()


class _Forks:
    """Each worker has its own pipe, which closes if either side dies.

    Those of the standard pools share one, and hang for good if a worker is killed as it writes.
    """

    def __init__(self, function: Function, workers: int) -> None:
        self._function, self._workers = function, workers
        self._processes: dict[Connection, Any] = {}
        self._idle: list[Connection] = []
        self.busy: dict[Connection, list[Any]] = {}
        self._answers: deque[list[Any]] = deque()
        """For each job whose result is yet to be given out, a list that will hold it."""

    def is_full(self) -> bool:
        far_ahead = len(self._answers) > 2 * self._workers and not self._answers[0]
        return far_ahead or len(self.busy) == self._workers

    def send(self, job: object) -> None:
        pipe = self._idle.pop() if self._idle else self._fork()
        self._answers.append(self.busy.setdefault(pipe, []))
        with suppress(ConnectionError):  # `receive` reports it.
            pipe.send(job)

    def receive(self) -> None:
        for pipe in cast("list[Connection]", wait(self.busy)):
            try:
                self.busy.pop(pipe).append(pipe.recv())
            except EOFError, OSError:
                message = "a worker was killed; if memory ran out, lower --threads"
                raise JointUDError(message) from None
            self._idle.append(pipe)

    def results(self) -> Iterator[Any]:
        while self._answers and self._answers[0]:
            if isinstance(answer := self._answers.popleft()[0], Exception):
                raise answer
            yield answer

    def end(self) -> None:
        for process in self._processes.values():
            process.kill()
        for pipe, process in self._processes.items():
            process.join()
            pipe.close()

    def _fork(self) -> Connection:
        context = get_context("fork")
        ours, theirs = context.Pipe()
        with theirs:
            process = context.Process(target=self._serve, args=(theirs, ours), daemon=True)
            process.start()
        self._processes[ours] = process
        return ours

    def _serve(self, pipe: Connection, other_end: Connection) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers the terminal for all.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        for inherited in (other_end, *self._processes):
            inherited.close()
        with suppress(EOFError, OSError):  # The parent has died.
            while True:
                pipe.send(self._answer(pipe.recv()))

    def _answer(self, job: object) -> object:
        try:
            return self._function(job)
        except Exception as error:
            from traceback import format_exc

            error.add_note(format_exc())  # A traceback does not survive the pipe.
            return error
