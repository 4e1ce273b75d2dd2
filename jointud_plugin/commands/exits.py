"""How a command ends when something goes wrong: one line, and no traceback."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from jointud_plugin.errors import JointUDError


@contextmanager
def plain_exits() -> Iterator[None]:
    # As an exception, a termination removes half-written output on its way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it at exit.
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except JointUDError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename or 'error'}: {error.strerror or error}")
