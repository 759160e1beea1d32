"""Writes what a store holds as files, or as a static site."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from kgneg import checks
from kgneg.errors import UsageError
from kgneg.options import File, Model
from kgneg.outputs import description, models, rdf, tabular, targets, void
from kgneg.outputs.blocks import Graphs, of_triples
from kgneg.store.folder import State
from kgneg.store.tables import Tables
from kgneg.text.layout import counted


def export(
    state: State,
    files: Sequence[File],
    site: File | None,
    model: Model | None,
    everything: bool,
    runs: list[str],
    min_confidence: float | None,
    title: str | None,
    licence: str | None,
) -> list[str]:
    if not files and site is None:
        raise UsageError("Say where to write: -o FILE, or --site FOLDER.")
    checks.probability("--min-confidence", min_confidence or 0)
    if model and not files:
        raise UsageError("--as is for files. Add -o FILE.")
    forms = [
        models.format_of(file, model)
        if model
        else targets.format_of(file, targets.TABULAR + targets.RDF)
        for file in files
    ]
    if everything and not set(forms) <= set(targets.RDF):
        raise UsageError("--everything needs RDF. End the file's name in .ttl, .trig or the like.")
    about, tables = void.About(title, licence), Tables.read(state)
    tables = tables.of_runs(runs) if runs else tables
    confident = tables.found.where(pl.col("confidence") >= (min_confidence or 0))
    tables = replace(tables, found=confident)

    def writer(form: str) -> targets.Writer:
        if form in targets.TABULAR:
            return partial(tabular.write, tables.current.merged().ranked(), form)
        return partial(rdf.write, _graphs(tables, about, everything, form), form)

    if model:
        facts = [of_triples(tables.facts)] if everything else []
        export = models.Export(model, tables.current.merged(), min_confidence, facts)
        writers, notes = list(map(export.writer, files)), export.notes
    else:
        exported = tables.current.merged().negations.height
        writers, notes = list(map(writer, forms)), [f"Exported {counted(exported, 'negation')}."]
    inputs = [Path(source.path) for source in state.manifest.sources if source.path]
    targets.write(list(zip(files, writers, strict=True)), inputs)
    if contradicted := confident.negations.filter("is_true")["id"].n_unique():
        notes.append(f"Left out {contradicted:,} that the facts contradict (see kgneg check).")
    if site is not None:
        from kgneg.site import static

        notes += static.write(Path(site), state, tables, about, writer("ttl"))
    return notes


def _graphs(tables: Tables, about: void.About, everything: bool, form: str) -> Graphs:
    tables = tables if everything else replace(tables, facts=tables.facts.clear())
    graphs: Graphs
    if form in rdf.WITH_GRAPHS:
        graphs = {
            name: blocks
            for name, blocks in tables.named_graphs().items()
            if any(block.rows.height for block in blocks)
        }
    elif everything:
        graphs = {None: tables.default_graph()}
    else:
        graphs = {None: description.blocks(tables.current.merged())}
    triples = sum(block.count() for blocks in graphs.values() for block in blocks)
    described = of_triples(void.describe(tables.current, about, triples))
    return {None: [described, *graphs.pop(None, [])], **graphs}
