"""Text that is a number or a date."""

import polars as pl

from kgneg.text import dates, numbers
from kgneg.text.spelling import fold


def may_be_typed(tidied: pl.Expr) -> pl.Expr:
    """A quick filter, so that the parsers see few texts."""
    return tidied.str.contains(f"^{numbers.PATTERN}$") | tidied.str.contains(dates.PATTERN)


def meanings_of(texts: pl.Series) -> pl.DataFrame:
    """Every number or date that a text could be, as a `meaning`, beside the index it is `at`.

    >>> meanings_of(pl.Series(["a", "1,500", "3 March 2020"])).rows()
    [(1, '1500'), (1, '1.5'), (2, '2020-03-03')]
    """
    frame = texts.to_frame("text").with_row_index("at").with_columns(fold(pl.col("text")))
    rows = [
        (at, meaning)
        for at, text in frame.filter(may_be_typed(pl.col("text"))).iter_rows()
        for meaning in (
            *map(dates.key, dates.readings(text)),
            *map(str, numbers.readings(text).values()),
        )
    ]
    return pl.DataFrame(rows, {"at": pl.UInt32, "meaning": pl.String}, orient="row")
