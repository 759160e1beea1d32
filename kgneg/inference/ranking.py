"""Takes each entity's best candidates, passing over the probable gaps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Floats, Ints
from kgneg.inference.peers.peering import Candidates, Peering
from kgneg.parallel import Executor

MAX_WITHHELD = 500
"""The search for an entity's negations ends when this many have been withheld."""
_BATCH_SIZES, _FEWEST_BATCHES = (50_000, 1_000_000), 4
"""In candidates. Large batches repeat less work; several keep the cores busy."""

Filter = Callable[[Ints, Ints], Bools]
"""Whether each (entity, statement) may be a candidate."""
Judge = Callable[[Ints, Ints], tuple[Floats, Bools]]
"""The confidence in negating each (entity, statement), and whether that is enough."""


@dataclass(frozen=True)
class Ranking:
    rows: Candidates
    """In order of entity, then of rank."""
    confidence: Floats
    withheld: int
    """How many candidates were passed over for a lower one, or for none."""

    @property
    def rank(self) -> Ints:
        return arrays.places(self.rows.entity) + 1

    @classmethod
    def joined(cls, parts: Sequence["Ranking"]) -> "Ranking":
        """A column at a time, since a run's ranking is its largest array."""
        entity = np.concatenate([np.arange(0), *(part.rows.entity for part in parts)])
        by_entity = arrays.order(entity)
        columns = (
            np.concatenate([entity[:0], *(getattr(part.rows, field.name) for part in parts)])[
                by_entity
            ]
            for field in fields(Candidates)
        )
        confidence = np.concatenate([np.zeros(0), *(part.confidence for part in parts)])[by_entity]
        return cls(Candidates(*columns), confidence, sum(part.withheld for part in parts))


@dataclass(frozen=True)
class Ranker:
    peering: Peering
    k: int
    allowed: Filter
    new_judge: Callable[[], Judge]

    def rank(self, entities: Ints, executor: Executor) -> Ranking:
        """Looks deeper, in rounds, for entities whose own or withheld statements fill the top."""
        held, parts = self.peering.held, list[Ranking]()
        depth = (
            min(self.k, held.width) + 2 + int(held.sizes[entities].sum()) // max(len(entities), 1)
        )
        while len(entities):
            entities = self.peering.batch_order(entities)
            size = int(np.clip(len(entities) * depth // _FEWEST_BATCHES, *_BATCH_SIZES))
            batches = arrays.batches(np.full(len(entities), depth), size)
            tasks = [(entities[batch], depth) for batch in batches]
            settled, unsettled = zip(*executor.map("Ranking", self._attempt, tasks), strict=True)
            parts += settled
            entities, depth = np.concatenate(unsettled), 3 * depth
        return Ranking.joined(parts)

    def _attempt(self, task: tuple[Ints, int]) -> tuple[Ranking, Ints]:
        """The ranking that the first `depth` statements settle, and the other entities."""
        (entities, depth), held = task, self.peering.held
        rows, more = self.peering.propose(entities, depth)
        rows = rows[self.allowed(rows.entity, rows.statement) & (rows.support > 0)]
        k = min(self.k, max(held.width, 1))
        return _choose(rows, entities[more], k, self.new_judge(), len(held))


def _choose(
    rows: Candidates, with_more: Ints, k: int, judge: Judge, nodes: int
) -> tuple[Ranking, Ints]:
    """The ranking of the entities that these candidates settle, and the other entities."""
    place, entity = arrays.places(rows.entity), rows.entity
    confidence, accepted = np.zeros(len(rows)), np.zeros(len(rows), dtype=bool)
    taken, withheld = np.zeros((2, nodes), dtype=np.int64)

    # Judging is the costly step, so each pass judges no more than could still be taken.
    waiting = np.arange(len(rows))
    while len(waiting):
        owner = entity[waiting]
        due = place[waiting] < k + withheld[owner]
        now = waiting[due]
        confidence[now], accepted[now] = judge(entity[now], rows.statement[now])
        np.add.at(taken, entity[now[accepted[now]]], 1)
        np.add.at(withheld, entity[now[~accepted[now]]], 1)
        waiting = waiting[~due & (taken[owner] < k) & (withheld[owner] < MAX_WITHHELD)]

    short = with_more[(taken[with_more] < k) & (withheld[with_more] < MAX_WITHHELD)]
    taken[short] = withheld[short] = 0
    chosen = accepted & (taken[entity] > 0)
    narrow = Candidates(*(column[chosen].astype(np.int32) for column in vars(rows).values()))
    return Ranking(narrow, confidence[chosen], int(withheld.sum())), short
