"""Asks the graph which groups the entities are in. Entities that share a group are peers."""

from dataclasses import dataclass, replace

import polars as pl

from kgneg.errors import QueryError
from kgneg.graph.facts import Facts, Memberships
from kgneg.graph.namespaces import term
from kgneg.graph.queries import Query
from kgneg.graph.terms import peer_parts
from kgneg.options import Column, listed
from kgneg.pipeline import lookup
from kgneg.pipeline.lookup import NamedProperty
from kgneg.pipeline.querying import MEMBERSHIP, Queried
from kgneg.pipeline.settings import Settings
from kgneg.sources.loading import Merged

_TENURE = [term(f"neg:{name}") for name in ("tenureProperty", "tenureValue", "holder", "since")]


@dataclass(frozen=True)
class GroupQueries:
    properties: list[NamedProperty]
    peers: Query | None
    timelines: Query | None
    """Where a Wikibase has time qualifiers, they order the peers."""
    tag: str
    """For file names."""


def early_query(settings: Settings, merged: Merged) -> Query | None:
    """A table's columns are known before any label is, so its groups need no second pass."""
    wanted = settings.peers.peer_by
    if (
        merged.has_graph
        or settings.queries.peers
        or any("=" in str(c) or str(c) == "-1" for c in wanted)
    ):
        return None
    terms = {
        each.term for column in wanted for each in lookup.columns_named(column, merged.columns)
    }
    return Query.named("peers").bind("property", sorted(terms)) if terms else None


def group_queries(settings: Settings, queried: Queried) -> GroupQueries:
    """Puts the --peer-by properties into the queries."""
    wanted, mode, own = settings.peers.peer_by, settings.peers.peer_mode, settings.queries.peers
    if list(map(str, wanted)) == ["-1"]:
        wanted = ()
    found = list(dict.fromkeys(each for column in wanted for each in _find(column, queried)))
    peers, timelines = own, None
    if found:
        peers = (own or Query.named("peers")).bind("property", [each.term for each in found])
        if all(each.value for each in found):
            peers = peers.bind("group", [str(each.value) for each in found])
        if mode in ("nearest", "previous") and not own and queried.merged.has_graph:
            timelines = Query.named("timelines").bind("of", [found[0].term])
            timelines = timelines.bind("value", listed(found[0].value))
    by = "query" if own else "+".join(each.tag for each in found)
    tag = (by or "-1") if mode == "shared" else "-".join(filter(None, (by, mode)))
    return GroupQueries(found, peers, timelines, tag)


def memberships(
    asked: GroupQueries, settings: Settings, queried: Queried, facts: Facts
) -> tuple[Memberships | None, list[str]]:
    """None makes everyone a peer, unless peers are chosen by similarity. With it come notes."""
    if not asked.peers:
        return None, []
    found = Memberships.of(_groups(asked, asked.peers, settings, queried), queried.glossary, facts)
    if not len(found.rows) and not asked.properties:
        raise QueryError("Your peers query puts no entity in a group. Check its IRIs.")
    needs_all = settings.peers.peer_mode == "shared" and not settings.queries.peers
    if not len(found.rows) or (needs_all and len(found.properties) < len(asked.properties)):
        return None, ["A column to peer by is empty, so everyone is a peer."]
    return found, []


def _find(wanted: Column, queried: Queried) -> list[NamedProperty]:
    name, value = peer_parts(str(wanted))
    if not value or any(wanted == column.header for column in queried.merged.columns):
        return lookup.properties(wanted, queried)
    found = lookup.properties(name, queried)[0]
    values = queried.glossary.terms(queried.triples_with([found.term])["value"])
    return [replace(found, value=values.table["term"][values.one("value", value)])]


def _groups(
    asked: GroupQueries, peers: Query, settings: Settings, queried: Queried
) -> pl.DataFrame:
    graph = queried.graph
    if asked.timelines:
        times = graph.with_properties(_TENURE).select(asked.timelines, MEMBERSHIP)
        if not times.is_empty():
            return times
    if queried.groups is not None:
        return queried.groups
    if settings.queries.peers:
        groups = queried.ask_whole(peers, MEMBERSHIP)
    else:
        terms = [each.term for each in asked.properties]
        groups = graph.with_properties(terms).select(peers, MEMBERSHIP)
    pinned = [each for each in asked.properties if each.value]
    if not pinned or groups["property"].has_nulls():
        return groups
    is_free = ~pl.col("property").is_in([each.term for each in pinned])
    is_given = [
        (pl.col("property") == each.term) & (pl.col("group").cast(pl.String) == each.value)
        for each in pinned
    ]
    return groups.filter(pl.any_horizontal(is_free, *is_given))
