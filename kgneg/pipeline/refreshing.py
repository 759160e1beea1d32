"""Brings a store up to date in one write.

1. Read each source again whose file has changed, with the options that it had.
2. Repeat each run on those sources. A run that read them in a way of its own reads them itself.
3. Commit, and compare the negations with those before.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from kgneg.errors import UsageError
from kgneg.options import ReadOptions, settings_from
from kgneg.outputs.publication import TERMS, Publication
from kgneg.pipeline import recipes, run, storing, verdicts
from kgneg.pipeline.settings import RankSettings, Settings
from kgneg.pipeline.storing import Edit
from kgneg.sources.inputs import Input
from kgneg.sources.reading import is_url, read
from kgneg.sources.settings import SourceSettings
from kgneg.store.folder import is_store
from kgneg.store.manifest import Manifest, Recipe, StoredRun, StoredSource

SCORES = ("rank", "support", "peers", "confidence")
CHANGE_OF_CONFIDENCE = 0.05
"""A smaller one is no news: each run learns its confidence anew."""


def refresh(
    store: Path, settings_of: Callable[..., Settings]
) -> tuple[Publication, Publication, list[str]]:
    """Returns the negations before and after, and notes. `settings_of` opens link models."""
    with storing.editing(store) as edit:
        manifest, before = edit.manifest, edit.tables.judged(verdicts.in_stores(store)).current
        groups: list[tuple[Recipe, list[StoredSource]]] = []
        for source in manifest.sources:
            recipe = source.recipe or _recipe_of_format_1(source, manifest)
            if not (same := next((own for other, own in groups if other == recipe), None)):
                groups.append((recipe, same := []))
            same.append(source)

        left_to_runs = []
        for recipe, sources in groups:
            edit = edit.noting(*_cannot_read(recipe, sources, store))
            if not _may_have_changed(recipe, sources, store):
                continue
            if _is_excerpt(recipe) and any(each.recipe == recipe for each in manifest.runs):
                left_to_runs.append(recipe)  # only a run knows which entities it needs
            else:
                edit = _read_again(edit, recipe, sources)
        for stored in manifest.runs:
            try:
                edit = _repeat(edit, stored, stored.recipe in left_to_runs, settings_of)
            except UsageError as error:
                raise UsageError(
                    f"Cannot repeat run {stored.run.id}: {error} The store is as it was. To drop "
                    f"that run: kgneg remove {store} {stored.run.id}"
                ) from error
        kept = set(map(id, manifest.runs))
        repeated = [each.run.id for each in edit.manifest.runs if id(each) not in kept]
        tables, notes = storing.committed(edit, repeated)
    return before, tables.current, notes


def differences(before: Publication, after: Publication) -> tuple[pl.DataFrame, ...]:
    """The negations that were added, withdrawn and changed, the last with their earlier scores."""
    old, new = (
        each.negations.unique(TERMS, keep="last", maintain_order=True)
        if len(each.runs) > 1
        else each.negations
        for each in (before, after)
    )
    earlier = old.with_row_index("place").select(
        "place", *TERMS, pl.col(SCORES).name.prefix("old_")
    )
    both = new.join(earlier, on=TERMS, how="left", nulls_equal=True, maintain_order="left")
    moved = [pl.col(name) != pl.col(f"old_{name}") for name in SCORES[:3]]
    moved.append((pl.col("confidence") - pl.col("old_confidence")).abs() >= CHANGE_OF_CONFIDENCE)
    return (
        both.filter(pl.col("place").is_null()).select(new.columns),
        old.filter(~pl.int_range(pl.len()).is_in(both["place"].cast(pl.Int64).implode())),
        both.filter(pl.any_horizontal(moved)),
    )


def _recipe_of_format_1(source: StoredSource, manifest: Manifest) -> Recipe:
    """The source's path, and the options of the latest run that read it."""
    runs = [each for each in manifest.runs if source.id in each.sources and not each.recipe]
    options = _read_options(recipes.of_format_1(runs[-1], {})) if runs else {}
    if source.portion and not source.portion.startswith("labels"):
        options["sheet"] = source.portion
    place: Any = {"path": source.path, "relative_path": source.relative_path}
    is_mapped = source.kind == "table" and source.wikibase
    if not source.path or source.kind == "excerpt" or is_mapped:
        place = {"unkept": "an earlier kgneg, which did not keep how to read it"}
    elif source.kind == "labels" and not source.portion:
        return {"sources": [], "options": {"labels": [place]}}
    elif source.kind == "triples":
        options["format"] = "triples"
    return {"sources": [place], "options": options}


def _read_options(recipe: Recipe) -> dict[str, Any]:
    return {n: v for n, v in recipe["options"].items() if n in ReadOptions.__annotations__}


def _is_excerpt(recipe: Recipe) -> bool:
    return "where" in recipe["options"] or any(map(is_url, recipe["sources"]))


def _is_there(place: Any) -> bool:
    return place.exists() if isinstance(place, Path) else place is not None


def _is_own(place: Any, store: Path) -> bool:
    return isinstance(place, Path) and place.exists() and place.samefile(store)


def _readable(recipe: Recipe, store: Path) -> list[Any]:
    places = recipes.restored(recipe["sources"], store)
    return [place for place in places if _is_there(place) and not _is_own(place, store)]


def _file_of(source: StoredSource, store: Path) -> Path | None:
    found: Path | None = recipes.restored(vars(source), store) if source.path else None
    return found


def _cannot_read(recipe: Recipe, sources: Sequence[StoredSource], store: Path) -> Iterable[str]:
    reasons = recipes.unkept(recipe["sources"])
    for source in sources:
        file = _file_of(source, store)
        is_fetched = is_url(source.name) and _is_excerpt(recipe)
        if file and not file.exists():
            yield f"Kept {source.name} as it was, since {file} is gone."
        elif reasons and not (file and source.recipe) and not is_fetched:
            yield f"Kept {source.name} as it was, since it came from {reasons[0]}."


def _may_have_changed(recipe: Recipe, sources: Sequence[StoredSource], store: Path) -> bool:
    """Without a checksum for all that was read, as for an endpoint or a mapping, it may have."""
    places = _readable(recipe, store)
    if not places and not recipe["options"].get("labels"):
        return False
    if "mapping" in recipe["options"] or any(is_store(Path(place)) for place in places):
        return True
    files = [(_file_of(source, store), source.sha256) for source in sources]
    return any(
        not file or (file.is_file() and Input(file).origin().sha256 != known)
        for file, known in files
    )


def _read_again(edit: Edit, recipe: Recipe, sources: Sequence[StoredSource]) -> Edit:
    store = edit.draft.folder
    options = recipes.options_of(recipe, store)
    settings = replace(SourceSettings.of(options), base_iri=edit.manifest.base_iri)
    # A file of labels may have been given with the store, or with standard input.
    others: list[Any] = (
        [] if _readable(recipe, store) else [*map(edit.source, edit.manifest.sources)]
    )
    reading = read(_readable(recipe, store) or others, settings)
    name, ids = options.get("name"), {each.id for each in sources}
    # Another load may have taken over some of these files, or the user may have removed them.
    own = [
        each for each in reading.sources[len(others) :] if name or edit.record_of(each).id in ids
    ]
    reading = replace(reading, sources=own, languages=edit.manifest.languages)
    guessed = [
        f"An earlier kgneg stored {each.name} without its options. If it needs any, load it again."
        for each in sources
        if not each.recipe
    ]
    return storing.with_sources(edit.noting(*reading.notes, *guessed), reading, recipe, name)


def _repeat(
    edit: Edit, stored: StoredRun, fetches: bool, settings_of: Callable[..., Settings]
) -> Edit:
    store, terms = edit.draft.folder, edit.tables.found.terms
    recipe = stored.recipe or recipes.of_format_1(stored, dict(terms["term", "name"].rows()))
    if lost := recipes.unkept(*recipe["options"].values()):
        return edit.noting(f"Kept run {stored.run.id} as it was, since it used {lost[0]}.")
    options = recipes.options_of(recipe, store)
    chosen = (options.get(name) for name in ("kind", "entities", "select", "properties"))
    settings = settings_of(recipes.infer_options(options), *chosen)
    reading = replace(settings.sources, base_iri=edit.manifest.base_iri)

    places = recipes.restored(recipe["sources"], store)
    stores = [*places, store]  # those that may have verdicts
    is_of_store = any(_is_own(place, store) for place in places)
    sources = [each for each in edit.manifest.sources if is_of_store or each.id in stored.sources]
    reads_otherwise = any(
        e.recipe and _read_options(e.recipe) != _read_options(recipe) for e in sources
    )
    if not (fetches or (reads_otherwise and places and places == _readable(recipe, store))):
        places = [edit.source(each) for each in sources]
        languages = reading.language or (tuple(edit.manifest.languages) if is_of_store else ())
        mapping = reading.mapping if is_of_store else None
        reading = replace(reading, labels=(), where=None, mapping=mapping, language=languages)
    prepared = run.prepare(places, replace(settings, sources=reading), stores=stores)
    inferred = run.rank(prepared, settings_from(RankSettings, options))

    edit = storing.without(edit, [stored.run.id])
    if fetches:
        edit = storing.with_sources(edit, prepared.reading, recipe)
    return storing.with_inferred(edit, inferred, [each.id for each in sources], stored.recipe)
