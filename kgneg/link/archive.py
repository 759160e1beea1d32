"""Model files and checkpoints: an archive of plain NumPy arrays, with a JSON header. No pickle."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from kgneg.errors import SourceError, UsageError
from kgneg.files import Drafts
from kgneg.link.models.base import Arrays
from kgneg.options import File
from kgneg.outputs.targets import refuse_overwriting

FORMAT_VERSION = 1


def write(file: File, kind: str, header: dict[str, Any], arrays: Arrays) -> None:
    text = json.dumps({"format": kind, "version": FORMAT_VERSION} | header, ensure_ascii=False)
    arrays = {"header": np.frombuffer(text.encode(), np.uint8)} | arrays
    refuse_overwriting(Path(file), ())
    with Drafts() as drafts, drafts.open(Path(file)) as stream:
        np.savez(stream, allow_pickle=False, **arrays)


def read(file: File, kind: str) -> tuple[dict[str, Any], Arrays]:
    if not Path(file).is_file():
        raise UsageError(f"There is no file {str(file)!r}. Make a model with kgneg link train.")
    try:
        with (
            Path(file).open("rb") as stream,
            np.lib.npyio.NpzFile(stream, allow_pickle=False) as saved,
        ):
            arrays = dict(saved)
        header = json.loads(arrays.pop("header").tobytes())
        found, version = header["format"], int(header["version"])
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise damaged(file, kind) from error
    if found != kind:
        raise damaged(file, kind)
    if version > FORMAT_VERSION:
        raise SourceError(
            f"{file} has format {version}, and this kgneg reads {FORMAT_VERSION}. Upgrade kgneg."
        )
    return header, arrays


def damaged(file: File, kind: str) -> SourceError:
    return SourceError(
        f"{file} is not a {kind}, or is damaged. Make it again with kgneg link train."
    )


def with_prefix(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def without_prefix(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
