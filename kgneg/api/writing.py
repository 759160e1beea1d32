"""One write to a store: sources and runs come and go, and the rest is worked out anew."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from kgneg import checks, progress
from kgneg.api.merging import Merged
from kgneg.errors import UsageError, some
from kgneg.graph.iris import Minter
from kgneg.options import DEFAULT_BASE_IRI, File
from kgneg.outputs.publication import Publication
from kgneg.sources import stored
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.reading import Reading
from kgneg.store import folder, frames, indexing
from kgneg.store.manifest import Manifest, StoredRun
from kgneg.store.tables import Tables
from kgneg.text.layout import counted


@contextmanager
def writing(store: File, base_iri: str | None = None) -> Iterator["Change"]:
    """Locks the store at once. The change takes effect if the block ends without an error."""
    with folder.writing(Path(store)) as draft:
        change = Change(draft, base_iri)
        yield change
        change.commit()


class Change:
    def __init__(self, draft: folder.Draft, base_iri: str | None) -> None:
        self._draft, before = draft, draft.before
        self._manifest = before.manifest if before else Manifest(DEFAULT_BASE_IRI, "")
        if before:
            checks.same_base(draft.folder, self.base_iri, base_iri)
        self._given_base = self.base_iri if before else base_iri
        self._before = Tables.read(before) if before else None
        self._sources = {each.id: each for each in self._manifest.sources}
        self._runs = list(self._manifest.runs)
        self._parts: dict[str, ParsedSource] = {}
        self._new_run: tuple[Publication, pl.DataFrame] | None = None
        self._retracting = False
        self.notes: list[str] = []

    @property
    def base_iri(self) -> str:
        return self._manifest.base_iri

    @property
    def fixed_base_iri(self) -> str | None:
        """None if the store is new and the sources may decide."""
        return self._given_base

    def add_sources(self, reading: Reading, is_named: bool) -> list[str]:
        """Returns their ids."""
        self._manifest = replace(
            self._manifest,
            base_iri=reading.base_iri,
            languages=reading.languages or self._manifest.languages,
        )
        ids = []
        for part in reading.sources:
            known = list(self._sources.values())
            source = stored.record(part, self._draft.folder, known, is_named)
            if (old := self._sources.get(source.id)) and old.sha256 != source.sha256:
                self.notes.append(f"Replaced the earlier facts from {source.name}.")
            elif not old and any(
                (e.name, e.portion) == (source.name, source.portion) for e in known
            ):
                self.notes.append(
                    f"Kept the facts of another source named {source.name}. "
                    "kgneg list and kgneg remove can take those out."
                )
            self._sources[source.id], self._parts[source.id] = source, part
            ids.append(source.id)
        return ids

    def add_run(self, found: Publication, gaps: pl.DataFrame, sources: list[str]) -> None:
        """It replaces a run with the same settings over these sources, or over some of them."""
        (run,) = found.runs
        repeated = [
            old
            for old in self._runs
            if old.run.id == run.id
            or (old.run.settings == run.settings and set(old.sources) <= set(sources))
        ]
        self.notes += [f"Replaced run {old.run.id}." for old in repeated if old.run.id != run.id]
        self._runs = [*(old for old in self._runs if old not in repeated), StoredRun(run, sources)]
        self._new_run = found, gaps

    def remove(self, ids: Sequence[str]) -> None:
        self._runs = [each for each in self._runs if each.run.id not in ids]
        for source in map(self._sources.pop, self._sources.keys() & ids):
            if users := [each.run.id for each in self._runs if source.id in each.sources]:
                raise UsageError(
                    f"The negations of run {some(users)} rest on {source.name}. "
                    "Name those runs too, to remove them with it."
                )

    def retract(self) -> None:
        self._retracting = True

    @property
    def manifest(self) -> Manifest:
        return replace(self._manifest, sources=list(self._sources.values()), runs=self._runs)

    @property
    def before(self) -> Tables:
        return self._before or Tables.empty(Minter.under(self.base_iri))

    def commit(self) -> None:
        draft, before = self._draft, self.before
        new = [run.id for run in self._new_run[0].runs] if self._new_run else []
        tables = before.of_runs([each.run.id for each in self._runs if each.run.id not in new])
        if self._new_run:
            tables = tables.with_run(*self._new_run)
        if self._retracting:
            tables = replace(tables, found=tables.current)
        self._keep_sources()
        if self._parts or len(self._sources) < len(self._manifest.sources):
            with progress.step("Checking the negations against the facts"):
                tables = Merged(
                    self._all_parts(), before.found.minter, self._manifest.languages
                ).applied_to(tables)
        tables = tables.without_unused_terms()

        tables.write(draft)
        indexing.index(draft, before, tables)
        draft.commit(self.manifest)
        if contradicted := tables.found.negations.filter("is_true")["id"].n_unique():
            self.notes.append(
                f"The facts contradict {counted(contradicted, 'negation')}, which will not be "
                "served or exported. See kgneg check."
            )

    def _all_parts(self) -> list[ParsedSource]:
        state = self._draft.before
        return [
            self._parts[key] if key in self._parts or not state else stored.read(state, source)
            for key, source in self._sources.items()
        ]

    def _keep_sources(self) -> None:
        for key in self._sources:
            if key in self._parts:
                frames.write(self._draft.path / "sources" / key, self._parts[key].frames)
            else:
                self._draft.carry_over(f"sources/{key}")
