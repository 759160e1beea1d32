"""Keeps a table's data, and leaves out its margin, header, rules, totals and footnotes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import polars as pl

from kgneg.errors import SourceError
from kgneg.sources.table import header as headers
from kgneg.sources.table.grid import EMPTY, Grid, Row, rows_of
from kgneg.text import numbers

_FOOTER_ROWS = 50
_TOTAL = re.compile(
    r"(?:(?:grand|sub|overall)[- ]?)?(?:totals?|sum|average|mean|median|summe|gesamt|insgesamt"
    r"|totale|totaal|total général|suma|razem|итого|всего|合計|合计|总计)(?: ?\(.*\))? ?[:*]?",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"(?:(?:data )?sources?|(?:foot)?notes?|quelle|fuente|fonte|источник|exported|generated"
    r"|(?:last )?updated)(?: ?:|$)|[*†‡©]|# ",
    re.IGNORECASE,
)
_NO_NUMBER = re.compile(r"[-–—.]+|n/?a", re.IGNORECASE)


def data_blocks(grids: Iterable[Grid], header_row: int | None) -> Iterator[Grid]:
    """At least one block, each with the column names as its `header` and only data as `cells`."""
    blocks = iter(grids)
    for first in blocks:
        last_row = first.cells["row"].last()
        if first.header is not None or (
            isinstance(last_row, int) and last_row + 1 >= (header_row or 0)
        ):
            break
    else:
        raise SourceError(
            f"it has no row {header_row}. Check --header-row." if header_row else EMPTY
        )
    blocks = chain([first], blocks)
    return map(_named, blocks if first.header is not None else _below_header(blocks, header_row))


def _below_header(blocks: Iterator[Grid], header_row: int | None) -> Iterator[Grid]:
    first = next(blocks)
    margin = first.cells.select(pl.col("column").min()).item()
    first = _without_margin(first, margin)
    header, notes = headers.find(first, header_row)
    cells = first.cells.filter(pl.col("row") > header.last_row)
    if header_row is None and len(header.rows[-1]) == 3:
        _refuse_triples(_body(cells, header), header.rows[-1])

    # The last rows of each block are held back, since they may be the table's footer.
    start = replace(first, header=header.names, notes=[*first.notes, *notes])
    for block in blocks:
        cut = _footer_start(cells)
        yield replace(start, cells=_body(cells.head(cut), header))
        cells = pl.concat([cells.slice(cut), _without_margin(block, margin).cells])
    cells, footer_notes = _without_footer(cells)
    yield replace(start, cells=_body(cells, header), notes=[*start.notes, *footer_notes])


def _named(grid: Grid) -> Grid:
    given = [name.strip() for name in grid.header or ()]
    unnamed = {column for column, name in enumerate(given) if not name}
    used = sorted(unnamed.intersection(grid.cells["column"].unique() if unnamed else ()))
    notes = [f"Column {column} has no name; it is called 'column {column}'." for column in used]
    names = [name or f"column {column}" for column, name in enumerate(given)]
    return replace(grid, header=names, notes=[*grid.notes, *notes])


def _without_margin(grid: Grid, margin: int) -> Grid:
    if not margin:
        return grid
    for row in grid.cells.filter(pl.col("column") < margin)["row"].head(1):
        raise SourceError(f"row {row + 1} has a cell left of the header. Move or remove it.")
    cells = grid.cells.with_columns(pl.col("column") - margin)
    return replace(grid, cells=cells, widths={r: w - margin for r, w in grid.widths.items()})


def _body(cells: pl.DataFrame, header: headers.Header) -> pl.DataFrame:
    """Without the header where it repeats, rules such as `---|---`, and subtotals."""
    width, text = len(header.names), pl.col("text")
    for row, _, surplus in cells.filter(pl.col("column") >= width).head(1).iter_rows():
        raise SourceError(
            f"row {row + 1} has more cells than the header's {width}; one holds {surplus[:40]!r}. "
            "Put quotes around cells that hold the separator, name the column, "
            "or give --header-row."
        )
    openings = [row[min(row)] for row in header.rows]
    suspects = cells.filter(pl.col("row").diff().ne_missing(0)).filter(
        text.is_in(openings) | text.str.contains("^(?::?--|(?i:sub-? ?total))")
    )
    if suspects.is_empty():
        return cells
    rows = rows_of(cells.filter(pl.col("row").is_in(suspects["row"].implode())), suspects.height)
    dropped = [
        number
        for number, row in rows.items()
        if any(row.items() <= each.items() for each in header.rows)
        or all(re.fullmatch(":?-{3,}:?", cell) for cell in row.values())
        or _is_total(row)
    ]
    return cells.filter(~pl.col("row").is_in(dropped))


def _refuse_triples(cells: pl.DataFrame, header: Row) -> None:
    """In a headerless triple list, the "names" in the first row turn up again below it."""
    repeats = pl.col("text") == pl.col("column").replace_strict(header, default="")
    recurring = set(cells.filter(repeats)["column"])
    if 1 in recurring and len(recurring) > 1:
        raise SourceError(
            "its first row looks like data. For a triple list, add --format triples. "
            "If that row is the header, add --header-row 1."
        )


def _footer_start(cells: pl.DataFrame) -> int:
    last = cells["row"].last()
    return cells["row"].search_sorted(max(last - _FOOTER_ROWS, 0)) if isinstance(last, int) else 0


def _without_footer(cells: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """A footer starts with totals, or with a note, and holds nothing else."""
    rows = rows_of(cells.slice(_footer_start(cells)), _FOOTER_ROWS + 1)
    start = None
    for number, row in reversed(rows.items()):
        first = row[min(row)]
        if _is_total(row) or (_NOTE.match(first) and (number - 1 not in rows or ":" in first)):
            start = number
        elif len(row) > 1 and not _NOTE.match(first) and not first.endswith(":"):
            break
    if start is None:
        return cells, []
    note = f"Left out the totals or notes from row {start + 1} on."
    return cells.filter(pl.col("row") < start), [note]


def _is_total(row: Row) -> bool:
    first, *rest = row.values()
    return bool(_TOTAL.fullmatch(first)) and all(
        numbers.readings(cell) or _NO_NUMBER.fullmatch(cell) for cell in rest
    )


def header(grid: Grid, header_row: int | None, notes: list[str]) -> headers.Header:
    return headers.Header([], 0, grid.header or [])


def data(cells: pl.DataFrame, *unused: object) -> pl.DataFrame:
    return cells
