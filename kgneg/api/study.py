"""Runs a plan's queries, and keeps their answers ready for inference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kgneg import checks
from kgneg.api.plan import Plan
from kgneg.errors import QueryError, SourceError, TooManyEntitiesError, UsageError, some
from kgneg.graph import arrays, atomic, namespaces
from kgneg.graph.arrays import Ints
from kgneg.graph.facts import Facts, Memberships
from kgneg.graph.implication import Implications
from kgneg.graph.iris import Minter
from kgneg.graph.memory import TRIPLE, MemoryStore
from kgneg.graph.provenance import Origin
from kgneg.graph.queries import Query
from kgneg.inference.confidence.model import Coverage
from kgneg.inference.engine import Engine
from kgneg.options import DEFAULT_COMPLETENESS, File, InferOptions, Kind, listed
from kgneg.sources.parsed import Focus
from kgneg.sources.reading import Reading, Source
from kgneg.text.layout import counted
from kgneg.text.spelling import fold

NO_FACTS = (
    "The source has no facts: it is empty, or holds only names and identifiers. "
    "Give one that says something about its entities."
)
NO_GROUPS = "A column to peer by is empty, so everyone is a peer."
MEMBERSHIP = ("entity", "property?", "group")
_IS_A = ["type", "class", "instance of", "is a", "isa", "p31"]


@dataclass(frozen=True)
class Findings:
    """All that is needed to write out a ranking."""

    engine: Engine
    chosen: Ints
    """The entities to describe, in order of name."""
    minter: Minter
    peer_tag: str
    part: str
    """Sets the IRIs of its groups apart, if it is one part of a run."""

    @property
    def notes(self) -> list[str]:
        return []

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may overwrite."""
        return []


@dataclass(frozen=True)
class Study(Findings):
    store: MemoryStore
    """Freeing it takes a tenth of a run, which the command line never has to spend."""
    implications: Implications
    reading: Reading
    settings: dict[str, Any]
    """The options as provenance records them: no paths, and a user's queries in full."""
    select: str | None

    @property
    def origins(self) -> list[Origin]:
        return [part.origin for part in self.reading.sources]

    @property
    def notes(self) -> list[str]:
        return self.reading.notes

    @property
    def inputs(self) -> list[Path]:
        return [origin.path for origin in (*self.origins, *self.reading.other_files) if origin.path]

    @classmethod
    def of(
        cls,
        source: "Source | Sequence[Source]",
        options: InferOptions,
        kind: Kind | Sequence[Kind] = "grounded",
        entities: str | Sequence[str] | None = None,
        select: File | None = None,
    ) -> "Study":
        options, kinds = checks.options(options), checks.kinds(kind)
        focus = Focus(list(map(str, listed(entities))), describes_values="conditional" in kinds)
        study = cls._of(Plan(source, options, select, focus), kinds, focus)
        if study.reading.has_everyone:
            return study

        # An endpoint gave only peers. An entity with too few of them is compared with everyone.
        grouped = study.engine.peering.have_groups(study.chosen)
        if grouped.all():
            return study
        try:
            return cls._of(
                Plan(source, options, select, replace(focus, needs_everyone=True)), kinds, focus
            )
        except TooManyEntitiesError:
            if not grouped.any():
                raise
        lonely = study.engine.facts.nodes.shown.gather(study.chosen[~grouped]).to_list()
        study.notes.append(
            f"Left out {some(lonely)}, with too few peers in a KB too large to fetch."
        )
        return replace(study, chosen=study.chosen[grouped])

    @classmethod
    def _of(cls, plan: Plan, kinds: list[Kind], focus: Focus) -> "Study":
        store, reading, options = plan.loaded.store, plan.reading, plan.options
        if focus.describes_values and (cut := [p for p in reading.sources if p.kind == "excerpt"]):
            raise UsageError(
                f"The store has only an excerpt of {cut[0].origin.name}, without the facts of "
                "its values. For conditional negations, infer from that source itself."
            )
        answer = store.start(plan.candidates, TRIPLE)
        groups = _groups(plan)
        facts, implications = _facts(plan, answer.frame())
        facts, count = without_background(facts, plan.loaded.background)
        reading.notes.insert(0, what_was_read(count, len(facts.entities)))
        if plan.loaded.has_graph and not plan.own_candidates:
            facts = _without_identifiers(facts, reading.notes)
        if name := options.get("entity_class"):
            facts = replace(facts, entities=_instances(store, facts, name))
        if not len(facts.entities):
            raise SourceError(NO_FACTS)

        memberships = None if groups is None else _memberships(plan, groups, facts)
        links = plan.link_model.evidence(facts) if plan.link_model else None
        return cls(
            Engine(facts, memberships, options, kinds, _coverage(plan, facts), links),
            _chosen(plan, facts, list(focus.entities)),
            reading.minter,
            plan.peer_tag,
            "",
            store,
            implications,
            reading,
            settings_of(plan),
            plan.select.text if plan.select else None,
        )


def without_background(facts: Facts, background: pl.Series) -> tuple[Facts, int]:
    """Also counts the facts that are not background."""
    if not len(background):
        return facts, len(facts.stated)
    is_behind = facts.nodes.table["term"].is_in(background.implode()).to_numpy()
    facts = replace(facts, entities=facts.entities[~is_behind[facts.entities]])
    return facts, int(np.count_nonzero(facts.is_entity[facts.stated.entity]))


def what_was_read(facts: int, entities: int) -> str:
    return f"Read {counted(facts, 'fact')} about {counted(entities, 'entity', 'entities')}."


def what_was_left_out(identifiers: pl.Series) -> str:
    return f"Left out {some(identifiers.to_list())}, where each value is one entity's own text."


def _coverage(plan: Plan, facts: Facts) -> Coverage:
    sampled = atomic.completeness(facts)
    completeness = plan.options.get("completeness") or sampled or DEFAULT_COMPLETENESS
    if sampled:
        plan.reading.notes.append(
            f"Each list is taken to hold {completeness:.0%} of its true tails (--completeness)."
        )
    return Coverage(completeness, not plan.reading.has_everyone, bool(sampled))


def _groups(plan: Plan) -> pl.DataFrame | None:
    store = plan.loaded.store
    if plan.timelines and not (times := store.select(plan.timelines, MEMBERSHIP)).is_empty():
        return times
    if not plan.peers:
        return None
    groups = store.select(plan.peers, MEMBERSHIP)
    pinned = [found for found in plan.peer_properties if found.value]
    if pinned and not groups["property"].has_nulls():
        is_free = ~pl.col("property").is_in([found.term for found in pinned])
        is_given = [
            (pl.col("property") == f.term) & (pl.col("group").cast(pl.String) == f.value)
            for f in pinned
        ]
        groups = groups.filter(pl.any_horizontal(is_free, *is_given))
    return groups


def _facts(plan: Plan, stated: pl.DataFrame) -> tuple[Facts, Implications]:
    store, chosen, further = plan.loaded.store, None, []
    if plan.own_candidates:
        chosen = store.select(plan.own_candidates, TRIPLE)
        if chosen.is_empty():
            raise QueryError(f"{plan.own_candidates.name} selects nothing. Check its IRIs.")
        further = list(chosen["property"].unique())
    implications = Implications(
        stated,
        store.select(plan.implied, TRIPLE),
        lambda some: store.select(Query.named("facts").bind("property", some), TRIPLE),
        further,
    )
    implied = implications.holders(stated if chosen is None else pl.concat([stated, chosen]))
    implied = pl.concat([implied, *(each.cast(store.term_type) for each in plan.loaded.possible)])
    return Facts.of(plan.glossary, stated, implied, chosen), implications


def _memberships(plan: Plan, answer: pl.DataFrame, facts: Facts) -> Memberships | None:
    memberships = Memberships.of(answer, plan.glossary, facts)
    if not len(memberships.rows) and not plan.peer_properties:
        raise QueryError("Your peers query puts no entity in a group. Check its IRIs.")
    needs_all = plan.options.get("peer_mode") == "shared" and "peers_query" not in plan.options
    one_is_empty = len(memberships.properties) < len(plan.peer_properties)
    if not len(memberships.rows) or (needs_all and one_is_empty):
        plan.reading.notes.append(NO_GROUPS)
        return None
    return memberships


def _without_identifiers(facts: Facts, notes: list[str]) -> Facts:
    identifiers = facts.identifiers()
    if not len(identifiers):
        return facts
    notes.append(what_was_left_out(facts.properties.shown.gather(identifiers)))
    return facts.keeping(
        *(~np.isin(t.property, identifiers) for t in (facts.stated, facts.counted))
    )


def _instances(store: MemoryStore, facts: Facts, name: str) -> Ints:
    says_is_a = (
        (pl.col("term") == namespaces.term("rdf:type"))
        | pl.col("term").str.ends_with("/P31>")
        | fold(pl.coalesce("label", "name")).str.replace_all("_", " ").is_in(_IS_A)
    )
    is_a = facts.properties.table.with_row_index("number").filter(says_is_a)
    typed = facts.stated + facts.implied
    classes = arrays.distinct(typed.value[np.isin(typed.property, is_a["number"].to_numpy())])
    term = facts.nodes.table["term"][facts.nodes.one("class", name, classes, None)]
    query = Query.named("instances").bind("class", [term]).bind("isA", is_a["term"].to_list())
    found = facts.nodes.numbers(store.select(query, ("entity",))["entity"])
    return np.intersect1d(found, facts.entities)


def _chosen(plan: Plan, facts: Facts, names: list[str]) -> Ints:
    if not names and not plan.select:
        return facts.entities
    chosen = facts.nodes.each(
        "entity", pl.Series(list(map(str, names)), dtype=pl.String), facts.entities
    )
    if plan.select:
        if (remote := plan.reading.selected) is not None:
            selected = np.flatnonzero(facts.nodes.table["term"].is_in(remote).to_numpy())
        else:
            answer = plan.loaded.store.select(plan.select, ("entity",))
            selected = facts.nodes.numbers(answer["entity"])
        if not len(described := np.intersect1d(selected, facts.entities)):
            raise QueryError(f"{plan.select.name} selects no entity with facts. Check its IRIs.")
        chosen = np.append(chosen, described)
    return arrays.distinct(chosen)


def settings_of(plan: Plan) -> dict[str, Any]:
    settings: dict[str, Any] = dict(plan.options, base_iri=plan.reading.base_iri)
    for name, query in (("peers_query", plan.peers), ("candidates_query", plan.own_candidates)):
        if name in settings and query:
            settings[name] = query.text
    for name in ("labels", "cache", "max_entities"):  # origins, or no part of the method
        settings.pop(name, None)
    if plan.link_model:
        settings["link_model"] = plan.link_model.origin.sha256
    if "mapping" in settings:
        settings["mapping"] = {header: term for header, _, term in plan.loaded.columns if term}
    if "peer_by" in settings:
        settings["peer_by"] = [
            "=".join(term.strip("<>") for term in (found.term, *listed(found.value)))
            for found in plan.peer_properties
        ]
    return settings
