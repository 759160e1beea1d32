"""RDF as columns: a frame, and the triples that each of its rows stands for."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl


@dataclass(frozen=True)
class Name:
    """A term of a known vocabulary, or one of several that `choice` picks by position."""

    prefixed: tuple[str, ...]
    choice: pl.Expr | None = None


@dataclass(frozen=True)
class Number:
    text: pl.Expr
    datatype: str


Object = pl.Expr | Name | Number
"""An expression gives N-Triples terms. Where it is null, there is no triple."""


@dataclass(frozen=True)
class Block:
    """One subject for each row. A predicate is a prefixed name, or an expression."""

    rows: pl.DataFrame
    subject: pl.Expr
    triples: list[tuple[str | pl.Expr, Object]]

    def count(self) -> int:
        objects_ = (value.text if isinstance(value, Number) else value for _, value in self.triples)
        varying = [value for value in objects_ if isinstance(value, pl.Expr)]
        objects = self.rows.with_columns(**{f"_{n}": value for n, value in enumerate(varying)})
        absent = sum(objects[f"_{n}"].null_count() for n in range(len(varying)))
        return self.rows.height * len(self.triples) - absent


Graphs: TypeAlias = dict[str | None, list[Block]]
"""Blocks by the term that names their graph. None is the default graph."""


def of_triples(triples: pl.DataFrame) -> Block:
    return Block(triples, pl.col("entity"), [(pl.col("property"), pl.col("value"))])


def integer(column: str) -> Number:
    return Number(pl.col(column).cast(pl.String), "xsd:integer")


def decimals(numbers: pl.Series) -> pl.Series:
    """An xsd:decimal has no exponent."""
    distinct = numbers.unique().drop_nulls()
    texts = [np.format_float_positional(number, trim="0") for number in distinct]
    return numbers.replace_strict(
        distinct, pl.Series(texts, dtype=pl.String), return_dtype=pl.String
    ).cast(pl.String)
