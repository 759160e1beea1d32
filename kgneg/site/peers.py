"""The peers behind a stored negation, and which of them hold its statement today."""

from functools import cache, cached_property, lru_cache

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Ints, Sets
from kgneg.graph.facts import Facts
from kgneg.inference.salience import ranges
from kgneg.inference.statements import NONE, described_as
from kgneg.site.catalogue import Catalogue, Row

_CACHED_GROUPS = 8
"""An entity's negations follow each other, and mostly share a group."""


class PeerIndex:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._count = catalogue, catalogue.terms.height
        members, includes = catalogue.published.members, catalogue.published.includes
        groups, numbering = catalogue.groups.height, pl.Enum(catalogue.groups["group"])

        def numbers(ids: pl.Series) -> Ints:
            return ids.cast(numbering).to_physical().cast(pl.Int64).to_numpy()

        member = catalogue.numbers(members["member"])
        self._members = Sets.of(numbers(members["group"]), member, groups, self._count)
        self.parts = Sets.of(numbers(includes["group"]), numbers(includes["part"]), groups, groups)
        self.members = lru_cache(_CACHED_GROUPS)(self._all_members)
        self._in_range = cache(self._entities_in_range)

        stated = catalogue.stated
        self._keys, self._statement = arrays.number(stated.property * self._count + stated.value)
        self._holders = Sets.of(self._statement, stated.entity, len(self._keys), self._count)

    def _all_members(self, group: int) -> Ints:
        """In order of name."""
        parts, further = [self._members[group]], self.parts[group].tolist()
        for part in further:
            parts.append(self._members[part])
            further += self.parts[part].tolist()
        return parts[0] if len(parts) == 1 else np.flatnonzero(self._mask(np.concatenate(parts)))

    def split(self, negation: Row) -> tuple[Ints, Ints]:
        """The peers that hold the statement, and the other peers."""
        members = self.members(negation["group_number"])
        holds = self._mask(self.holders(negation))[members]
        return members[holds], members[~holds & (members != negation["entity"].number)]

    def holders(self, claim: Row) -> Ints:
        catalogue, property_ = self._catalogue, claim["property"].number
        if catalogue.is_range(claim):
            return self._in_range(property_, claim["value"].text)
        if claim["kind"] == "grounded":
            return self.entities_with(property_, claim["value"].number)
        stated, rows = catalogue.stated, catalogue.facts_by_property[property_]
        rows = rows[stated.value[rows] != catalogue.no_values.get(property_, NONE)]
        if claim["kind"] == "conditional":
            passes = self._mask(
                self.entities_with(claim["condition"].number, claim["value"].number)
            )
            rows = rows[passes[self._described_as[stated.value[rows]]]]
        return arrays.distinct(stated.entity[rows])

    def similarity(self, entity: int) -> Ints:
        """How many statements each term shares with the entity."""
        own = self._statement[self._catalogue.facts_by_entity[entity]].tolist()
        sharers = np.concatenate([np.arange(0), *map(self._holders.__getitem__, own)])
        return np.bincount(sharers, minlength=self._count)

    def most_similar(self, peers: Ints, similarity: Ints, count: int) -> Ints:
        keys = peers - similarity[peers] * self._count
        best = keys if len(keys) <= count else np.partition(keys, count)[:count]
        return np.sort(best) % self._count

    def entities_with(self, property_: int, value: int) -> Ints:
        (found,) = arrays.find(self._keys, np.array([property_ * self._count + value]))
        return self._holders[found] if found >= 0 else np.arange(0)

    def _entities_in_range(self, property_: int, name: str) -> Ints:
        """A value that cannot be read may be in any range, so it is in this one's opposite too."""
        first, _, bound = name.partition(" ")
        opposite = bound if first in ("under", "before") else f"under {name}"
        entities = self._catalogue.entities
        inside, outside = (
            ranges.may_be_inside(self._facts, entities, property_, each)
            for each in (name, opposite)
        )
        return entities[inside & ~outside]

    def _mask(self, numbers: Ints) -> Bools:
        mask = np.zeros(self._count, dtype=bool)
        mask[numbers] = True
        return mask

    @cached_property
    def _described_as(self) -> Ints:
        return described_as(self._facts)

    @cached_property
    def _facts(self) -> Facts:
        return self._catalogue.as_facts()
