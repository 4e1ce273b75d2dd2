"""Keeping pages on other sites from using the server through their visitors' browsers."""

from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jointud_plugin.serving.refusals import refuse

_BROWSER_RULES = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class OtherSiteGuard:
    """Middleware that answers 403 to a browser that acts for a site that is not allowed.

    CORS alone only hides the reply: a form or an image on any page could still set the server to
    work. And a site that points its own name at this machine (DNS rebinding) passes for the
    server's own page, so the name in `Host` must be known too.
    """

    app: ASGIApp
    origins: Collection[str]
    """Sites such as `https://example.org`, in lower case, or `*` for all."""
    hosts: Collection[str]
    """The server's names besides `localhost` and its addresses, in lower case, or `*` for any."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_rules(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_BROWSER_RULES)
            await send(message)

        if scope["type"] != "http":
            await self.app(scope, receive, send)
        elif cause := self._objection(scope):
            await refuse(403, cause, receive, send_with_rules)
        else:
            await self.app(scope, receive, send_with_rules)

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "localhost").lower()
        origin = headers.get("origin")
        try:
            name = urlsplit(f"//{host}").hostname or ""
            page = urlsplit((origin or headers.get("referer", "")).lower())
        except ValueError:
            return "the Host, Origin or Referer header is malformed"
        if not self._is_own_name(name):
            return f"the server does not answer to the name {name}; see --allow-host"
        if scope["path"] == "/" or "*" in self.origins:  # Anyone may link to the front page.
            return None
        if f"{page.scheme}://{page.netloc}" in self.origins:
            return None
        if relation := headers.get("sec-fetch-site"):
            is_foreign = relation not in ("same-origin", "none")
        else:  # Browsers send that header only to localhost and over https.
            is_foreign = bool(origin or page.netloc) and page.netloc != host
        if is_foreign:
            return "a page on another site may not use this server; see --allow-origin"
        return None

    def _is_own_name(self, name: str) -> bool:
        if name == "localhost" or name in self.hosts or "*" in self.hosts:
            return True
        try:
            ip_address(name)  # An address, unlike a name, cannot be pointed elsewhere.
        except ValueError:
            return False
        return True
