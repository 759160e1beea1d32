"""Until `Store.export` calls `export_store` itself."""

from collections.abc import Sequence
from typing import Any

from kgneg.options import File
from kgneg.pipeline.exporting import ExportSettings, export_store
from kgneg.store.folder import State


def export(state: State, files: Sequence[File], *given: Any) -> list[str]:
    names = ("site", "model", "everything", "runs", "min_confidence", "title", "licence")
    return export_store(state, files, ExportSettings(**dict(zip(names, given, strict=True))))
