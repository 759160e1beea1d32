"""Checks the Host header, strips the base IRI's path, and adds security headers."""

from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; form-action 'self'"),
    (b"x-content-type-options", b"nosniff"),
]


class HostMiddleware:
    def __init__(self, app: ASGIApp, hosts: Collection[str] | None, prefix: str) -> None:
        """`hosts` are the names to answer to, or None for any. `prefix` is the base IRI's path."""
        self._app, self._hosts, self._prefix = app, hosts, prefix.rstrip("/").encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        app = self._app
        if scope["type"] == "http":
            # Against DNS rebinding, where another site points its own name at this machine.
            if self._hosts is not None and _host(scope) not in self._hosts:
                message = "This server does not answer to that Host. Add it with --allow-host.\n"
                app = PlainTextResponse(message, 403)
            elif self._prefix and scope["raw_path"] == self._prefix:
                app = PlainTextResponse("", 308, {"Location": f"{self._prefix.decode()}/"})
            elif self._prefix and scope["raw_path"].startswith(self._prefix + b"/"):
                # A proxy may or may not take the prefix off.
                steps = self._prefix.count(b"/") + 1
                scope["raw_path"] = scope["raw_path"].removeprefix(self._prefix)
                scope["path"] = "/" + scope["path"].split("/", steps)[-1]
        await app(scope, receive, send_guarded)


def _host(scope: Scope) -> str:
    host = Headers(scope=scope).get("host", "localhost").lower()
    name, _, port = host.rpartition(":")
    return (name if port.isdigit() and name else host).strip("[]")
