"""Excel and OpenDocument workbooks."""

import io
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeAlias
from xml.etree import ElementTree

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

CellRange: TypeAlias = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of its first cell, and of its last."""
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read(data: bytes, form: str, wanted: Sequence[str]) -> Sheets:
    if data.startswith(b"PK"):
        parts = open_zip(io.BytesIO(data)).infolist()
        require_plausible_packing(sum(part.file_size for part in parts), len(data))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        in_ods, grids = _merged_in_ods(data) if form == "ods" else None, {}
        for name in (name for name in book.sheet_names if name in (wanted or visible)):
            sheet = book.get_sheet_by_name(name, load_merged_cells=in_ods is None)
            grids[name] = _grid(sheet, sheet.merged_cell_ranges if in_ods is None else in_ods[name])
    except PasswordError as error:
        raise SourceError("it has a password. Save it without one.") from error
    except (CalamineError, ElementTree.ParseError) as error:
        if "Cell limit" in str(error):
            raise SourceError(
                "a sheet spans over 100 million cells, probably because of a stray one far from "
                "the table. Press Ctrl+End to find it, and delete it."
            ) from error
        raise SourceError(
            "it is not a readable workbook: it is cut off, damaged or in another format. "
            "Save it again."
        ) from error
    sizes = {name: grids[name].cells.height if name in grids else 0 for name in book.sheet_names}
    return chosen_sheets(sizes, wanted, "sheet", lambda name: [grids[name]])


def _grid(sheet: CalamineSheet, merged: list[CellRange] | None) -> Grid:
    """A merged cell speaks for each of its rows and columns, unless it is a title."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merged or ():
        if top < len(rows) and left < len(first := rows[top]):
            is_title = sum(cell != "" for cell in first) == 1 and right > left
            for row in rows[top : bottom + 1] if not is_title else ():
                row[left : right + 1] = [first[left]] * len(row[left : right + 1])
    # One stray cell can bring millions of empty ones.
    return Grid.of_rows([row if row.count("") < len(row) else [] for row in rows])


def _merged_in_ods(data: bytes) -> defaultdict[str, list[CellRange]]:
    """The merged cells of each sheet, which calamine does not read in this format."""
    found: defaultdict[str, list[CellRange]] = defaultdict(list)
    archive = open_zip(io.BytesIO(data))
    content = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    if b"-spanned=" not in content:
        return found

    def number(element: ElementTree.Element, name: str) -> int:
        count = element.get(f"{_ODS}number-{name}", "")
        return int(count) if count.isdecimal() else 1

    for sheet in ElementTree.fromstring(content).iter(f"{_ODS}table"):
        top = 0
        for row in sheet.iter(f"{_ODS}table-row"):
            left = 0
            for cell in row:
                height, width = number(cell, "rows-spanned"), number(cell, "columns-spanned")
                if height * width > 1:
                    last = (top + height - 1, left + width - 1)
                    found[sheet.get(f"{_ODS}name", "")].append(((top, left), last))
                left += number(cell, "columns-repeated")
            top += number(row, "rows-repeated")
    return found
