"""Loaded sources, and the queries to ask of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

import kgneg
from kgneg.errors import UsageError
from kgneg.graph.memory import TRIPLE
from kgneg.graph.queries import Query
from kgneg.graph.terms import Glossary, peer_parts
from kgneg.options import Column, File, InferOptions, listed
from kgneg.sources.loading import load
from kgneg.sources.parsed import Focus
from kgneg.sources.reading import Source, read
from kgneg.sources.settings import SourceSettings
from kgneg.sources.table import columns


@dataclass(frozen=True)
class PeerProperty:
    term: str
    value: str | None
    """With PROPERTY=VALUE, the only value that counts."""
    tag: str
    """For file names: a column's number, or the end of a property's IRI."""


class Plan:
    def __init__(
        self,
        source: "Source | Sequence[Source]",
        options: InferOptions,
        select: File | None = None,
        focus: Focus = Focus(),  # noqa: B008
    ) -> None:
        self.options = options
        # A mistyped query file should not cost the time of loading.
        given = {
            "peers": options.get("peers_query"),
            "candidates": options.get("candidates_query"),
            "selection": select,
        }
        own = {role: Query.given(query, role) for role, query in given.items() if query}
        self._own_peers, self.own_candidates, self.select = map(own.get, given)
        given_model = options.get("link_model")
        self.link_model = None if given_model is None else kgneg.link.load(given_model)
        self.reading = read(
            source,
            SourceSettings.of(options),
            replace(
                focus,
                select=self.select,
                peer_by=listed(options.get("peer_by")),
                peer_mode=options.get("peer_mode") or "similar",
                needs_everyone=focus.needs_everyone or bool(self._own_peers or self.own_candidates),
            ),
        )
        if self.link_model:
            self.reading.other_files.append(self.link_model.origin)
        self.loaded = load(self.reading.sources, self.reading.minter, labels=bool(own))
        self.loaded.store.prefixes |= self.reading.prefixes
        self.candidates, self.implied = Query.named("candidates"), Query.named("implied")
        self.labels = Query.named("labels") if self.loaded.has_graph else None

    @cached_property
    def glossary(self) -> Glossary:
        store = self.loaded.store
        labels = store.select(self.labels, ("term", "label")) if self.labels else None
        return Glossary.of(self.loaded.names, labels, store.prefixes, self.reading.languages)

    @cached_property
    def peer_properties(self) -> list[PeerProperty]:
        wanted: list[Column] = listed(self.options.get("peer_by"))
        if [str(column) for column in wanted] == ["-1"]:
            return []
        return list(dict.fromkeys(found for column in wanted for found in self._find(column)))

    @property
    def peers(self) -> Query | None:
        if not self.peer_properties:
            return self._own_peers
        terms = [found.term for found in self.peer_properties]
        query = (self._own_peers or Query.named("peers")).bind("property", terms)
        values = [found.value for found in self.peer_properties if found.value]
        return query.bind("group", values) if len(values) == len(terms) else query

    @property
    def timelines(self) -> Query | None:
        """Where a Wikibase has time qualifiers, they order the peers."""
        is_ordered = self.options.get("peer_mode") in ("nearest", "previous")
        if (
            not is_ordered
            or self._own_peers
            or not self.loaded.has_graph
            or not self.peer_properties
        ):
            return None
        found = self.peer_properties[0]
        return Query.named("timelines").bind("of", [found.term]).bind("value", listed(found.value))

    @property
    def peer_tag(self) -> str:
        mode = self.options.get("peer_mode")
        by = "query" if self._own_peers else "+".join(found.tag for found in self.peer_properties)
        return (by or "-1") if mode == "shared" else "-".join(filter(None, (by, mode)))

    def queries(self) -> list[Query]:
        every = (
            self.timelines,
            self.peers,
            self.own_candidates,
            self.candidates,
            self.implied,
            self.labels,
            self.select,
        )
        return [query for query in every if query]

    def _find(self, wanted: Column) -> list[PeerProperty]:
        name, value = peer_parts(str(wanted))
        if not value or any(wanted == column[0] for column in self.loaded.columns):
            return self._find_property(wanted)
        found = self._find_property(name)[0]
        answer = self.loaded.store.select(
            Query.named("facts").bind("property", [found.term]), TRIPLE
        )
        values = self.glossary.terms(answer["value"])
        return [replace(found, value=values.table["term"][values.one("value", value)])]

    def _find_property(self, wanted: Column) -> list[PeerProperty]:
        if self.loaded.columns:
            try:
                return self._find_columns(wanted)
            except UsageError:
                if not self.loaded.has_graph:
                    raise
        answer = self.loaded.store.select(Query.named("properties"), ("property",))
        properties = self.glossary.terms(answer["property"])
        term = properties.table["term"][properties.one("property", str(wanted))]
        return [PeerProperty(term, None, re.findall(r"[\w-]+", term)[-1][:60])]

    def _find_columns(self, wanted: Column) -> list[PeerProperty]:
        headers, properties, terms = map(list, zip(*self.loaded.columns, strict=True))
        merged = [name for name in dict.fromkeys(properties) if name and name not in headers]
        found = {}
        for number in columns.find_all(wanted, headers + merged):
            if number >= len(headers):
                number = properties.index(merged[number - len(headers)])
            if (name := properties[number]) is None:
                raise UsageError(
                    f"Column {headers[number]!r} names the entities or is ignored. "
                    "Peer by another, or by -1 to compare with everyone."
                )
            found[name] = properties.index(name)
        minted = self.loaded.minter.terms("property", pl.Series(list(found)))
        return [
            PeerProperty(terms[number] or unused, None, str(number))
            for number, unused in zip(found.values(), minted, strict=True)
        ]
