"""Renders a static site's pages in several processes, since templates hold Python's GIL."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import ClassVar
from urllib.parse import quote

import pyoxigraph as ox

from kgneg import parallel, progress
from kgneg.outputs.rdf import PREFIXES
from kgneg.outputs.void import About
from kgneg.site.explanations import EngineOf
from kgneg.site.linked_data import LinkedData
from kgneg.site.links import PageLinks, way_up
from kgneg.site.pages import Site
from kgneg.site.paging import Page
from kgneg.store.database import Database
from kgneg.store.folder import State
from kgneg.store.tables import Tables

DUMP = "data.ttl"
PAGES_A_PROCESS = 1_500
"""With fewer, starting the process takes longer than it saves."""
_UNLIMITED, _PAGES_A_BATCH = 1 << 62, 100


@dataclass(frozen=True)
class StaticLinks(PageLinks):
    places: dict[str, str]
    """The folder of each IRI whose folder is not simply its path."""
    is_static: ClassVar[bool] = True

    def section(self, path: str = "") -> str:
        return self.root + (f"{path}/index.html" if path else "index.html")

    def page(self, iri: str) -> str:
        return self.section(quote(self.place(iri)))

    def numbered(self, number: int, iri: str | None, text: str = "") -> str:
        return _file_name(number)

    def data(self, iri: str, extension: str) -> str:
        return f"{self.root}{quote(self.place(iri))}.{extension}"

    def place(self, iri: str) -> str:
        return self.places.get(iri) or iri.removeprefix(self.base)


@dataclass(frozen=True)
class PageWriter:
    """What a process needs to write its pages. It is pickled for each worker."""

    folder: Path
    places: dict[str, str]
    state: State
    tables: Tables
    about: About
    engine_of: EngineOf

    def write(self, site: Site) -> int:
        """Writes every page, and returns how many there are."""
        total = sum(1 for _ in _pages(site))
        processes = min(max(total // PAGES_A_PROCESS, 1), parallel.THREADS)
        with ExitStack() as stack, progress.step("Writing pages", "pages", total) as advance:
            command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
            workers = []
            for process in range(1, processes):
                worker = subprocess.Popen(command, stdin=pipe, stderr=pipe, start_new_session=True)
                stack.enter_context(worker)
                stack.callback(worker.kill)
                workers.append(worker)
                assert worker.stdin
                with suppress(BrokenPipeError):  # its exit status will tell
                    pickle.dump((self, process, processes), worker.stdin)
                    worker.stdin.flush()
            for _ in self.write_batches(site, 0, processes):
                advance(processes)
            for worker in workers:
                complaint = worker.communicate()[1].decode(errors="replace").strip()
                if worker.returncode:
                    raise OSError(complaint.rpartition("\n")[2] or "a process was killed")
        return total

    def write_batches(self, site: Site, process: int, processes: int) -> Iterator[None]:
        """Writes the batches that fall to one process, and yields after each page."""
        data = LinkedData(site, Database(self.state), self.tables)
        links_from = cache(lambda root: StaticLinks(site.catalogue.base, root, self.places))
        for number, (place, make) in enumerate(_pages(site)):
            if number // _PAGES_A_BATCH % processes != process or not (page := make(1)):
                continue
            place = links_from("").place(page.shown["iri"]) if place is None else place
            (self.folder / place).mkdir(parents=True, exist_ok=True)
            links = links_from(way_up(f"{place}/") if place else "./")
            for at, each in enumerate([page, *map(make, range(2, page.exported_pages + 1))], 1):
                assert each
                (self.folder / place / _file_name(at)).write_text(site.render(each, links), "utf-8")
            if place and "iri" in page.shown:
                triples = data.of(page, dataDump=site.catalogue.base + DUMP)
                turtle = ox.serialize(triples, None, ox.RdfFormat.TURTLE, prefixes=PREFIXES)
                (self.folder / f"{place}.ttl").write_bytes(turtle or b"")
            yield


def _file_name(number: int) -> str:
    return "index.html" if number == 1 else f"index-{number}.html"


def _pages(site: Site) -> Iterator[tuple[str | None, Callable[[int], Page | None]]]:
    """Each page's folder, or None if its IRI gives that, beside what makes it from its number."""
    catalogue = site.catalogue
    yield from ((place, lambda _: site.overview) for place in ("", "facts", None))
    yield from site.lists.items()
    yield "lacks", partial(site.statements, "", size=_UNLIMITED)
    for statement in catalogue.statements["statement"]:
        yield f"lacks/{statement}", partial(site.lacking, statement)
    yield from ((None, partial(site.term, each)) for each in catalogue.number_of.values())
    yield from ((None, partial(site.negation, at)) for at in range(catalogue.negations.height))
    yield from ((None, partial(site.group, at)) for at in range(catalogue.groups.height))
    yield from ((None, partial(site.run, name)) for name in site.runs)
    yield from ((None, partial(site.source, sha256)) for sha256 in site.sources)
    yield None, lambda _: site.vocabulary()


def _work() -> None:
    parent = os.getppid()
    writer, process, processes = pickle.load(sys.stdin.buffer)
    for _ in writer.write_batches(
        Site(writer.tables, writer.state.manifest, writer.about, writer.engine_of),
        process,
        processes,
    ):
        if os.getppid() != parent:  # it was killed
            break


if __name__ == "__main__":
    _work()
