"""The one downloader: a URL as a stream, or as a file in the user's cache."""

import hashlib
import io
import shutil
import sys
import urllib.request
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import IO, Any

from filelock import FileLock
from platformdirs import user_cache_path
from tqdm import tqdm

from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import replacing

_TIMEOUT_SECONDS = 30
_BUFFER_BYTES = 1 << 20
_NETWORK_ERRORS = (OSError, HTTPException, ValueError)


class DownloadError(JointUDError):
    """A download failed. `missing` is whether the server answered that it has no such file."""

    def __init__(self, message: str, missing: bool = False) -> None:
        super().__init__(message)
        self.missing = missing


def is_url(source: object) -> bool:
    """Whether `source` is an http or https address."""
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def cache_folder() -> Path:
    """Where this user's downloads are kept."""
    return user_cache_path("jointud")


def open_url(url: str) -> IO[bytes]:
    """The content of `url` as a stream. Opening and reading it raise `DownloadError`."""
    if not is_url(url):
        raise DownloadError(f"cannot download {url} (not an http or https address)")
    try:
        response = urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS)
    except _NETWORK_ERRORS as error:
        raise _failure(url, error) from error
    return io.BufferedReader(_Download(url, response), _BUFFER_BYTES)


def fetch(url: str, target: Path | None = None) -> Path:
    """A local copy of `url`, which is downloaded only if there is none yet.

    The copy is at `target`, or else in `cache_folder()`. It appears whole or not at all, and
    processes that want it at the same time download it once.
    """
    if target is None:
        target = cache_folder() / "downloads" / hashlib.sha256(url.encode()).hexdigest()[:32]
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock")):
        if not target.exists():
            with open_url(url) as download, replacing(target) as copy:
                say(f"Downloading {_shown(url)}")
                shutil.copyfileobj(download, copy)
    return target


class _Download(io.RawIOBase):
    """A response that shows its progress on a terminal, and does not end early in silence."""

    def __init__(self, url: str, response: HTTPResponse) -> None:
        self._url, self._response = url, response
        self._progress = tqdm(
            total=response.length,
            unit="B",
            unit_scale=True,
            delay=1,
            leave=False,
            disable=not sys.stderr.isatty(),
        )

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._response.readinto(buffer)
            if not size and self._response.length:
                raise HTTPException("the connection closed early")
        except _NETWORK_ERRORS as error:
            raise _failure(self._url, error) from error
        self._progress.update(size)
        return size

    def close(self) -> None:
        self._progress.close()
        self._response.close()
        super().close()


def _failure(url: str, error: Exception) -> DownloadError:
    missing = getattr(error, "code", None) == HTTPStatus.NOT_FOUND
    reason = getattr(error, "reason", error)
    return DownloadError(f"cannot download {_shown(url)} ({reason})", missing)


def _shown(url: str) -> str:
    """`url` without its query, which may hold a signature or a token."""
    return url.partition("?")[0]
