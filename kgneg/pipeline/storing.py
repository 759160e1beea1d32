"""Writes to a store. Each write is all or nothing.

1. Lock the folder, and read what it holds.
2. Add or remove sources and runs.
3. Apply the verdicts. If the sources changed, merge them again, and check every negation against
   their facts.
4. Write the tables and the database as a new state, and commit that.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from kgneg import checks, progress
from kgneg.errors import UsageError, some
from kgneg.graph.iris import Minter
from kgneg.options import DEFAULT_BASE_IRI, DEFAULT_K, DEFAULT_MIN_PROBABILITY, File
from kgneg.outputs.publication import TERMS
from kgneg.pipeline import checking, results
from kgneg.pipeline.results import Inferred
from kgneg.sources import stored
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.reading import Reading, read
from kgneg.sources.settings import SourceSettings
from kgneg.sources.table import columns
from kgneg.store import folder, frames, indexing
from kgneg.store.folder import Draft
from kgneg.store.manifest import Manifest, Recipe, StoredRun, StoredSource
from kgneg.store.tables import Tables
from kgneg.store.verdicts import VerdictLog
from kgneg.text.layout import counted


@dataclass(frozen=True)
class Edit:
    """What a store will hold after a write."""

    draft: Draft
    before: Tables | None
    manifest: Manifest
    tables: Tables
    parsed: Mapping[str, ParsedSource] = field(default_factory=dict)
    """The sources that this write has read, by their ids."""
    notes: Sequence[str] = ()

    def noting(self, *notes: str) -> "Edit":
        return replace(self, notes=[*self.notes, *notes])

    def source(self, record: StoredSource) -> ParsedSource:
        """As the store will hold it."""
        return self.parsed.get(record.id) or _stored(self, record)

    def record_of(self, source: ParsedSource) -> StoredSource:
        """It has the id of the stored source that this is a version of, if there is one."""
        return stored.record(source, self.draft.folder, self.manifest.sources, False)

    def with_base(self, given: str | None) -> str | None:
        """The base IRI to read with. It is None if the store is new and the sources may decide."""
        if not self.draft.before:
            return given
        checks.same_base(self.draft.folder, self.manifest.base_iri, given)
        return self.manifest.base_iri


@contextmanager
def editing(store: File) -> Iterator[Edit]:
    """Locks the store at once. Nothing changes before `commit`."""
    with folder.writing(Path(store)) as draft:
        if state := draft.before:
            yield Edit(draft, tables := Tables.as_written(state), state.manifest, tables)
        else:
            empty = Tables.empty(Minter.under(DEFAULT_BASE_IRI))
            yield Edit(draft, None, Manifest(DEFAULT_BASE_IRI, ""), empty)


def with_sources(
    edit: Edit, reading: Reading, recipe: Recipe | None, name: str | None = None
) -> Edit:
    """A source replaces its earlier version. `name` is for one that has no path to know it by."""
    sources = reading.sources
    if name:
        if len(sources) != 1:
            raise UsageError("--name is for one source at a time.")
        origin = replace(sources[0].origin, name=name, stem=name, path=None, stored_as=None)
        sources = [replace(sources[0], origin=origin)]

    records, parsed = {each.id: each for each in edit.manifest.sources}, dict(edit.parsed)
    notes = list(edit.notes)
    for source in sources:
        known = list(records.values())
        record = stored.record(source, edit.draft.folder, known, bool(name))
        old = records.get(record.id)
        if not old or old.id != source.origin.stored_as:  # else the store itself was the source
            record = replace(record, recipe=recipe)
        if lost := _lost_columns(edit, source, old):
            notes.append(f"Removed the earlier facts in {some(lost)} of {record.name}.")
        if old and old.sha256 != record.sha256:
            notes.append(f"Replaced the earlier facts from {record.name}.")
        elif not old and any((e.name, e.portion) == (record.name, record.portion) for e in known):
            notes.append(
                f"Kept the facts of another source named {record.name}. "
                "kgneg list and kgneg remove can take those out."
            )
        records[record.id], parsed[record.id] = record, source
    manifest = replace(
        edit.manifest,
        base_iri=reading.base_iri,
        languages=reading.languages or edit.manifest.languages,
        sources=list(records.values()),
    )
    tables = replace(edit.tables, found=replace(edit.tables.found, minter=reading.minter))
    return replace(edit, manifest=manifest, tables=tables, parsed=parsed, notes=notes)


def with_run(
    edit: Edit,
    reading: Reading,
    settings: SourceSettings,
    inferred: Inferred,
    recipe: Recipe | None = None,
) -> Edit:
    """Adds a run and its sources. It replaces a run with the same settings and no other source."""
    whole = [_with_stored_columns(edit, source, settings) for source in reading.sources]
    edit, run = (
        with_sources(edit, replace(reading, sources=[s for s, _ in whole]), recipe),
        inferred.run,
    )
    for source, ignored in whole:
        if recipe and ignored is not None:
            kept = recipe | {"options": recipe["options"] | {"ignore": ignored}}
            edit = with_sources(edit, replace(reading, sources=[source]), kept)
    repeated = [
        old.run.id
        for old in edit.manifest.runs
        if old.run.settings == run.settings and set(old.sources) <= edit.parsed.keys()
    ]
    edit = with_inferred(without(edit, repeated), inferred, list(edit.parsed), recipe)
    replaced = (f"Replaced run {old}." for old in repeated if old != run.id)
    return edit.noting(*replaced, f"Stored as run {run.id}.")


def with_inferred(
    edit: Edit, inferred: Inferred, sources: list[str], recipe: Recipe | None
) -> Edit:
    """Adds a run with its gaps. `sources` are the ids of those that it read."""
    engine, run = inferred.engine, inferred.run
    edit = without(edit, [run.id])
    found = engine.gaps(inferred.entities, DEFAULT_K, DEFAULT_MIN_PROBABILITY)
    width, negated = len(engine.statements), inferred.ranking.rows
    is_negated = np.isin(
        found.rows.entity * width + found.rows.statement, negated.entity * width + negated.statement
    )
    found = found[np.flatnonzero(~is_negated)]  # a statement is on one side only
    gaps = results.in_terms(engine, results.numbered(engine, found, np.arange(len(found.rows)) + 1))
    tables = edit.tables.with_run(
        inferred.publication(with_members=True), gaps.with_columns(run=pl.lit(run.id))
    )
    manifest = replace(edit.manifest, runs=[*edit.manifest.runs, StoredRun(run, sources, recipe)])
    return replace(edit, manifest=manifest, tables=tables)


def without(edit: Edit, ids: Sequence[str]) -> Edit:
    """Removes runs and sources."""
    runs = [each for each in edit.manifest.runs if each.run.id not in ids]
    for source in edit.manifest.sources:
        users = [each.run.id for each in runs if source.id in each.sources]
        if source.id in ids and users:
            raise UsageError(
                f"The negations of run {some(users)} rest on {source.name}. "
                "Name those runs too, to remove them with it."
            )
    sources = [source for source in edit.manifest.sources if source.id not in ids]
    tables = edit.tables.of_runs([each.run.id for each in runs])
    return replace(edit, manifest=replace(edit.manifest, runs=runs, sources=sources), tables=tables)


def withdraw_confirmations(edit: Edit) -> None:
    """Takes back those that the facts contradict, or they would bring their negations back."""
    found = edit.tables.contradicted
    if (rows := found.negations.filter(verdict="confirmed").select(TERMS)).height:
        rows = rows.with_columns(note=pl.lit("Retracted, since the facts contradict it."))
        VerdictLog.of(rows, found.terms).append_to(edit.draft.folder)


def without_contradicted(edit: Edit) -> Edit:
    found = edit.tables.found.where(~pl.col("is_true"))
    return replace(edit, tables=replace(edit.tables, found=found))


def commit(edit: Edit, *new_runs: str) -> list[str]:
    return committed(edit, new_runs)[1]


def committed(edit: Edit, new_runs: Sequence[str]) -> tuple[Tables, list[str]]:
    """Returns what was written, and notes. The sources that `new_runs` read cannot refute them."""
    draft, manifest, tables, state = edit.draft, edit.manifest, edit.tables, edit.draft.before
    for source in manifest.sources:
        if source.id in edit.parsed:
            frames.write(draft.path / "sources" / source.id, edit.parsed[source.id].frames)
        else:
            draft.carry_over(f"sources/{source.id}")

    log = VerdictLog.read(draft.folder)
    sure_runs = [
        each.run.id
        for each in manifest.runs
        if each.run.id in new_runs and len(each.sources) == len(manifest.sources)
    ]
    has_new_facts = edit.parsed or (state and state.manifest.sources != manifest.sources)
    tables = tables if has_new_facts else tables.judged(log)
    is_unchecked = len(sure_runs) < len(new_runs) or tables.found.negations["is_true"].has_nulls()
    if has_new_facts or is_unchecked:
        reading = Reading(
            [*map(edit.source, manifest.sources)], manifest.base_iri, manifest.languages
        )
        with progress.step("Checking the negations against the facts"):
            tables = checking.with_facts(tables, reading, log, sure_runs)
    tables = tables.without_unused_terms()

    tables.write(draft)
    graphs = indexing.index(draft, edit.before, tables)
    draft.commit(replace(manifest, default_graphs=graphs, verdict_bytes=log.size))
    if contradicted := tables.contradicted.negations["id"].n_unique():
        note = f"The facts contradict {counted(contradicted, 'negation')}, which will not be served"
        edit = edit.noting(f"{note} or exported. See kgneg check.")
    return tables, list(edit.notes)


def _stored(edit: Edit, record: StoredSource) -> ParsedSource:
    assert edit.draft.before is not None
    return stored.read(edit.draft.before, record)


def _lost_columns(edit: Edit, source: ParsedSource, old: StoredSource | None) -> list[str]:
    """The headers that gave facts in a table's stored version, and are now left out."""
    if not old or old.id in edit.parsed or (source.kind, old.kind) != ("table", "table"):
        return []
    had = _stored(edit, old).frames["columns"].drop_nulls("property")["header"]
    left_out = source.frames["columns"].filter(pl.col("property").is_null())["header"]
    return left_out.filter(left_out.is_in(had.implode())).to_list()


def _with_stored_columns(
    edit: Edit, source: ParsedSource, settings: SourceSettings
) -> tuple[ParsedSource, list[int] | None]:
    """A run's --ignore must not take facts out of the store. Nor does it put that column's in.

    Returns the source to store and, if that is another, the columns that it still leaves out.
    """
    known = {each.id: each for each in edit.manifest.sources}
    old = known.get(edit.record_of(source).id)
    if not old or not settings.table.ignore or not (lost := _lost_columns(edit, source, old)):
        return source, None
    if not source.origin.path or not source.origin.path.is_file():  # known by its bytes alone
        return _stored(edit, old), None
    headers = source.frames["columns"]["header"].to_list()
    ignore = [n for n in columns.find_all(settings.table.ignore, headers) if headers[n] not in lost]
    table = replace(settings.table, ignore=tuple(ignore))
    again = read(source.origin.path, replace(settings, table=table, labels=(), where=None))
    return next(s for s in again.sources if s.origin.portion == source.origin.portion), ignore
