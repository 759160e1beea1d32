"""Facts in, rankings out: the parts of inference put together."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from kgneg import parallel, progress
from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Floats, Ints, Sets
from kgneg.graph.facts import Facts, Memberships
from kgneg.graph.terms import Terms
from kgneg.inference.asserted import with_asserted
from kgneg.inference.confidence.fitting import fit
from kgneg.inference.confidence.linked import Links
from kgneg.inference.confidence.model import Coverage, GapModel
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.scorer import Scorer
from kgneg.inference.peers.best import BestGroup
from kgneg.inference.peers.embedded import Embedded
from kgneg.inference.peers.groups import Groups
from kgneg.inference.peers.nearest import Nearest
from kgneg.inference.peers.peering import Candidates, Peering
from kgneg.inference.peers.previous import Previous
from kgneg.inference.peers.scale import Scale
from kgneg.inference.peers.settings import PeerSettings
from kgneg.inference.peers.shared import SharedValue
from kgneg.inference.peers.similar import Similar
from kgneg.inference.ranking import Filter, Judge, Ranker, Ranking
from kgneg.inference.salience.policy import ORIGINAL, RankingPolicy
from kgneg.inference.salience.ranges import ValueRanges, exact_values
from kgneg.inference.salience.score import Salience
from kgneg.inference.salience.triviality import Triviality
from kgneg.inference.salience.variety import Variety
from kgneg.inference.statements import CONDITIONAL, NONE, UNIVERSAL, Statements
from kgneg.options import Kind
from kgneg.parallel import Executor, Threads

NEIGHBOURS, PREDECESSORS = 30, 100
GAP_CANDIDATES = 30
"""How many of each entity's candidates are searched for gaps, beyond the k asked for."""
_GAP_CANDIDATES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Engine:
    facts: Facts
    memberships: Memberships | None
    peers: PeerSettings
    kinds: Collection[Kind]
    coverage: Coverage
    links: Links | None = None
    properties: Ints | None = None
    """If given, only these are negated."""
    policy: RankingPolicy = ORIGINAL

    @cached_property
    def statements(self) -> Statements:
        """Without trivial ones, ranges stand in place of exact numbers and dates."""
        found, stated = Statements.of(self.facts, self.kinds), self.profiles.held
        if found.held.width == stated.width and all(
            map(
                np.array_equal, (found.held.starts, found.held.items), (stated.starts, stated.items)
            )
        ):
            found = replace(found, held=stated)  # usually so, and one copy is enough
        if not self.policy.drop_trivial:
            return found
        last = np.where(found.kind == CONDITIONAL, found.condition, found.property)
        is_exact = np.append(self._is_exact, False)[self.profiles.statement(last, found.value)]
        return self.ranges.added_to(found, is_exact & (found.kind != UNIVERSAL))

    @cached_property
    def _is_exact(self) -> Bools:
        return exact_values(self.facts, self.profiles)

    @cached_property
    def ranges(self) -> ValueRanges:
        if not self.policy.drop_trivial or "grounded" not in self.kinds:
            return ValueRanges.none(len(self.facts.nodes))
        wanted = np.flatnonzero(np.bincount(self.facts.counted.property))
        return ValueRanges.of(self.facts, self.profiles, self._is_exact, wanted)

    @cached_property
    def values(self) -> Terms:
        """What a statement's value is a number of: the nodes, and then the ranges."""
        nodes = self.facts.nodes
        return replace(nodes, table=pl.concat([nodes.table, self.ranges.terms()], how="diagonal"))

    def are_ranges(self, statements: Ints) -> Bools:
        return statements >= len(self.statements) - len(self.ranges)

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles(self.facts)

    @cached_property
    def model(self) -> GapModel:
        return fit(self.facts, self.profiles, self.coverage, self.links)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.model, self.facts, self.statements)

    @cached_property
    def peering(self) -> Peering:
        peering = self._peering()
        peering.min_support = self.policy.min_support
        return peering

    def _peering(self) -> Peering:
        entities, held, nodes = self.facts.entities, self.statements.held, len(self.facts.nodes)
        mode, count = self.peers.peer_mode, self.peers.neighbours
        if mode == "similar":
            return Similar(entities, held, self.profiles.named_statements(), count or NEIGHBOURS)
        if mode == "embedding" and self.links:
            return Embedded(entities, held, self.links.vectors(), count or NEIGHBOURS)
        if self.memberships is None:
            return Peering(entities, held)
        if mode == "shared":
            return SharedValue(entities, held, Groups.by_all_properties(self.memberships, nodes))
        if mode == "best":
            return BestGroup(entities, held, Groups.by_any_property(self.memberships, nodes))
        scale = Scale.of(self.memberships, nodes, self.peers)
        if mode == "nearest":
            return Nearest(entities, held, scale, count or NEIGHBOURS)
        return Previous(entities, held, scale, count or PREDECESSORS)

    def negations(
        self,
        entities: Ints,
        k: int,
        min_confidence: float,
        also: Filter | None = None,
        executor: Executor = Threads(),  # noqa: B008  (it is frozen)
    ) -> Ranking:
        """`also` is a further test that candidates must pass."""
        ranker = self._ranker(k, min_confidence, also, self.policy)
        return with_asserted(ranker.rank(entities, executor), *self.asserted(entities), ranker)

    def _ranker(
        self, k: int, min_confidence: float, also: Filter | None, policy: RankingPolicy
    ) -> Ranker:
        with progress.step("Grouping peers and learning confidence"):
            statements = self.statements
            peering, _ = parallel.run(partial(getattr, self), ("peering", "scorer"))
            parts = statements, self.profiles, peering.holders
            is_trivial = Triviality.of(*parts) if policy.drop_trivial else None
            return Ranker(
                peering,
                k,
                partial(self._allowed, also, is_trivial),
                partial(self._judge, min_confidence),
                Salience.of(*parts, self.facts.nodes),
                Variety.of(statements, peering.holders) if policy.rank == "salience" else None,
                policy.min_frequency,
            )

    def _allowed(
        self, also: Filter | None, is_trivial: Triviality | None, rows: Candidates
    ) -> Bools:
        allowed = ~is_trivial(rows) if is_trivial else np.ones(len(rows), dtype=bool)
        is_range, first_range = (
            self.are_ranges(rows.statement),
            len(self.statements) - len(self.ranges),
        )
        at = np.flatnonzero(allowed & is_range)
        allowed[at] = self.ranges.lacked.contains(rows.entity[at], rows.statement[at] - first_range)

        at = np.flatnonzero(allowed & ~is_range)
        entities, statements = rows.entity[at], rows.statement[at]
        absent = self.statements.are_absent(entities, statements)
        if len(self.facts.unknown):  # it may be any value
            absent &= ~self._unknown_cells.contains(entities, self.statements.property[statements])
        allowed[at] = absent & also(entities, statements) if also else absent
        return allowed

    def _judge(self, min_confidence: float) -> Judge:
        """A range is as surely false as its entity's own value is right."""
        judge = self.scorer.judge(min_confidence)

        def with_ranges(entities: Ints, statements: Ints) -> tuple[Floats, Bools]:
            confidence, accepted = np.ones(len(entities)), np.ones(len(entities), dtype=bool)
            if (others := ~self.are_ranges(statements)).any():
                confidence[others], accepted[others] = judge(entities[others], statements[others])
            return confidence, accepted

        return with_ranges if len(self.ranges) else judge

    @cached_property
    def _unknown_cells(self) -> Sets:
        return self.facts.cells_of(self.facts.unknown)

    def asserted(self, entities: Ints) -> tuple[Ints, Ints]:
        """Entities beside the universal statements that the source says they lack."""
        if "universal" not in self.kinds or not self.can_assert:
            return entities[:0], entities[:0]
        cells = self.facts.cells_of(self.facts.asserted)
        entity, statement = cells.rows, self.statements.find(UNIVERSAL, cells.items, NONE, NONE)
        stands = np.isin(entity, entities) & self.statements.are_absent(entity, statement)
        if self.properties is not None:
            stands &= np.isin(cells.items, self.properties)
        return entity[stands], statement[stands]

    @property
    def can_assert(self) -> bool:
        return bool(len(self.facts.asserted))

    def are_asserted(self, entities: Ints, statements: Ints) -> Bools:
        """Whether the source itself says that the entity has no value for the property."""
        if not self.can_assert:
            return np.zeros(len(entities), dtype=bool)
        properties = self.statements.property[statements]
        is_empty = self.profiles.known_empty.contains(entities, properties)
        return is_empty & ~self.profiles.have_value(entities, properties)

    def gaps(self, entities: Ints, k: int, min_probability: float) -> Ranking:
        """Up to k candidates of each entity, the least confident first."""
        parts, searched = [], k + GAP_CANDIDATES
        ranker, ordered = (
            self._ranker(searched, 0, None, ORIGINAL),
            self.peering.batch_order(entities),
        )
        for batch in arrays.batches(np.full(len(ordered), searched), _GAP_CANDIDATES_AT_ONCE):
            found = ranker.rank(ordered[batch], Threads())
            best = np.flatnonzero(
                (np.round(1 - found.confidence, 9) > min_probability) | (min_probability == 0)
            )
            best = best[np.lexsort((found.confidence[best], found.rows.entity[best]))]
            parts.append(found[best[arrays.places(found.rows.entity[best]) < k]])
        found = Ranking.joined(parts)
        return found[np.lexsort((found.rows.entity, found.confidence))]

    def have_other_values(self, entities: Ints, statements: Ints) -> Bools:
        return self.profiles.have_value(entities, self.statements.property[statements])
