"""Where a study lives: a file in the sweep's folder, or a database that many machines share."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import optuna
from optuna.exceptions import StorageInternalError
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from jointud_plugin.errors import JointUDError
from jointud_plugin.sweep.definition import Sweep

_HEARTBEAT_SECONDS, _GRACE_SECONDS = 15, 90
_ATTEMPTS = 5
_FAULTS = (SQLAlchemyError, StorageInternalError, ImportError)

run_again = optuna.storages.RetryHeartbeatStaleTrialCallback()
"""Queues the parameters of a trial whose worker was stopped."""


def open_study(folder: Path, url: str | None, sweep: Sweep) -> optuna.Study:
    """The sweep's study, new or begun: in the database at `url`, or else in `folder`."""
    optuna.logging.set_verbosity(optuna.logging.CRITICAL)
    local = URL.create("sqlite", database=str(folder.resolve() / "study.db")).render_as_string()
    address = re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", url or local)
    engine = {"pool_pre_ping": True} if url else {"connect_args": {"timeout": 60}}

    def connect() -> optuna.Study:
        storage = optuna.storages.RDBStorage(
            address,
            engine_kwargs=engine,
            heartbeat_interval=_HEARTBEAT_SECONDS,
            grace_period=_GRACE_SECONDS,
            heartbeat_stale_trial_callback=run_again,
        )
        return optuna.create_study(
            storage=storage,
            study_name=sweep.name,
            direction="maximize" if sweep.maximize else "minimize",
            sampler=sweep.make_sampler(),
            pruner=sweep.make_pruner(),
            load_if_exists=True,
        )

    for _ in range(_ATTEMPTS - 1):  # Workers that start together race to create the tables.
        try:
            return connect()
        except (*_FAULTS, RuntimeError, ValueError):
            time.sleep(0.5)
    try:
        return connect()
    except (RuntimeError, ValueError) as error:
        raise StorageInternalError(str(error)) from error


@contextmanager
def plain_storage_errors(url: str | None) -> Iterator[None]:
    """A database's faults as one line, without the password that `url` may hold."""
    try:
        yield
    except _FAULTS as error:
        message = " ".join(str(getattr(error, "orig", None) or error).split())
        secrets = re.findall(r"://[^:/]*:(.+)@|password=([^&]+)", url or "")
        # An unescaped @ makes the rest of a password look like a host, which errors name.
        pieces = [p for match in secrets for secret in match for p in (secret, *secret.split("@"))]
        for piece in sorted(filter(None, pieces), key=len, reverse=True):
            message = message.replace(piece, "***").replace(unquote(piece), "***")
        raise JointUDError(f"the study's storage: {message[:300]}") from None
