"""RDF files and rdflib graphs."""

import io
from typing import TYPE_CHECKING, cast

import polars as pl

from kgneg import progress
from kgneg.errors import SourceError
from kgneg.sources.inputs import Input
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.wikibase import rdf_dump
from kgneg.text.terminal import printable

if TYPE_CHECKING:
    import rdflib


def read(file: Input, extension: str, base_iri: str) -> ParsedSource:
    """The file's triples, with each literal as the file writes it."""
    origin, blocks = file.origin(), list[pl.DataFrame]()
    with file.explained(), file.open() as raw, progress.step(f"Reading {printable(file.name)}"):
        stream = io.BufferedReader(cast("io.RawIOBase", raw))
        rdf_dump.in_frames(stream, extension, base_iri, blocks.append, lenient=False)
    rows = rdf_dump.in_document(pl.concat(blocks), f"f{origin.sha256[:8]}")
    return ParsedSource(origin, "rdf", {"rows": rows})


def of_graph(graph: "rdflib.Graph") -> Input:
    try:
        data = graph.serialize(format="nquads" if graph.context_aware else "nt", encoding="utf-8")
    except Exception as error:  # rdflib raises a bare Exception for an invalid IRI
        raise SourceError(f"Cannot read the rdflib graph: {error}") from error
    return Input(None, b"\n".join(sorted(data.splitlines())))
