"""Turning a request away before its body has been read."""

import asyncio
from contextlib import suppress

from starlette.responses import PlainTextResponse
from starlette.types import Receive, Send

_LINGER_SECONDS = 5


async def refuse(status: int, cause: str, receive: Receive, send: Send) -> None:
    """Answer at once in plain text, and then throw away what the client is still sending.

    Many clients read nothing until they have sent everything. If the connection closed under
    them, they would report a broken pipe and never show the cause.
    """
    headers = {"Connection": "close"} | ({"Retry-After": "1"} if status == 503 else {})
    reply = PlainTextResponse(cause + "\n", status, headers)
    await send({"type": "http.response.start", "status": status, "headers": reply.raw_headers})
    await send({"type": "http.response.body", "body": reply.body, "more_body": True})
    with suppress(TimeoutError):
        async with asyncio.timeout(_LINGER_SECONDS):
            while (await receive()).get("more_body"):
                pass
    await send({"type": "http.response.body"})
