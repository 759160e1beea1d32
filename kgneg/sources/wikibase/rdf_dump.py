"""Wikibase RDF, truthy or full, streamed into a buffer."""

import re
import secrets
from typing import IO

from kgneg.sources import rdf
from kgneg.sources.wikibase import statements
from kgneg.sources.wikibase.buffer import TripleBuffer

_SIGNS = (b"wikiba.se/ontology", b"/prop/direct/", b"/prop/statement/", b"/prop/novalue/")


def is_wikibase(stream: IO[bytes]) -> bool:
    """A dump shows it in its first lines. Other RDF is searched to its end.

    An ontology may declare the prefixes and never use them, so a property has to turn up too.
    """
    tail, has_sign = b"", False
    while block := stream.read(1 << 20):
        block = tail + block
        has_sign = has_sign or any(sign in block for sign in _SIGNS)
        if has_sign and re.search(rb"[:/]P[0-9]", block):
            return True
        tail = block[-20:]
    return False


def read(stream: IO[bytes], extension: str, base_iri: str, buffer: TripleBuffer) -> None:
    document = secrets.token_hex(4)
    for triples in rdf.in_frames(stream, extension, base_iri, errors="replace"):
        rows = statements.relevant(triples.drop("graph"), buffer.languages)
        buffer.has_all_ranks = buffer.has_all_ranks or len(statements.statement_nodes(rows)) > 0
        buffer.add(rdf.in_document(rows, document))
