"""Peers that share at least one value with the entity.

Where cells hold several values, an entity's peers are a union of overlapping groups. The sum of a
statement's counts in those groups is an upper bound on its support. So the statements of highest
bound are counted exactly, and those that beat every remaining bound are certain.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Ints, Sets
from kgneg.inference.peers.bitsets import ANYONE
from kgneg.inference.peers.counts import Counts
from kgneg.inference.peers.groups import Groups
from kgneg.inference.peers.peering import EVERYONE, MIN_GROUP, Candidates, Peering, Roster
from kgneg.inference.peers.unions import Unions

_Best: TypeAlias = tuple[Ints, Ints, Ints, Bools]
"""Each union's place beside its best statements and their supports, and whether it has more."""


class SharedValue(Peering):
    def __init__(self, entities: Ints, held: Sets, groups: Groups) -> None:
        super().__init__(entities, held)
        self._groups, self._unions = groups, Unions(groups, held)
        self._counts, every = Counts.of(groups.members, held), np.arange(len(self._unions))
        self._sizes = self._unions.count(every, np.full_like(every, ANYONE))

    def batch_order(self, entities: Ints) -> Ints:
        return entities[arrays.order(self._unions.of_entity[entities])]

    def have_groups(self, entities: Ints) -> Bools:
        return np.append(self._sizes, 0)[self._unions.of_entity[entities]] >= MIN_GROUP

    def counted(self, entity: Ints, statement: Ints) -> Candidates:
        own = self.have_groups(entity)
        group = np.where(own, self._unions.of_entity[entity], EVERYONE)
        support, peers = self.holders[statement], np.full(len(entity), self.population)
        support[own] = self._unions.count(group[own], statement[own])
        peers[own] = self._sizes[group[own]]
        return Candidates(entity, statement, support, peers, group)

    def _propose(self, entities: Ints, depth: int) -> tuple[Candidates, Bools]:
        # For an entity in thousands of groups, their lists are longer than all its peers' facts.
        lists = self._unions.groups.sizes[self._unions.of_entity[entities]] * depth
        vast = lists > len(self.held.items)
        if not vast.any():
            return self._propose_by(self._best, entities, depth)
        best = [self._propose_by(self._best, entities[~vast], depth)]
        best += [self._propose_by(self._best_of_members, entities[vast], depth)]
        more = np.zeros(len(entities), dtype=bool)
        more[~vast], more[vast] = (flags for _, flags in best)
        return Candidates.joined([rows for rows, _ in best]), more

    def _propose_by(
        self, best: Callable[[Ints, int], _Best], entities: Ints, depth: int
    ) -> tuple[Candidates, Bools]:
        unions, own = arrays.number(self._unions.of_entity[entities])
        owner, statement, support, more = best(unions, depth)
        sizes = np.bincount(owner, minlength=len(unions))
        at, index = arrays.spans((np.cumsum(sizes) - sizes)[own], sizes[own])
        union = unions[own][at]
        peers = self._sizes[union]
        return Candidates(entities[at], statement[index], support[index], peers, union), more[own]

    def _best_of_members(self, unions: Ints, depth: int) -> _Best:
        at, groups = self._unions.groups.expand(unions)
        owner, member = self._groups.members.expand(groups)
        counts = Counts.of(Sets.of(at[owner], member, len(unions), len(self.held)), self.held)
        return *counts.top(np.arange(len(unions)), depth), counts.sizes > depth

    def _best(self, unions: Ints, depth: int) -> _Best:
        groups, width = self._unions.groups, self.held.width
        owner, statement, support, to_beat = _bounds(groups, unions, self._counts, depth, width)
        overlap = groups.sizes[unions][owner] > 1
        asked = unions[owner[overlap]], statement[overlap]
        support[overlap] = self._unions.count(*asked)
        certain = np.flatnonzero(_score(support, statement, width) > to_beat[owner])
        best = certain[arrays.order(owner[certain], -support[certain], statement[certain])]
        return owner[best], statement[best], support[best], to_beat >= width

    def _members(self, group: int, peers: int) -> Ints:
        return arrays.distinct(self._groups.members.expand(self._unions.groups[group])[1])

    def _roster(self, groups: Ints, peers: Ints) -> Roster:
        union, simple = self._unions.groups.expand(groups)
        is_whole = self._unions.groups.sizes[groups][union] == 1
        used, further = arrays.distinct(simple), np.setdiff1d(simple, simple[is_whole])
        number = np.zeros(len(self._groups.members), dtype=np.int64)
        number[simple[is_whole]] = union[is_whole]
        number[further] = len(groups) + np.arange(len(further))

        at, member = self._groups.members.expand(used)
        words = self._groups.describe(np.arange(len(further)), further)
        parts = pl.DataFrame({"peers": self._groups.sizes[further], "words": words})
        includes = union[~is_whole], number[simple[~is_whole]]
        return Roster.of((number[used][at], member), includes, parts)

    def _describe(self, groups: Ints) -> pl.Series:
        return self._groups.describe(*self._unions.groups.expand(groups))


def _bounds(
    groups_in: Sets, unions: Ints, counts: Counts, depth: int, width: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """Each union's highest bounds as (place, statement, bound), and the most that others score."""
    # A statement in none of the groups' top lists has at most the sum of their next counts.
    # To reach it, it must tie with each next statement, and so come after them all.
    owner, groups = groups_in.expand(unions)
    next_statement, next_count = counts.after(groups, depth)
    floor = arrays.sums(owner, next_count, len(unions))
    latest = np.maximum.reduceat(next_statement, np.flatnonzero(arrays.firsts(owner)))
    to_beat = _score(floor, latest, width)

    at, statement, count = counts.top(groups, depth)
    keys, pair = arrays.number(owner[at] * width + statement)
    owner, statement = np.divmod(keys, max(width, 1))
    bound = floor[owner] + arrays.sums(pair, count - next_count[at], len(keys))

    by_bound, place = arrays.order(owner, -bound), arrays.places(owner)
    out, kept = by_bound[place == depth], by_bound[place < depth]
    np.maximum.at(to_beat, owner[out], _score(bound[out], statement[out], width))
    return owner[kept], statement[kept], bound[kept], to_beat


def _score(count: Ints, statement: Ints, width: int) -> Ints:
    return count * width + (width - 1 - statement)
