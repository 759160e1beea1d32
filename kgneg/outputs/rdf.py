"""Turtle, TriG, N-Triples and N-Quads, written a column at a time. Oxigraph writes the rest."""

import re
from collections.abc import Iterator
from typing import IO, cast

import polars as pl
import pyoxigraph as ox

from kgneg.errors import OutputError
from kgneg.graph.iris import NAMESPACES, term
from kgneg.outputs.description import Block, Name, Number, Object, Publication, blocks
from kgneg.outputs.tabular import in_parts

PREFIXES = {prefix: NAMESPACES[prefix] for prefix in ("neg", "prov", "rdf", "rdfs", "xsd")}
_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")


def write(published: Publication, form: str, file: IO[bytes]) -> None:
    if form in ("ttl", "trig", "nt", "nq"):
        file.writelines(text(published, form))
        return
    triples = (
        triple
        for part in text(published, "nt")
        for triple in ox.parse(part, ox.RdfFormat.N_TRIPLES, lenient=True)
    )
    target = cast("IO[bytes]", _XmlText(file)) if form == "rdf" else file
    ox.serialize(triples, target, ox.RdfFormat.from_extension(form), prefixes=PREFIXES)


def text(published: Publication, form: str) -> Iterator[bytes]:
    """In TriG and N-Quads, the run's IRI names the graph."""
    graph = pl.select(published.run_term).item()
    is_turtle = form in ("ttl", "trig")
    if is_turtle:
        yield "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items()).encode()
        yield b"\n" if form == "ttl" else f"\n{graph} {{\n".encode()
    for block in blocks(published):
        pieces = _turtle(block) if is_turtle else _lines(block, graph if form == "nq" else "")
        whole = pl.concat_str(pieces, ignore_nulls=True).str.join("").cast(pl.Binary)
        for part in in_parts(block.rows, form):
            if part.height:
                yield part.with_columns(subject=block.subject).select(whole).item()
    if form == "trig":
        yield b"}\n"


def _turtle(block: Block) -> list[pl.Expr]:
    pieces = [pl.col("subject")]
    for number, (predicate, value) in enumerate(block.triples):
        verb = "a" if predicate == "rdf:type" else predicate
        lead = f" ;\n    {verb} " if number else f" {verb} "
        pieces.append(lead + _object(value, short=True))
    return [*pieces, pl.lit(" .\n\n" if len(block.triples) > 1 else " .\n")]


def _lines(block: Block, graph: str) -> list[pl.Expr]:
    end = f" {graph} .\n" if graph else " .\n"
    return [
        pl.concat_str(
            "subject", pl.lit(f" {term(verb)} "), _object(value, short=False), pl.lit(end)
        )
        for verb, value in block.triples
    ]


def _object(value: Object, short: bool) -> pl.Expr:
    match value:
        case Name(prefixed, choice):
            names = pl.Series(prefixed if short else list(map(term, prefixed)))
            return pl.lit(names[0]) if choice is None else pl.lit(names).gather(choice)
        case Number(digits, datatype):
            return digits if short else '"' + digits + f'"^^{term(datatype)}'
    return value


class _XmlText:
    """Oxigraph passes control characters through, which XML parsers change or refuse."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.flush = file, file.flush

    def write(self, data: bytes) -> int:
        if found := _NOT_IN_XML.search(data):
            raise OutputError(
                f"A name holds {found[0].decode()!r}, which RDF/XML cannot. Write .ttl instead."
            )
        self._file.write(data.replace(b"\r", b"&#13;"))
        return len(data)
