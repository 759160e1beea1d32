"""Takes each entity's best candidates, passing over the probable gaps.

1. The peering proposes each entity's most frequent statements, down to some depth.
2. Those that are true of it, or trivial, are dropped. For salience, the rest are ordered by the
   score that they would have at a confidence of 1.
3. They are given a confidence in that order, until no later one could be among the best k.
4. An entity whose list may go on below the depth is tried again, three times as deep.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Floats, Ints
from kgneg.inference.peers.peering import Candidates, Peering
from kgneg.inference.salience.score import PLACES, Salience, descending, salience
from kgneg.inference.salience.variety import Variety
from kgneg.parallel import Executor

MAX_WITHHELD = 500
"""The search for an entity's negations ends when this many have been withheld."""
_BATCH_SIZES, _FEWEST_BATCHES = (50_000, 500_000), 4
"""In candidates. Large batches repeat less work; several keep the cores busy."""
_DEPTH_FOR_SALIENCE = 6
"""Salience needs every candidate, so its first round looks this many times as deep."""

Filter = Callable[[Ints, Ints], Bools]
"""Whether each (entity, statement) may be a candidate."""
Judge = Callable[[Ints, Ints], tuple[Floats, Bools]]
"""The confidence in negating each (entity, statement), and whether that is enough."""


@dataclass(frozen=True)
class Ranking:
    """It is a run's largest array, so it is kept in 32 bits, and widened only where it is used."""

    narrow: Candidates
    scores: NDArray[np.float32]
    """The confidence and the salience, of shape (rows, 2)."""
    withheld: int
    """How many candidates were passed over for a lower one, or for none."""

    @classmethod
    def of(cls, rows: Candidates, confidence: Floats, score: Floats, withheld: int) -> "Ranking":
        narrow = Candidates(*(column.astype(np.int32) for column in vars(rows).values()))
        return cls(narrow, np.stack([confidence, score], axis=1, dtype=np.float32), withheld)

    @classmethod
    def joined(cls, parts: Sequence["Ranking"]) -> "Ranking":
        """In order of entity. Each part has an entity's rows in order of rank."""
        parts = parts or [cls.of(Candidates.joined([]), np.zeros(0), np.zeros(0), 0)]
        by_entity = arrays.order(np.concatenate([part.narrow.entity for part in parts]))
        columns = zip(*((*vars(part.narrow).values(), part.scores) for part in parts), strict=True)
        *rows, scores = (np.concatenate(pieces).take(by_entity, axis=0) for pieces in columns)
        return cls(Candidates(*rows), scores, sum(part.withheld for part in parts))

    def __len__(self) -> int:
        return len(self.narrow)

    def __getitem__(self, chosen: Ints | slice) -> "Ranking":
        return Ranking(self.narrow[chosen], self.scores[chosen], self.withheld)

    @cached_property
    def rows(self) -> Candidates:
        return Candidates(*(column.astype(np.int64) for column in vars(self.narrow).values()))

    @cached_property
    def confidence(self) -> Floats:
        return self.scores[:, 0].astype(np.float64).round(PLACES)

    @cached_property
    def salience(self) -> Floats:
        return self.scores[:, 1].astype(np.float64).round(PLACES)


@dataclass(frozen=True)
class Ranker:
    peering: Peering
    k: int
    allowed: Callable[[Candidates], Bools]
    new_judge: Callable[[], Judge]
    salience: Salience
    variety: Variety | None
    """Given if the order is by salience, and not the peering's."""
    min_frequency: float

    def rank(self, entities: Ints, executor: Executor) -> Ranking:
        held, parts = self.peering.held, list[Ranking]()
        own = int(held.sizes[entities].sum()) // max(len(entities), 1)
        depth = (
            _DEPTH_FOR_SALIENCE * (own + 2) if self.variety else min(self.k, held.width) + 2 + own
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
        (entities, depth), peering = task, self.peering
        k, nodes = min(self.k, max(peering.held.width, 1)), len(peering.held)
        rows, more = peering.propose(entities, depth)
        is_frequent = rows.support >= np.maximum(
            peering.min_support, self.min_frequency * rows.peers
        )
        may_go_on = np.zeros(nodes, dtype=bool)
        may_go_on[entities[more]] = True
        may_go_on[peering.exhausted(rows[~is_frequent], self.min_frequency)] = False
        if self.variety:
            is_frequent &= ~may_go_on[rows.entity]
        rows = rows[is_frequent]
        rows, judge = rows[self.allowed(rows)], self.new_judge()

        if self.variety:
            rows, bound = self.variety.varied(rows, self.salience.bound(rows))
            confidence, accepted, withheld = _judge_first(rows, k, judge, nodes)
            chosen, score = _most_salient(rows, bound, confidence, accepted, k, judge, nodes)
            unsettled = np.flatnonzero(may_go_on)
        else:
            confidence, accepted, withheld = _judge_first(rows, k, judge, nodes)
            may_go_on &= (np.bincount(rows.entity[accepted], minlength=nodes) < k) & (
                withheld < MAX_WITHHELD
            )
            chosen, unsettled = (
                np.flatnonzero(accepted & ~may_go_on[rows.entity]),
                np.flatnonzero(may_go_on),
            )
            score = salience(self.salience.bound(rows[chosen]), confidence[chosen])
        passed_over = int(withheld[~may_go_on].sum())
        return Ranking.of(rows[chosen], confidence[chosen], score, passed_over), unsettled


def _judge_first(rows: Candidates, k: int, judge: Judge, nodes: int) -> tuple[Floats, Bools, Ints]:
    """Judges each entity's rows until k are accepted. The others' confidence stays NaN.

    The last result is how many each node had withheld.
    """
    place, entity = arrays.places(rows.entity), rows.entity
    confidence, accepted = np.full(len(rows), np.nan), np.zeros(len(rows), dtype=bool)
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
    return confidence, accepted, withheld


def _most_salient(
    rows: Candidates,
    bound: Floats,
    confidence: Floats,
    accepted: Bools,
    k: int,
    judge: Judge,
    nodes: int,
) -> tuple[Ints, Floats]:
    """The best k rows of each entity, with their salience. It fills in the rivals' `confidence`."""
    lowest = np.full(nodes, np.inf)
    np.minimum.at(lowest, rows.entity[accepted], salience(bound, confidence)[accepted])
    rivals = np.flatnonzero(np.isnan(confidence) & (bound > lowest[rows.entity]))
    if len(rivals):
        confidence[rivals], accepted[rivals] = judge(rows.entity[rivals], rows.statement[rivals])
    chosen = np.flatnonzero(accepted)
    score = salience(bound[chosen], confidence[chosen])
    best = descending(rows.entity[chosen], score)
    best = best[arrays.places(rows.entity[chosen[best]]) < k]
    return chosen[best], score[best]
