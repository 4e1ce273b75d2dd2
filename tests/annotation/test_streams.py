import multiprocessing
import os
import signal
import struct
import sys
import time
from itertools import chain, count, islice
from multiprocessing.connection import Connection
from unittest import mock

import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from jointud_plugin import JointUDError
from jointud_plugin.annotation import pools, streams
from jointud_plugin.ud.sentences import Passage, read_passages

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
either_pool = pytest.mark.parametrize("pool", [pools.threads, pools.processes])


def windows_of(pieces, workers):
    """The windows that the workers get, in the order of the stream."""
    results = streams.processed(pieces, lambda window: [window] * len(window), workers)
    return [window for piece, window in results if piece is window[0]]


def passages(sizes):
    return [Passage("", "f", line, size) for line, size in enumerate(sizes)]


@given(st.lists(st.integers(0, 3000), max_size=99), st.integers(1, 4))
def test_windows_hold_every_piece_once_and_are_bounded(sizes, workers):
    windows = windows_of(passages(sizes), workers)
    assert list(chain.from_iterable(windows)) == passages(sizes) and all(windows)
    assert all(sum(p.size for p in window) < streams.WINDOW_ROWS + 6000 for window in windows)


def test_several_workers_start_and_end_on_small_windows():
    pieces = passages([1000] * (6 * streams.WINDOW_ROWS // 1000))
    alone, shared = (list(map(len, windows_of(pieces, workers))) for workers in (1, 2))
    assert len(alone) == 6 and max(shared) == alone[0] > 4 * max(shared[0], shared[-1])


def test_long_lines_make_short_windows(tmp_path):
    path = write(tmp_path / "f", f"# {'x' * 100_000}\n\n" * 150)
    windows = windows_of(read_passages(path), 1)
    assert max(sum(len(passage.text) for passage in window) for window in windows) < 6_000_000


@either_pool
def test_a_slow_job_keeps_its_place_and_the_rest_wait(pool):
    def square(number):
        time.sleep(0.2 if number == 0 else 0)
        return number**2

    jobs = count()
    results = pool(square, jobs, 3)
    assert list(islice(results, 5)) == [0, 1, 4, 9, 16] and next(jobs) < 16
    results.close()
    assert not multiprocessing.active_children()


@either_pool
def test_the_earliest_fault_is_the_one_raised(pool):
    def fail(number):
        time.sleep(0.2 if number == 1 else 0)
        if number:
            raise JointUDError(f"job {number}")

    results = pool(fail, range(9), 3)
    assert next(results) is None
    with pytest.raises(JointUDError, match="^job 1"):
        next(results)


@pytest.mark.skipif(sys.platform != "linux", reason="workers are threads elsewhere")
def test_a_worker_killed_halfway_through_its_answer_is_reported():
    def send_a_part(pipe, _):
        os.write(pipe.fileno(), struct.pack("!i", 1000) + b"a part")
        os.kill(os.getpid(), signal.SIGKILL)

    def doomed(_):
        mock.patch.object(Connection, "send", send_a_part).start()  # In the worker alone.

    with pytest.raises(JointUDError, match="a worker was killed"):
        list(pools.processes(doomed, range(4), 2))
