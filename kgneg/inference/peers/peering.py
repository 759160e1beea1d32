"""What every way of choosing peers provides, and the group that they all fall back on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Ints, Sets

MIN_GROUP = 3
"""An entity whose group is smaller, itself included, is compared with everyone."""
EVERYONE = -1
"""The number of the group of all entities."""
_NONE, _FIRST_FEW = np.arange(0), 8


@dataclass(frozen=True)
class Candidates:
    """In each row, `support` of the `peers` in an `entity`'s `group` hold a `statement`.

    An entity's rows are together, best first.
    """

    entity: Ints
    statement: Ints
    support: Ints
    peers: Ints
    group: Ints

    def __len__(self) -> int:
        return len(self.entity)

    def __getitem__(self, chosen: Bools | Ints | slice) -> "Candidates":
        return Candidates(*(column[chosen] for column in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence["Candidates"]) -> "Candidates":
        empty = cls(*[np.arange(0)] * 5)
        columns = zip(*(vars(part).values() for part in (empty, *parts)), strict=True)
        return cls(*map(np.concatenate, columns))


@dataclass(frozen=True)
class Roster:
    """Who is in some groups, numbered from 0. Overlapping groups share parts, to keep it short."""

    members: pl.DataFrame
    """A `group` and a `member`."""
    includes: pl.DataFrame
    """A `group`, and a `part` whose members are also its own."""
    parts: pl.DataFrame
    """The `peers` and `words` of the parts that are not among the groups, and number on."""

    @classmethod
    def of(
        cls,
        members: tuple[Ints, Ints],
        includes: tuple[Ints, Ints] = (_NONE, _NONE),
        parts: pl.DataFrame | None = None,
    ) -> "Roster":
        return cls(
            pl.DataFrame(members, dict.fromkeys(("group", "member"), pl.Int64), orient="col"),
            pl.DataFrame(includes, dict.fromkeys(("group", "part"), pl.Int64), orient="col"),
            pl.DataFrame(parts, {"peers": pl.Int64, "words": pl.String}),
        )


class Peering:
    """By itself, makes everyone a peer. A subclass gives some entities groups of their own."""

    min_support = 1
    """Statements that fewer peers hold need not be proposed."""

    def __init__(self, entities: Ints, held: Sets) -> None:
        self.entities, self.held, self.population = entities, held, len(entities)

    def batch_order(self, entities: Ints) -> Ints:
        """The entities, with those that share work next to each other."""
        return entities

    def propose(self, entities: Ints, depth: int) -> tuple[Candidates, Bools]:
        """Up to `depth` of each entity's best statements, its own included, with exact counts.

        None that is left out beats one that is in. The flags say which entities may have more.
        """
        grouped = self.have_groups(entities)
        others = entities[~grouped]
        statement, support = (np.tile(column[:depth], len(others)) for column in self._overall)
        entity = np.repeat(others, min(depth, self.held.width))
        peers, group = (np.full(len(entity), same) for same in (self.population, EVERYONE))
        proposed = Candidates(entity, statement, support, peers, group)
        more = np.full(len(entities), self.held.width > depth)
        if grouped.any():
            own, more[grouped] = self._propose(entities[grouped], depth)
            proposed = Candidates.joined([own, proposed]) if len(others) else own
        return proposed, more

    def exhausted(self, rare: Candidates, min_frequency: float) -> Ints:
        """Of the entities with these too rare proposals, those whose later ones are no better."""
        return rare.entity

    def members(self, group: int, peers: int) -> Ints:
        """The peers behind a candidate."""
        return self.entities if group == EVERYONE else self._members(group, peers)

    def roster(self, groups: Ints, peers: Ints) -> Roster:
        """The members of distinct groups, given in order of number and then of size."""
        skipped = int(np.count_nonzero(groups == EVERYONE))
        own = Roster.of((_NONE, _NONE))
        if len(groups) > skipped:
            own = self._roster(groups[skipped:], peers[skipped:])
        everyone = Roster.of((0 * self.entities, self.entities)).members.filter(bool(skipped))
        members = own.members.with_columns(pl.col("group") + skipped)
        return Roster(pl.concat([everyone, members]), own.includes + skipped, own.parts)

    def describe(self, groups: Ints) -> pl.Series:
        """Words for each group, such as "# with gender male". The first # is its size."""
        words = pl.repeat("all #", len(groups), eager=True)
        own = np.flatnonzero(groups != EVERYONE)
        return words.scatter(own, self._describe(groups[own])) if len(own) else words

    def counted(self, entity: Ints, statement: Ints) -> Candidates:
        """Each statement's support in the group that gives its entity's best candidate."""
        best, _ = self.propose(self.batch_order(arrays.distinct(entity)), _FIRST_FEW)
        best = best[arrays.firsts(best.entity)]
        groups = dict(zip(best.entity, zip(best.group, best.peers, strict=True), strict=True))
        rows = []
        for one, claim in zip(entity, statement, strict=True):
            group, peers = groups.get(one, (EVERYONE, self.population))
            members = self.members(group, peers)
            support = self.held.contains(members, np.full(len(members), claim)).sum()
            rows.append((one, claim, support, peers, group))
        return Candidates(*np.array(rows, dtype=np.int64).reshape(-1, 5).T)

    @cached_property
    def holders(self) -> Ints:
        """Each statement's support among everyone."""
        return np.bincount(self.held.items, minlength=self.held.width)

    @cached_property
    def _overall(self) -> tuple[Ints, Ints]:
        best_first = arrays.order(-self.holders)
        return best_first, self.holders[best_first]

    def have_groups(self, entities: Ints) -> Bools:
        """The others are compared with everyone."""
        return np.zeros(len(entities), dtype=bool)

    def _propose(self, entities: Ints, depth: int) -> tuple[Candidates, Bools]:
        raise NotImplementedError

    def _members(self, group: int, peers: int) -> Ints:
        raise NotImplementedError

    def _roster(self, groups: Ints, peers: Ints) -> Roster:
        raise NotImplementedError

    def _describe(self, groups: Ints) -> pl.Series:
        raise NotImplementedError
