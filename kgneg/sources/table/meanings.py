"""Gives each value a key that all its spellings share."""

import polars as pl

from kgneg.options import DateOrder
from kgneg.sources.settings import TableSettings
from kgneg.text import dates, numbers, spelling
from kgneg.text.typed import may_be_typed

# Spellings that are their own key. A number with three decimals is not: 1.234 may be 1234.
_CANONICAL = r"^(?:-?(?:0|[1-9][0-9]*)(?:\.(?:[0-9]?|[0-9]{3,})[1-9])?|[0-9]{4}-[0-9]{2}-[0-9]{2})$"
_SAMPLE = 500


def _plain(text: pl.Expr, keep_case: bool) -> pl.Expr:
    """The key of a value that is no number or date. A full stop after a word does not count."""
    tidied = spelling.tidy(text).str.replace(r"(\p{L})\.$", "$1")
    return tidied if keep_case else spelling.caseless(tidied)


def add_keys(
    values: pl.DataFrame, settings: TableSettings, names: list[str]
) -> tuple[pl.DataFrame, list[str]]:
    """Each `column`'s `text` with its `key`, and notes."""
    key = _plain(pl.col("text"), settings.keep_case)
    distinct = values.select("column", "text").unique().with_columns(key=key)

    typed = distinct.filter(may_be_typed(pl.col("key")))
    decimals = typed.filter(pl.col("key").str.contains("[.,]")).group_by("column").agg("key")
    with_marks = dict(decimals.iter_rows())
    to_parse = typed.filter(~pl.col("key").str.contains(_CANONICAL)).sort("column", "text")
    by_column = (
        to_parse.with_columns(
            *(numbers.quickly_read(pl.col("key"), mark).alias(mark) for mark in ".,"),
            day=pl.when(pl.col("key").str.contains(dates.PATTERN)).then("key"),
        )
        .group_by("column", maintain_order=True)
        .agg("key", ".", ",", pl.col("day").drop_nulls())
    )
    parsed, notes = [], []
    for column, texts, with_point, with_comma, days in by_column.iter_rows():
        mark = settings.decimal_mark or numbers.decimal_mark(_spread(with_marks.get(column, [])))
        order = settings.date_order or dates.day_month_order(days)
        parsed += [
            number or _meaning(text, mark, order)
            for text, number in zip(texts, with_comma if mark == "," else with_point, strict=True)
        ]
        if order is None and (doubtful := _swappable(days)):
            notes.append(
                f"Ambiguous: in {names[column]!r}, the day and month of {doubtful!r} could be "
                "swapped, so it is not matched with other spellings (--date-order)."
            )

    meanings = to_parse.drop("key").with_columns(parsed=pl.Series(parsed, dtype=pl.String))
    keys = distinct.join(meanings, on=["column", "text"], how="left")
    keys = keys.with_columns(key=pl.coalesce("parsed", "key")).drop("parsed")
    return values.join(keys, on=["column", "text"], maintain_order="left"), notes


def _spread(texts: list[str]) -> list[str]:
    return sorted(texts)[:: 1 + len(texts) // _SAMPLE]


def _meaning(text: str, mark: str | None, order: DateOrder | None) -> str:
    if moments := dates.readings(text, order):
        return "|".join(map(dates.key, moments))
    number = numbers.read(text, mark)
    return str(number) if number and not number.padded else text


def _swappable(texts: list[str]) -> str | None:
    return next((text for text in texts if len({m.month for m in dates.readings(text)}) > 1), None)
