"""Joins tables into one set of facts, in which each thing has one spelling.

1. Choose one name for each property, entity and value.
2. Give each yes/no property one yes and one no (`booleans`).
3. Find what else each cell may mean (`possible`).
4. Name each link after the row that it refers to.

The work is done on distinct texts. A fact is two numbers until it is named at the end.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kgneg.sources.table import columns, possible
from kgneg.sources.table.reader import Table
from kgneg.text import booleans
from kgneg.text.spelling import UNTIDY, commonest, loose, tidy, without_footnotes

APART = " "
"""Starts the name of a number that is also some row's id: an age of 25 is not person 25."""
_WORDS_IN_PROSE = 9
_ID_PADDING = r"^(?:wd:|https?://(?:www\.)?wikidata\.org/(?:entity|wiki)/)|^0+\B|\.0+$"


@dataclass(frozen=True)
class NamedFacts:
    facts: pl.DataFrame
    """Distinct triples of `entity`, `property` and `value` names."""
    possible: pl.DataFrame
    """Further triples of the same names that a cell may mean. They are never negated."""
    unknown: pl.DataFrame
    """Each `entity` and `property` whose cell may mean any value."""
    no_values: pl.DataFrame
    """Each `property` of yes and no, beside the `value` that means no. Its other value is yes."""
    properties: dict[str, str]
    """The spelling chosen for each column's name."""
    prose: list[str]
    """The properties whose values are sentences."""
    labels: pl.DataFrame
    """The `label` of each `name` that is an id."""


def unify(tables: list[Table]) -> NamedFacts:
    keep_case = all(table.values["keep_case"].all() for table in tables)
    properties = columns.one_spelling([table.columns["property"] for table in tables])
    typed = pl.concat(
        (t.entities.with_columns(table=number) for number, t in enumerate(tables)), how="diagonal"
    )
    chosen = _entity_names(typed, keep_case) if len(tables) > 1 else _tidied(typed["entity"])
    names, cells = _cells(tables, typed["row", "table"], chosen)
    spellings = pl.concat(
        table.values.select(pl.col("property").replace(properties), "text", "key", "count", table=n)
        for n, table in enumerate(tables)
    ).with_row_index("spelling")
    rows = pl.Series([table.entities.height for table in tables])
    spellings = spellings.with_columns(answer=booleans.answers(spellings, rows))
    prose = _prose(spellings)
    spellings, statements = _statements(spellings)

    stated = cells.select("entity", statement=pl.lit(spellings["statement"]).gather("spelling"))
    facts, unsure = _resolve_answers(_distinct(stated), statements)
    spellings = spellings.with_columns(is_prose=pl.col("property").is_in(prose))
    meant, unknown = possible.values(spellings, cells, keep_case)
    # A value of Type1 is possible in Type2 too, whether it was stated or may be meant.
    values = statements.filter(pl.col("answer").is_null())["statement", "value"]
    shared = facts.join(values.filter(pl.col("value").is_duplicated()), on="statement")
    meant = pl.concat([meant, shared["entity", "value"]]).join(values, on="value")
    maybe = _distinct(pl.concat([meant.drop("value"), unsure]), without=facts)

    labels = pl.DataFrame(schema={"name": pl.String, "label": pl.String})
    if "label" in typed:
        labels = typed.select(name=chosen, label="label").drop_nulls().unique("name", keep="first")
    links = pl.concat(table.links for table in tables)
    if links.height or labels.height:
        spelled = typed.select("entity", target=chosen).unique("entity")
        links = links.with_columns(pl.col("property").replace(properties)).join(
            spelled, on="entity"
        )
        statements, codes = _linked(statements, links, labels["name"])
        as_codes = pl.concat([facts, maybe]).join(codes, on="statement")
        maybe = pl.concat([maybe, as_codes.select("entity", statement="code")])

    named = statements.select("property", value="name")
    named = named.cast({each.name: pl.Enum(each.unique(maintain_order=True)) for each in named})
    entities = names.to_frame("entity")
    facts, maybe = (
        entities[each["entity"]].hstack(named[each["statement"]]) for each in (facts, maybe)
    )
    unknown = unknown.with_columns(names.gather(unknown["entity"]).alias("entity"))
    no_values = statements.filter(answer="no").select("property", value="name")
    return NamedFacts(facts, maybe, unknown, no_values, properties, prose, labels)


def _linked(
    statements: pl.DataFrame, links: pl.DataFrame, ids: pl.Series
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Step 4. A link's `statement` gets a twin that keeps its `code`, which is as true as it is."""
    name, target = pl.col("name"), pl.col("target")
    links = links.select("property", "key", "target").unique()
    links = links.unique(["property", "key"], keep="none")
    found = statements.join(links, on=["property", "key"], how="left", maintain_order="left")
    is_number = name.is_in(ids.implode()) & ~name.str.contains(r"\p{L}")
    renamed = pl.coalesce(target, pl.when(is_number).then(APART + name), name)
    twins = found.filter(target != name).with_row_index("code", statements.height)
    both = pl.concat([found.with_columns(name=renamed), twins.drop("code")])
    return both, twins["statement", "code"]


def _cells(
    tables: list[Table], typed: pl.DataFrame, chosen: pl.Series
) -> tuple[pl.Series, pl.DataFrame]:
    """The entities' names as an Enum, and the numbers of each cell's `entity` and `spelling`."""
    if chosen.n_unique() == len(chosen):  # the usual case, which needs no look-up
        names = pl.select(
            pl.int_range(len(chosen), dtype=pl.UInt32).cat.to(pl.Enum(chosen))
        ).to_series()
        numbers = names.to_physical()
    else:
        names = chosen.cast(pl.Enum(chosen.unique(maintain_order=True)))
        names, numbers = names.unique().sort(), names.to_physical()
    typed = typed.with_columns(entity=numbers.cast(pl.UInt32))
    entities = []
    for number, table in enumerate(tables):
        own = typed.filter(table=number)
        # A row that is left out has no entity.
        rows = table.values["rows"].explode()
        by_row = pl.repeat(None, int(rows.to_numpy().max()) + 1, dtype=pl.UInt32, eager=True)
        own = own.filter(pl.col("row") < len(by_row))
        entities.append(by_row.scatter(own["row"], own["entity"]).gather(rows))
    sizes = pl.concat(table.values["rows"].list.len() for table in tables).to_numpy()
    spellings = np.repeat(np.arange(len(sizes), dtype=np.uint32), sizes)
    return names, pl.DataFrame({"entity": pl.concat(entities), "spelling": spellings}).drop_nulls()


def _tidied(typed: pl.Series) -> pl.Series:
    """The commonest spelling of each name, among those that differ in spacing or Unicode form."""
    untidy = typed.str.contains(UNTIDY).arg_true()
    if untidy.is_empty():
        return typed
    keys = typed.clone().scatter(untidy, pl.select(tidy(pl.lit(typed.gather(untidy)))).to_series())
    return commonest(pl.DataFrame({"name": typed, "key": keys, "count": 1}), "name", "key")


def _entity_names(typed: pl.DataFrame, keep_case: bool) -> pl.Series:
    """Loose spellings are one name, the first table's, unless a table tells them all apart."""
    name, key = pl.col("entity"), pl.col("key")
    typed = typed.with_columns(entity=_tidied(typed["entity"]))
    distinct = typed.unique(["entity", "table"], maintain_order=True).with_columns(
        key=loose(without_footnotes(name).str.replace_all(_ID_PADDING, ""), keep_case)
    )
    renamed = (
        distinct.filter(name != name.first().over(key), key != "")
        .select("key")
        .unique()
        .join(distinct, on="key", maintain_order="right")
        .with_columns(in_table=pl.len().over(key, "table"))
        .filter(pl.col("in_table").max().over(key) < name.n_unique().over(key))
        .select("entity", chosen=name.first().over(key))
        .unique()
    )
    return typed["entity"].replace(renamed["entity"], renamed["chosen"])


def _statements(spellings: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Numbers each spelling's `statement` (its property and key), `family` and `value`.

    Also returns each statement, with the `name` of its value.
    """
    answer, is_boolean = pl.col("answer"), pl.col("answer").is_not_null()
    families = columns.families(spellings["property"].unique().sort().to_list())
    family = pl.col("property").replace_strict(families, return_dtype=pl.String)
    spellings = spellings.with_columns(
        key=pl.coalesce(answer, "key"),
        family=pl.when(is_boolean).then("\0" + pl.col("property")).otherwise(family).hash(),
    )
    spellings = spellings.with_columns(
        name=commonest(spellings, "text", "property", "key"),
        statement=_numbers("property", "key"),
        value=_numbers("family", "key"),
    )
    statements = spellings.unique("statement").sort("statement")
    return spellings, statements["statement", "property", "key", "name", "value", "answer"]


def _resolve_answers(
    facts: pl.DataFrame, statements: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The facts without a no that stands beside a yes, and the yes that an "unknown" may be."""
    answers = statements.drop_nulls("answer")
    if answers.is_empty():
        return facts, facts.clear()

    def instead(said: str, other: str) -> pl.DataFrame:
        pairs = answers.filter(answer=said).join(answers.filter(answer=other), on="property")
        found = facts.join(pairs["statement", "statement_right"], on="statement")
        return found.select("entity", statement="statement_right")

    dropped = pl.concat([instead("yes", "no"), instead("unsure", "unsure")])
    kept = _distinct(facts, without=dropped)
    return kept, instead("unsure", "yes").join(kept, on="entity", how="semi")


def _distinct(pairs: pl.DataFrame, without: pl.DataFrame | None = None) -> pl.DataFrame:
    """The distinct pairs of `entity` and `statement`, in order. Sorting is quicker than hashing."""
    packed = _packed(pairs)
    packed.sort()
    is_kept = np.ones(len(packed), dtype=bool)
    is_kept[1:] = packed[1:] != packed[:-1]
    if without is not None and len(packed):
        unwanted = _packed(without)
        places = np.searchsorted(packed, unwanted).clip(max=len(packed) - 1)
        is_kept[places[packed[places] == unwanted]] = False
    halves = (packed if is_kept.all() else packed[is_kept]).view(np.uint32)
    return pl.DataFrame({"entity": halves[1::2], "statement": halves[::2]})


def _packed(pairs: pl.DataFrame) -> np.typing.NDArray[np.uint64]:
    halves = np.column_stack([pairs["statement"].to_numpy(), pairs["entity"].to_numpy()])
    return halves.view(np.uint64).ravel()


def _prose(spellings: pl.DataFrame) -> list[str]:
    # Chinese and Japanese have no spaces, and about two characters to a word.
    words = pl.col("text").str.count_matches(r"\s+|[\p{Han}\p{Hiragana}\p{Katakana}]{2}") + 1
    sample = spellings.filter(pl.int_range(pl.len()).over("property") < 1_000)
    lengths = sample.group_by("property").agg(words=words.mean())
    return sorted(lengths.filter(pl.col("words") >= _WORDS_IN_PROSE)["property"])


def _numbers(*keys: str) -> pl.Expr:
    """From 0, in order of first appearance, the same for rows with the same keys."""
    return pl.col("spelling").min().over(keys).rank("dense") - 1
