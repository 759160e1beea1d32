"""Reads any mix of sources: files, folders, stores, frames, rdflib graphs and endpoints."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl

from kgneg.errors import UsageError, some
from kgneg.graph import wikibase
from kgneg.graph.iris import Minter
from kgneg.graph.provenance import Origin
from kgneg.options import DEFAULT_BASE_IRI, File, listed
from kgneg.sources import atomic, files, inputs, joining, rdf, sizing, splits, stored, triples
from kgneg.sources.inputs import Input
from kgneg.sources.parsed import Focus, ParsedSource
from kgneg.sources.settings import SourceSettings
from kgneg.sources.wikibase import dumps, rdf_dump
from kgneg.sources.wikibase.selection import Selection
from kgneg.sources.wikibase.where import Where
from kgneg.store.folder import State, is_store
from kgneg.store.inputs import source_files

if TYPE_CHECKING:
    import pandas as pd
    import rdflib

Source: TypeAlias = "File | pl.DataFrame | pl.LazyFrame | pd.DataFrame | rdflib.Graph"


@dataclass(frozen=True)
class Reading:
    """The parsed sources of a run."""

    sources: list[ParsedSource]
    base_iri: str
    languages: list[str]
    notes: list[str] = field(default_factory=list)
    prefixes: dict[str, str] = field(default_factory=dict)
    other_files: list[Path] = field(default_factory=list)
    """Files that hold no facts of the run, and must not be overwritten, such as a mapping."""
    selected: list[str] | None = None
    """The terms that an endpoint gave for the focus's query."""
    has_everyone: bool = True
    """False if an endpoint gave only the focus's entities and their peers."""

    @property
    def minter(self) -> Minter:
        return Minter.under(self.base_iri)

    @property
    def origins(self) -> list[Origin]:
        return [source.origin for source in self.sources]

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may overwrite."""
        return [*(origin.path for origin in self.origins if origin.path), *self.other_files]


def read(
    sources: "Source | Sequence[Source]",
    settings: SourceSettings,
    focus: Focus = Focus(),  # noqa: B008  (it is frozen)
) -> Reading:
    """The base IRI and the languages default to those of the first store among the sources."""
    given: list[Any] = listed(sources)
    if not given:
        raise UsageError("There is no source. Give a table or a graph.")
    given = [_opened(Path(source)) if _is_folder(source) else source for source in given]
    stores = [source.manifest for source in given if isinstance(source, State)]
    base_iri = settings.base_iri or (stores[0].base_iri if stores else DEFAULT_BASE_IRI)
    languages = list(settings.language or (stores[0].languages if stores else []))
    base, where = Minter.under(base_iri).base, settings.where and Where.parse(settings.where)
    sizing.require_room([Path(each) for each in given if _is_file(each)], settings)

    parsed, prefixes, dump_files = list[ParsedSource](), dict[str, str](), []
    for source in given:
        if isinstance(source, State):
            parsed += [stored.read(source, each) for each in source.manifest.sources]
        elif isinstance(source, ParsedSource):  # from a store that is being refreshed
            parsed.append(source)
        elif _is_folder(source):
            parsed += _data_set(source, settings.encoding)
        elif not is_url(source):
            if files.is_instance(source, "rdflib", "Graph"):
                prefixes |= {prefix: str(iri) for prefix, iri in source.namespaces() if prefix}
                file, form = rdf.of_graph(source), "nq"
            elif isinstance(source, str | PathLike):
                form = files.format_of(file := Input.at(source), settings.format)
            else:
                parsed += files.read_frames(source, settings)
                continue
            if _is_dump(file, form):
                dump_files.append((file, form))
            else:
                parsed += files.read_file(file, form, settings, base)
    stored_files = [
        file for each in given if isinstance(each, State) for file in source_files(each)
    ]
    reading = Reading(parsed, base_iri, languages, prefixes=prefixes, other_files=stored_files)

    # Dumps and endpoints come last, since a table says which of their entities are needed.
    if (urls := list(filter(is_url, given))) or dump_files:
        reading = _with_knowledge_bases(reading, dump_files, urls, where or None, settings, focus)
    elif where:
        raise UsageError("--where is for Wikibase files and endpoints. Try --class or --select.")
    reading = _with_labels(_joined(reading, settings), settings)
    notes = [note for source in reading.sources for note in source.notes]
    declared = (s.frames["prefixes"].rows() for s in reading.sources if "prefixes" in s.frames)
    prefixes = {prefix: iri for rows in declared for prefix, iri in rows} | prefixes
    return replace(reading, prefixes=prefixes, notes=[*notes, *reading.notes])


def is_one_source(source: Any) -> bool:
    """False for a folder that is no store, data set or commonsense graph."""
    if not _is_folder(source):
        return True
    return bool(is_store(folder := Path(source)) or splits.files(folder) or atomic.file_in(folder))


def _is_dump(file: Input, form: str) -> bool:
    if form not in inputs.RDF_SYNTAXES:
        return form == "wikibase"
    with file.explained(), file.open() as stream:
        return rdf_dump.is_wikibase(stream)


def _data_set(folder: Path, encoding: str | None) -> list[ParsedSource]:
    """Every split is true, so none may be negated."""
    split_files = splits.files(folder).values()
    first, *rest = (
        ParsedSource(file.origin(), "triples", {"rows": splits.read(file, encoding)})
        for file in split_files
    )
    note = f"Read {some([file.name for file in split_files])} as facts."
    labels = [_labels(file, encoding) for file in splits.label_files(folder)]
    return [replace(first, notes=[note]), *rest, *labels]


def _labels(file: Input, encoding: str | None) -> ParsedSource:
    return ParsedSource(file.origin(), "labels", {"rows": triples.read_labels(file, encoding)})


def _with_labels(reading: Reading, settings: SourceSettings) -> Reading:
    if settings.labels and all(s.kind == "rdf" and not s.wikibase for s in reading.sources):
        raise UsageError("--labels is for ids. Other RDF carries its labels in the graph.")
    labels = [_labels(Input.at(file), settings.encoding) for file in settings.labels]
    return replace(reading, sources=[*reading.sources, *labels])


def _with_knowledge_bases(
    reading: Reading,
    dump_files: list[tuple[Input, str]],
    urls: list[str],
    where: Where | None,
    settings: SourceSettings,
    focus: Focus,
) -> Reading:
    base = wikibase.base_of(settings.wikibase)
    selection = Selection(
        base,
        reading.minter.base,
        reading.languages or ["en"],
        where,
        joining.entities_of(reading.sources, base),
        focus.describes_values,
    )
    if dump_files:
        reading = replace(reading, sources=[*reading.sources, *dumps.read(dump_files, selection)])
    if len(urls) > 1 or reading.sources:  # then no one source knows who the peers are
        focus = Focus(describes_values=focus.describes_values)
    for url in urls:
        from kgneg.sources.endpoint.fetching import fetch

        fetched = fetch(url, settings, selection, focus)
        reading = replace(
            reading,
            sources=[*reading.sources, fetched.source],
            selected=fetched.selected,
            has_everyone=fetched.has_everyone,
        )
    return reading


def _joined(reading: Reading, settings: SourceSettings) -> Reading:
    """With --mapping or --wikibase, the ids in tables and triple lists are a Wikibase's."""
    if not settings.mapping and not settings.wikibase:
        return reading
    sources, other_files = reading.sources, reading.other_files
    own = next((source.wikibase for source in sources if source.wikibase), None)
    base = wikibase.base_of(settings.wikibase) if settings.wikibase or not own else own
    if settings.mapping:
        file = Input.at(settings.mapping)
        sources = joining.mapped(sources, joining.read_mapping(file, settings.encoding, base))
        other_files = [*other_files, *listed(file.path)]
    sources = [replace(s, wikibase=base) if s.kind in ("table", "triples") else s for s in sources]
    return replace(reading, sources=sources, other_files=other_files)


def _opened(folder: Path) -> Path | State:
    return folder if splits.files(folder) else atomic.file_in(folder) or State.open(folder)


def is_url(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def _is_file(source: object) -> bool:
    return isinstance(source, str | PathLike) and not is_url(source) and Path(source).is_file()


def _is_folder(source: object) -> bool:
    return isinstance(source, str | PathLike) and not is_url(source) and Path(source).is_dir()
