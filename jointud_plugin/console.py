"""Messages for the person at the terminal, and the cores that they gave us."""

import os
import sys


def say(message: str) -> None:
    """Write a line to standard error: standard output is for results alone."""
    if sys.stderr:  # A shell may have closed it, and `print` would then write among the results.
        print(message, file=sys.stderr, flush=True)


def available_cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
