"""One training of a trial, in a process of its own, so that no fault can take the sweep with it."""

import json
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch
from allennlp.common.util import import_module_and_submodules

from jointud_plugin import cache
from jointud_plugin.errors import JointUDError
from jointud_plugin.training import run
from jointud_plugin.training.experiment import Config

Metrics = dict[str, Any]

_POLL_SECONDS = 0.1
_CONTEXT = multiprocessing.get_context("forkserver")
# Imported once by the server, not by every training.
_CONTEXT.set_forkserver_preload(
    [__name__, "jointud_plugin.export.graphs", "jointud_plugin.training.report"]
)


class TrialFailed(Exception):
    pass


class Interrupted(Exception):
    pass


@dataclass
class Resources:
    slot: int
    """Which of this machine's jobs it is."""
    cores: int
    cache: Path
    packages: Sequence[str]


def train_watched(
    config: Config,
    folder: Path,
    resources: Resources,
    on_epoch: Callable[[Metrics], None],
    stopping: threading.Event,
) -> Metrics:
    """Train, and give the final metrics. An exception from `on_epoch` ends the training."""
    reasons, sender = _CONTEXT.Pipe(duplex=False)
    process = _CONTEXT.Process(target=_train, args=(config, folder, resources, sender))
    process.start()
    sender.close()
    epoch, finished = 0, False
    try:
        while not finished:
            process.join(_POLL_SECONDS)
            finished = process.exitcode is not None
            if stopping.is_set():
                raise Interrupted
            while metrics := _read(folder / f"metrics_epoch_{epoch}.json"):
                on_epoch(metrics)
                epoch += 1
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid or 0, signal.SIGKILL)  # With its UDPipe, if it has one.
        process.kill()
        process.join()
    if process.exitcode:
        with suppress(EOFError):
            raise TrialFailed(reasons.recv())
        raise TrialFailed(f"the training process ended with status {process.exitcode}")
    return _read(folder / "metrics.json")


def _read(path: Path) -> Metrics:
    """Empty until the file has been written to its end."""
    with suppress(FileNotFoundError, ValueError):
        return json.loads(path.read_bytes())
    return {}


def _train(config: Config, folder: Path, resources: Resources, reasons: Connection) -> None:
    os.setpgid(0, 0)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with open(folder.with_suffix(".log"), "w") as log:
        os.dup2(log.fileno(), 2)
    os.environ.setdefault(cache.VARIABLE, str(resources.cache))
    config["trainer"]["checkpointer"] = None
    if torch.cuda.device_count() > 1 and not config.get("distributed"):
        config["trainer"].setdefault("cuda_device", resources.slot % torch.cuda.device_count())
    try:
        for package in resources.packages:
            import_module_and_submodules(package)
        run.train(config, folder, cores=resources.cores, include_package=resources.packages)
    except Exception as error:
        traceback.print_exc()
        kind = "" if isinstance(error, JointUDError) else f"{type(error).__name__}: "
        reasons.send(kind + " ".join(str(error).split())[:500])
        raise SystemExit(1) from error


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.killpg(0, signal.SIGKILL)
