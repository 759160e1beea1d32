"""Finds the header below titles, comments and export details. It may take several rows."""

import re
from collections import Counter
from dataclasses import dataclass

import polars as pl

from kgneg.errors import SourceError, UsageError
from kgneg.sources.table.grid import Grid, Row, rows_of
from kgneg.text import numbers

_ROWS_SEARCHED, _MOST_ROWS = 60, 4


@dataclass(frozen=True)
class Header:
    rows: list[Row]
    last_row: int
    names: list[str]
    """Empty for a column with no name."""


def find(grid: Grid, chosen: int | None) -> tuple[Header, list[str]]:
    """`chosen` is the header's row, counted from 1."""
    if chosen is None:
        rows = rows_of(grid.cells, _ROWS_SEARCHED)
        taken = _header_rows(rows)
    else:
        rows, taken = rows_of(grid.cells.filter(pl.col("row") == chosen - 1), 1), [chosen - 1]
        if not rows:
            raise UsageError(f"Row {chosen} is empty. --header-row counts rows from 1.")
    first, last = taken[0], taken[-1]
    width = max(grid.widths.get(number, max(rows[number]) + 1) for number in taken)
    stack = [rows[number] for number in taken]
    where = f"row {last + 1}" if first == last else f"rows {first + 1} to {last + 1}"
    notes = [] if last == min(rows) else [f"Took {where} as the header (--header-row)."]
    return Header(stack, last, _names(stack, width)), notes


def _header_rows(rows: dict[int, Row]) -> list[int]:
    wide = {number: row for number, row in rows.items() if len(row) > 1 or max(row) > 0}

    def below(number: int) -> list[Row]:
        return [row for later, row in wide.items() if later > number]

    def is_continued(number: int) -> bool:
        lower = rows.get(number + 1)
        return bool(lower and _continues(rows[number], lower, below(number + 1)))

    for first, row in wide.items():
        if is_continued(first) or not _is_preamble(row, below(first), first + 1 not in rows):
            break
    else:
        raise SourceError(
            "it has only one column. Separate the cells with tabs, commas, semicolons or |, "
            "or name the separator with --delimiter."
        )
    last = first
    while last + 1 - first < _MOST_ROWS and is_continued(last):
        last += 1
    # Group names above the header matter where its own names repeat.
    if first - 1 in wide and len(set(row.values())) < len(row):
        first -= 1
    return list(range(first, last + 1))


def _continues(upper: Row, lower: Row, below: list[Row]) -> bool:
    """Whether the lower row holds more of the column names: those within a group, or units."""
    columns = {column: [row[column] for row in below if column in row] for column in lower}
    if not below or any(
        lower[c] in cells and lower[c] != upper.get(c) for c, cells in columns.items()
    ):
        return False
    if lower.keys() == {0}:  # pandas gives the index's name a row of its own
        return 0 not in upper
    is_grouped = any(
        c > min(upper) and (c not in upper or upper[c] == upper.get(c - 1)) for c in lower
    )
    own = [c for c in lower if c and lower[c] != upper.get(c)]
    are_over_numbers = all(_is_over_numbers(lower[c], columns[c]) for c in own)
    if not own:
        return False
    if lower.get(0, "").casefold() in ("", upper.get(0, "").casefold()) and 0 in below[0]:
        return is_grouped or are_over_numbers  # as data, the row would have no name
    recur = len(set(lower.values())) < len(lower) - 1 and not any(
        map(numbers.readings, lower.values())
    )
    may_be_groups = 0 not in upper or upper[0] == upper.get(1)
    return is_grouped and (
        recur
        or (are_over_numbers and len({lower[c] for c in own}) > 1)
        or (may_be_groups and _reads_as_names(lower, below))
    )


def _is_over_numbers(name: str, cells: list[str]) -> bool:
    numeric = sum(bool(numbers.readings(cell)) for cell in cells)
    return 2 * numeric > len(cells) and not numbers.readings(name)


def _names(stack: list[Row], width: int) -> list[str]:
    """The lowest name of each column, after its group's where it repeats or is only a year."""
    top, bottom = stack[0], stack[-1]
    if len(set(top.values())) == width and bottom.get(0, top[0]).casefold() == top[0].casefold():
        stack = [top]  # it names every column, so the rest are units
    names = [stack[-1].get(column, "") for column in range(width)]
    for upper in reversed(stack[:-1]):
        counts, group = Counter(names), ""
        for column, name in enumerate(names):
            group = upper.get(column, group if name else "")  # a merged cell is saved once
            if name != group and (not name or name.isdigit() or counts[name] > 1):
                names[column] = f"{group} {name}".strip()
    return names


def _is_preamble(row: Row, below: list[Row], set_apart: bool) -> bool:
    """Whether a row is a title, an export's details or a row of group names."""
    if not below:
        return False
    first = row[min(row)]
    if re.match(r"#+ ?\S", first) and len(row) < len(below[0]):
        return True
    marked = set_apart or first.endswith(":")
    unnamed_edges = set() if marked else {0, max(row) + 1}
    covered = sum(other.keys() <= row.keys() | unnamed_edges for other in below)
    if 2 * covered > len(below):
        return False
    # The row is too narrow. It is still the header, over surplus cells, unless a better follows.
    return marked or any(
        len(other) > len(row) and _reads_as_names(other, below[at + 1 :])
        for at, other in enumerate(below[:10])
        if all(len(skipped) < len(other) for skipped in below[:at])
    )


def _reads_as_names(row: Row, below: list[Row]) -> bool:
    """Names are unlike the cells under them, which repeat or are numbers."""
    unlike = False
    for column, name in row.items():
        cells = [other[column] for other in below if column in other]
        if name in cells or numbers.readings(name):
            return False
        plain = [cell for cell in cells if not numbers.readings(cell)]
        unlike |= 2 * len(set(plain)) <= len(cells) > 1
    return unlike
