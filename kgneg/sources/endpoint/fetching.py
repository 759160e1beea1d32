"""Which entities to fetch from an endpoint. The first way that works is taken.

1. With `--entity` and `--peer-by`: those entities and their peers.
2. Every entity, if there are at most `--max-entities`.
3. The entities asked about, and those that share the most rare statements with them.
4. The entities of a joined table.
"""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import polars as pl
import pyoxigraph as ox

from kgneg.errors import QueryError, TooManyEntitiesError, UsageError
from kgneg.graph import wikibase
from kgneg.graph.iris import is_iri
from kgneg.graph.namespaces import NAMESPACES, term
from kgneg.graph.provenance import Origin
from kgneg.graph.queries import Query
from kgneg.graph.terms import Terms, peer_parts
from kgneg.sources.endpoint.answers import Endpoint, TooManyError
from kgneg.sources.endpoint.client import Client
from kgneg.sources.endpoint.queries import (
    BUILT_INTO_SERVERS,
    TEXTS,
    RemoteKnowledgeBase,
    holding,
    union,
    values,
)
from kgneg.sources.parsed import Focus, ParsedSource
from kgneg.sources.settings import SourceSettings
from kgneg.sources.wikibase import excerpt
from kgneg.sources.wikibase.selection import Selection
from kgneg.sources.wikibase.statements import LABEL
from kgneg.sources.wikibase.where import Where
from kgneg.text.layout import counted

_RARE, _POOL = 500, 2_000
"""In a KB too large to fetch, similar peers come from a pool of this many entities, which share
statements that have at most so many holders."""
_OF_KGNEG_RESULTS = ("neg:subject", "neg:size", "neg:settings", "neg:sha256")
_NOT_ENTITIES = f"{BUILT_INTO_SERVERS}|/entity/statement/|/(value|reference)/[0-9a-f]{{32}}"
"""Also the nodes inside a Wikibase's statements."""
_EVERYONE = (
    f"?entity ?property ?value FILTER (?property NOT IN ({', '.join(TEXTS)})) "
    f'FILTER (isIRI(?entity) && !REGEX(STR(?entity), "{_NOT_ENTITIES}")) '
    + " ".join(f"FILTER NOT EXISTS {{ ?entity {term(name)} [] }}" for name in _OF_KGNEG_RESULTS)
)
_PROLOGUE = re.compile(r"(?:\s+|#.*|(?:PREFIX\s+[^\s:]*:|BASE)\s*<[^>]*>)*", re.IGNORECASE)


@dataclass(frozen=True)
class Fetched:
    source: ParsedSource
    selected: list[str] | None
    """The terms that the user's query selects."""
    has_everyone: bool


def fetch(url: str, settings: SourceSettings, selection: Selection, focus: Focus) -> Fetched:
    return _Fetcher(url, settings, selection, focus).fetch()


class _Fetcher:
    def __init__(
        self, url: str, settings: SourceSettings, selection: Selection, focus: Focus
    ) -> None:
        self._selection, self._focus, self._notes = selection, focus, list[str]()
        self._client = Client(url, settings.cache)
        self._endpoint = Endpoint(self._client)
        self._kb = RemoteKnowledgeBase(self._endpoint, selection.languages, selection.base)
        self._most = settings.max_entities

    def fetch(self) -> Fetched:
        focus, selection = self._focus, self._selection
        selected = self._selected(focus.select) if focus.select else None
        can_narrow = not (selection.joined_entities or focus.needs_everyone) and (
            focus.entities or selected
        )
        # A few entities' peers are quicker to fetch than even a small KB.
        prefers_peers = can_narrow and not selected and focus.peer_by

        facts = self._with_peers(selected) if prefers_peers else None
        has_everyone = False
        if facts is None:
            with suppress(TooManyError):
                facts, has_everyone = (
                    self._facts([*self._everyone(), *selection.joined_entities]),
                    True,
                )
        if facts is None and can_narrow and not prefers_peers:
            facts = self._with_peers(selected)
        if facts is None and selection.joined_entities and not selection.where:
            facts, has_everyone = self._facts(selection.joined_entities), True
            self._notes.append(f"Fetched only the table's entities from {self._client.name}.")
        if facts is None:
            raise TooManyEntitiesError(
                f"This run needs every entity of {self._client.name}, and it has over "
                f"{self._most:,}. Give an --entity and a --peer-by property that it has, narrow "
                "the KB with --where, or raise --max-entities."
            )

        background = excerpt.background(self._kb, facts, selection.describes_values)
        requests = counted(self._client.requests, "request")
        self._notes.append(f"Asked {self._client.name} in {requests}.")
        scope = [
            str(selection.where or ""),
            *([] if has_everyone else [*focus.entities, *(selected or ())][:20]),
        ]
        origin = Origin(
            self._client.name,
            "endpoint",
            _checksum(facts, background),
            portion=" ".join(scope).strip() or None,
        )
        source = selection.parsed(
            origin, facts, background, is_excerpt=True, has_all_ranks=self._kb.has_all_ranks
        )
        return Fetched(replace(source, notes=[*self._notes, *source.notes]), selected, has_everyone)

    def _facts(self, entities: Sequence[str]) -> pl.DataFrame:
        facts = self._kb.around(pl.Series(sorted(set(entities)), dtype=pl.String), None)
        if where := self._selection.where:  # the endpoint also matched deprecated statements
            kept = [*where.among(facts), *self._selection.joined_entities]
            facts = facts.filter(~pl.col("entity").is_in(list(set(entities) - set(kept))))
        return facts

    def _entities(self, pattern: str) -> list[str]:
        return _column(self._endpoint.select(_limited(pattern, self._most), self._most))

    def _everyone(self) -> list[str]:
        where = self._selection.where
        return self._entities(self._matching(where) if where else _EVERYONE)

    def _matching(self, where: Where) -> str:
        base = self._selection.base

        def met(property_id: str, ids: frozenset[str]) -> str:
            objects = [f"<{base}entity/{each}>" for each in sorted(ids)] or ["[]"]
            return union(holding("?entity", wikibase.direct(base, property_id), o) for o in objects)

        return union(
            " ".join(met(each.property, each.values) for each in conditions if not each.is_negated)
            for conditions in where.alternatives
        )

    def _selected(self, query: Query) -> list[str]:
        prologue = _PROLOGUE.match(query.text)
        assert prologue is not None
        known = (
            f"PREFIX {name}: <{iri}>\n"
            for name, iri in NAMESPACES.items()
            if f"{name}:" in query.text and f"{name}:" not in prologue[0]
        )
        try:
            rows = self._endpoint.select(
                f"{{ {query.text[prologue.end() :]}\n}}",
                self._most,
                "".join(known) + prologue[0] + "\n",
            )
        except TooManyError:
            raise UsageError(
                f"{query.name} selects over {self._most:,} entities. "
                "Narrow it, or raise --max-entities."
            ) from None
        filled = [column.name for column in rows if column.count()]
        if not filled:
            raise QueryError(f"{query.name} selects nothing. Check its IRIs.")
        if len(filled) > 1 and "entity" not in filled:
            raise QueryError(f"{query.name} must be a SELECT of ?entity.")
        return _column(rows if "entity" in filled else rows.select(entity=filled[0]))

    def _with_peers(self, selected: list[str] | None) -> pl.DataFrame | None:
        """None if only the whole KB can tell who is meant, or who the peers are."""
        named = [self._named(name) for name in self._focus.entities]
        chosen = sorted({*(selected or ()), *(each for found in named for each in found)})
        own = self._facts(chosen)
        described = set(own["entity"])
        if not all(described.intersection(found) for found in named):
            return None
        mode = self._focus.peer_mode
        peers = (
            self._similar_peers(own)
            if mode in ("similar", "embedding")
            else self._group_members(chosen, own)
        )
        if peers is None:
            return None
        return pl.concat([own, self._facts(sorted(set(peers) - set(chosen)))])

    def _named(self, name: str) -> list[str]:
        prefix, _, local = name.strip("<>").partition(":")
        if re.fullmatch(wikibase.ID, name.upper()):
            return [wikibase.entity(self._selection.base, name.upper())]
        if local and " " not in name:
            return [f"<{NAMESPACES[prefix] + local if prefix in NAMESPACES else name.strip('<>')}>"]
        labels = [
            f"{ox.Literal(name)}{tag}"
            for tag in ("", *(f"@{each}" for each in (*self._selection.languages, "mul")))
        ]
        return self._entities(union(f"?entity {LABEL} {label}" for label in labels))

    def _group_members(self, chosen: list[str], own: pl.DataFrame) -> list[str] | None:
        """A superset of each chosen entity's group. Inference then forms the groups as usual."""
        mode, patterns = self._focus.peer_mode, []
        for number, given in enumerate(self._focus.peer_by):
            if not (found := self._peer_terms(str(given), own)):
                return None
            property_, value = found
            is_scale = (
                mode in ("nearest", "previous")
                and own.filter(property=term("neg:tenureProperty"), value=property_).is_empty()
            )
            shared = "" if value or is_scale else holding("?chosen", property_, f"?v{number}")
            patterns.append(f"{shared} {holding('?entity', property_, value or f'?v{number}')}")
        where = self._matching(self._selection.where) if self._selection.where else ""
        peers: set[str] = set()
        with suppress(TooManyError):
            for start in range(0, len(chosen), 50):
                some = values("chosen", chosen[start : start + 50])
                joined = (
                    union(f"{some} {each}" for each in patterns)
                    if mode == "best"
                    else f"{some} {' '.join(patterns)}"
                )
                peers.update(self._entities(f"{joined} {where}"))
                if len(peers) > self._most:
                    break
            else:
                return sorted(peers)
        raise TooManyEntitiesError(
            f"{self._client.name} has over {self._most:,} such peers. Name a value, as in "
            "--peer-by P106=Q169470, add a second --peer-by or --where, or raise --max-entities."
        )

    def _peer_terms(self, given: str, own: pl.DataFrame) -> tuple[str, str | None] | None:
        """The property and any value, among the chosen entities' own. Labels cost a request."""
        name, value = peer_parts(given)
        used = pl.concat([own["property"], own["value"]]).unique().sort()
        used = used.filter(pl.Series(list(map(is_iri, used)), dtype=pl.Boolean))
        table = pl.DataFrame({"term": used, "name": used.str.strip_chars("<>")})
        labels = own.clear()
        for is_last_try in (False, True):
            texts = labels.filter(property=LABEL).select(
                term="entity", label=pl.col("value").str.extract('^"(.*)"')
            )
            terms = Terms(table.join(texts.unique("term"), on="term", how="left"), NAMESPACES)
            with suppress(UsageError):
                found = [
                    terms.table["term"][terms.one("", each)] for each in filter(None, (name, value))
                ]
                return found[0], found[1] if value else None
            if not is_last_try:
                items = pl.Series(wikibase.forms(used.to_list(), "entity"), dtype=pl.String)
                labels = self._kb.around(pl.concat([used, items]), [LABEL])
        return None

    def _similar_peers(self, own: pl.DataFrame) -> list[str] | None:
        held = own.filter(pl.col("entity", "value").str.starts_with("<").pipe(pl.all_horizontal))
        where = self._matching(self._selection.where) if self._selection.where else ""
        asked = [
            f"{_limited(f'?entity {property_} {value} {where}', _RARE)} BIND ({at} AS ?statement)"
            for at, (property_, value) in enumerate(
                held["property", "value"].unique().sort(pl.all()).rows()
            )
            if is_iri(value) and is_iri(property_)
        ]
        answers = [rows for rows in self._endpoint.in_batches(union, asked, 40) if rows.height]
        if not answers:
            return None
        rare = (
            pl.concat(answers)
            .with_columns(holders=pl.len().over("statement"))
            .filter(pl.col("holders") <= _RARE)
        )
        scores = rare.group_by("entity").agg(score=(_POOL / pl.col("holders")).log().sum().round(6))
        self._notes.append(
            "The KB is too large to fetch, so similar peers are among the "
            f"{min(scores.height, _POOL):,} entities that share the most rare statements."
        )
        return _column(scores.sort(-pl.col("score"), "entity").head(_POOL))


def _limited(pattern: str, most: int) -> str:
    """It asks for one more than `most`, to learn whether there are too many."""
    return f"{{ SELECT DISTINCT ?entity {{ {pattern} }} LIMIT {most + 1} }}"


def _column(rows: pl.DataFrame) -> list[str]:
    terms = rows["entity"].drop_nulls().unique().sort() if rows.height else pl.Series()
    return [each for each in terms if is_iri(each)]


def _checksum(*frames: pl.DataFrame) -> str:
    rows = pl.concat(frames).select(pl.all().str.replace("^_:.*", "_:")).sort(pl.all())
    return hashlib.sha256(rows.write_csv().encode()).hexdigest()
