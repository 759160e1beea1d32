"""The `neg:` vocabulary, for its page, and the other vocabularies that results mention."""

from functools import cache

import pyoxigraph as ox

from kgneg import resources
from kgneg.graph.namespaces import NAMESPACES, shortened
from kgneg.site.paging import Page

_VOCABULARIES = {prefix: iri for prefix, iri in NAMESPACES.items() if not prefix.startswith("wd")}


@cache
def triples() -> list[ox.Triple]:
    return [quad.triple for quad in ox.parse(path=resources.folder("ontologies") / "kgneg.ttl")]


def terms() -> dict[str, dict[str, str]]:
    """For each local name, what the vocabulary says of it."""
    found: dict[str, dict[str, str]] = {}
    for subject, predicate, value in triples():
        if subject.value.startswith(NAMESPACES["neg"]):
            is_text = isinstance(value, ox.Literal)
            said = found.setdefault(subject.value.removeprefix(NAMESPACES["neg"]), {})
            verb = shortened(predicate.value, NAMESPACES).partition(":")[2]
            said[verb] = value.value if is_text else shortened(value.value, NAMESPACES)
    return found


def foreign_page(iri: str) -> Page | None:
    """For a term such as rdf:type, which the store uses and does not describe."""
    name = shortened(iri, _VOCABULARIES)
    return None if name.startswith("<") else Page("foreign", {"name": name, "defined_at": iri})
