"""TSV, CSV, JSON Lines, Parquet and xlsx."""

import io
from collections.abc import Callable, Iterator
from typing import IO

import polars as pl
import polars.selectors as cs

from kgneg import parallel, progress
from kgneg.text.formulas import FORMULA, SIGNED_NUMBER

TEXT = ("tsv", "csv", "jsonl")
_ROWS_AT_ONCE = 20_000


def write(rows: pl.DataFrame, form: str, file: IO[bytes]) -> None:
    if form in TEXT:
        count = rows.height // _ROWS_AT_ONCE + 1
        write_text(lambda at: rows.slice(at * _ROWS_AT_ONCE, _ROWS_AT_ONCE), count, form, file)
    elif form == "xlsx":
        from kgneg.outputs import workbook

        workbook.write(rounded(rows), in_parts(rounded(rows), form), file)
    else:
        buffer = io.BytesIO()  # so that a full disk is an OSError
        rounded(rows).write_parquet(buffer)
        file.write(buffer.getbuffer())


def write_text(
    block: Callable[[int], pl.DataFrame], count: int, form: str, file: IO[bytes]
) -> None:
    """Writes so many blocks of rows, each made when it is needed."""
    with progress.step(f"Writing {form}", "blocks", count) as advance:
        for number, rows in enumerate(parallel.ahead(lambda at: rounded(block(at)), range(count))):
            buffer = io.BytesIO()
            if form == "jsonl":
                rows.write_ndjson(buffer)
            else:
                unsafe = [c.name for c in rows.select(cs.string()) if c.str.contains(FORMULA).any()]
                rows.with_columns(inert(pl.col(name)).alias(name) for name in unsafe).write_csv(
                    buffer,
                    separator="\t" if form == "tsv" else ",",
                    include_header=number == 0,
                    float_scientific=False,
                )
            file.write(buffer.getbuffer())
            advance(1)


def rounded(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(cs.by_name("frequency", require_all=False).round_sig_figs(4))


def in_parts(rows: pl.DataFrame, form: str) -> Iterator[pl.DataFrame]:
    """At least one part, so that an empty result still gets its header."""
    with progress.step(f"Writing {form}", "rows", rows.height) as advance:
        for start in range(0, max(rows.height, 1), _ROWS_AT_ONCE):
            part = rows.slice(start, _ROWS_AT_ONCE)
            yield part
            advance(part.height)


def inert(text: pl.Expr) -> pl.Expr:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = text.str.contains(FORMULA) & ~text.str.contains(SIGNED_NUMBER)
    return pl.when(~is_formula).then(text).otherwise("'" + text)
