"""One training in a process of its own, so that no fault can take the other trainings with it."""

import errno
import json
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch
from allennlp.common.util import import_module_and_submodules

from jointud_plugin import cache
from jointud_plugin.errors import JointUDError
from jointud_plugin.sweep.jobs import Job, Resources
from jointud_plugin.training import run
from jointud_plugin.training.devices import pick_device
from jointud_plugin.training.experiment import Config
from jointud_plugin.training.failures import NO_ROOM
from jointud_plugin.training.history import read_history

Metrics = dict[str, Any]

_POLL_SECONDS = 0.5
_PRELOADED = [__name__, "jointud_plugin.export.graphs", "jointud_plugin.training.report"]
_DISK_ERRORS = (*NO_ROOM, errno.EROFS, errno.EIO, errno.ESTALE)
_DISK_MESSAGES = (
    *map(os.strerror, _DISK_ERRORS),
    # `torch.save` has only its own words for a write that fails.
    "PytorchStreamWriter failed",
    "unexpected pos",
)


class TrainingFailed(Exception):
    """A training ended without a model. The message is the reason, in one line."""


class Interrupted(Exception):
    """A training was ended because its job is stopping."""


def is_disk_fault(reason: str) -> bool:
    """Whether a training failed through the disk's fault, and so would with any settings."""
    return any(message in reason for message in _DISK_MESSAGES)


def start_method() -> str:
    """How a training's process is made: the name of one of `multiprocessing`'s methods.

    A fork server imports AllenNLP once for all trainings. But Windows has none, and that import
    initialises CUDA, which a forked process then cannot use.
    """
    can_fork = "forkserver" in multiprocessing.get_all_start_methods()
    return "forkserver" if can_fork and not torch.cuda.device_count() else "spawn"


def train_watched(
    config: Config, folder: Path, job: Job, on_epoch: Callable[[Metrics], None] = lambda _: None
) -> Metrics:
    """Train in `folder`, with a log beside it, and give the final metrics.

    `on_epoch` gets each epoch's metrics. An exception from it ends the training.
    """
    context: Any = multiprocessing.get_context(start_method())
    if context.get_start_method() == "forkserver":
        context.set_forkserver_preload(_PRELOADED)
    reasons, sender = context.Pipe(duplex=False)
    process = context.Process(target=_train, args=(config, folder.resolve(), job.resources, sender))
    process.start()
    sender.close()
    epoch, finished = 0, False
    try:
        while not finished:
            process.join(_POLL_SECONDS)
            finished = process.exitcode is not None
            if job.stopping.is_set():
                raise Interrupted
            for metrics in read_history(folder)[epoch:]:
                on_epoch(metrics)
                epoch += 1
    finally:
        _kill_with_children(process.pid)
        process.kill()
        process.join()
    if process.exitcode:
        with suppress(EOFError):
            raise TrainingFailed(reasons.recv())
        raise TrainingFailed(f"the training process ended with status {process.exitcode}")
    return json.loads((folder / "metrics.json").read_bytes())


def _train(config: Config, folder: Path, resources: Resources, reasons: Connection) -> None:
    """The training's own process. If it fails, it sends the reason to `reasons`."""
    # Ctrl-C is for the parent, which must not take this process's end for a failure.
    if hasattr(os, "setpgid"):
        os.setpgid(0, 0)
    else:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        with open(folder.with_suffix(".log"), "a") as log:
            os.dup2(log.fileno(), 2)
        os.environ.setdefault(cache.VARIABLE, str(resources.cache))
        if not config.get("distributed"):
            asked = config["trainer"].get("cuda_device")
            config["trainer"]["cuda_device"] = pick_device(asked, resources.slot)
        for package in resources.packages:
            import_module_and_submodules(package)
        run.train(config, folder, cores=resources.cores, include_package=resources.packages)
    except Exception as error:
        # The reason goes first: the log may be on the disk that is full.
        kind = "" if isinstance(error, JointUDError) else f"{type(error).__name__}: "
        reasons.send(kind + " ".join(str(error).split())[:500])
        traceback.print_exc()
        raise SystemExit(1) from error


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _kill_with_children(os.getpid())
        os._exit(1)


def _kill_with_children(pid: int) -> None:
    """End a training's process group, where the system has such groups."""
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
