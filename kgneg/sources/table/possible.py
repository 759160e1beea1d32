"""The values that an entity's cells may mean beside those that were read. They are never negated.

One rule decides: a value is possible if, in some way of reading it, each of its items matches an
item that the entity has in that property.

1. Take each distinct spelling apart in every way (`items`).
2. Match the items by their keys (`synonyms`).
3. Join the values of one item to the cells that match it.
4. Look up the values of several items in a trie, once for each distinct set of an entity's items.

Properties of one `family`, such as Type1 and Type2, share their items and values.

A million cells that say 2020 match every date in it. Where matches are too many to list, the cell
counts as unknown instead, so that none of its property's values is negated.
"""

from collections.abc import Iterator
from typing import Any

import polars as pl

from kgneg.sources.table import items, synonyms

MOST_MATCHES = 5_000_000
_ALWAYS_LISTED = 20
"""So many matches of one item are listed even past the limit."""
_UNKNOWN_VALUE = "/.well-known/genid/"
"""In the IRI that Wikidata's query service gives for "unknown value"."""

Trie = dict[int | None, Any]
"""Each item leads to a further trie, and None to the values whose items end there."""


def values(
    spellings: pl.DataFrame, cells: pl.DataFrame, keep_case: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each `entity` with a `value` that it may have, and with each `property` that is unknown.

    `spellings` has a table's values, with `is_prose` and numbers for each `spelling`, `value` and
    `family`. `cells` has each `entity`'s `spelling`s. Some of the values found are stated ones.
    """
    found = items.of(spellings).with_columns(
        is_whole=pl.col("way") == 0,
        value=pl.lit(spellings["value"]).gather("spelling"),
        count=pl.lit(spellings["count"]).gather("spelling").cast(pl.Int64),
    )
    found = found.with_columns(id=pl.struct("family", "item", "is_whole").hash())
    matches, vague_items = _matches(found, keep_case)
    held = found.join(matches, on="id")
    held = held.select("spelling", "family", "value", "count", id="other").unique()

    # An item that only one value holds can make no other value possible.
    shared = held.group_by("id").agg(n=pl.col("value").n_unique()).filter(pl.col("n") > 1)["id"]
    is_shared, way = pl.col("id").is_in(shared.implode()), ("spelling", "way")
    held = held.filter(is_shared)
    unlisted = found.filter(~is_shared | pl.col("is_guess"), ~pl.col("is_whole"))
    wanted = found.filter(is_shared).join(unlisted, on=way, how="anti")
    # The items of way 0 are alternatives: a date in either order of day and month.
    is_single = pl.col("is_whole") | (pl.col("id").n_unique().over(way) == 1)

    singles = wanted.filter(is_single).select("id", other="value").unique()
    direct, vague = _bounded_join(held, singles, "id")
    direct = direct.filter(pl.col("value") != pl.col("other"))
    direct = cells.join(direct.select("spelling", "other").unique(), on="spelling")
    lists = _lists(wanted.filter(~is_single), held, cells)

    unknown = [
        vague,
        found.join(vague_items, on="id", how="semi"),
        spellings.filter(pl.col("text").str.contains(_UNKNOWN_VALUE, literal=True)),
    ]
    any_value = (
        pl.concat(each["spelling", "family"] for each in unknown)
        .join(spellings["family", "property"].unique(), on="family")
        .join(cells, on="spelling")
    )
    return (
        pl.concat([direct.select("entity", value="other"), lists]),
        any_value["entity", "property"].unique().sort(pl.all()),
    )


def _matches(found: pl.DataFrame, keep_case: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each item's `id` beside each `other` that it matches, and the items that match too many."""
    distinct = found.group_by("id").agg(
        pl.col("family", "item", "is_whole").first(), pl.col("count").sum()
    )
    own, broader = (
        keys.with_columns(key=pl.struct("family", "key").hash()).drop("family", "item")
        for keys in synonyms.keys(distinct, keep_case)
    )
    own = own.filter(pl.col("key").is_duplicated() | pl.col("key").is_in(broader["key"].implode()))
    joins = [
        _bounded_join(left, right.select("key", other="id"), "key")
        for left, right in ((own, own), (broader, own), (own.filter("narrows"), broader))
    ]
    pairs = [distinct.select("id", other="id"), *(joined["id", "other"] for joined, _ in joins)]
    return pl.concat(pairs).unique(), pl.concat(left_out.select("id") for _, left_out in joins)


def _bounded_join(
    left: pl.DataFrame, right: pl.DataFrame, on: str
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The join, and the rows of `left` that it leaves out to stay within `MOST_MATCHES`.

    Each row of `left` stands for a `count` of cells. Those with the most partners go first.
    """
    partners = pl.col("len")
    sizes = left.group_by(on).agg(pl.col("count").sum()).join(right.group_by(on).len(), on=on)
    too_many = sizes.sort(partners, on).filter(
        (partners * pl.col("count")).cum_sum() > MOST_MATCHES, partners > _ALWAYS_LISTED
    )
    is_left_out = pl.col(on).is_in(too_many[on].implode())
    return left.filter(~is_left_out).join(right, on=on), left.filter(is_left_out)


def _lists(wanted: pl.DataFrame, held: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    """Each `entity`, and each `value` all of whose several items it holds."""
    # With the rarest item first, most searches end at once.
    rarest_first = wanted.unique(["spelling", "way", "id"]).sort(pl.len().over("id"), "id")
    trie: Trie = {}
    lists = rarest_first.group_by("spelling", "way").agg("id", pl.col("value").first())
    for ids, value in lists["id", "value"].iter_rows():
        node = trie
        for item in ids:
            node = node.setdefault(item, {})
        node.setdefault(None, []).append(value)

    held = held.filter(pl.col("id").is_in(wanted["id"].implode()))["spelling", "family", "id"]
    holders = (
        cells.join(held, on="spelling")
        .group_by("entity", "family")
        .agg(pl.col("id").unique().sort())
        .group_by("id")
        .agg("entity")
    )
    found = [
        (at, value)
        for at, ids in enumerate(holders["id"].to_list())
        for value in _subsets(trie, set(ids))
    ]
    pairs = pl.DataFrame(found, dict.fromkeys(("at", "value"), pl.UInt32), orient="row")
    return pairs.select(entity=holders["entity"].gather(pairs["at"]), value="value").explode(
        "entity"
    )


def _subsets(trie: Trie, held: set[int]) -> Iterator[int]:
    nodes = [trie]
    while nodes:
        node = nodes.pop()
        yield from node.get(None, ())
        nodes += [node[item] for item in node.keys() & held]
