"""How a command ends when something goes wrong: one line, and no traceback."""

import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from jointud_plugin.errors import JointUDError

_NO_MEMORY = re.compile(
    "bad_alloc|[Ff]ailed to allocate|can't allocate memory|[Oo]ut of memory|not enough memory"
    "|failed to map segment|can't start new thread"
)
"""How ONNX Runtime, torch, the system's loader and Python's threads say it."""
_REPEAT_SECONDS = 2
"""`timeout` and a closing terminal send their signal twice, to a process and to its group."""


@contextmanager
def plain_exits() -> Iterator[None]:
    """Turn the faults that are not bugs into a message and an exit status."""
    _fill_closed_descriptors()
    # As an exception, a termination removes half-written output on its way out.
    exit_for_signal = _exiting_handler()
    signal.signal(signal.SIGTERM, exit_for_signal)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signal.signal(signal.SIGHUP, exit_for_signal)
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python flushes it at exit.
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except JointUDError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename or 'error'}: {error.strerror or error}")
    except Exception as error:
        if not isinstance(error, MemoryError) and not _NO_MEMORY.search(str(error)):
            raise
        sys.exit("out of memory; use fewer --threads or smaller batches, or allow more memory")


def _exiting_handler() -> Callable[[int, object], None]:
    """A handler that exits, and lets no prompt repeat of the signal cut short the tidying."""
    ignore_until = 0.0

    def exit_for_signal(number: int, _: object) -> None:
        nonlocal ignore_until
        if time.monotonic() >= ignore_until:
            ignore_until = time.monotonic() + _REPEAT_SECONDS
            sys.exit(128 + number)

    return exit_for_signal


def _fill_closed_descriptors() -> None:
    """A file that took the number of a closed standard stream would get what is meant for that."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        if descriptor == 2:
            sys.stderr = open(descriptor, "w")
    os.close(descriptor)
