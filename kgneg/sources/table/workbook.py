"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Sequence
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetVisibleEnum,
)

from kgneg.errors import SourceError
from kgneg.sources.inputs import open_zip, require_plausible_packing
from kgneg.sources.table.grid import Grid, Sheets, chosen_sheets


def read(data: bytes, form: str, wanted: Sequence[str]) -> Sheets:
    merges = form != "ods"  # calamine does not read them there
    if data.startswith(b"PK"):
        parts = open_zip(io.BytesIO(data)).infolist()
        require_plausible_packing(sum(part.file_size for part in parts), len(data))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        grids = {
            name: _grid(book.get_sheet_by_name(name, load_merged_cells=merges), merges)
            for name in book.sheet_names
            if name in (wanted or visible)
        }
    except PasswordError as error:
        raise SourceError("it has a password. Save it without one.") from error
    except CalamineError as error:
        raise SourceError(
            "it is not a readable workbook: it is cut off, damaged or in another format. "
            "Save it again."
        ) from error
    sizes = {name: grids[name].cells.height if name in grids else 0 for name in book.sheet_names}
    return chosen_sheets(sizes, wanted, "sheet", lambda name: [grids[name]])


def _grid(sheet: CalamineSheet, merges: bool) -> Grid:
    """A merged cell speaks for each of its rows and columns, unless it is a title."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in (merges and sheet.merged_cell_ranges) or ():
        if top < len(rows) and left < len(first := rows[top]):
            is_title = sum(cell != "" for cell in first) == 1 and right > left
            for row in rows[top : bottom + 1] if not is_title else ():
                row[left : right + 1] = [first[left]] * len(row[left : right + 1])
    return Grid.of_rows(rows)
