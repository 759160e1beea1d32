"""Reads one file or data frame, by its format. Wikibase dumps are read in `wikibase/`."""

import hashlib
import sys
from dataclasses import replace
from typing import Any

import polars as pl

from kgneg import progress
from kgneg.errors import SourceError, UsageError, some, unknown
from kgneg.graph.provenance import Origin
from kgneg.sources import atomic, inputs, rdf, sniffing, tables, triples
from kgneg.sources.inputs import Input
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.settings import SourceSettings
from kgneg.sources.table import frames
from kgneg.sources.wikibase import rdf_dump
from kgneg.text.terminal import printable

_BINARY = (*inputs.WORKBOOKS, "parquet", "sqlite")
_KINDS_OF_JSON = ("atomic", "jsonld", "records", "wikibase")


def format_of(file: Input, given: str | None) -> str:
    """--format, or else the content, decides where an extension could mean several things."""
    form, chosen = file.format(None), file.format(given)
    is_ambiguous = form in inputs.TEXT_TABLES or file.extension in ("json", "xml", "owl")
    if given and (is_ambiguous or (form == "json" and chosen in _KINDS_OF_JSON)):
        if chosen != "json" and (form, chosen) != ("json", "triples"):
            return chosen
        form = "json"
    if form not in (*inputs.TEXT_TABLES, "json", "jsonld", "rdf"):
        return form
    with file.explained(), file.open() as stream:
        start = stream.read(1 << 16)
        found = sniffing.sniff(start)
    if form == "jsonld":
        return sniffing.kind_of_json_ld(start)
    if "json" in (form, found):
        return sniffing.kind_of_json(start)
    return found or (sniffing.kind_of_rdf(start) if form == "rdf" else form)


def read_file(
    file: Input, form: str, settings: SourceSettings, base_iri: str
) -> list[ParsedSource]:
    """`base_iri` resolves the relative IRIs of an RDF file."""
    if form == "zip":
        return _members(file, settings, base_iri)
    if form in inputs.RDF_SYNTAXES:
        return [rdf.read(file, form, base_iri, settings.encoding)]
    origin, encoding = file.origin(), settings.encoding
    with file.explained(), progress.step(f"Reading {printable(file.name)}"):
        if form == "atomic":
            found = [ParsedSource(origin, "atomic", atomic.frames(atomic.read(file, encoding)))]
        elif form == "triples":
            facts = triples.read(file, encoding).drop("line")
            found = [ParsedSource(origin, "triples", {"rows": facts})]
        else:
            found = _tables(file, form, origin, settings)
        return found if form in _BINARY else _with_notes(found, file.encoding_notes(encoding))


def _tables(file: Input, form: str, origin: Origin, settings: SourceSettings) -> list[ParsedSource]:
    found = []
    for name, grids in tables.sheets(file, form, settings).items():
        try:
            found += tables.parse(replace(origin, portion=name), grids, settings.table)
        except SourceError as error:
            raise SourceError(f"in {name!r}, {error}" if name else str(error)) from error
    return found


def _members(file: Input, settings: SourceSettings, base_iri: str) -> list[ParsedSource]:
    """The files of a zip are read as if they had been given together."""
    names = list(dict.fromkeys(settings.table.sheet)) or file.members
    settings, found = replace(settings, table=replace(settings.table, sheet=())), []
    for name in names:
        if name not in file.members:
            raise unknown("file in the zip", name, file.members)
        member = file.within(name)
        form = format_of(member, None if settings.format == "zip" else settings.format)
        with member.explained(), member.open() as stream:
            if form == "zip":
                raise SourceError("it is a zip within a zip. Unpack it first.")
            if form == "wikibase" or (form in inputs.RDF_SYNTAXES and rdf_dump.is_wikibase(stream)):
                raise SourceError("it is a Wikibase dump among other files. Unpack it first.")
        for source in read_file(member, form, settings, base_iri):
            portion = " ".join(filter(None, (name, source.origin.portion)))
            found.append(replace(source, origin=replace(source.origin, portion=portion)))
    return _with_notes(found, [f"Read {some(names)} from {file.name} (--sheet)."])


def _with_notes(sources: list[ParsedSource], notes: list[str]) -> list[ParsedSource]:
    return [replace(sources[0], notes=[*notes, *sources[0].notes]), *sources[1:]]


def read_frames(source: Any, settings: SourceSettings) -> list[ParsedSource]:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        grid = frames.read_polars(source.lazy().collect())
    elif is_instance(source, "pandas", "DataFrame"):
        grid = frames.read_pandas(source)
    else:
        raise UsageError(
            f"A {type(source).__name__} is not a source. "
            "Give a path, a pandas or Polars frame, or an rdflib.Graph."
        )
    checksum = hashlib.sha256(f"{grid.header}{grid.cells.write_csv()}".encode()).hexdigest()
    try:
        return tables.parse(Origin("data frame", "frame", checksum), [grid], settings.table)
    except SourceError as error:
        raise SourceError(f"Cannot read the frame: {error}") from error


def is_instance(source: object, module: str, name: str) -> bool:
    """Imports nothing: whoever holds such an object has imported its module."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))
