"""Facts in, rankings out: the parts of inference put together."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from kgneg import parallel, progress
from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Floats, Ints, Sets
from kgneg.graph.facts import Facts, Memberships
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
from kgneg.inference.ranking import Filter, Ranker, Ranking
from kgneg.inference.statements import GROUNDED, NONE, UNIVERSAL, Statements
from kgneg.options import Kind
from kgneg.parallel import Executor, Threads

NEIGHBOURS, PREDECESSORS = 30, 100
SINGLE_VALUED = 0.98
"""A property is single-valued if this share of its holders have one value."""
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

    @cached_property
    def statements(self) -> Statements:
        return Statements.of(self.facts, self.kinds)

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
        with progress.step("Grouping peers and learning confidence"):
            _ = self.statements, self.profiles  # both threads need these
            peering, scorer = parallel.run(partial(getattr, self), ("peering", "scorer"))
        ranker = Ranker(
            peering, k, partial(self._allowed, also), partial(scorer.judge, min_confidence)
        )
        return with_asserted(ranker.rank(entities, executor), *self.asserted(entities), peering, k)

    def _allowed(self, also: Filter | None, entities: Ints, statements: Ints) -> Bools:
        absent = self.statements.are_absent(entities, statements)
        if len(self.facts.unknown):  # it may be any value
            absent &= ~self._unknown_cells.contains(entities, self.statements.property[statements])
        return absent & also(entities, statements) if also else absent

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

    def gaps(self, entities: Ints, k: int, min_probability: float) -> tuple[Candidates, Floats]:
        """Up to k candidates of each entity, with their confidence, the least confident first."""
        parts, confidences, searched = [], [], k + GAP_CANDIDATES
        ordered = self.peering.batch_order(entities)
        for batch in arrays.batches(np.full(len(ordered), searched), _GAP_CANDIDATES_AT_ONCE):
            found = self.negations(ordered[batch], searched, 0)
            best = np.lexsort((found.confidence, found.rows.entity))
            best = best[arrays.places(found.rows.entity) < k]
            best = best[np.round(1 - found.confidence[best], 9) >= min_probability]
            parts.append(found.rows[best])
            confidences.append(found.confidence[best])
        rows, confidence = Candidates.joined(parts), np.concatenate(confidences)
        likeliest = np.lexsort((rows.entity, confidence))
        return rows[likeliest], confidence[likeliest]

    def have_other_values(self, entities: Ints, statements: Ints) -> Bools:
        return self.profiles.have_value(entities, self.statements.property[statements])

    def are_not_trivial(self, entities: Ints, statements: Ints) -> Bools:
        """False for "not born in Paris", said of someone born in Rome."""
        single = self.profiles.crowded <= (1 - SINGLE_VALUED) * self.profiles.filled
        exclusive = single[self.statements.property[statements]]
        exclusive &= self.statements.kind[statements] == GROUNDED
        return ~(exclusive & self.have_other_values(entities, statements))
