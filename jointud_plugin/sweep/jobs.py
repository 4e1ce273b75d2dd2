"""Sharing this machine between several trainings at once."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from jointud_plugin import cache
from jointud_plugin.console import available_cores

_WAKE_SECONDS = 0.5
"""On Windows, Ctrl-C does not end a wait that has no time limit."""


@dataclass
class Resources:
    """What each training of one job may use."""

    slot: int
    """Which of this machine's jobs it is, from 0."""
    cores: int
    cache: Path
    packages: Sequence[str]
    """The user's own parts, from `--include-package`."""


@dataclass
class Job:
    """One of the machine's parallel lines of work, which runs one training after another."""

    resources: Resources
    stopping: threading.Event
    """Set when the user interrupts, or another job meets an error."""


def run_jobs(
    work: Callable[[Job], None], count: int, folder: Path, packages: Sequence[str]
) -> None:
    """Call `work` in `count` threads. The first error stops the others, and is raised."""
    cores, stopping = max(1, available_cores() // count), threading.Event()
    shared_cache = folder.resolve() / cache.FOLDER
    with ThreadPoolExecutor(count) as pool:
        try:
            running = {
                pool.submit(work, Job(Resources(slot, cores, shared_cache, packages), stopping))
                for slot in range(count)
            }
            while running:
                ended, running = wait(running, _WAKE_SECONDS, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
        finally:
            stopping.set()
