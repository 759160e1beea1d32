"""Negations that are true and not worth saying.

An exact number or date is no candidate at all (see `ranges`). Of the rest, these are trivial:

1. The entity itself: "Germany has no diplomatic relation with Germany".
2. The other value of a two-valued property: "her gender is not male".
3. Another value of a single-valued property, unless most peers agree on it and it sets them apart.
   Where the entity has no value, any one value is trivial: "has none" is the finding.
4. A value that does not apply to this kind of entity: a men's event, said of a woman.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Floats, Ints
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.peers.peering import Candidates
from kgneg.inference.statements import GROUNDED, Statements

_SINGLE_VALUED = 0.9
"""A property is single-valued if this share of its holders have one value."""
_TWO_VALUED = 0.98
"""A property is two-valued if two values make up this share of its facts."""
_EXCEPTIONS = ((2 / 3, 1.25), (0.45, 4))
"""An exception differs from either share of its peers, where that is so many times the share
among all entities."""
_EXCEPTION_TO_A_RANGE = (0.75, 1.4)
_EXCEPTION_TO_A_YES = 0.5
"""For an explicit no. A column of ticks has no other value, so nothing in it is trivial."""
_KINDS, _EXPECTED = 64, 5
"""A statement does not apply to a kind if none of that kind holds it, where chance gives five."""


@dataclass(frozen=True)
class Triviality:
    statements: Statements
    profiles: Profiles
    exception_share: Floats
    """For each statement, the frequency that makes an exception of an entity with another value."""
    kinds: NDArray[np.uint64]
    foreign_kinds: NDArray[np.uint64]
    """A bit for each kind: those of each node, and those to which each statement does not apply."""

    @classmethod
    def of(cls, statements: Statements, profiles: Profiles, holders: Ints) -> "Triviality":
        is_single = profiles.crowded <= (1 - _SINGLE_VALUED) * profiles.filled
        commonest = arrays.order(profiles.property, -profiles.holders)
        two = commonest[arrays.places(profiles.property[commonest]) < 2]
        in_two = arrays.sums(profiles.property[two], profiles.holders[two], profiles.properties)

        base_rate = holders / len(profiles.entities)
        *named, of_range = (
            np.maximum(s, lift * base_rate) for s, lift in (*_EXCEPTIONS, _EXCEPTION_TO_A_RANGE)
        )
        share = np.where(statements.value < profiles.nodes, np.minimum(*named), of_range)
        share[(in_two >= _TWO_VALUED * profiles.uses)[statements.property]] = np.inf
        has_one_value = np.bincount(profiles.property, minlength=profiles.properties) == 1
        share[has_one_value[statements.property]] = _EXCEPTION_TO_A_YES
        is_ticked = has_one_value & ~np.isin(
            np.arange(profiles.properties), profiles.known_empty.items
        )
        share[(is_ticked | ~is_single)[statements.property] | (statements.kind != GROUNDED)] = 0
        return cls(statements, profiles, share, *_kinds(statements, profiles, holders, is_single))

    def __call__(self, rows: Candidates) -> Bools:
        statements, statement = self.statements, rows.statement
        trivial = (statements.value[statement] == rows.entity) & (
            statements.kind[statement] == GROUNDED
        )
        trivial |= (self.kinds[rows.entity] & self.foreign_kinds[statement]) != 0
        share = self.exception_share[statement]
        trivial |= (share > 0) & (rows.support < share * (rows.peers - 1))
        at = np.flatnonzero((share > 0) & ~trivial)
        cells = rows.entity[at], statements.property[statement[at]]
        trivial[at] = ~(
            self.profiles.have_value(*cells) | self.profiles.known_empty.contains(*cells)
        )
        return np.asarray(trivial)


def _kinds(
    statements: Statements, profiles: Profiles, holders: Ints, is_single: Bools
) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """A kind is one of the commonest of these: having a property, or a single-valued statement."""
    population, count = len(profiles.entities), profiles.properties
    sizes = np.append(profiles.filled, profiles.holders * is_single[profiles.property])
    sizes[sizes > 0.95 * population] = 0
    chosen = arrays.order(-sizes)[:_KINDS]
    bit = np.zeros(len(sizes), dtype=np.uint64)
    bit[chosen] = np.uint64(1) << np.arange(len(chosen), dtype=np.uint64)
    of_node = _or_by_row(profiles.held, bit[count:] | bit[profiles.property])

    seen = np.zeros(len(statements), dtype=np.uint64)
    np.bitwise_or.at(seen, statements.held.items, np.repeat(of_node, statements.held.sizes))
    # Kinds are in order of size, so those where chance gives enough holders are the first few.
    enough = np.searchsorted(
        -sizes[chosen], -_EXPECTED * population / np.maximum(holders, 1), "right"
    )
    expected = np.append(np.uint64(0), np.cumsum(bit[chosen]))[enough]
    own = np.zeros(count, dtype=np.uint64)  # a property's other values are rule 3's matter
    np.bitwise_or.at(own, profiles.property, bit[count:])
    return of_node, expected & ~seen & ~(own | bit[:count])[statements.property]


def _or_by_row(sets: arrays.Sets, bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    found = np.zeros(len(sets), dtype=np.uint64)
    filled = np.flatnonzero(sets.sizes)
    found[filled] = np.bitwise_or.reduceat(bits[sets.items], sets.starts[filled])
    return found
