"""`Store`: facts and negations that last. Its imports are late, so that queries start fast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from kgneg import checks
from kgneg.api.results import Results
from kgneg.errors import StoreError, UsageError, some, unknown
from kgneg.graph.queries import Query
from kgneg.options import File, Model, ReadOptions, listed
from kgneg.store.answers import evaluate
from kgneg.store.database import Database
from kgneg.store.folder import State
from kgneg.store.inputs import source_files
from kgneg.store.manifest import Manifest, StoredSource

if TYPE_CHECKING:
    import polars as pl

    from kgneg.api.changes import Changes
    from kgneg.api.contradictions import Contradictions
    from kgneg.api.verdicts import Verdicts, Worksheet
    from kgneg.sources.reading import Source


@dataclass(frozen=True)
class RunSummary:
    id: str
    negations: int
    contradicted: int
    """How many more it found, which the facts now contradict."""
    is_outdated: bool
    """Whether one of its sources has changed since."""
    sources: list[str]
    settings: dict[str, Any]


class Store:
    """A folder of facts and runs. A write is all or nothing, and readers go on during it.

    >>> import kgneg, tempfile
    >>> store = kgneg.Store(tempfile.mkdtemp())
    >>> _ = kgneg.infer("sample:countries", store=store.folder)
    >>> next(iter(store.query("negations", entity="Switzerland")))["valueLabel"]
    'European Union'
    """

    def __init__(self, folder: File) -> None:
        self.folder = Path(folder)
        self._database: Database | None = None

    def __fspath__(self) -> str:
        """A store is a source, and can be given wherever its folder can."""
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Store({str(self.folder)!r})"

    def load(
        self,
        source: "Source | Sequence[Source]",
        *,
        name: str | None = None,
        **options: Unpack[ReadOptions],
    ) -> list[str]:
        """Adds sources, making the store if need be. Returns notes on how they were read.

        A file that was loaded before replaces its earlier facts. For a frame or standard input to
        do that, give it the same `name` each time.
        """
        from kgneg.pipeline import recipes, storing
        from kgneg.sources.reading import read
        from kgneg.sources.settings import SourceSettings

        given = checks.read_options(options)
        settings = SourceSettings.of(given)
        with storing.editing(self.folder) as edit:
            reading = read(source, replace(settings, base_iri=edit.with_base(settings.base_iri)))
            recipe = recipes.of_load(source, {**given, "name": name}, self.folder)
            return reading.notes + storing.commit(storing.with_sources(edit, reading, recipe, name))

    @property
    def sources(self) -> list[StoredSource]:
        return State.open(self.folder).manifest.sources

    @property
    def runs(self) -> list[RunSummary]:
        """Oldest first."""
        from kgneg.store.tables import Tables

        tables = Tables.read(state := State.open(self.folder))
        current, contradicted = (
            dict(found.negations["run"].value_counts().rows())
            for found in (tables.current, tables.contradicted)
        )
        return [
            RunSummary(
                each.run.id,
                current.get(each.run.id, 0),
                contradicted.get(each.run.id, 0),
                state.manifest.is_outdated(each),
                [origin.name for origin in each.run.origins],
                each.run.method | each.run.scope,
            )
            for each in state.manifest.runs
        ]

    def remove(self, *names: str) -> None:
        """Removes runs and sources, each given by its id, the start of that, or a source's name."""
        from kgneg.pipeline import storing

        State.open(self.folder)  # only a load or a run makes a store
        with storing.editing(self.folder) as edit:
            storing.commit(storing.without(edit, [identify(name, edit.manifest) for name in names]))

    def query(self, query: File, **bindings: str | Sequence[str] | None) -> Results:
        """Runs SPARQL, a file of it, or a named query, over the facts and the current negations.

        A keyword such as `entity="Switzerland"` fills that variable's `VALUES ?entity { UNDEF }`.
        """
        self.publish_verdicts()
        state = State.open(self.folder)
        if not self._database or self._database.state.path != state.path:
            self._database = Database(state)
        asked = Query.asked(query)
        if given := {variable: listed(names) for variable, names in bindings.items() if names}:
            from kgneg.store.bindings import bound

            asked = bound(asked, given, state)
        inputs = [*listed(asked.path), *source_files(state)]
        return Results(evaluate(self._database, asked.text), inputs)

    def check(self, *, retract: bool = False) -> "Contradictions":
        """The negations that the facts now contradict. They are never served or exported.

        They return if those facts go, unless `retract` has removed them for good.
        """
        from kgneg.api.contradictions import Contradictions
        from kgneg.pipeline import storing
        from kgneg.store.tables import Tables

        self.publish_verdicts()
        state = State.open(self.folder)
        found = Contradictions(Tables.read(state), source_files(state))
        if retract and found:
            with storing.editing(self.folder) as edit:
                found = Contradictions(edit.tables, source_files(state))
                storing.withdraw_confirmations(edit)
                storing.commit(storing.without_contradicted(edit))
        return found

    def refresh(self) -> "Changes":
        """Reads the changed sources again and repeats the runs, in one write.

        What came from standard input or a frame stays as it is, and the `notes` say so.
        """
        from kgneg.api.arguments import settings_of
        from kgneg.api.changes import Changes
        from kgneg.pipeline import refreshing

        State.open(self.folder)
        return Changes.between(*refreshing.refresh(self.folder, settings_of))

    def candidates(self) -> "Worksheet":
        """The negations and gaps without a verdict, the most salient and least sure first."""
        from kgneg.api.verdicts import Worksheet

        return Worksheet.of(State.open(self.folder))

    @property
    def verdicts(self) -> "Verdicts":
        """The verdicts that stand, oldest first."""
        from kgneg.api.verdicts import Verdicts

        return Verdicts.of(State.open(self.folder))

    def add_verdict(
        self,
        entity: str,
        property: str,
        value: str | None,
        verdict: Literal["confirmed", "refuted", "undo"],
        *,
        condition: str | None = None,
        note: str | None = None,
    ) -> list[str]:
        """`confirmed` says that the negation holds, and `refuted` that the statement is true."""
        import polars as pl

        names = {"entity": entity, "property": property, "value": value, "condition": condition}
        return self.add_verdicts(pl.DataFrame([names | {"verdict": verdict, "note": note}]))

    def add_verdicts(self, table: "File | pl.DataFrame", encoding: str | None = None) -> list[str]:
        """Keeps all the verdicts in a table, or none. Returns notes.

        It has the columns `entity`, `property`, `value` and `verdict`, and may have `condition`
        and `note`. A row without a verdict is skipped.
        """
        from kgneg.pipeline import reviewing

        notes = reviewing.add(State.open(self.folder), reviewing.read_sheet(table, encoding))
        return notes + self.publish_verdicts()

    def publish_verdicts(self) -> list[str]:
        """Brings the SPARQL database up to date with the verdicts, if it is not. Returns notes.

        If the store is busy or read-only, that is left to the next write.
        """
        if not State.open(self.folder).lacks_verdicts:
            return []
        from kgneg.pipeline import storing

        try:
            with storing.editing(self.folder) as edit:
                return storing.commit(edit)
        except StoreError as error:
            return [
                f"The verdicts are kept, but SPARQL sees them only after the next write. {error}"
            ]

    def export(
        self,
        *files: File,
        site: File | None = None,
        model: Model | None = None,
        everything: bool = False,
        runs: str | Sequence[str] | None = None,
        properties: str | Sequence[str] | None = None,
        min_confidence: float | None = None,
        title: str | None = None,
        licence: str | None = None,
        verdicts: bool = False,
    ) -> list[str]:
        """Writes the current negations, with a VoID description if as RDF. Returns notes.

        `everything` adds the facts. `site` is a folder for a static web site.
        `model` is another tool's form. Those with logical force take a confidence of 0.9 or more.
        `verdicts` writes only what was reviewed: as a table, or as confirmed negations and new
        facts. So do the models `quickstatements` and `wdno` without `properties`.
        """
        from kgneg.pipeline.exporting import ExportSettings, export_store

        self.publish_verdicts()
        state = State.open(self.folder)
        ids = [identify(name, state.manifest, runs_only=True) for name in listed(runs)]
        named = tuple(listed(properties))
        settings = ExportSettings(
            site, model, everything, tuple(ids), named, min_confidence, title, licence, verdicts
        )
        return export_store(state, files, settings)


def identify(name: str, manifest: Manifest, runs_only: bool = False) -> str:
    """The id of the one run or source that a name means."""
    sources = [] if runs_only else manifest.sources
    ids = [*(each.run.id for each in manifest.runs), *(source.id for source in sources)]
    found = [each.id for each in sources if name in (each.name, each.path, each.relative_path)]
    found = found or [each for each in ids if name and each.startswith(name.rpartition("run/")[2])]
    if not found:
        known = ids + [source.name for source in sources]
        raise unknown("run" if runs_only else "run or source", name, known)
    if len(found) > 1:
        raise UsageError(f"{name!r} could be {some(found)}. Give one of those; see kgneg list.")
    return found[0]
