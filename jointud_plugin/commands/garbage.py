"""Keeping Python's garbage collector out of the way of a command's work."""

import atexit
import gc


def collect_seldom(allocations: int) -> None:
    """Search for cycles only after this many `allocations`, and not among what is loaded by now."""
    gc.freeze()
    gc.set_threshold(allocations)
    atexit.register(gc.unfreeze)  # Or libraries that torch loads report their objects as leaks.
