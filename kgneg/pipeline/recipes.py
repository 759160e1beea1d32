"""What a load or a run was given, kept as JSON so that `refresh` can repeat it.

A file is kept by its path, and by its path from the store, so that the two can move together.
"""

import os
from collections.abc import Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from kgneg.graph.queries import Query
from kgneg.options import InferOptions, listed
from kgneg.pipeline.settings import RankSettings, Settings
from kgneg.sources.reading import is_url
from kgneg.store.manifest import Recipe, StoredRun

_QUERIES = ("peers_query", "candidates_query", "select")
_FILES = ("labels", "mapping", "cache", "reference", "link_model", *_QUERIES)


def of_load(sources: object, options: Mapping[str, Any], store: Path) -> Recipe:
    kept = {
        name: _places(value, store) if name in _FILES else _plain(value)
        for name, value in options.items()
        if value is not None and name != "base_iri"  # a store has its own
    }
    return {"sources": _places(listed(sources), store), "options": kept}


def of_run(sources: object, settings: Settings, ranking: RankSettings, store: Path) -> Recipe:
    scope = settings.scope
    chosen = {"kind": scope.kinds, "entities": scope.entities, "properties": scope.properties}
    options = {**settings.given, **vars(ranking), **chosen, "select": settings.queries.selection}
    return of_load(sources, options, store)


def of_format_1(stored: StoredRun, names: Mapping[str, str]) -> Recipe:
    """From a run's provenance, which has no paths, and IRIs in place of the columns' `names`."""
    options = {"rank": "frequency", **stored.run.method, **stored.run.scope}
    options = {
        name: value for name, value in options.items() if name not in ("base_iri", "mapping")
    }
    if "peer_by" in options:
        options["peer_by"] = [names.get(f"<{iri}>", iri) for iri in options["peer_by"]] or -1
    if "link_model" in options:
        options["link_model"] = {"unkept": "a link model whose path the store lacks"}
    return {"sources": [], "options": options}


def options_of(recipe: Recipe, store: Path) -> dict[str, Any]:
    return {
        name: restored(value, store) if name in _FILES else value
        for name, value in recipe["options"].items()
    }


def infer_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in InferOptions.__annotations__}


def unkept(*values: Any) -> list[str]:
    """What among a recipe's sources or options cannot be had again, in words."""
    given = (each for value in values for each in listed(value))
    return [each["unkept"] for each in given if isinstance(each, dict) and "unkept" in each]


def restored(place: Any, store: Path) -> Any:
    """A path, a URL, a sample or a query's text. None if it existed only in memory."""
    if isinstance(place, list):
        return [restored(each, store) for each in place]
    if not isinstance(place, dict):
        return place
    if "unkept" in place:
        return None
    nearby = Path(os.path.normpath(store.absolute() / place["relative_path"]))
    return nearby if nearby.exists() else Path(place["path"])


def _places(given: Any, store: Path) -> Any:
    if isinstance(given, list | tuple | set):
        return [_places(each, store) for each in given]
    if isinstance(given, Query):
        given = given.path or given.text
    elif path := getattr(getattr(given, "origin", None), "path", None):  # a link model
        given = path
    if not isinstance(given, str | PathLike):
        return {"unkept": f"a {type(given).__name__} in memory"}
    if is_url(given) and "?" in str(given):
        return {"unkept": "a URL with parameters, which may hold a key"}
    if given != "-" and not os.path.exists(given):  # noqa: PTH110  (a long query is no error)
        return os.fspath(given)
    if given == "-" or not (Path(given).is_file() or Path(given).is_dir()):
        return {"unkept": "standard input or a pipe"}
    path = os.path.abspath(given)  # noqa: PTH100  (a link such as `latest` stays itself)
    return {"path": path, "relative_path": os.path.relpath(path, store.absolute())}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple | set):
        return list(map(_plain, value))
    if isinstance(value, str | bool):
        return value
    return int(value) if isinstance(value, Integral) else float(value)
