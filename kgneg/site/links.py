"""The URLs of pages. Every link is relative, so a site works under any path and any host."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar
from urllib.parse import quote, unquote, urlencode

from markupsafe import Markup

from kgneg.site.catalogue import DisplayTerm

SECTIONS = ("assets", "dataset", "lacks", "ns", "resource", "search", "sparql")
"""The first path segments that the site reserves."""


@dataclass(frozen=True)
class PageLinks:
    """The links on one page of a server."""

    base: str
    root: str
    """The relative path from this page to the site's root."""
    is_static: ClassVar[bool] = False

    def section(self, path: str = "") -> str:
        return self.root + path

    def asset(self, name: str) -> str:
        return f"{self.root}assets/{name}"

    def page(self, iri: str) -> str:
        local = own_path(iri, self.base)
        # Browsers and proxies may decode an escape, and so lead to another name's page.
        if local is None or re.search("%(2[EF5]|5[CF])", local, re.IGNORECASE):
            return f"{self.root}resource?iri={quote(iri, safe=':/')}"
        return self.root + local

    def anchor(self, thing: DisplayTerm) -> Markup:
        """The term's link, cached because a site repeats each one many times."""
        if (found := self._anchors.get(thing.number)) is None:
            found = Markup("<bdi>{}</bdi>").format(thing.text)
            if thing.iri:
                found = Markup('<a href="{}">{}</a>').format(self.page(thing.iri), found)
            self._anchors[thing.number] = found
        return found

    def items(self, things: list[DisplayTerm]) -> Markup:
        return Markup(f"<li>{'</li><li>'.join(map(self.anchor, things))}</li>" if things else "")

    @cached_property
    def _anchors(self) -> dict[int, Markup]:
        return {}

    def numbered(self, number: int, iri: str | None, text: str = "") -> str:
        """Another page of this page's lists. `text` is what they are filtered by."""
        here = self.page(iri) if iri else ""
        asked = urlencode(({"q": text} if text else {}) | {"page": number})
        return f"{here}{'&' if '?' in here else '?'}{asked}"

    def data(self, iri: str, extension: str) -> str:
        return f"{self.root}resource?iri={quote(iri, safe=':/')}&format={extension}"


def own_path(iri: str, base: str) -> str | None:
    """The path at which an IRI under the base resolves, unless a path cannot hold it."""
    local = iri.removeprefix(base)
    steps = unquote(local).split("/")
    if local == iri or steps[0] in SECTIONS or {"", ".", ".."} & {*steps} or {"?", "#"} & {*local}:
        return None
    return local


def way_up(path: str) -> str:
    """
    >>> way_up("entity/Chad"), way_up("lacks")
    ('../', './')
    """
    return "../" * path.count("/") or "./"
