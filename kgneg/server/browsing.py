"""The site and its linked data, over HTTP."""

import io
import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import pyoxigraph as ox
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from kgneg.errors import OutputError
from kgneg.options import Limits
from kgneg.outputs import rdf, serializers
from kgneg.outputs.void import About
from kgneg.pipeline.explaining import stored_engine
from kgneg.server import description, media
from kgneg.server.errors import RequestError
from kgneg.site import records
from kgneg.site.linked_data import LinkedData
from kgneg.site.links import PageLinks, way_up
from kgneg.site.pages import Site
from kgneg.site.paging import Page, error_page
from kgneg.store.database import Database
from kgneg.store.folder import State
from kgneg.store.tables import Tables

_SUGGESTIONS, _MAX_SEARCH_LENGTH = 10, 200
_PAGE_OR_DATA = (media.HTML, *media.TRIPLES)
_ENTITY_FORMATS = (media.HTML, media.JSON, media.CSV, *media.TRIPLES)
_EXTENSIONS = media.BY_EXTENSION | {"json": media.JSON}
_OWN_MACHINE = ("localhost", "127.0.0.1")
_ORIGIN = re.compile(r"https?://([-\w.]+|\[[0-9a-f:]+\])(:[0-9]+)?/")
_VARY = {"Vary": "Accept"}


class SiteHandler:
    """Answers the requests for pages and linked data, from one snapshot of a store."""

    def __init__(self, state: State, about: About, limits: Limits) -> None:
        tables = Tables.read(state)
        self.site = Site(tables, state.manifest, about, partial(stored_engine, state))
        self._base, self._limits = self.site.catalogue.base, limits
        self._data = LinkedData(self.site, Database(state), tables)
        # Clients and proxies differ in which characters of a path they escape.
        self._by_decoded = defaultdict(list)
        for iri in self.site.catalogue.number_of:
            if "%" in iri or not iri.isascii():
                self._by_decoded[unquote(iri)].append(iri)

    def respond(self, request: Request, path: str) -> Response:
        """`path` is relative to the site's root, and still percent-encoded."""
        parameters, site = request.query_params, self.site
        asked = parameters.get("page", "")
        number = int(asked) if re.fullmatch(r"[1-9][0-9]{0,8}", asked) else 1
        text = parameters.get("q", "")[:_MAX_SEARCH_LENGTH]
        accept = _EXTENSIONS.get(parameters.get("format", "")) or request.headers.get("accept", "")
        if path == "search":
            return self._search(text, number, accept)
        if path == "sparql":
            return self._endpoint(request, accept)

        page: Page | None
        if path.endswith("/") and not self._page_at(path, number):
            name, query = path.rstrip("/").rpartition("/")[2], request.url.query
            above = "../" * (len(path) - len(path.rstrip("/")))
            return RedirectResponse(above + name + f"?{query}" * bool(query), 308)
        if path == "lacks":
            page = site.statements(text, number)
        elif path.startswith("lacks/"):
            page = site.lacking(path.removeprefix("lacks/"), number)
        elif path == "resource":
            page = site.find(parameters.get("iri", "-"), number)
        elif path == ".well-known/void":
            page = site.overview
        elif page := self._page_at(path, number):
            path = page.shown.get("iri", "").removeprefix(self._base) if "%" in path else path
        elif path in site.lists:
            page = site.lists[path](number)
        elif (extension := Path(path).suffix[1:]) in _EXTENSIONS:
            page = self._page_at(path.removesuffix(f".{extension}"), number)
            accept = _EXTENSIONS[extension]
        page = page or error_page(404, "The store knows no such thing.")
        return self._negotiate(request, page, path, accept)

    def _page_at(self, path: str, number: int) -> Page | None:
        wanted = self._base + path
        spellings = self._by_decoded.get(unquote(wanted), [])
        exact = [iri for iri in spellings if _as_uri(iri) == _as_uri(wanted)]
        for iri in (*exact, wanted, unquote(wanted), *spellings):
            if page := self.site.find(iri, number):
                return page
        return None

    def _negotiate(self, request: Request, page: Page, path: str, accept: str) -> Response:
        offered = _PAGE_OR_DATA if "iri" in page.shown else (media.HTML,)
        chosen = media.best(accept, _ENTITY_FORMATS if "thing" in page.shown else offered)
        if chosen == media.HTML:
            return self._html(page, path)
        if page.status != 200:
            raise RequestError(page.status, page.shown["message"])
        if chosen == media.JSON and "thing" in page.shown:
            return JSONResponse(records.as_json(page), headers=_VARY)
        if chosen == media.CSV:
            name = quote(page.shown["thing"].text[:100], safe="")
            saved = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}.csv"}
            return Response(records.as_csv(page), 200, _VARY | saved, chosen)
        return self._rdf(self._data.of(page, **self._services(request)) if chosen else [], chosen)

    def _services(self, request: Request) -> dict[str, str]:
        """VoID's links to this server: under the base if that is public, or else as asked."""
        base = urlsplit(self._base)
        is_public = base.scheme in ("http", "https") and base.hostname not in _OWN_MACHINE
        asked = str(request.base_url)
        root = asked if _ORIGIN.fullmatch(asked) and not is_public else self._base
        return {"sparqlEndpoint": f"{root}sparql", "uriLookupEndpoint": f"{root}resource?iri="}

    def _html(self, page: Page, path: str) -> Response:
        html = self.site.render(page, PageLinks(self._base, way_up(path)))
        return HTMLResponse(html, page.status, _VARY)

    def _rdf(self, triples: list[ox.Triple], chosen: str | None) -> Response:
        if not chosen or not (syntax := ox.RdfFormat.from_media_type(chosen)):
            raise RequestError(406, "Accept text/html, or for an IRI text/turtle or JSON-LD.")
        try:
            serializers.write_triples(triples, body := io.BytesIO(), syntax, rdf.PREFIXES)
        except OutputError as error:
            raise RequestError(406, str(error)) from None
        return Response(body.getvalue(), 200, _VARY, chosen)

    def _search(self, text: str, number: int, accept: str) -> Response:
        if media.best(accept, (media.JSON, media.HTML)) == media.HTML:
            return self._html(self.site.search_terms(text, number), "search")
        found = self.site.search_terms(text, number, _SUGGESTIONS).shown
        links = PageLinks(self._base, "")
        suggestions = [
            {
                "label": term.text,
                "about": about,
                "iri": term.iri,
                "page": links.page(term.iri or ""),
            }
            for term, about in found["hits"]
        ]
        return JSONResponse(
            suggestions, headers=_VARY | {"X-Total-Count": str(found["paging"].total)}
        )

    def _endpoint(self, request: Request, accept: str) -> Response:
        chosen = media.best(accept, (*media.TRIPLES, media.HTML))
        if chosen == media.HTML:
            shown = {
                "examples": description.example_queries(self.site),
                "seconds": self._limits.timeout,
            }
            return self._html(
                Page("editor", shown | {"prefixes": self.site.catalogue.prefixes}), ""
            )
        if not chosen:
            raise RequestError(400, "Give exactly one query parameter.")
        links = self._services(request)
        service = description.service_description(self.site, links["sparqlEndpoint"])
        return self._rdf([*service, *self._data.dataset(**links)], chosen)


def _as_uri(iri: str) -> str:
    return re.sub(
        "%[0-9a-f]{2}", lambda escape: escape[0].upper(), quote(iri, safe="%"), flags=re.I
    )
