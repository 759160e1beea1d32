"""Joins tables into one set of facts, in which each thing has one spelling."""

from dataclasses import dataclass

import polars as pl

from kgneg.sources.table.lists import SEPARATORS
from kgneg.sources.table.meanings import plain
from kgneg.sources.table.reader import Table
from kgneg.text.spelling import commonest, fold, tidy


@dataclass(frozen=True)
class NamedFacts:
    facts: pl.DataFrame
    """`entity`, `property` and `value` names, with each entity's together."""
    alternatives: pl.DataFrame
    """A `value`, and an `other` that it may mean or include."""
    possible: pl.DataFrame
    """Further triples of the same names that a cell may mean. They are never negated."""
    no_values: pl.DataFrame
    """Each `property` of yes and no, beside the `value` that means no."""
    properties: dict[str, str]
    """The spelling chosen for each column's name."""


def unify(tables: list[Table]) -> NamedFacts:
    entities = pl.concat(
        table.entities.with_columns(table=number) for number, table in enumerate(tables)
    )
    values = pl.concat(
        table.values.with_columns(table=number) for number, table in enumerate(tables)
    )
    properties = one_spelling([table.columns for table in tables])
    values = with_value(values.with_columns(pl.col("property").replace(properties)))
    entities = entities.with_columns(entity=entity_names(entities["entity"]))
    facts = facts_of(entities, values)["entity", "property", "value"]
    return NamedFacts(
        facts, alternatives(values), facts.clear(), facts.clear().drop("entity"), properties
    )


def entity_names(typed: pl.Series) -> pl.Series:
    rows = typed.to_frame("entity").with_columns(count=1, key=tidy(pl.col("entity")))
    return commonest(rows, "entity", "key")


def one_spelling(columns: list[pl.DataFrame]) -> dict[str, str]:
    """The spelling chosen for each column's property."""
    names = [name for each in columns for name in each["property"].drop_nulls()]
    headers = pl.DataFrame({"name": names}).with_columns(count=1, key=fold(pl.col("name")))
    return dict(zip(names, commonest(headers, "name", "key"), strict=True))


def with_value(values: pl.DataFrame) -> pl.DataFrame:
    """Adds each `value`: the commonest `text` with its `property` and `key`."""
    spellings = values.group_by("property", "key", "text").agg(pl.col("count").sum())
    spellings = spellings.with_columns(value=commonest(spellings, "text", "property", "key"))
    return values.join(spellings.drop("count"), on=["property", "key", "text"])


def facts_of(entities: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """Each `property` and `value`, beside the columns of its row's entity."""
    return (
        values.lazy()
        .select("table", "property", "value", row="rows")
        .explode("row")
        .join(entities.lazy(), on=["table", "row"])
        .sort("table", "row")
        .collect()
    )


def alternatives(values: pl.DataFrame) -> pl.DataFrame:
    """If a cell was read the wrong way, these are the negations that would be false."""
    keep_case = values["keep_case"].all()
    values = values.select("property", "value", "key", "readings", "surely_whole").unique()
    known = values.select("property", other="value", meaning="key")
    ambiguous = values.select("property", "value", meaning="readings").explode("meaning")
    ambiguous = ambiguous.drop_nulls()
    same = ambiguous.join(
        pl.concat([known, ambiguous.rename({"value": "other"})]), on=["property", "meaning"]
    )

    pairs = [same["value", "other"], same.select(value="other", other="value")]
    pairs.append(_parts(values.filter(~pl.col("surely_whole")), known, keep_case))
    return pl.concat(pairs).unique().filter(pl.col("value") != pl.col("other"))


def _parts(values: pl.DataFrame, known: pl.DataFrame, keep_case: bool) -> pl.DataFrame:
    """Each `value` that may be a list, beside each `other` value that would be an item of it."""
    marks, value = "".join(SEPARATORS), pl.col("value")
    wholes = values.filter(value.str.contains(f"[{marks}]"))
    parts = (
        wholes.select(
            "property",
            whole=pl.int_range(pl.len()),
            is_number=~value.str.contains(r"\p{L}{2}"),
            meaning=value.str.extract_all(f"[^{marks}]+").list.unique(),
        )
        .explode("meaning")
        .with_columns(plain(pl.col("meaning"), keep_case))
        .join(known, on=["property", "meaning"], how="left")
        # 3,5 may be a list only in a column that also has a 3 and a 5.
        .filter(~pl.col("is_number") | pl.col("other").is_not_null().all().over("whole"))
        .drop_nulls()
    )
    return pl.DataFrame([wholes["value"].gather(parts["whole"]), parts["other"]])
