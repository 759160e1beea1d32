"""Keeps a table's data, and leaves out its margin, header, rules, totals and footnotes."""

import math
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
    r"(?i)(?:(?:grand|sub|overall)[- ]?)?(?:totals?|sum|summe|gesamt|insgesamt|totale|totaal"
    r"|total général|suma|razem|итого|всего|合計|合计|总计)(?: ?\(.*\))? ?[:*]?"
)
_PERHAPS_TOTAL = re.compile(r"(?i)\b(?:totals?|sum|all|overall)\b")
_IN_TOTALS = re.compile(r"(?i)[-–—.]+|n/?a|all|total|[0-9]+ \w+")
_NOTE = re.compile(
    r"(?i)(?:(?:data )?sources?|(?:foot)?notes?|quelle|fuente|fonte|источник|exported|generated"
    r"|(?:last )?updated|average|mean|median)(?: ?:|$)|[*†‡©#]+ "
)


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
    """A footer starts with totals or a note, and no row in it reads as data."""
    rows = rows_of(cells.slice(_footer_start(cells)), _FOOTER_ROWS + 1)
    listed = list(rows.values())
    for at, (number, row) in list(enumerate(rows.items()))[1:]:
        summed = set[int]()
        if _is_total(row) or _adds_up(row, listed[:at]):
            summed = {column for column, cell in row.items() if numbers.readings(cell)}
        elif not _NOTE.match(row[min(row)]) or (
            number - 1 in rows and len(row) == len(listed[at - 1])
        ):
            continue
        if all(_is_in_footer(later, summed) for later in listed[at + 1 :]):
            note = f"Left out the totals or notes from row {number + 1} on."
            return cells.filter(pl.col("row") < number), [note]
    return cells, []


def _is_in_footer(row: Row, summed: set[int]) -> bool:
    """Whether a row below the totals is a note. Data would have numbers in the `summed` columns."""
    first = row[min(row)]
    if len(row) == 1 or first.endswith(":") or _NOTE.match(first) or _is_total(row):
        return True
    return bool(summed) and not any(numbers.readings(row.get(column, "")) for column in summed)


def _adds_up(row: Row, above: list[Row]) -> bool:
    """Tells `Total sales` from `Total Recall`. `above` may be only the last of the rows."""

    def amount(cell: str) -> float:
        return next((float(number.amount) for number in numbers.readings(cell).values()), 0)

    if len(above) < 2 or (0 in row and not _PERHAPS_TOTAL.search(row[0])):
        return False
    sums = {c: sum(amount(other.get(c, "")) for other in above) for c in row if c}
    most = math.inf if len(above) > _FOOTER_ROWS / 2 else 1.01
    return bool(sums) and all(s and 0.99 <= amount(row[c]) / s <= most for c, s in sums.items())


def _is_total(row: Row) -> bool:
    first, *rest = row.values()
    return bool(_TOTAL.fullmatch(first)) and all(
        numbers.readings(cell) or _IN_TOTALS.fullmatch(cell) for cell in rest
    )
