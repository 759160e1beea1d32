"""Reads one file or data frame, by its format. Wikibase dumps are read in `wikibase/`."""

import hashlib
import sys
from dataclasses import replace
from typing import Any

import polars as pl

from kgneg import progress
from kgneg.errors import SourceError, UsageError
from kgneg.graph.provenance import Origin
from kgneg.sources import atomic, inputs, rdf, triples
from kgneg.sources.inputs import Input
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.settings import SourceSettings
from kgneg.sources.table import delimited, frames, reader
from kgneg.sources.table.grid import Grid
from kgneg.text.terminal import printable


def format_of(file: Input, given: str | None) -> str:
    # --format is for the inputs whose extension could mean several things.
    by_extension = file.format(None)
    is_text = by_extension in inputs.TEXT_TABLES or file.name.lower().endswith(
        (".json", ".xml", ".owl")
    )
    chosen = file.format(given)
    form = chosen if is_text or chosen == "atomic" else by_extension
    if by_extension in ("wikibase", "jsonld") and form == by_extension:
        with file.explained(), file.open() as stream:
            if atomic.is_atomic(stream.read(1 << 16)):
                return "atomic"
    if form == "jsonld":
        from kgneg.sources.wikibase import json_layout

        with file.explained(), file.open() as stream:
            return "wikibase" if json_layout.is_wikibase(stream.read(1 << 16)) else form
    return form


def read_file(
    file: Input, form: str, settings: SourceSettings, base_iri: str
) -> list[ParsedSource]:
    """`base_iri` resolves the relative IRIs of an RDF file."""
    if form in inputs.RDF_SYNTAXES:
        return [rdf.read(file, form, base_iri)]
    origin = file.origin()
    if form == "atomic":
        return [ParsedSource(origin, "atomic", atomic.frames(atomic.read(file, settings.encoding)))]
    if form == "triples":
        facts = triples.read(file, settings.encoding).drop("line")
        return [ParsedSource(origin, "triples", {"rows": facts})]
    if form in inputs.WORKBOOKS:
        origin = replace(origin, portion=next(iter(settings.table.sheet), None))
    notes: list[str] = []
    with file.explained(), progress.step(f"Reading {printable(file.name)}"):
        return [_table(origin, _grid_of(file, form, settings, notes), settings, notes)]


def read_frame(source: Any, settings: SourceSettings) -> ParsedSource:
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
        return _table(Origin("data frame", "frame", checksum), grid, settings, [])
    except SourceError as error:
        raise SourceError(f"Cannot read the frame: {error}") from error


def is_instance(source: object, module: str, name: str) -> bool:
    """Imports nothing: whoever holds such an object has imported its module."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def _table(origin: Origin, grid: Grid, settings: SourceSettings, notes: list[str]) -> ParsedSource:
    table, reading_notes = reader.read([grid], settings.table)
    return ParsedSource(origin, "table", vars(table), notes=[*notes, *reading_notes])


def _grid_of(file: Input, form: str, settings: SourceSettings, notes: list[str]) -> Grid:
    if form == "parquet":
        return frames.read_parquet(file.read())
    if form in inputs.WORKBOOKS:
        from kgneg.sources.table import workbook

        return workbook.read(file.read(), form, next(iter(settings.table.sheet), None), notes)
    return delimited.read(file.text(settings.encoding), settings.table.delimiter)
