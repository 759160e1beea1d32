"""xlsx. XlsxWriter makes the workbook and its header, and Polars the XML of the rows.

XlsxWriter takes a Python call for each cell. For 50,000 ranked rows that measured 2.8 s of CPU in
its fastest mode against 0.33 s here, which makes it slower than the run that found them.
"""

import io
import re
import zipfile
from collections.abc import Iterable
from typing import IO, cast

import polars as pl
import polars.selectors as cs
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from kgneg.errors import OutputError

_MOST_ROWS, _MOST_CHARACTERS = 1_048_575, 32_767
_SHEET, _END_OF_ROWS = "xl/worksheets/sheet1.xml", b"</sheetData>"
_LAST_ROW = re.compile(rb'(<dimension ref="A1:[A-Z]+)1')
_NOT_IN_XML = (*range(9), 11, 12, *range(13, 32), 0xFFFE, 0xFFFF)
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {chr(c): f"_x{c:04X}_" for c in _NOT_IN_XML}


def write(rows: pl.DataFrame, parts: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """`parts` are the same rows, a few at a time."""
    longest = rows.select(pl.max_horizontal(cs.string().str.len_chars().max())).item() or 0
    if rows.height > _MOST_ROWS or longest > _MOST_CHARACTERS:
        raise OutputError(
            f"A sheet holds {_MOST_ROWS:,} rows of {_MOST_CHARACTERS:,} characters a cell, and "
            f"this result has {rows.height:,} and {longest:,}. Write it as .tsv or .parquet."
        )
    buffer, done = io.BytesIO(), 1
    with (
        zipfile.ZipFile(_with_only_a_header(rows)) as empty,
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as full,
    ):
        for name in empty.namelist():
            start, *end = empty.read(name).partition(_END_OF_ROWS)
            with full.open(name, "w") as entry:
                entry.write(_LAST_ROW.sub(rb"\g<1>%d" % (rows.height + 1), start))
                for part in parts if name == _SHEET else ():
                    entry.write(_xml(part, done + 1))
                    done += part.height
                entry.writelines(end)
    file.write(buffer.getbuffer())


def _with_only_a_header(rows: pl.DataFrame) -> IO[bytes]:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        sheet = book.add_worksheet("kgneg")
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, rows.height, rows.width - 1)
        sheet.write_row(0, 0, rows.columns, book.add_format({"bold": True}))
        for column, cells in enumerate(rows.head(1000).cast(pl.String)):
            widest = max([len(cells.name), *cells.str.len_chars().drop_nulls()])
            sheet.set_column(column, column, min(widest + 3, 50))
    return buffer


def _xml(rows: pl.DataFrame, first: int) -> bytes:
    """Naming the type keeps text such as "=1+1" as text."""
    cells = []
    for at, (name, kind) in enumerate(rows.schema.items()):
        start, cell = f'<c r="{xl_col_to_name(at)}{{}}"', pl.col(name)
        if kind == pl.Boolean:
            cells.append(pl.format(start + ' t="b"><v>{}</v></c>', "_row", cell.cast(pl.Int8)))
        elif kind.is_numeric():
            cells.append(pl.format(start + "><v>{}</v></c>", "_row", cell))
        else:
            text = cell.cast(pl.String).str.replace_all("_(x[0-9a-fA-F]{4}_)", "_x005F_${1}")
            shape = ' t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>'
            cells.append(pl.format(start + shape, "_row", text.str.replace_many(_ESCAPES)))
    line = pl.concat_str(
        pl.format('<row r="{}">', "_row"), *cells, pl.lit("</row>"), ignore_nulls=True
    )
    whole = rows.with_row_index("_row", first).select(line.str.join("").cast(pl.Binary))
    return cast("bytes", whole.item())
