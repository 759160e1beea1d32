"""A store as a source: the sources that it keeps, and which of them a new one replaces."""

import os
import secrets
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from kgneg.graph.provenance import Origin
from kgneg.sources.parsed import ParsedSource
from kgneg.store import frames
from kgneg.store.folder import State
from kgneg.store.manifest import StoredSource


def read(state: State, source: StoredSource) -> ParsedSource:
    path = Path(source.path) if source.path else None
    stem = source.name.partition(".")[0]
    origin = Origin(source.name, stem, source.sha256, path, source.portion, source.id)
    kept = frames.read(state.path / "sources" / source.id)
    return ParsedSource(origin, cast("Any", source.kind), kept, wikibase=source.wikibase)


def record(
    source: ParsedSource, folder: Path, known: list[StoredSource], is_named: bool
) -> StoredSource:
    """The record of a source. It has the id of the known one that it is a version of.

    That is the source with the same path, URL or bytes, or with the name that a user gave both.
    """
    origin = source.origin
    path = relative = None
    if origin.path and (origin.stored_as or origin.path.is_file()):  # a pipe's path means nothing
        path = os.path.abspath(origin.path)  # noqa: PTH100  (a link such as `latest` stays itself)
        relative = os.path.relpath(path, folder.absolute())

    def is_same(other: StoredSource) -> bool:
        if origin.stored_as == other.id:
            return True
        if origin.portion != other.portion or origin.name != other.name:
            return False
        if path and other.path:
            if path == other.path or relative == other.relative_path:
                return True
            if Path(other.path).exists():
                return Path(path).exists() and Path(path).samefile(other.path)
        return is_named or "://" in origin.name or origin.sha256 == other.sha256

    same = next(filter(is_same, known), None)
    if same and same.id == origin.stored_as:
        return replace(same, wikibase=source.wikibase)
    identifier = same.id if same else secrets.token_hex(4)
    return StoredSource(
        identifier,
        origin.name,
        origin.sha256,
        source.kind,
        origin.portion,
        path,
        relative,
        source.wikibase,
    )
