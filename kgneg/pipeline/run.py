"""The steps of a run, in order.

1. Read the sources.
2. Merge them into one graph, and query it one partition at a time.
3. Number the answers, and add what they imply. From here on, facts are integer arrays.
4. Ask which groups the entities are in.
5. Count the statements, and learn their confidence.
6. Rank each entity's candidates, one batch of entities at a time.

The executor runs the partitions of 2 and 4 and the batches of 6, on threads or on a cluster.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kgneg.errors import SourceError, TooManyEntitiesError, UsageError, some
from kgneg.graph import arrays
from kgneg.graph.arrays import Ints
from kgneg.graph.facts import Facts
from kgneg.graph.provenance import Origin, Run
from kgneg.graph.queries import Query
from kgneg.inference.engine import Engine
from kgneg.inference.salience.policy import ORIGINAL
from kgneg.options import File, ReadOptions, listed
from kgneg.parallel import Executor, Threads
from kgneg.pipeline import coverage, grouping, lookup, matching, querying, recipes, verdicts
from kgneg.pipeline.results import Inferred
from kgneg.pipeline.settings import RankSettings, Settings, UserQueries
from kgneg.sources.reading import Reading, Source, read
from kgneg.sources.settings import SourceSettings
from kgneg.store.folder import State
from kgneg.store.inputs import source_files
from kgneg.store.verdicts import VerdictLog

THREADS = Threads()


@dataclass(frozen=True)
class Prepared:
    """A run before its ranking: all that `infer`, `gaps`, `score` and `evaluate` share."""

    settings: Settings
    reading: Reading
    engine: Engine
    entities: Ints
    """Those to describe, in order of name."""
    properties: list[str]
    """The terms of the properties that the run is narrowed to, if it is."""
    method: dict[str, Any]
    """The options as provenance records them: no paths, and a user's queries in full."""
    peer_tag: str
    queries: list[Query]
    notes: list[str]
    verdicts: VerdictLog

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may overwrite."""
        model, own = self.settings.confidence.link_model, vars(self.settings.queries).values()
        further = [model.origin.path if model else None, *(query.path for query in own if query)]
        return [*self.reading.inputs, *filter(None, further)]


def infer(
    source: "Source | Sequence[Source]",
    settings: Settings,
    ranking: RankSettings,
    store: File | None = None,
    executor: Executor = THREADS,
) -> tuple[Prepared, Inferred]:
    """All the steps. A `store` is locked before the first, and keeps the sources and the run."""
    if store is None:
        prepared = prepare(source, settings, executor)
        # Only a store needs the tables' cells from here on.
        sources = [
            replace(s, frames={}) if s.kind == "table" else s for s in prepared.reading.sources
        ]
        prepared = replace(prepared, reading=replace(prepared.reading, sources=sources))
        return prepared, rank(prepared, ranking, executor)

    from kgneg.pipeline import storing

    with storing.editing(store) as edit:
        based = replace(settings.sources, base_iri=edit.with_base(settings.sources.base_iri))
        prepared = prepare(source, replace(settings, sources=based), executor, [store])
        inferred = rank(prepared, ranking, executor)
        recipe = recipes.of_run(source, settings, ranking, Path(store))
        edit = storing.with_run(edit, prepared.reading, based, inferred, recipe)
        notes = storing.commit(edit, inferred.run.id)
    protected = [*prepared.reading.other_files, *source_files(State.open(Path(store)))]
    reading = replace(prepared.reading, other_files=protected)
    return replace(prepared, reading=reading, notes=[*prepared.notes, *notes]), inferred


def prepare(
    source: "Source | Sequence[Source]",
    settings: Settings,
    executor: Executor = THREADS,
    stores: Sequence[object] = (),
) -> Prepared:
    """Steps 1 to 4. The engine does step 5 when it is first asked.

    It heeds the verdicts of any store among the sources, and of further `stores`.
    """
    reading = read(source, settings.sources, settings.focus)
    log = verdicts.in_stores(*listed(source), *stores)
    prepared = _prepare(reading, settings, log, executor)
    if prepared.reading.has_everyone:
        return prepared

    # An endpoint gave only peers. An entity with too few of them is compared with everyone.
    has_peers = prepared.engine.peering.have_groups(prepared.entities)
    if has_peers.all():
        return prepared
    try:
        everyone = read(source, settings.sources, replace(settings.focus, needs_everyone=True))
    except TooManyEntitiesError:
        if not has_peers.any():
            raise
        names = some(
            prepared.engine.facts.nodes.shown.gather(prepared.entities[~has_peers]).to_list()
        )
        note = f"Left out {names}, with too few peers in a KB too large to fetch."
        return replace(
            prepared, entities=prepared.entities[has_peers], notes=[*prepared.notes, note]
        )
    return _prepare(everyone, settings, log, executor)


def rank(prepared: Prepared, settings: RankSettings, executor: Executor = THREADS) -> Inferred:
    """Steps 5 and 6."""
    policy = settings.policy(prepared.settings.peers)
    engine, select = (
        replace(prepared.engine, policy=policy),
        prepared.settings.queries.selection,
    )
    threshold = settings.threshold(engine.coverage.has_sampled_cells)
    judged = (
        verdicts.JudgedStatements.of(prepared.verdicts, engine) if prepared.verdicts.size else None
    )
    ranking = engine.negations(
        prepared.entities,
        settings.k,
        threshold,
        judged.are_unrefuted if judged else None,
        executor,
    )
    if judged:  # ranges and asserted negations pass no filter
        ranking = ranking[
            np.flatnonzero(judged.are_unrefuted(ranking.narrow.entity, ranking.narrow.statement))
        ]

    method = prepared.method | {
        "min_confidence": threshold,
        "kind": list(engine.kinds),
        "drop_trivial": policy.drop_trivial,
    }
    method |= {
        name: value for name, value in vars(policy).items() if value != getattr(ORIGINAL, name)
    }
    scope = {
        "k": int(settings.k),
        "entities": list(prepared.settings.scope.entities),
        "select": select and select.text,
        "top": settings.top,
    }
    run = Run(prepared.reading.origins, method, {name: v for name, v in scope.items() if v})
    ranks = arrays.places(ranking.narrow.entity).astype(np.int32) + 1
    inferred = Inferred(engine, prepared.entities, ranking, ranks, run, prepared.reading.minter)
    inferred = replace(inferred, verdicts=judged.rows if judged else None)
    return inferred.best(settings.top) if settings.top else inferred


def read_facts(source: "Source | Sequence[Source]", options: ReadOptions) -> tuple[Facts, Reading]:
    """Steps 1 to 3: the facts that inference would see, and how they were read."""
    reading = read(source, SourceSettings.of(options))
    facts, notes = querying.number(querying.query(reading, UserQueries(), THREADS), None)
    _require_facts(facts)
    return facts, replace(reading, notes=[notes[0], *reading.notes, *notes[1:]])


def _prepare(reading: Reading, settings: Settings, log: VerdictLog, executor: Executor) -> Prepared:
    scope, own = settings.scope, settings.queries
    _require_values_described(reading, settings)
    queried = querying.query(
        reading, own, executor, peers_of=partial(grouping.early_query, settings)
    )
    refuted = verdicts.refuted_triples(log, queried)
    facts, (summary, *fact_notes) = querying.number(queried, own.candidates, refuted)
    references = []
    if sources := settings.confidence.reference:
        matched = matching.read_matched(sources, settings.sources, reading, facts)
        facts, note = matching.with_reference(matched, facts, queried, own, refuted)
        reading = replace(reading, other_files=[*reading.other_files, *matched.reading.inputs])
        references, fact_notes = matched.reading.origins, [*fact_notes, note]
    if scope.entity_class:
        facts = replace(facts, entities=lookup.instances(scope.entity_class, facts))
    _require_facts(facts)

    groups = grouping.group_queries(settings, queried)
    memberships, group_notes = grouping.memberships(groups, settings, queried, facts)
    named = [each for name in scope.properties for each in lookup.properties(name, queried)]
    narrowed = lookup.property_numbers(named, facts) if named else None
    if narrowed is not None:
        facts = replace(facts, counted=facts.counted[np.isin(facts.counted.property, narrowed)])

    declared, coverage_notes = coverage.declared(settings.confidence, reading, queried, facts)
    facts, declared, verdict_notes = verdicts.applied(log, facts, declared)
    link_model = settings.confidence.link_model
    links = link_model.evidence(facts) if link_model else None
    asked = (groups.timelines, groups.peers, own.candidates, *queried.asked, own.selection)
    return Prepared(
        settings,
        reading,
        Engine(facts, memberships, settings.peers, scope.kinds, declared, links, narrowed),
        lookup.entities(settings, reading, queried, facts),
        terms := sorted({each.term for each in named}),
        _method(settings, reading, queried, groups, references)
        | ({"properties": terms} if terms else {}),
        groups.tag,
        [query for query in asked if query],
        [summary, *reading.notes, *fact_notes, *group_notes, *coverage_notes, *verdict_notes],
        log,
    )


def _require_values_described(reading: Reading, settings: Settings) -> None:
    excerpts = [source.origin.name for source in reading.sources if source.kind == "excerpt"]
    if excerpts and "conditional" in settings.scope.kinds:
        raise UsageError(
            f"The store has only an excerpt of {excerpts[0]}, without the facts of "
            "its values. For conditional negations, infer from that source itself."
        )


def _require_facts(facts: Facts) -> None:
    if not len(facts.entities):
        raise SourceError(
            "The source has no facts: it is empty, or holds only names and identifiers. "
            "Give one that says something about its entities."
        )


def _method(
    settings: Settings,
    reading: Reading,
    queried: querying.Queried,
    groups: grouping.GroupQueries,
    references: list[Origin],
) -> dict[str, Any]:
    """Negations' IRIs depend on this, so the same options must always be recorded the same way."""
    link_model, candidates = settings.confidence.link_model, settings.queries.candidates
    overall, shares = settings.confidence.completeness, settings.confidence.by_property
    sheets = settings.sources.table.sheet
    resolved = {
        "peers_query": groups.peers and groups.peers.text,
        "candidates_query": candidates and candidates.text,
        "link_model": link_model and link_model.origin.sha256,
        "reference": [origin.sha256 for origin in references],
        "completeness": [*listed(overall), *(f"{name}={share}" for name, share in shares)]
        if shares
        else overall,
        "sheet": sheets[0] if len(sheets) == 1 else sheets,
        "mapping": {c.header: c.term for c in queried.merged.columns if c.term},
        "peer_by": [
            "=".join(term.strip("<>") for term in (each.term, *listed(each.value)))
            for each in groups.properties
        ],
    }
    unrecorded = ("labels", "cache", "max_entities")  # origins, or no part of the method
    given = {
        name: resolved.get(name, v) for name, v in settings.given.items() if name not in unrecorded
    }
    return given | {"base_iri": reading.base_iri}
