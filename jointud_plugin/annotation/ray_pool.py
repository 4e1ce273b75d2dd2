"""Running a job's windows on a Ray cluster, with a model in each worker."""

import logging
import os
import socket
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest import mock

from jointud_plugin.annotation.options import FILE_OPTIONS
from jointud_plugin.annotation.streams import sent_away
from jointud_plugin.console import available_cores
from jointud_plugin.documents.formats import OutputFormat
from jointud_plugin.documents.pieces import Piece
from jointud_plugin.errors import JointUDError

if TYPE_CHECKING:
    from jointud_plugin.annotation.annotator import Annotator

_RETRIES = 5
"""How often a window is tried again after its worker or its machine has died."""
_CONNECT_SECONDS = 10
_LOOPBACK = ("local", "localhost", "127.0.0.1")

_loaded: dict[str, Annotator] = {}
"""In a worker: the Annotator of the job that it last worked for."""


def on_ray(
    address: str, annotator: Annotator, pieces: Iterable[Piece], writer: OutputFormat
) -> Iterator[tuple[Piece, Any]]:
    """Each piece with what `Work.write` gives for it. `local` starts a cluster for the job."""
    if annotator.path is None:
        raise JointUDError("Ray needs a model that was opened with Annotator.load")
    paths = {"path": annotator.path} | {name: annotator.options.get(name) for name in FILE_OPTIONS}
    # The files themselves travel, so that the machines need not share a disk.
    files = {name: (Path(p).name, Path(p).read_bytes()) for name, p in paths.items() if p}
    cores = annotator.options.get("threads") or available_cores()
    # Ray prints its notices, as of a machine that has died, where the results may be going.
    with redirect_stdout(sys.stderr), _connected(address, cores) as ray:
        if not (workers := int(ray.cluster_resources().get("CPU", 0))):
            raise JointUDError(f"--ray {address}: the cluster has no CPUs")
        task = ray.remote(num_cpus=1, max_retries=_RETRIES)(_write_window)
        # Inside a list, the reference is fetched only by a worker that has yet to load the model.
        submit = partial(task.remote, [ray.put((files, annotator.options))], writer)

        def process_all(windows: Iterator[list[Piece]]) -> Iterator[Any]:
            pending: deque[Any] = deque()
            for window in windows:
                pending.append(submit(window))
                if len(pending) > 2 * workers:
                    yield ray.get(pending.popleft())
            while pending:
                yield ray.get(pending.popleft())

        yield from sent_away(pieces, process_all, workers)


def _write_window(model: list[Any], writer: OutputFormat, window: list[Piece]) -> Any:
    import ray

    from jointud_plugin.annotation.annotator import Annotator

    if (key := model[0].hex()) not in _loaded:
        _loaded.clear()
        files, options = ray.get(model[0])
        options = options | {"threads": 1}
        with tempfile.TemporaryDirectory() as folder:
            for option, (name, content) in files.items():
                options[option] = Path(folder, f"{option}-{name}")
                options[option].write_bytes(content)
            _loaded[key] = Annotator.load(**options)
    return _loaded[key].work.write(window, writer)


@contextmanager
def staying_private(on_loopback: bool) -> Iterator[dict[str, Any]]:
    """Start or join a cluster inside this block, with the node's settings that it gives.

    Ray's API server queries the cloud providers' metadata addresses even with usage reports off,
    and no option leaves it out. Looking for TPUs queries one of them too.
    """
    with ExitStack() as patches:
        patches.enter_context(mock.patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
        patches.enter_context(mock.patch("ray._private.node.Node.start_api_server"))
        if on_loopback:
            # Despite its name, this applies on any system. Without it Ray listens on the network,
            # and learns its own address by opening a socket towards a public DNS server.
            os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
            same_in_this_process = "ray._private.ray_constants.ENABLE_RAY_CLUSTER"
            patches.enter_context(mock.patch(same_in_this_process, False))
        yield {"include_dashboard": False, "resources": {"TPU": 0}, "num_gpus": 0}


@contextmanager
def _connected(address: str, cores: int) -> Iterator[Any]:
    try:
        import ray
    except ImportError:
        raise JointUDError("--ray needs Ray: install the extra [ray], or pip install ray") from None
    if ray.is_initialized():  # The caller's own session, which is theirs to end.
        yield ray
        return
    _check_reachable(address)
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        with staying_private(address.partition(":")[0] in _LOOPBACK) as node:
            new_node: dict[str, Any] = node | {"num_cpus": cores} if address == "local" else {}
            ray.init(address, **quiet, **new_node)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise _fault(address, error) from error
    try:
        yield ray
    except ray.exceptions.RayError as error:
        raise _fault(address, getattr(error, "cause", error)) from error
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if host and port.isdecimal():
        try:
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        except (OSError, OverflowError) as error:
            raise JointUDError(f"--ray {address}: no cluster answers there ({error})") from error


def _fault(address: str, error: BaseException) -> JointUDError:
    first_line = str(error).strip().partition("\n")[0]
    return JointUDError(f"--ray {address}: {first_line}")
