"""The review's routes, in front of the store's own site.

A verdict is taken only with the page's token, which no other site can read: the server answers
only to loopback names, sends no CORS headers, and may not be shown in a frame.
"""

import secrets
from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from kgneg.curation.session import ReviewSession
from kgneg.errors import StoreError
from kgneg.server.browsing import SiteHandler
from kgneg.server.errors import RequestError
from kgneg.server.middleware import HostMiddleware
from kgneg.server.serving import LOOPBACK_NAMES
from kgneg.site.static import ASSETS

MAX_NOTE = 2_000
_PRIVATE = {"X-Frame-Options": "DENY", "Cache-Control": "no-store"}


def create(session: ReviewSession, site: SiteHandler, on_verdict: Callable[[], None]) -> ASGIApp:
    def number_in(request: Request) -> int:
        token, origin = request.headers.get("x-review-token", ""), request.headers.get("origin")
        is_own = origin in (None, f"http://{request.headers.get('host')}")
        if not is_own or not secrets.compare_digest(token.encode(), session.token.encode()):
            raise RequestError(403, "This page is not from the running review. Reload it.")
        if (number := int(request.path_params["number"])) >= len(session.candidates):
            raise RequestError(404, "There is no such candidate.")
        return number

    def page(_: Request) -> Response:
        return HTMLResponse(session.page(), headers=_PRIVATE)

    def card(request: Request) -> Response:
        return HTMLResponse(session.card(number_in(request)), headers=_PRIVATE)

    async def verdict(request: Request) -> Response:
        """The body is the note. It runs on the event loop, so verdicts keep their order."""
        number, given = number_in(request), request.path_params["verdict"]
        if given not in ("confirmed", "refuted", "undo"):
            raise RequestError(400, "A verdict is confirmed, refuted or undo.")
        note = b""
        async for chunk in request.stream():
            if len(note := note + chunk) > 4 * MAX_NOTE:
                raise RequestError(413, f"A note may have {MAX_NOTE:,} characters.")
        text = note.decode(errors="replace").strip()
        session.give(number, None if given == "undo" else given, text or None)
        on_verdict()
        return Response(status_code=204)

    def browse(request: Request) -> Response:
        path = request.scope["raw_path"].decode(errors="replace").removeprefix("/")
        if path == "sparql":
            raise RequestError(404, "A review has no SPARQL endpoint. kgneg serve has one.")
        return site.respond(request, path)

    def refusal(_: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), getattr(error, "status", 503))

    app = Starlette(
        routes=[
            Route("/", page),
            Route("/candidates/{number:int}", card),
            Route("/candidates/{number:int}/{verdict}", verdict, methods=["POST"]),
            Mount("/assets/review", StaticFiles(directory=Path(__file__).parent / "assets")),
            Mount("/assets", StaticFiles(directory=ASSETS)),
            Route("/{path:path}", browse),
        ],
        exception_handlers={RequestError: refusal, StoreError: refusal},
    )
    return HostMiddleware(app, LOOPBACK_NAMES, "")
