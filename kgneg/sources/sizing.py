"""How many facts a large file holds at the least, judged by its start."""

import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import polars as pl
import pyoxigraph as ox

from kgneg import memory
from kgneg.errors import KgnegError
from kgneg.graph.provenance import Origin
from kgneg.sources import inputs, tables
from kgneg.sources.files import format_of
from kgneg.sources.inputs import Input
from kgneg.sources.settings import SourceSettings
from kgneg.sources.table import frames
from kgneg.sources.table.grid import Grid

_SAMPLE_BYTES, _SAMPLE_ROWS = 1 << 18, 2_000
_PACKING = 10
_UNEVEN = 0.7
"""The start of a file may be richer than the rest."""
_CANDIDATES = 0.3
"""Most of a Wikibase's statements may be identifiers, which are dropped."""


def require_room(paths: list[Path], settings: SourceSettings) -> None:
    files = {Input(path): path.stat().st_size for path in paths}
    unpacked = (size * (1 if file.is_plain else _PACKING) for file, size in files.items())
    if sum(unpacked) > memory.most_facts():  # no fact takes less than a byte
        large = [file for file, size in files.items() if size > 2 * _SAMPLE_BYTES]
        memory.require(
            sum(facts_in(file, format_of(file, settings.format), settings) for file in large)
        )


def facts_in(file: Input, form: str, settings: SourceSettings) -> float:
    """0 if its start does not tell."""
    with suppress(KgnegError), file.explained():  # the real reading will name the cause
        if form == "parquet" and file.is_plain:
            with frames.as_parquet():
                table = pl.scan_parquet(str(file.path), glob=False)
                start, rows = table.head(_SAMPLE_ROWS).collect(), table.select(pl.len()).collect()
            samples = int(rows.item()) / _SAMPLE_ROWS
            return _UNEVEN * _in_table([frames.read_polars(start)], settings) * samples
        if form in (*inputs.TEXT_TABLES, *inputs.RDF_SYNTAXES, "triples", "wikibase"):
            sample, samples = file.start(_SAMPLE_BYTES)
            return _UNEVEN * _in_sample(sample.rpartition(b"\n")[0], form, settings) * samples
    return 0


def _in_sample(sample: bytes, form: str, settings: SourceSettings) -> float:
    if form in inputs.TEXT_TABLES:
        return _in_table(tables.sheets(Input(None, sample), form, settings)[None], settings)
    if form == "triples":
        return sum(map(bool, map(bytes.strip, sample.splitlines())))
    if settings.where:
        return 0
    if claims := sample.count(b'"mainsnak"') + sample.count(b"/prop/direct/"):
        return _CANDIDATES * claims
    count = 0
    if form in inputs.RDF_SYNTAXES and b"wikiba.se" not in sample:
        with suppress(SyntaxError):
            for _ in ox.parse(io.BytesIO(sample), ox.RdfFormat.from_extension(form), lenient=True):
                count += 1
    return count


def _in_table(grids: Iterable[Grid], settings: SourceSettings) -> int:
    found = tables.parse(Origin("", "", ""), grids, settings.table)[0].frames
    return found["rows"].height if "rows" in found else int(found["values"]["count"].sum())
