"""Brings a draft's Oxigraph database into line with its tables, by the shorter way.

Each triple is stored once, in the named graph of the facts or of its run. Queries take the union of
those as their default graph. A union would repeat a triple that two graphs share, so a graph that
overlaps a later one is left out of it, and the database's own default graph has what remains.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import polars as pl
import pyoxigraph as ox

from kgneg import parallel, progress
from kgneg.errors import StoreError
from kgneg.graph import bulk
from kgneg.graph.namespaces import term
from kgneg.outputs import description, rdf
from kgneg.outputs.blocks import Block, of_triples
from kgneg.store import manifest
from kgneg.store.database import FOLDER
from kgneg.store.folder import Draft
from kgneg.store.tables import Tables
from kgneg.version import __version__

Content: TypeAlias = dict[tuple[str | None, str], Block]
"""Blocks by graph and name. No two rows in a graph stand for the same triple."""
_TRIPLES_AT_ONCE = 100_000
_COST_OF_REMOVING = 10
"""Removing a triple takes as long as loading this many."""


def index(draft: Draft, before: Tables | None, after: Tables) -> list[str]:
    """Returns the IRIs of the graphs in the union."""
    (new, union), old = _content(after), _content(before)[0] if before else {}
    gone = _without(old, new)
    if (
        draft.before
        and before
        and draft.before.manifest.format == manifest.FORMAT
        and draft.before.manifest.written_by == __version__  # another may describe differently
        and _size(gone) * _COST_OF_REMOVING <= _size(new)
        and not (_size(gone) and any(map(_has_negations_as_facts, (before, after))))
    ):
        draft.carry_over(FOLDER)
        added = _without(new, old)
    else:
        gone, added = {}, new

    try:
        database = ox.Store(draft.path / FOLDER)
        _remove(database, gone)
        for graph in {graph for graph, _ in gone} - {graph for graph, _ in new} - {None}:
            database.remove_graph(ox.NamedNode(str(graph)[1:-1]))
        _add(database, added)
        database.flush()
    except RuntimeError as error:
        raise StoreError(f"Cannot write to {draft.folder}: {error}. It is as it was.") from error
    return [graph[1:-1] for graph in union]


def _content(tables: Tables) -> tuple[Content, list[str]]:
    """The database's blocks, and the graphs in the union."""
    current, merged = tables.current, tables.current.merged()
    facts, in_any_run = f"<{current.minter.base}facts>", _has_negations_as_facts(tables)
    graphs = {facts: [of_triples(tables.facts)]}
    remainders = {facts: graphs[facts]} if in_any_run else {}
    for run in current.runs:
        own, latest = current.of_runs([run.id]), merged.of_runs([run.id])
        graphs[name := current.minter.iri("run", run.id)] = description.of_runs(own)
        if in_any_run or latest.negations.height < own.negations.height:
            remainders[name] = description.of_runs(latest)

    content: Content = {
        (None, "labels"): tables.labels(),
        (None, "sources"): description.sources(current),
    }
    for name, blocks in graphs.items():
        content |= {(name, str(at)): block for at, block in enumerate(blocks)}
        content |= {(None, f"{name}{at}"): b for at, b in enumerate(remainders.get(name, []))}
    return content, [name for name in graphs if name not in remainders]


def _has_negations_as_facts(tables: Tables) -> bool:
    """Then a run and a source may state the same triple, and it must outlast either."""
    ours = list(map(term, ("neg:subject", "neg:label", "neg:size", "neg:sha256")))
    return tables.facts["property"].is_in(ours).any()


def _without(content: Content, other: Content) -> Content:
    def rest(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
        if rows.equals(others):
            return rows.clear()
        return rows.join(others, on=rows.columns, how="anti", nulls_equal=True)

    return {
        key: replace(block, rows=rest(block.rows, other[key].rows)) if key in other else block
        for key, block in content.items()
    }


def _size(content: Content) -> int:
    return sum(block.count() for block in content.values())


def _pieces(content: Content) -> Iterator[tuple[Block, str | None]]:
    for (graph, _), block in content.items():
        for rows in block.rows.iter_slices(_TRIPLES_AT_ONCE // len(block.triples)):
            yield replace(block, rows=rows), graph


def _remove(database: ox.Store, content: Content) -> None:
    with progress.step("Removing", "triples", _size(content)) as advance:
        for block, graph in _pieces(content):
            for quad in ox.parse(rdf.lines(block, graph), ox.RdfFormat.N_QUADS, lenient=True):
                database.remove(quad)
            advance(block.count())


def _add(database: ox.Store, content: Content) -> None:
    with progress.step("Indexing", "triples", _size(content)) as advance:

        def lines(piece: tuple[Block, str | None]) -> bytes:
            advance(piece[0].count())
            return rdf.lines(*piece)

        blocks = parallel.ahead(lines, _pieces(content))
        parallel.outcome(parallel.in_background(lambda: bulk.insert_on_disk(database, blocks)))
