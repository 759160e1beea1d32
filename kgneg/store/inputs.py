"""The files that a store was loaded from, which no output may overwrite."""

import os
from pathlib import Path

from kgneg.store.folder import State


def source_files(state: State) -> list[Path]:
    """Where each file was, and where it is if it has moved along with the store."""
    return [
        Path(os.path.normpath(state.folder / path))
        for source in state.manifest.sources
        for path in (source.path, source.relative_path)
        if path
    ]
