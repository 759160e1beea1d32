"""Which cells only say that there is no value."""

from collections.abc import Sequence

import polars as pl

from kgneg.errors import some
from kgneg.text.spelling import caseless

MARKS = ["null", "n/a", "n.a.", "<na>", "\\n", "?", "--", "—", "–"]  # in any letter case
EXACT_MARKS = ["NaN", "nan", "NaT", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"]
_LONGEST_MARK = 8


def found(
    texts: pl.DataFrame, marks: Sequence[str] | None, names: list[str]
) -> tuple[pl.DataFrame, list[str]]:
    """Each `column`'s `text` that is a mark, and notes. `texts` also has the `rows` of each."""
    text = pl.col("text")
    if marks is not None:
        given = texts.filter(text.is_in([mark.strip() for mark in marks]))
        return given["column", "text"].unique(), []

    short = texts["column", "text"].filter(text.str.len_bytes() <= _LONGEST_MARK).unique()
    signed = pl.col("column").is_in(short.filter(text == "+")["column"].implode())
    is_mark = caseless(text).is_in(MARKS) | text.is_in(EXACT_MARKS) | ((text == "-") & ~signed)
    notes = []
    if codes := _columns_where_na_is_a_code(texts, short.filter(text="NA")["column"]):
        notes.append(
            f"Ambiguous: NA is read as a code in {some([names[c] for c in codes])}. "
            "If it means no value, add --missing NA."
        )
    used = short.filter(is_mark | ((text == "NA") & ~pl.col("column").is_in(codes)))
    if not used.is_empty():
        notes.append(f"Read as no value: {some(sorted(set(used['text'])))} (--missing).")
    return used, notes


def _columns_where_na_is_a_code(texts: pl.DataFrame, with_na: pl.Series) -> list[int]:
    """NA is Namibia or North America among other codes, unless the table uses it for gaps."""
    is_na, text = pl.col("text") == "NA", pl.col("text")
    columns = (
        texts.filter(pl.col("column").is_in(with_na.implode()))
        .group_by("column", "text")
        .agg(count=pl.col("rows").list.len().sum())
        .group_by("column")
        .agg(
            uses=pl.col("count").filter(is_na).sum(),
            codes=text.filter(~is_na & (text != "YES")).str.contains("^[A-Z]{2,5}$").mean(),
            yes_no=(text == "YES").any(),
        )
        .with_columns(coded=(pl.col("codes").fill_null(0) > 0.5) & ~pl.col("yes_no"))
    )
    marks_gaps = not columns["coded"].all()
    return sorted(columns.filter("coded", (pl.col("uses") == 1) | (not marks_gaps))["column"])
