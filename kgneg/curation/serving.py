"""`review`: from a store to a running review."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from kgneg import progress
from kgneg.api.store import Store
from kgneg.errors import KgnegError, UsageError, import_extra
from kgneg.options import DEFAULT_HOST, DEFAULT_PORT, File, Limits
from kgneg.outputs.void import About
from kgneg.server import serving
from kgneg.store.folder import State
from kgneg.store.tables import Tables
from kgneg.text.layout import counted

PAUSE = 30
"""After so many seconds without a verdict, those given so far go into the SPARQL database."""


def review(
    store: File, *, port: int | None = None, on_start: Callable[[str], object] = print
) -> list[str]:
    """Serves the review page on loopback, until interrupted. Returns notes.

    `on_start` gets the page's URL. Each verdict is on the disk before the next card shows.
    """
    for module in ("starlette", "uvicorn", "mimeparse"):
        import_extra(module, "serve")
    from kgneg.curation import app
    from kgneg.curation.session import ReviewSession
    from kgneg.server.browsing import SiteHandler

    opened = Store(store)
    notes, state = opened.publish_verdicts(), State.open(Path(store))
    if not state.manifest.runs:
        raise UsageError(
            f"{store} has no run to review. First: kgneg infer {store} --store {store}"
        )
    with _listen(port) as listener:
        with progress.step("Preparing the review"):
            site = SiteHandler(state, About(None, None), Limits())
            session = ReviewSession(state.folder, Tables.read(state), site.site)
            for first in session.candidates["run"].arg_unique():
                session.card(first)  # a run's first reasons take seconds
        publisher = Publisher(opened)
        url = f"http://localhost:{listener.getsockname()[1]}/"
        serving.run(app.create(session, site, publisher.postpone), listener, lambda: on_start(url))
    return [*notes, f"Kept {counted(len(session.given), 'new verdict')}.", *publisher.finish()]


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(KgnegError):
            return serving.listen(DEFAULT_HOST, DEFAULT_PORT + 1)
    return serving.listen(DEFAULT_HOST, port or 0)


class Publisher:
    """Publishes the verdicts in a pause, since that takes seconds on a large store."""

    def __init__(self, store: Store) -> None:
        self._store, self._turn = store, threading.Lock()
        self._timer = threading.Timer(PAUSE, self._publish)

    def postpone(self) -> None:
        self._timer.cancel()
        self._timer = threading.Timer(PAUSE, self._publish)
        self._timer.start()

    def finish(self) -> list[str]:
        self._timer.cancel()
        return self._publish()

    def _publish(self) -> list[str]:
        with self._turn:
            return self._store.publish_verdicts()
