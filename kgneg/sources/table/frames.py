"""Polars and pandas frames, and Parquet files."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import polars as pl

from kgneg.errors import SourceError
from kgneg.sources.inputs import Input
from kgneg.sources.table.grid import Grid, filled, texts

if TYPE_CHECKING:
    import pandas as pd

_PARQUET_ROWS = 250_000


def read_parquet(file: Input) -> Iterator[Grid]:
    with as_parquet():
        table = pl.scan_parquet(file.path if file.is_plain else io.BytesIO(file.read()), glob=False)  # type: ignore[arg-type]
        for start in range(0, table.select(pl.len()).collect().item() or 1, _PARQUET_ROWS):
            yield read_polars(table.slice(start, _PARQUET_ROWS).collect(), start)


@contextmanager
def as_parquet() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise SourceError(
            "it is not readable Parquet: it is cut off, damaged or in another format. "
            "Export it again."
        ) from error


def read_polars(frame: pl.DataFrame, first_row: int = 0) -> Grid:
    return _grid(frame.get_columns(), frame.columns, first_row)


def read_pandas(frame: "pd.DataFrame") -> Grid:
    if any(frame.index.names) or frame.index.inferred_type == "string":
        frame = frame.reset_index()  # the index holds the names
    columns = [
        _series(column.astype(object).where(column.notna(), None).tolist())
        for _, column in frame.items()
    ]
    names = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    return _grid(columns, names)


def _series(cells: list[Any]) -> pl.Series:
    def is_list(cell: Any) -> bool:
        return isinstance(cell, list | tuple | set | frozenset) or getattr(cell, "ndim", 0) > 0

    if any(is_list(cell) for cell in cells if type(cell) is not str):
        lists = [texts(cell if is_list(cell) else [cell]) for cell in cells]
        return pl.Series(lists, dtype=pl.List(pl.String))
    return pl.Series(texts(cells), dtype=pl.String)


def _grid(columns: list[pl.Series], names: list[str], first_row: int = 0) -> Grid:
    parts = [pl.LazyFrame(schema={"row": pl.UInt32, "text": pl.String, "column": pl.UInt32})]
    header, lists = list[str](), set()
    for column, name in zip(columns, names, strict=True):
        for path, cells, is_list in _leaves(
            name, column.to_frame("text").with_row_index("row", first_row)
        ):
            number = pl.lit(len(header), pl.UInt32)
            parts.append(cells.with_columns(text=_as_text(cells["text"]), column=number).lazy())
            lists |= {len(header)} if is_list else set()
            header.append(path)
    cells = filled(pl.concat(parts).sort("row", maintain_order=True))
    return Grid(cells, header=header, list_columns=frozenset(lists))


def _leaves(
    name: str, cells: pl.DataFrame, is_list: bool = False
) -> Iterator[tuple[str, pl.DataFrame, bool]]:
    """Each field of a struct is a column, and each item of a list a cell."""
    column = cells["text"]
    if column.dtype in (pl.List, pl.Array):
        yield from _leaves(name, cells.explode("text"), is_list=True)
    elif column.dtype == pl.Struct:
        for each in column.struct.unnest():
            yield from _leaves(f"{name}.{each.name}", cells.with_columns(text=each), is_list)
    else:
        yield name, cells, is_list


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_integer() or column.dtype in (pl.String, pl.Boolean, pl.Date):
        return column.cast(pl.String)
    if column.dtype == pl.Float32:  # widened directly, 0.1 would show as 0.100000001490116
        column = column.cast(pl.String).cast(pl.Float64)
    return pl.Series(texts(column), dtype=pl.String)
