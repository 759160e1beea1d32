"""Peerings in which each entity has a short list of peers of its own."""

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Ints, Sets
from kgneg.inference.peers.counts import Counts
from kgneg.inference.peers.peering import MIN_GROUP, Candidates, Peering, Roster

_PEERS_AT_ONCE = 200_000


class Neighbours(Peering):
    """The group is the entity and its neighbours. Its number is the entity's."""

    def neighbours(self, entities: Ints) -> Ints:
        """A row for each entity: its neighbours, nearest first, then -1s."""
        raise NotImplementedError

    def have_groups(self, entities: Ints) -> Bools:
        found: Bools = (self.neighbours(entities) >= 0).sum(axis=1) + 1 >= MIN_GROUP
        return found

    def _propose(self, entities: Ints, depth: int) -> tuple[Candidates, Bools]:
        size = self.neighbours(entities[:1]).size + 1
        parts = [
            self._count(entities[batch], depth)
            for batch in arrays.batches(np.full(len(entities), size), _PEERS_AT_ONCE)
        ]
        proposed, more = zip(*parts, strict=True)
        return Candidates.joined(proposed), np.concatenate(more)

    def _count(self, entities: Ints, depth: int) -> tuple[Candidates, Bools]:
        rows = self._lists(entities)
        members = Sets.of(np.nonzero(rows >= 0)[0], rows[rows >= 0], len(rows), len(self.held))
        counts = Counts.of(members, self.held, self.min_support)
        at, statement, support = counts.top(np.arange(len(entities)), depth)
        found = Candidates(entities[at], statement, support, members.sizes[at], entities[at])
        return found, counts.sizes > depth

    def _members(self, group: int, peers: int) -> Ints:
        return self._lists(np.array([group]))[0, :peers]

    def _roster(self, groups: Ints, peers: Ints) -> Roster:
        # Of two groups from one list, the longer includes the shorter.
        longer = np.flatnonzero(~arrays.firsts(groups))
        start = np.zeros_like(peers)
        start[longer] = peers[longer - 1]
        owner, place = arrays.spans(start, peers - start)
        entities, row = arrays.number(groups)
        return Roster.of((owner, self._lists(entities)[row[owner], place]), (longer, longer - 1))

    def _lists(self, entities: Ints) -> Ints:
        """A row for each entity. Each of its groups is the start of that row."""
        return np.column_stack([entities, self.neighbours(entities)])
