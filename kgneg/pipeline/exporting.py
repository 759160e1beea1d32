"""Writes negations in another tool's terms, and what a store holds as files or a static site."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from kgneg import checks
from kgneg.errors import UsageError
from kgneg.graph import wikibase
from kgneg.graph.namespaces import prefixes_under
from kgneg.graph.terms import Terms
from kgneg.inference.salience import ranges
from kgneg.options import WITH_FORCE, File, Model
from kgneg.outputs import description, models, rdf, tabular, targets, void
from kgneg.outputs.blocks import Graphs, of_triples
from kgneg.outputs.models import reviewed
from kgneg.outputs.models.base import SourceTriples
from kgneg.outputs.publication import TERMS, Publication
from kgneg.pipeline import reviewing
from kgneg.sources import stored
from kgneg.sources.parsed import ParsedSource
from kgneg.store.folder import State
from kgneg.store.inputs import source_files
from kgneg.store.tables import Tables
from kgneg.store.verdicts import VerdictLog
from kgneg.text.layout import counted

_RDF_KINDS = ("rdf", "excerpt")
_IS_CONFIRMED = pl.col("verdict") == "confirmed"
_IS_RANGE = pl.col("value").str.ends_with(ranges.DATATYPE).fill_null(False)


@dataclass(frozen=True)
class ExportSettings:
    """The arguments of `Store.export`, with `runs` as ids."""

    site: File | None = None
    model: Model | None = None
    everything: bool = False
    runs: tuple[str, ...] = ()
    properties: tuple[str, ...] = ()
    min_confidence: float | None = None
    title: str | None = None
    licence: str | None = None
    verdicts: bool = False


def write_model(
    files: Sequence[File],
    model: Model,
    published: Publication,
    sources: Sequence[ParsedSource],
    *,
    properties: Sequence[str] = (),
    min_confidence: float | None = None,
    inputs: Collection[Path] = (),
    facts: pl.DataFrame | None = None,
    are_reviewed: bool = False,
) -> list[str]:
    """Writes all the files or none, with any `facts`. Returns notes on what was left out."""
    forms = [models.format_of(file, model) for file in files]
    if not are_reviewed:
        models.require_properties(model, properties)
    if properties:
        terms = _properties_named(properties, published, published.negations["property"], None)
        published = published.where(pl.col("property").is_in(terms))
    count, source = published.where(_IS_RANGE).negations.height, _triples_of(sources)
    published, notes = models.exportable(model, published.where(~_IS_RANGE), source, min_confidence)
    notes += [
        f"Left out {counted(count, 'range')} of numbers or dates, which {model} cannot say."
    ] * bool(count)
    writers = [models.writer(model, form, published, source, facts) for form in forms]
    targets.write(list(zip(files, writers, strict=True)), inputs)
    return notes


def export_store(state: State, files: Sequence[File], settings: ExportSettings) -> list[str]:
    """Returns notes."""
    forms = _formats(files, settings)
    about, tables = void.About(settings.title, settings.licence), Tables.read(state)
    properties = _properties_named(
        settings.properties,
        tables.found,
        pl.concat([tables.found.negations["property"], tables.facts["property"]]),
    )
    tables = tables.of_runs(list(settings.runs)) if settings.runs else tables
    log = VerdictLog.read(state.folder)
    if properties:
        is_named = pl.col("property").is_in(properties)
        tables = replace(
            tables, found=tables.found.where(is_named), gaps=tables.gaps.filter(is_named)
        )
        log = replace(log, rows=log.rows.filter(is_named))
    is_edit = settings.model in models.EDITS and not properties and log.standing().height
    if settings.verdicts or is_edit:
        return _export_verdicts(state, tables, log, files, settings)
    is_confident = pl.col("confidence") >= (settings.min_confidence or 0)
    tables = replace(tables, found=tables.found.where(is_confident | _IS_CONFIRMED))
    if settings.everything:
        tables = replace(tables, facts=_as_written(tables.facts, state))
    published, inputs = tables.current.merged(), source_files(state)

    def writer(form: str) -> targets.Writer:
        if form in targets.TABULAR:
            return partial(tabular.write, published.ranked(), form)
        return partial(rdf.write, _graphs(tables, about, settings.everything, form), form)

    if settings.model:
        notes = write_model(
            files,
            settings.model,
            published,
            _rdf_sources(state) if settings.model in WITH_FORCE else [],
            properties=properties,
            min_confidence=settings.min_confidence,
            inputs=inputs,
            facts=tables.facts if settings.everything else None,
        )
    else:
        targets.write(list(zip(files, map(writer, forms), strict=True)), inputs)
        notes = [f"Exported {counted(published.negations.height, 'negation')}."]
    if refuted := log.standing().filter(verdict="refuted").height:
        notes.append(f"Left out {refuted:,} refuted. --verdicts writes them as new facts.")
    if contradicted := tables.contradicted.negations["id"].n_unique():
        notes.append(f"Left out {contradicted:,} that the facts contradict (see kgneg check).")
    if settings.site is not None:
        from kgneg.pipeline.explaining import stored_engine
        from kgneg.site import static

        engine_of = partial(stored_engine, state)
        notes += static.write(Path(settings.site), state, tables, about, writer("ttl"), engine_of)
    return notes


def _export_verdicts(
    state: State, tables: Tables, log: VerdictLog, files: Sequence[File], settings: ExportSettings
) -> list[str]:
    """A table lists them. Any other form has the confirmed negations, and the refuted as facts."""
    if settings.site is not None or settings.everything:
        raise UsageError("Verdicts are exported alone. Leave out --site and --everything.")
    rows, model, inputs = log.standing(), settings.model, source_files(state)
    confirmed = tables.current.where(_IS_CONFIRMED & pl.struct(TERMS).is_last_distinct())
    refuted, count = rows.filter(~_IS_CONFIRMED), confirmed.negations.height
    facts = refuted.filter(~_IS_RANGE, pl.col("condition").is_null()).select(TERMS[:3]).drop_nulls()
    forms = _formats(files, settings)
    notes = [f"There are {count:,} confirmed and {refuted.height:,} refuted."]
    if (lost := rows.height - refuted.height - count) > 0:
        notes.append(f"Another {lost:,} confirmed are now contradicted, or belong to no run.")
    if (vague := refuted.height - facts.height) and (model or set(forms) & set(targets.RDF)):
        notes.append(f"Left out {vague:,} refuted that name no value to add.")

    if model == "quickstatements":
        unsaid = confirmed.negations.filter(~pl.col("asserted")).select(TERMS)
        new = pl.concat([unsaid, facts.join(tables.facts, TERMS[:3], "anti")], how="diagonal")
        edits = rows.join(new, TERMS, "semi", nulls_equal=True, maintain_order="left")
        text, left_out = reviewed.quickstatements(edits, log.terms)
        targets.write([(each, lambda file: file.writelines([text])) for each in files], inputs)
        return notes + left_out
    if model:
        sources, beside = _rdf_sources(state), None if model == "pykeen" else facts
        return notes + write_model(
            files, model, confirmed, sources, inputs=inputs, facts=beside, are_reviewed=True
        )

    terms = log.terms.filter(pl.col("term").is_in(pl.concat(facts).implode()))
    labels = description.labels(terms.join(confirmed.mentioned(), "term", "anti"), "rdfs:label")
    graphs: Graphs = {None: [*description.blocks(confirmed), of_triples(facts), labels]}
    table = reviewing.named(rows, log.terms)
    writers = [
        partial(rdf.write, graphs, form)
        if form in targets.RDF
        else partial(tabular.write, table, form)
        for form in forms
    ]
    targets.write(list(zip(files, writers, strict=True)), inputs)
    return notes


def _rdf_sources(state: State) -> list[ParsedSource]:
    return [stored.read(state, each) for each in state.manifest.sources if each.kind in _RDF_KINDS]


def _as_written(facts: pl.DataFrame, state: State) -> pl.DataFrame:
    """Oxigraph rewrites typed literals, such as "04"^^xsd:int. The sources have the originals."""
    is_typed = pl.col("value").str.starts_with('"') & pl.col("value").str.ends_with(">")
    written = _triples_of(_rdf_sources(state)).everything.filter(is_typed).unique()
    return pl.concat([facts.filter(~is_typed), written]).sort(pl.all())


def _formats(files: Sequence[File], settings: ExportSettings) -> list[str]:
    """The format of each file, if the settings go together."""
    if not files and settings.site is None:
        raise UsageError("Say where to write: -o FILE, or --site FOLDER.")
    checks.probability("--min-confidence", settings.min_confidence or 0)
    if settings.model and not files:
        raise UsageError("--as is for files. Add -o FILE.")
    forms = [
        models.format_of(file, settings.model)
        if settings.model
        else targets.format_of(file, targets.TABULAR + targets.RDF)
        for file in files
    ]
    if settings.everything and not set(forms) <= set(targets.RDF):
        raise UsageError("--everything needs RDF. End the file's name in .ttl, .trig or the like.")
    return forms


def _properties_named(
    names: Sequence[str], published: Publication, *pools: pl.Series | None
) -> list[str]:
    """The term of each name, id, label or IRI, from the first pool that has it. None is all."""
    if not names:
        return []
    terms = Terms(published.terms, prefixes_under(published.minter.base))
    written = terms.table["term"]
    numbers = [
        None if pool is None else np.flatnonzero(written.is_in(pool.unique().implode()))
        for pool in pools
    ]
    return written.gather(terms.each("property", pl.Series(names), *numbers)).to_list()


def _triples_of(sources: Sequence[ParsedSource]) -> SourceTriples:
    none = pl.DataFrame(schema=dict.fromkeys(("entity", "property", "value"), pl.String))
    graphs = [source for source in sources if source.kind in _RDF_KINDS]
    frames = [s.frames.get(name, none) for s in graphs for name in ("rows", "background")]
    whole = [_of_whole_items(source.frames["rows"]) for source in graphs if source.wikibase]
    return SourceTriples(pl.concat([none, *frames]), pl.concat([none, *whole]))


def _of_whole_items(rows: pl.DataFrame) -> pl.DataFrame:
    """A truthy source has a part of each item, and a dump gives some items only their labels."""
    if rows["value"].eq(wikibase.BEST_RANK_PROPERTY).any():
        return rows.clear()
    items = rows.filter(
        pl.col("property").str.contains(wikibase.DIRECT),
        pl.col("entity").str.contains(wikibase.ENTITY),
    )
    return rows.filter(pl.col("entity").is_in(items["entity"].unique().implode()))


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
