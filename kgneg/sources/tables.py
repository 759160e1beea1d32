"""Reads the tables in a file or a data frame: as entities with their values, or as edges."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import polars as pl

from kgneg import memory
from kgneg.errors import SourceError
from kgneg.graph.provenance import Origin
from kgneg.graph.wikibase import WIKIDATA
from kgneg.sources import inputs
from kgneg.sources.inputs import Input
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.settings import SourceSettings, TableSettings
from kgneg.sources.table import columns, delimited, edges, frames, layout, reader, results
from kgneg.sources.table.grid import Grid, Sheets


def sheets(file: Input, form: str, settings: SourceSettings) -> Sheets:
    table = settings.table
    if form == "parquet":
        return {None: frames.read_parquet(file)}
    if form in inputs.WORKBOOKS:
        from kgneg.sources.table import workbook

        return workbook.read(file.read(), form, table.sheet)
    if form == "sqlite":
        from kgneg.sources.table import database

        return database.read(file, table.sheet)
    if form == "records":
        from kgneg.sources.table import records

        return records.read(file.text(settings.encoding), settings)
    if form in ("srx", "sparql-tsv"):
        return {None: results.read(file.text(settings.encoding), form)}
    return {None: delimited.read(file.texts(settings.encoding), table.delimiter)}


def parse(origin: Origin, grids: Iterable[Grid], settings: TableSettings) -> list[ParsedSource]:
    """One table's facts, and the labels of its ids if it has any."""
    notes: dict[str, None] = {}

    def noting(blocks: Iterable[Grid]) -> Iterator[Grid]:
        for number, block in enumerate(blocks):
            if number:
                memory.watch()
            notes.update(dict.fromkeys(block.notes))
            yield block

    blocks = noting(layout.data_blocks(grids, settings.header_row))
    first = next(blocks)
    roles = edges.roles(first.header or []) if settings.entity_column is None else None
    if roles:
        rows, labels, later = edges.read(chain([first], blocks), roles)
        if (rows := rows.drop("line").drop_nulls()).is_empty():
            raise SourceError("it has no whole triple below its header. Add a row for each.")
        found, value_notes = edges.unify(rows, settings)
        facts = ParsedSource(origin, "triples", found, notes=[*notes, *later, *value_notes])
    else:
        table, labels, later = _entity_table(first, blocks, settings)
        facts = ParsedSource(origin, "table", vars(table), notes=[*notes, *later])
    if labels.is_empty():
        return [facts]
    if labels["name"].str.starts_with(f"{WIKIDATA}entity/").any():
        facts = replace(facts, wikibase=WIKIDATA)
    portion = f"labels of {origin.portion}" if origin.portion else "labels"
    return [facts, ParsedSource(replace(origin, portion=portion), "labels", {"rows": labels})]


def _entity_table(
    first: Grid, rest: Iterable[Grid], settings: TableSettings
) -> tuple[reader.Table, pl.DataFrame, list[str]]:
    """A column such as `jobLabel` gives no facts. It labels the ids in `job`."""
    names, chosen = first.header or [], settings.entity_column
    described = {
        column: ids
        for column, ids in results.described_columns(names).items()
        if results.holds_ids(first.cells, ids)
        and (chosen is None or column not in columns.find(chosen, names))
    }
    if not described:
        table, notes = reader.read(chain([first], rest), settings)
        return table, pl.DataFrame(), notes

    labels = []

    def without_labels(block: Grid) -> Grid:
        labels.append(results.labels(block.cells, names, described))
        cells = block.cells.filter(~pl.col("column").is_in(list(described)))
        return replace(block, cells=cells, list_columns=block.list_columns | {*described.values()})

    if chosen is None and 0 in described:
        settings = replace(settings, entity_column=described[0])
    table, notes = reader.read(map(without_labels, chain([first], rest)), settings)
    # So that --peer-by jobLabel means the column job.
    of_ids = pl.col("property").gather([described.get(c, c) for c in range(len(names))])
    table = replace(table, columns=table.columns.with_columns(of_ids))
    return table, pl.concat(labels).unique("name", keep="first", maintain_order=True), notes
