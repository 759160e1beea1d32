"""A table's cells, before anything is known about what they mean."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from kgneg.errors import SourceError, some, unknown

MAX_COLUMNS = 16_384  # as in Excel
BLOCK_ROWS = 100_000
EMPTY = "it is empty. Give a table with a header and a row for each entity."
Row = dict[int, str]
"""The text in each column that has any."""
_CELLS_SEARCHED, _ROWS_MEASURED = 100_000, 1_000


@dataclass(frozen=True)
class Grid:
    """A block of rows. Those of one table are numbered on from block to block."""

    cells: pl.DataFrame
    """The `row`, `column` and trimmed `text` of each cell that is not empty, row by row."""
    widths: Mapping[int, int] = field(default_factory=dict)
    """How many cells each of the first rows has, empty ones included."""
    header: list[str] | None = None
    """The column names. None while they are still among the rows."""
    list_columns: frozenset[int] = frozenset()
    """Columns that came as real lists. They have one entry in `cells` for each item."""
    delimiter: str | None = None
    notes: Sequence[str] = ()

    @classmethod
    def of_cells(cls, cells: pl.Series, widths: ArrayLike, first_row: int = 0) -> "Grid":
        """From the texts of all cells, row by row, and how many each row has."""
        counts = np.asarray(widths, np.uint32)
        require_few_columns(counts.max(initial=0))
        rows = np.arange(first_row, first_row + len(counts), dtype=np.uint32).repeat(counts)
        starts = np.cumsum(counts, dtype=np.uint32) - counts
        columns = np.arange(len(rows), dtype=np.uint32) - starts.repeat(counts)
        found = filled(pl.LazyFrame({"row": rows, "column": columns, "text": cells}))
        first = found["row"].head(_CELLS_SEARCHED).unique().sort().head(_ROWS_MEASURED)
        return cls(found, {row: int(counts[row - first_row]) for row in first})

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[Any]], first_row: int = 0) -> "Grid":
        """From typed cells."""
        cells = pl.Series(texts(chain.from_iterable(rows)), dtype=pl.String)
        return cls.of_cells(cells, [len(row) for row in rows], first_row)


Sheets = Mapping[str | None, Iterable[Grid]]
"""The blocks of each table in a file. Only those that the user chose by name have one."""


def rows_of(cells: pl.DataFrame, most: int) -> dict[int, Row]:
    """The first rows that are not empty."""
    rows: dict[int, Row] = {}
    for row, column, text in cells.iter_rows():
        if row not in rows and len(rows) == most:
            break
        rows.setdefault(row, {})[column] = text
    return rows


def require_few_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise SourceError(
            f"it has over {MAX_COLUMNS:,} columns. Give each entity a row, not a column."
        )


def chosen_sheets(
    sizes: Mapping[str, int],
    wanted: Sequence[str],
    what: str,
    read: Callable[[str], Iterable[Grid]],
) -> Sheets:
    """The wanted ones, or else the largest. `what` is the format's word for a sheet."""
    for name in wanted:
        if name not in sizes:
            raise unknown(what, name, list(sizes))
    if wanted:
        return {name: read(name) for name in wanted}
    if not any(sizes.values()):
        raise SourceError(EMPTY)
    largest = max(sizes, key=sizes.__getitem__)
    others = [name for name, size in sizes.items() if size and name != largest]
    notes = [f"Read the largest {what}, {largest!r}, and not {some(others)} (--sheet)."]
    return {None: (replace(g, notes=[*notes[: len(others)], *g.notes]) for g in read(largest))}


def filled(cells: pl.LazyFrame) -> pl.DataFrame:
    trimmed = cells.select("row", "column", pl.col("text").str.strip_chars())
    return trimmed.filter(pl.col("text") != "").collect()


def texts(cells: Iterable[Any]) -> list[str]:
    """Typed cells as the text that a spreadsheet shows.

    >>> texts([1984.0, 0.5, None, True, datetime(2020, 3, 3)])
    ['1984', '0.5', '', 'true', '2020-03-03']
    """
    return [cell if type(cell) is str else _text(cell) for cell in cells]


def _text(cell: Any) -> str:
    match cell:
        case None:
            return ""
        case bool():
            return str(cell).lower()
        case float():
            return "" if cell != cell else f"{cell:.0f}" if cell.is_integer() else f"{cell:.15g}"
        case datetime() if cell.time() == time() and cell.tzinfo is None:
            return str(cell.date())
        case bytes():  # a key is short, and a picture need only be told from others
            return cell.hex() if len(cell) <= 32 else hashlib.sha256(cell).hexdigest()
    return str(cell)
