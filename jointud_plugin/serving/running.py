"""Listening on a port, and running the application there."""

import socket

import uvicorn
from starlette.types import ASGIApp

from jointud_plugin.errors import JointUDError

_LAST_REQUESTS_SECONDS = 10


def listen(host: str, port: int) -> socket.socket:
    """A socket that queues connections from now on. Port 0 is any free one."""
    try:
        family, _, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise JointUDError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    # asyncio turns off Nagle's delay, 40 ms a reply, only on sockets that name their protocol.
    return socket.socket(family, socket.SOCK_STREAM, protocol, listener.detach())


def url_of(listener: socket.socket) -> str:
    """The address to give a browser or a client."""
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def make_server(app: ASGIApp) -> uvicorn.Server:
    """A server, to be started with `run([listener])`."""
    config = uvicorn.Config(
        app,
        access_log=False,  # A query string holds the user's text.
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=_LAST_REQUESTS_SECONDS,
    )
    return uvicorn.Server(config)
