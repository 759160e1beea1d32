"""The Starlette application: its routes, middleware and background tasks."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from kgneg.errors import KgnegError
from kgneg.options import Limits
from kgneg.outputs.void import About
from kgneg.server import protocol
from kgneg.server.browsing import SiteHandler
from kgneg.server.errors import RequestError
from kgneg.server.middleware import HostMiddleware
from kgneg.server.pool import WorkerPool
from kgneg.site.static import ASSETS
from kgneg.store.folder import Latest


def create(
    folder: Path, about: About, limits: Limits, hosts: Collection[str] | None, cors: Collection[str]
) -> ASGIApp:
    """`hosts` are the names to answer to, beside the base IRI's. None allows any."""
    latest = Latest(folder, lambda state: SiteHandler(state, about, limits))
    pool = WorkerPool(folder, limits)

    def browse(request: Request) -> Response:
        if request.method not in ("GET", "HEAD"):
            raise RequestError(405, "This server is read-only.", {"Allow": "GET, HEAD"})
        path = request.scope["raw_path"].decode(errors="replace").removeprefix("/")
        try:
            return latest.get().respond(request, path)
        except KgnegError:
            raise RequestError(503, "The store cannot be read.") from None

    async def sparql(request: Request) -> Response:
        if request.method not in ("GET", "HEAD", "POST"):
            raise RequestError(405, "Use GET or POST.", {"Allow": "GET, HEAD, POST"})
        given = await protocol.parameters(request, limits)
        if request.method != "POST" and "query" not in given:
            return await run_in_threadpool(browse, request)
        return await protocol.answer(request, given, pool, limits)

    async def follow_writes() -> None:
        while True:
            await asyncio.sleep(1)
            with suppress(KgnegError):
                await run_in_threadpool(latest.get)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with pool.running():
            following = asyncio.create_task(follow_writes())
            yield
            following.cancel()

    methods = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
    app: ASGIApp = Starlette(
        routes=[
            Route("/sparql", sparql, methods=methods),
            Mount("/assets", StaticFiles(directory=ASSETS)),
            Route("/{path:path}", browse, methods=methods),
        ],
        exception_handlers={RequestError: _plain_text_error, HTTPException: _plain_text_error},
        lifespan=lifespan,
    )
    if cors:
        app = CORSMiddleware(app, list(cors), ["GET", "POST"], ["*"])
    base = urlsplit(latest.get().site.catalogue.base)
    names = None if hosts is None else {name.lower() for name in (*hosts, base.hostname) if name}
    return HostMiddleware(app, names, quote(base.path, safe="/%~") if base.netloc else "")


async def _plain_text_error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = RequestError(error.status_code, f"{error.detail}.")
    assert isinstance(error, RequestError)
    return PlainTextResponse(f"{error}\n", error.status, error.headers)
