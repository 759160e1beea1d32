"""The site and its linked data, over HTTP."""

import io
import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import quote, unquote

import pyoxigraph as ox
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from kgneg.errors import OutputError
from kgneg.options import Limits
from kgneg.outputs import rdf, serializers
from kgneg.outputs.void import About
from kgneg.server import description, media
from kgneg.server.errors import RequestError
from kgneg.site.linked_data import LinkedData
from kgneg.site.links import PageLinks, way_up
from kgneg.site.pages import PAGE_SIZE, Page, Site, error_page
from kgneg.store.database import Database
from kgneg.store.folder import State
from kgneg.store.tables import Tables

_SUGGESTIONS, _MAX_SEARCH_LENGTH = 10, 200
_PAGE_OR_DATA = (media.HTML, *media.TRIPLES)
_VARY = {"Vary": "Accept"}


class SiteHandler:
    """Answers the requests for pages and linked data, from one snapshot of a store."""

    def __init__(self, state: State, about: About, limits: Limits) -> None:
        tables = Tables.read(state)
        self.site, self._limits = Site(tables, state.manifest, about), limits
        self._base = self.site.catalogue.base
        self._data = LinkedData(self.site, Database(state), tables, sparqlEndpoint="sparql")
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
        accept = media.BY_EXTENSION.get(parameters.get("format", "")) or request.headers.get(
            "accept", ""
        )
        if path == "search":
            return self._search(text, accept)
        if path == "sparql":
            return self._endpoint(accept)

        page: Page | None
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
        elif (extension := Path(path).suffix[1:]) in media.BY_EXTENSION:
            page = self._page_at(path.removesuffix(f".{extension}"), number)
            accept = media.BY_EXTENSION[extension]
        return self._negotiate(
            page or error_page(404, "The store knows no such thing."), path, accept
        )

    def _page_at(self, path: str, number: int) -> Page | None:
        wanted = self._base + path
        spellings = self._by_decoded.get(unquote(wanted), [])
        exact = [iri for iri in spellings if _as_uri(iri) == _as_uri(wanted)]
        for iri in (*exact, wanted, unquote(wanted), *spellings):
            if page := self.site.find(iri, number):
                return page
        return None

    def _negotiate(self, page: Page, path: str, accept: str) -> Response:
        chosen = media.best(accept, _PAGE_OR_DATA if "iri" in page.shown else (media.HTML,))
        if chosen == media.HTML:
            return self._html(page, path)
        if page.status != 200:
            raise RequestError(page.status, page.shown["message"])
        return self._rdf(self._data.of(page) if chosen else [], chosen)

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

    def _search(self, text: str, accept: str) -> Response:
        if media.best(accept, (media.JSON, media.HTML)) == media.HTML:
            hits = self.site.search_terms(text, PAGE_SIZE)
            shown = {"sought": text, "hits": hits, "is_cut": len(hits) == PAGE_SIZE}
            return self._html(Page("search", shown), "search")
        links = PageLinks(self._base, "")
        suggestions = [
            {
                "label": term.text,
                "about": about,
                "iri": term.iri,
                "page": links.page(term.iri or ""),
            }
            for term, about in self.site.search_terms(text, _SUGGESTIONS)
        ]
        return JSONResponse(suggestions, headers=_VARY)

    def _endpoint(self, accept: str) -> Response:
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
        return self._rdf([*description.service_description(self.site), *self._data.dataset], chosen)


def _as_uri(iri: str) -> str:
    return re.sub(
        "%[0-9a-f]{2}", lambda escape: escape[0].upper(), quote(iri, safe="%"), flags=re.I
    )
