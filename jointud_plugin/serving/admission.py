"""Sharing the machine between requests: how much is let in, and whose turn it is."""

import asyncio
from collections.abc import Collection, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jointud_plugin.serving.refusals import refuse

MEGABYTE = 1_000_000
_PAUSED_JOBS = 8
"""A job that has begun holds the sentences that it has read ahead, so no more than these wait."""

Job = Generator[None, None, list[bytes]]
"""Work that pauses now and then by yielding, and returns the pieces of its reply."""


@dataclass(frozen=True)
class Limits:
    """What the server takes on."""

    request_bytes: int = 4 * MEGABYTE
    small_bytes: int = 10_000
    """A request of up to this size, a few pages of text, never waits behind a larger one."""
    small_requests: int = 256
    """How many small requests may be under way or waiting."""
    large_requests: int = 8
    """The same for requests of the largest size. More fit if they are smaller."""
    transfer_seconds: float = 60
    """How long a client may take to send its request, or to accept a part of the reply."""


class Lane:
    """The threads that work on requests of one size, and the room left for more requests."""

    def __init__(self, threads: int, room: int) -> None:
        self.room = room
        """In bytes of requests, which is what their memory and their time grow with."""
        self._threads = ThreadPoolExecutor(threads)
        self._begun = asyncio.Semaphore(threads + _PAUSED_JOBS)

    async def run(self, job: Job, request: Request) -> list[bytes]:
        """The reply that `job` makes. At each of its pauses it goes to the back of the queue.

        So long jobs take turns, and one whose client has gone stops early.
        """
        loop = asyncio.get_running_loop()
        async with self._begun:
            while not await request.is_disconnected():
                if reply := await loop.run_in_executor(self._threads, _advance, job):
                    return reply
        raise ClientDisconnect


def _advance(job: Job) -> list[bytes] | None:
    """Run `job` to its next pause, or to its end and its reply."""
    try:
        return next(job)
    except StopIteration as end:
        return end.value


class Admission:
    """Middleware that lets a request to one of `paths` in, or answers 408, 413 or 503.

    The route finds the request's `body` and its `lane` in `request.state`. The request takes up
    room until its reply has been sent.
    """

    def __init__(self, app: ASGIApp, paths: Collection[str], limits: Limits, threads: int) -> None:
        self._app, self._paths, self._limits = app, paths, limits
        self._small = Lane(threads, limits.small_requests * limits.small_bytes)
        self._large = Lane(threads, limits.large_requests * limits.request_bytes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] not in self._paths:
            return await self._app(scope, receive, send)
        size = self._announced_size(scope)
        if size > self._limits.request_bytes:
            return await self._refuse_size(receive, send)
        lane = self._small if size <= self._limits.small_bytes else self._large
        share = max(size, self._limits.small_bytes)
        if share > lane.room:
            return await refuse(503, "the server is busy; try again shortly", receive, send)
        lane.room -= share
        try:
            with suppress(ClientDisconnect):
                await self._serve(lane, scope, receive, send)
        finally:
            lane.room += share
        return None

    def _announced_size(self, scope: Scope) -> int:
        headers = Headers(scope=scope)
        if "transfer-encoding" in headers:  # It comes in chunks, and may be of any size.
            return self._limits.request_bytes
        return int(headers.get("content-length", 0)) + len(scope["query_string"])

    async def _serve(self, lane: Lane, scope: Scope, receive: Receive, send: Send) -> None:
        seconds = self._limits.transfer_seconds

        async def send_in_time(message: Message) -> None:
            try:
                async with asyncio.timeout(seconds):
                    await send(message)
            except TimeoutError:
                raise ClientDisconnect from None

        try:
            async with asyncio.timeout(seconds):
                body = await self._read_body(Request(scope, receive))
        except TimeoutError:
            return await refuse(
                408, f"the request took over {seconds:g} s to arrive", receive, send
            )
        if body is None:
            return await self._refuse_size(receive, send)
        scope.setdefault("state", {}).update(body=body, lane=lane)
        return await self._app(scope, receive, send_in_time)

    async def _read_body(self, request: Request) -> bytes | None:
        """The body, or None as soon as it is past the limit."""
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > self._limits.request_bytes:
                return None
        return bytes(body)

    async def _refuse_size(self, receive: Receive, send: Send) -> None:
        cause = (
            f"the request is larger than the limit of {self._limits.request_bytes / MEGABYTE:g} MB;"
            " send it in parts, or start the server with a higher --max-request-mb"
        )
        await refuse(413, cause, receive, send)
