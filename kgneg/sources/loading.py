"""Loads any mix of sources into one store."""

import hashlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl

from kgneg import progress
from kgneg.errors import SourceError, UsageError
from kgneg.graph import iris
from kgneg.graph.provenance import Origin
from kgneg.graph.store import Store
from kgneg.options import DEFAULT_BASE_IRI, File, ReadOptions, listed
from kgneg.sources import inputs, rdf, triples
from kgneg.sources.inputs import Input
from kgneg.sources.table import delimited, frames, reader, unify
from kgneg.sources.table.grid import Grid
from kgneg.text.terminal import printable

if TYPE_CHECKING:
    import pandas as pd
    import rdflib

Source: TypeAlias = "File | pl.DataFrame | pl.LazyFrame | pd.DataFrame | rdflib.Graph"
_LABEL = pl.lit(iris.term("rdfs:label"))


@dataclass
class Loaded:
    store: Store
    minter: iris.Minter
    origins: list[Origin] = field(default_factory=list)
    names: list[pl.DataFrame] = field(default_factory=list)
    """The `name` behind each `term` that kgneg made."""
    columns: list[tuple[str, str | None]] = field(default_factory=list)
    """The name of each table column, and its property's."""
    has_graph: bool = False
    notes: list[str] = field(default_factory=list)


def load(sources: "Source | Sequence[Source]", options: ReadOptions, labels: bool = True) -> Loaded:
    """A table's labels are its names. They can be left out of a store that nobody will ask."""
    minter = iris.Minter.under(options.get("base_iri", DEFAULT_BASE_IRI))
    loaded = Loaded(Store(), minter)
    loaded.store.prefixes |= {
        folder: f"{minter.base}{folder}/" for folder in ("entity", "property")
    }
    given: list[Any] = listed(sources)
    if not given:
        raise UsageError("There is no source. Give a table or a graph.")

    tables = [table for source in given if (table := _load_one(source, options, loaded))]
    if tables:
        _add_tables(tables, options, labels, loaded)
    for file in map(Input.at, listed(options.get("labels"))):
        _add_labels(triples.read_labels(file, options.get("encoding")), loaded)
        loaded.origins.append(file.origin())
    return loaded


def _load_one(source: Any, options: ReadOptions, loaded: Loaded) -> reader.Table | None:
    """Loads a graph at once. Returns a table, whose spellings depend on the other tables'."""
    if isinstance(source, str | PathLike):
        return _load_file(Input.at(source), options, loaded)
    if _is_instance(source, "rdflib", "Graph"):
        checksum = rdf.load_graph(loaded.store, source, loaded.minter.base)
        loaded.origins.append(Origin("rdflib graph", "graph", checksum))
        loaded.has_graph = True
        return None

    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        grid = frames.read_polars(source.lazy().collect())
    elif _is_instance(source, "pandas", "DataFrame"):
        grid = frames.read_pandas(source)
    else:
        raise UsageError(
            f"A {type(source).__name__} is not a source. "
            "Give a path, a pandas or Polars frame, or an rdflib.Graph."
        )
    checksum = hashlib.sha256(f"{grid.header}{grid.cells.write_csv()}".encode()).hexdigest()
    loaded.origins.append(Origin("data frame", "frame", checksum))
    try:
        return reader.read(grid, options, loaded.notes)
    except SourceError as error:
        raise SourceError(f"Cannot read the frame: {error}") from error


def _is_instance(source: object, module: str, name: str) -> bool:
    """Imports nothing: whoever holds such an object has imported its module."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def _load_file(file: Input, options: ReadOptions, loaded: Loaded) -> reader.Table | None:
    # --format is for the inputs whose extension could mean several things.
    by_extension = file.format(None)
    is_text = by_extension in inputs.TEXT_TABLES or file.name.lower().endswith(
        (".json", ".xml", ".owl")
    )
    chosen = file.format(options.get("format"))
    form = chosen if is_text else by_extension
    loaded.origins.append(file.origin())

    if form == "triples":
        facts = triples.read(file, options.get("encoding")).drop("line").sort("entity")
        _add_facts(facts, loaded)
    elif form in inputs.RDF_SYNTAXES:
        with file.explained(), file.open() as stream:
            rdf.load(loaded.store, stream, form, loaded.minter.base)
    else:
        with file.explained(), progress.step(f"Reading {printable(file.name)}"):
            return reader.read(_grid(file, form, options, loaded.notes), options, loaded.notes)
    loaded.has_graph = True
    return None


def _grid(file: Input, form: str, options: ReadOptions, notes: list[str]) -> Grid:
    if form == "parquet":
        return frames.read_parquet(file.read())
    if form in inputs.WORKBOOKS:
        from kgneg.sources.table import workbook

        return workbook.read(file.read(), form, options.get("sheet"), notes)
    return delimited.read(file.text(options.get("encoding")), options.get("delimiter"))


def _add_tables(
    tables: list[reader.Table], options: ReadOptions, labels: bool, loaded: Loaded
) -> None:
    with progress.step("Matching spellings"):
        named = unify.unify(tables, bool(options.get("keep_case")))
    for table in tables:
        spelled = [named.properties[name] if name else None for name in table.properties]
        loaded.columns += zip(table.columns, spelled, strict=True)

    names, minter = _add_facts(named.facts, loaded), loaded.minter
    if labels or loaded.has_graph:
        loaded.store.add(names, pl.col("term"), _LABEL, iris.string_literal(pl.col("name")))
    pairs = pl.DataFrame({side.name: minter.terms("entity", side) for side in named.alternatives})
    loaded.store.add(pairs, pl.col("value"), pl.lit(iris.term("neg:mayMean")), pl.col("other"))


def _add_facts(facts: pl.DataFrame, loaded: Loaded) -> pl.DataFrame:
    """Adds triples of names, and returns each `name` with the `term` made for it."""
    nodes = pl.concat([facts["entity"].unique(), facts["value"].unique()]).unique().to_frame("name")
    properties = facts["property"].unique().to_frame("name")
    node = loaded.minter.minting("entity", nodes["name"])
    property_ = loaded.minter.minting("property", properties["name"])
    loaded.store.add(facts, node("entity"), property_("property"), node("value"))
    named = [nodes.with_columns(term=node("name")), properties.with_columns(term=property_("name"))]
    loaded.names.append(pl.concat(named))
    return loaded.names[-1]


def _add_labels(labels: pl.DataFrame, loaded: Loaded) -> None:
    if not loaded.names:
        raise UsageError("--labels is for triple lists. RDF carries its labels in the graph.")
    known = labels.join(pl.concat(loaded.names), on="name")
    loaded.store.add(known, pl.col("term"), _LABEL, iris.string_literal(pl.col("label")))
    loaded.has_graph = True
