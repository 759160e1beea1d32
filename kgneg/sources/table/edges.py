"""Edge tables, in which each row is one triple: those of KGTK, Neo4j, Gephi and the like."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from kgneg.errors import SourceError, some
from kgneg.sources.settings import TableSettings
from kgneg.sources.table import meanings, possible, results
from kgneg.sources.table.columns import one_spelling
from kgneg.sources.table.grid import Grid
from kgneg.text.spelling import commonest

_ENDS = (
    "node1 node2", "subject object", "subj obj", "sub obj", "head tail", "source target",
    "src dst", "src dest", "src tgt", "from to", "startid endid", "entity1 entity2", "s o", "h t",
    "xname yname", "xid yid",
)  # fmt: skip
_RELATIONS = (
    "predicate", "pred", "relation", "relationship", "rel", "property", "prop", "attribute",
    "metaedge", "edge", "edgetype", "relationtype", "relationshiptype", "interaction", "p", "r",
)  # fmt: skip
_VAGUE_RELATIONS = ("label", "type")
"""These name the relation only between the two ends of an edge."""
_VAGUE_ENDS = ("from to", "subject object")
"""With a vague relation, an id and further columns, the rows are flights or letters, not edges."""
_ENTITY_AND_VALUE = ("entity value", "subject value", "item value")
_ROW_NUMBERS = ("id", "edgeid", "index", "key", "", "column0", "unnamed0")
_KGTK_TEXT = r"^'(.*)'@[\w-]+$"
_KGTK_DATE = r"^\^(?:(-?\d+)-.*/9|(-?\d+-\d\d)-.*/10|(.*)T.*/11)$"
"""The last number is the precision: a year, a month or a day."""


def roles(names: Sequence[str]) -> dict[str, int] | None:
    """The columns of the `entity`, `property` and `value`, if the header is an edge table's.

    >>> roles(["id", "node1", "label", "node2"]), roles(["train", "from", "type", "to"])
    ({'entity': 1, 'property': 2, 'value': 3}, None)
    """
    plain = [re.sub(r"\(.*\)|[\W_]", "", name.lower()) for name in names]
    keys = [re.sub("(?<=.)(?:id|name|entity|node|label)$", "", key) for key in plain]

    def column(word: str) -> int | None:
        return next((each.index(word) for each in (plain, keys) if word in each), None)

    has_row_ids = plain[0] in _ROW_NUMBERS
    for pair in (*_ENDS, *_ENTITY_AND_VALUE):
        entity, value = map(column, pair.split())
        are_ends = pair in _ENDS and not (pair in _VAGUE_ENDS and has_row_ids and len(names) > 4)
        words = _RELATIONS + _VAGUE_RELATIONS if are_ends else _RELATIONS
        relation = next((found for found in map(column, words) if found is not None), None)
        if entity is None or relation is None or value is None:
            continue
        # A column before those would name the entities of an ordinary table.
        if min(entity, relation, value) <= has_row_ids:
            return {"entity": entity, "property": relation, "value": value}
    return None


def read(
    blocks: Iterable[Grid], columns: dict[str, int]
) -> tuple[pl.DataFrame, pl.DataFrame, list[str]]:
    """The `entity`, `property` and `value` of each `line`, each `name`'s `label`, and notes."""
    triples, labels, ids = [], [], []
    for block in blocks:
        names, cells = block.header or [], block.cells
        described = results.described_columns(names)
        labels.append(results.labels(cells, names, described))
        triples.append(rows := _triples(cells, columns))
        undirected = cells.filter(pl.col("text").is_in(["Undirected", "undirected"]))["row"] + 1
        both_ways = rows.filter(pl.col("line").is_in(undirected.implode())).drop_nulls()
        triples.append(both_ways.with_columns(entity="value", value="entity"))  # as in Gephi
        ids.append(cells.filter(column=names.index("id") if "id" in names else len(names))["text"])
    rows = pl.concat(triples)
    taken = [names[column] for column in columns.values()]
    notes = [f"Read each row as a triple of {some(taken)}. For a table, give --entity-column."]
    unused = [n for c, n in enumerate(names) if n not in taken and c not in described and n != "id"]
    if unused:
        notes.append(f"Left out the edges' {some(unused)}.")
    if taken[0] == "node1":  # KGTK gives labels, and qualifiers of edges, as further edges
        value = pl.col("value").str.replace(_KGTK_DATE, "$1$2$3").str.replace(_KGTK_TEXT, "$1")
        rows = rows.with_columns(value.str.replace_all(r"\'", "'", literal=True))
        is_label = (pl.col("property") == "label") & pl.col("value").is_not_null()
        labels.append(rows.filter(is_label).select(name="entity", label="value"))
        is_text = pl.col("property").is_in(["label", "alias", "description"])
        rows = rows.filter(~is_text & ~pl.col("entity").is_in(pl.concat(ids).implode()))
    return rows, pl.concat(labels).unique("name", keep="first", maintain_order=True), notes


def unify(rows: pl.DataFrame, settings: TableSettings) -> tuple[dict[str, pl.DataFrame], list[str]]:
    """Gives each relation and each value one spelling, as in any table. Ids stay as they are.

    The frames are the `rows`, and what else is `possible` or `unknown`, as in `NamedFacts`.
    """
    text, relation = pl.col("text"), pl.col("property")
    rows = rows.with_columns(relation.replace(one_spelling([rows["property"]])))
    values = rows.group_by("property", text="value", maintain_order=True).agg(
        "entity", count=pl.len()
    )
    values, notes = meanings.add_keys(
        values.with_columns(column=relation.rank("dense") - 1),
        settings,
        sorted(values["property"].unique()),
    )
    is_id = text.is_in(rows["entity"].unique().implode()) | text.str.contains(results.ID)
    values = values.with_columns(key=pl.when(is_id).then(text).otherwise("key"))
    values = values.with_row_index("spelling").with_columns(
        name=commonest(values, "text", "column", "key"),
        value=pl.col("spelling").min().over("column", "key"),
        family="column",
        is_prose=False,
    )
    cells = values["spelling", "entity"].explode("entity")
    meant, unknown = possible.values(values, cells, settings.keep_case)
    named = values.select("property", value="name")
    facts = named[cells["spelling"]].insert_column(0, cells["entity"])
    maybe = named[meant["value"]].insert_column(0, meant["entity"]).unique().sort(pl.all())
    maybe = maybe.join(facts, on=facts.columns, how="anti", maintain_order="left")
    return {"rows": facts, "possible": maybe, "unknown": unknown}, notes


def _triples(cells: pl.DataFrame, columns: dict[str, int]) -> pl.DataFrame:
    rows = cells.select(pl.col("row").unique(maintain_order=True))
    for role, column in columns.items():
        own = cells.filter(column=column).select("row", pl.col("text").alias(role))
        rows = rows.join(own, on="row", how="left", maintain_order="left")
    rows = rows.select(*columns, line=pl.col("row") + 1)
    # A row with only a name adds nothing. One with a value would be lost.
    lacking = pl.col("entity").is_null() | pl.col("property").is_null()
    for line in rows.filter(lacking, pl.col("value").is_not_null())["line"].head(1):
        raise SourceError(f"row {line} lacks its subject or its relation. Fill it in.")
    return rows.filter(~lacking).select("line", *columns)
