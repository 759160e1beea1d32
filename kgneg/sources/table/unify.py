"""Joins tables into one set of facts, in which each thing has one spelling."""

from dataclasses import dataclass

import polars as pl

from kgneg.sources.table.lists import SEPARATORS
from kgneg.sources.table.reader import Table
from kgneg.text.spelling import caseless, commonest, fold, tidy


@dataclass(frozen=True)
class NamedFacts:
    facts: pl.DataFrame
    """`entity`, `property` and `value` names, with each entity's together."""
    alternatives: pl.DataFrame
    """A `value`, and an `other` that it may mean or include."""
    properties: dict[str, str]
    """The spelling chosen for each column's name."""


def unify(tables: list[Table], keep_case: bool) -> NamedFacts:
    entities = pl.concat(
        table.entities.with_columns(table=number) for number, table in enumerate(tables)
    )
    values = pl.concat(
        table.values.with_columns(table=number) for number, table in enumerate(tables)
    )
    entities = entities.with_columns(count=1, key=tidy(pl.col("entity")))
    entities = entities.with_columns(entity=commonest(entities, "entity", "key"))

    names = [name for table in tables for name in table.properties if name is not None]
    headers = pl.DataFrame({"name": names}).with_columns(count=1, key=fold(pl.col("name")))
    properties = dict(zip(names, commonest(headers, "name", "key"), strict=True))
    values = values.with_columns(pl.col("property").replace(properties))

    spellings = values.group_by("property", "key", "text").agg(pl.col("count").sum())
    spellings = spellings.with_columns(value=commonest(spellings, "text", "property", "key"))
    values = values.join(spellings.drop("count"), on=["property", "key", "text"])

    facts = (
        values.lazy()
        .select("table", "property", "value", row="rows")
        .explode("row")
        .join(entities.lazy().select("table", "row", "entity"), on=["table", "row"])
        .sort("table", "row")
        .select("entity", "property", "value")
        .collect()
    )
    return NamedFacts(facts, _alternatives(values, keep_case), properties)


def _alternatives(values: pl.DataFrame, keep_case: bool) -> pl.DataFrame:
    """If a cell was read the wrong way, these are the negations that would be false."""
    values = values.select("property", "value", "key", "readings", "surely_whole").unique()
    known = values.select("property", other="value", meaning="key")
    ambiguous = values.select("property", "value", meaning="readings").explode("meaning")
    ambiguous = ambiguous.drop_nulls()
    same = ambiguous.join(
        pl.concat([known, ambiguous.rename({"value": "other"})]), on=["property", "meaning"]
    )

    marks = "".join(SEPARATORS)
    is_number = ~pl.col("value").str.contains(r"\p{L}{2}")
    item = tidy(pl.col("meaning"))
    parts = (
        values.filter(~pl.col("surely_whole"), pl.col("value").str.contains(f"[{marks}]"))
        .select("property", "value", meaning=pl.col("value").str.extract_all(f"[^{marks}]+"))
        .explode("meaning")
        .with_columns(meaning=item if keep_case else caseless(item))
        .join(known, on=["property", "meaning"], how="left")
        # 3,5 may be a list only in a column that also has a 3 and a 5.
        .filter(~is_number | pl.col("other").is_not_null().all().over("property", "value"))
        .drop_nulls()
    )
    pairs = [same["value", "other"], same.select(value="other", other="value")]
    return (
        pl.concat([*pairs, parts["value", "other"]])
        .unique()
        .filter(pl.col("value") != pl.col("other"))
    )
