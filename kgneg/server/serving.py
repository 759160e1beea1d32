"""`serve`: from a store or a source to a running server."""

import ipaddress
import socket
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgneg import checks
from kgneg.api.negations import infer
from kgneg.api.store import Store
from kgneg.errors import KgnegError, UsageError, import_extra, some
from kgneg.files import scratch_folder
from kgneg.options import DEFAULT_HOST, DEFAULT_PORT, Limits, listed
from kgneg.outputs.void import About
from kgneg.sources.reading import Source
from kgneg.store.folder import State

if TYPE_CHECKING:
    from starlette.types import ASGIApp

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def serve(
    source: "Source | Sequence[Source]",
    *,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    allow_hosts: str | Sequence[str] = (),
    cors: str | Sequence[str] = (),
    limits: Limits = Limits(),  # noqa: B008  (it is frozen)
    title: str | None = None,
    licence: str | None = None,
    on_start: Callable[[str, list[str]], object] | None = None,
    **infer_options: Any,
) -> None:
    """Serves a store, read-only, until interrupted: a SPARQL endpoint, linked data and a site.

    Any other source is first inferred, with the options of `infer`, into a temporary store.
    `on_start` gets the server's URL and any notes. Port 0 takes any that is free.
    """
    for module in ("starlette", "uvicorn", "psutil", "mimeparse"):
        import_extra(module, "serve")
    from kgneg.server import app

    about = About(title, licence)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        name = "localhost" if bound.is_unspecified or host == DEFAULT_HOST else host
        url = f"http://{f'[{name}]' if ':' in name else name}:{port}/"

        given, notes = listed(source), []
        if len(given) == 1 and isinstance(given[0], str | PathLike) and Path(given[0]).is_dir():
            folder = Path(given[0])
            _refuse_options(folder, infer_options)
            notes = Store(folder).publish_verdicts()
        else:
            folder = stack.enter_context(scratch_folder())
            infer_options.setdefault("base_iri", url)
            notes = infer(source, store=folder, **infer_options).notes

        allowed = listed(allow_hosts)
        hosts = [*LOOPBACK_NAMES, host, *allowed] if bound.is_loopback or allowed else None
        served = app.create(folder, about, limits, hosts, listed(cors))
        run(served, listener, lambda: on_start and on_start(url, notes))


def run(app: "ASGIApp", listener: socket.socket, on_start: Callable[[], object]) -> None:
    """Serves the application until interrupted."""
    import uvicorn

    class NotifyingServer(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                on_start()

    config = uvicorn.Config(
        app, log_level="error", access_log=False, ws="none", timeout_graceful_shutdown=1
    )
    with suppress(KeyboardInterrupt):
        NotifyingServer(config).run([listener])


def _refuse_options(folder: Path, infer_options: dict[str, Any]) -> None:
    checks.same_base(
        folder, State.open(folder).manifest.base_iri, infer_options.pop("base_iri", None)
    )
    if infer_options:
        raise UsageError(
            f"A store is served as it is, so {some(list(infer_options))} cannot apply. "
            f"First run: kgneg infer {folder} --store {folder}"
        )


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or error
        raise KgnegError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --port or --host."
        ) from error
