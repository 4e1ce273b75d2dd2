"""Finding the plain cause of a failed training, behind what torch and AllenNLP make of it."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from torch.multiprocessing import ProcessRaisedException

from jointud_plugin.errors import JointUDError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_WORKER_OS_ERROR = re.compile(r"^OSError: \[Errno (\d+)\]", re.MULTILINE)
_WORKER_FAULT = re.compile(rf"^\S+\.{JointUDError.__name__}: (.*)\n*\Z", re.MULTILINE)


@contextmanager
def plain_failures(run: Path) -> Iterator[None]:
    """A full disk leaves as an `OSError`, and a distributed worker's `JointUDError` as itself."""
    try:
        yield
    except Exception as error:
        if number := next((n for n in _error_numbers(error) if n in NO_ROOM), None):
            where = getattr(error, "filename", None) or str(run)
            raise OSError(number, os.strerror(number), where) from error
        if isinstance(error, ProcessRaisedException) and (
            fault := _WORKER_FAULT.search(str(error))
        ):
            raise JointUDError(fault[1]) from error
        raise


def _error_numbers(error: BaseException | None) -> Iterator[int | None]:
    """Those of `error` and what led to it. Of a worker's error, only the traceback arrives."""
    while error is not None:
        if isinstance(error, OSError):
            yield error.errno
        elif isinstance(error, ProcessRaisedException):
            yield from map(int, _WORKER_OS_ERROR.findall(str(error)))
        error = error.__cause__ or error.__context__
