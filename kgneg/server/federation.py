"""Finds SERVICE before Oxigraph would call out with it. Oxigraph has no switch for that.

No pattern finds the keyword: `1SERVICESILENT<…>{…}` parses. So Oxigraph's own parser decides. It
gets a copy in which every "service" is misspelled, which breaks the keyword and nothing else.
"""

import re
from contextlib import suppress

import pyoxigraph as ox

from kgneg.server.errors import RequestError

_WORD = re.compile(r"(s)e(rvice)(\s*silent)?", re.IGNORECASE)


def refuse_service(query: str, base_iri: str, prefixes: dict[str, str]) -> None:
    """Raises Oxigraph's own SyntaxError if the query has another fault."""

    def parse(copy: str) -> None:
        with suppress(OSError, RuntimeError):  # these come from evaluating, after the parse
            ox.Store().query(copy, base_iri=base_iri, prefixes=prefixes)

    if not _WORD.search(query):
        return
    try:
        parse(_WORD.sub(lambda word: f"{word[1]}x{word[2]}{word[3] or ''}", query))
    except SyntaxError as error:
        try:
            parse(_WORD.sub("GRAPH", query))  # the same grammar, and harmless
        except SyntaxError:
            raise error from None
        raise RequestError(403, "SERVICE is refused: this endpoint contacts no other.") from None
