"""Asks a SPARQL endpoint for results in JSON, by way of XML where that is faster."""

from collections.abc import Mapping
from urllib.parse import urlencode

import pyoxigraph as ox

from kgneg.options import File
from kgneg.sources.service import Service, TooMuchError

_JSON, _XML = "application/sparql-results+json", "application/sparql-results+xml"


class Client(Service):
    def __init__(self, url: str, cache: File | None) -> None:
        super().__init__(url, cache)
        self.headers["Accept"] = _JSON
        self._is_virtuoso = self._xml_has_failed = False

    def _answer(self, request: str) -> bytes:
        form = urlencode({"query": request})
        body = super()._answer(form)
        if self.headers["Accept"] == _JSON:
            if self._is_virtuoso and not self._xml_has_failed:  # it writes XML six times as fast
                self.headers["Accept"] = _XML
            return body
        try:
            answer = ox.parse_query_results(body, ox.QueryResultsFormat.XML)
            return answer.serialize(format=ox.QueryResultsFormat.JSON) or b""
        except (SyntaxError, OSError):  # JSON is more forgiving of invalid terms
            self.headers["Accept"], self._xml_has_failed = _JSON, True
            return super()._answer(form)

    def _inspect(self, status: int, headers: Mapping[str, str]) -> None:
        self._is_virtuoso = headers.get("Server", "").startswith("Virtuoso")
        if headers.get("X-SQL-State") == "S1TAT" or status == 206:
            raise TooMuchError("it ran out of time")
