"""Messages for the person at the terminal, and the cores that they gave us."""

import os
import sys


def say(message: str) -> None:
    """Write a line to standard error: standard output is for results alone."""
    print(message, file=sys.stderr, flush=True)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
