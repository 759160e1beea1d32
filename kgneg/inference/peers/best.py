"""Each of an entity's groups apart. A statement counts in the group where it is most frequent."""

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Ints, Sets
from kgneg.inference.peers.counts import Counts
from kgneg.inference.peers.groups import Groups
from kgneg.inference.peers.peering import MIN_GROUP, Candidates, Peering, Roster


class BestGroup(Peering):
    def __init__(self, entities: Ints, held: Sets, groups: Groups) -> None:
        super().__init__(entities, held)
        self._groups, self._counts = groups, Counts.of(groups.members, held)
        every = groups.of_entity
        large = groups.members.sizes[every.items] >= MIN_GROUP
        self._groups_of = Sets.of(every.rows[large], every.items[large], len(every), every.width)

    def have_groups(self, entities: Ints) -> Bools:
        return self._groups_of.sizes[entities] > 0

    def _propose(self, entities: Ints, depth: int) -> tuple[Candidates, Bools]:
        owner, groups = self._groups_of.expand(entities)
        longer = arrays.sums(owner, self._counts.sizes[groups] > depth, len(entities)) > 0
        at, statement, support = self._counts.top(groups, depth)
        owner, group = owner[at], groups[at]
        peers = self._groups.members.sizes[group]
        _, worse = np.unique(-support / peers, return_inverse=True)

        # On equal frequency the larger group, which comes first, speaks for the statement.
        best = arrays.order(owner, statement, worse)
        best = best[arrays.firsts(owner[best] * self.held.width + statement[best])]
        best = best[arrays.order(owner[best], worse[best])]
        more = longer | (np.bincount(owner[best], minlength=len(entities)) > depth)
        best = best[arrays.places(owner[best]) < depth]
        return Candidates(entities[owner], statement, support, peers, group)[best], more

    def exhausted(self, rare: Candidates, min_frequency: float) -> Ints:
        return rare.entity[rare.support < min_frequency * rare.peers]

    def _members(self, group: int, peers: int) -> Ints:
        return self._groups.members[group]

    def _roster(self, groups: Ints, peers: Ints) -> Roster:
        return Roster.of(self._groups.members.expand(groups))

    def _describe(self, groups: Ints) -> pl.Series:
        return self._groups.describe(np.arange(len(groups)), groups)
