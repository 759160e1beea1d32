"""Excel and OpenDocument workbooks."""

import io
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from kgneg.errors import SourceError, some, unknown
from kgneg.sources.table.grid import Grid, texts


def read(data: bytes, form: str, sheet: str | None, notes: list[str]) -> Grid:
    merges = form != "ods"  # calamine does not read them there
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown("sheet", sheet, book.sheet_names)
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=merges)
            for name in ([sheet] if sheet else visible)
        ]
    except CalamineError as error:
        raise SourceError(f"it is not a readable workbook ({error}). Save it again.") from error

    grids = {each.name: _grid(each, merges) for each in sheets}
    largest = max(grids, key=lambda name: grids[name].cells.height)
    if others := [name for name, grid in grids.items() if name != largest and grid.cells.height]:
        notes.append(f"Read the largest sheet, {largest!r}, and not {some(others)} (--sheet).")
    return grids[largest]


def _grid(sheet: CalamineSheet, merges: bool) -> Grid:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    # A cell merged over several rows speaks for each of them.
    for (top, left), (bottom, _) in (merges and sheet.merged_cell_ranges) or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    cells = pl.Series([text for row in rows for text in texts(row)], dtype=pl.String)
    lists = cells.reshape((len(rows), -1)).arr.to_list() if len(cells) else pl.Series([[""]])
    return Grid.of_rows(lists).without_left_margin()
