"""Chooses each file's format by its extension, and writes all the files or none."""

import gzip
import io
import os
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeAlias, cast

from kgneg.errors import UsageError
from kgneg.files import Drafts, explained
from kgneg.options import File

Writer: TypeAlias = Callable[[IO[bytes]], None]
TABULAR = ("tsv", "csv", "jsonl", "xlsx", "parquet")
RDF = ("ttl", "nt", "nq", "trig", "jsonld", "rdf")
_OTHER_NAMES = {"ndjson": "jsonl", "xml": "rdf", "txt": "tsv"}
_STORE_MANIFEST = "kgneg-store.json"


def format_of(target: File, allowed: Collection[str]) -> str:
    """
    >>> format_of("out/a.NT.gz", RDF), format_of("-", TABULAR)
    ('nt', 'tsv')
    """
    if target == "-":
        return "tsv"
    extension = Path(Path(target).name.lower().removesuffix(".gz")).suffix[1:]
    name = extension if extension in allowed else _OTHER_NAMES.get(extension)
    if name is None or name not in allowed:
        endings = ", ".join(f".{known}" for known in allowed)
        raise UsageError(f"Cannot tell a format from {str(target)!r}. End it in one of {endings}.")
    return name


def check_writable(path: Path, inputs: Collection[Path]) -> None:
    """Fails as writing would, so that a long run need not end in that."""
    refuse_overwriting(path, inputs)
    if path.is_fifo():  # its reader would take the trial for the whole output
        return
    with suppress(_TrialOver), Drafts() as drafts, drafts.open(path):
        raise _TrialOver


class _TrialOver(Exception):  # noqa: N818
    pass


def refuse_overwriting(path: Path, inputs: Collection[Path]) -> None:
    """No output goes over an input or into a store, by any name or link."""
    with explained(path):
        if path.is_file() and any(read.is_file() and path.samefile(read) for read in inputs):
            raise UsageError(f"{path} is an input. Write the result to another file.")
        real = Path(os.path.realpath(path))
        for folder in (real, *real.parents):
            if (folder / _STORE_MANIFEST).is_file():
                raise UsageError(f"{path} is in the store {folder}. Write the result outside it.")


def write(outputs: Sequence[tuple[File, Writer]], inputs: Collection[Path]) -> None:
    """`-` is standard output, which comes last so that a closed pipe cannot cost the files."""
    files = [(Path(target), writer) for target, writer in outputs if target != "-"]
    for path, _ in files:
        refuse_overwriting(path, inputs)
    with Drafts() as drafts:
        for path, writer in files:
            with drafts.open(path) as file:
                if path.suffix.lower() == ".gz":
                    with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as zipped:
                        writer(cast("IO[bytes]", zipped))
                else:
                    writer(file)
    for target, writer in outputs:
        if target == "-":
            sys.stdout.flush()
            stream: Any = sys.stdout.buffer
            if isinstance(stream, io.FileIO):  # under `python -u`, which may write only a part
                stream = open(stream.fileno(), "wb", closefd=False)  # noqa: SIM115
            writer(stream)
            stream.flush()
