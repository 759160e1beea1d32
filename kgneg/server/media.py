"""Content negotiation. In each list, an earlier type wins a tie."""

from functools import lru_cache

import mimeparse

HTML, JSON, CSV = "text/html", "application/json", "text/csv"
SOLUTIONS = (
    "application/sparql-results+json",
    "application/sparql-results+xml",
    CSV,
    "text/tab-separated-values",
    JSON,
    "application/xml",
    "text/xml",
)
TRIPLES = (
    "text/turtle",
    "application/n-triples",
    "application/ld+json",
    "application/rdf+xml",
    "application/n-quads",
    "application/trig",
    "text/n3",
    "application/x-turtle",
    JSON,
    "application/xml",
    "text/plain",
)
BY_EXTENSION = {
    "html": HTML,
    "json": SOLUTIONS[0],
    "xml": SOLUTIONS[1],
    "csv": CSV,
    "tsv": SOLUTIONS[3],
    "ttl": TRIPLES[0],
    "nt": TRIPLES[1],
    "jsonld": TRIPLES[2],
    "rdf": TRIPLES[3],
}


@lru_cache(maxsize=256)
def best(accept: str, offered: tuple[str, ...]) -> str | None:
    try:
        found: str = mimeparse.best_match(offered[::-1], accept.strip() or "*/*")
    except ValueError:
        return None
    return found or None
