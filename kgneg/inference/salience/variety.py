"""Keeps a list from repeating itself: within an entity's negations, and in the best of all."""

import heapq
from collections import Counter
from dataclasses import dataclass

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Floats, Ints, Sets
from kgneg.inference.peers.peering import Candidates
from kgneg.inference.salience.score import descending
from kgneg.inference.statements import GROUNDED, Statements

_SAME_HOLDERS = 0.9
"""Two statements say the same if their holders overlap this much (Jaccard)."""
_SAME_PROPERTY = 0.8
"""In an entity's list, a negation's salience is multiplied by this for each better one's sake."""
_IN_THE_TOP = (0.5, 0.5, 0.75)
"""The same in the best of all, for a repeated entity, statement and property."""
_MOST_REPEATS = 5
"""Further repeats lower nothing more, which keeps a long list quick to choose."""
_CONTENDERS = 200
"""The best of all are chosen from this many times their number."""


@dataclass(frozen=True)
class Variety:
    property: Ints
    topics: tuple[Ints, Ints]
    """Two numberings of the statements, in each of which near-duplicates share a number."""

    @classmethod
    def of(cls, statements: Statements, holders: Ints) -> "Variety":
        """Duplicates have the same holders, the same value, or ranges of the same property."""
        nodes, own = len(statements.held), np.arange(len(statements))
        by_value = np.where(statements.value < nodes, statements.value, nodes + statements.property)
        apart = by_value.max(initial=0) + 1 + own
        by_value = np.where(statements.kind == GROUNDED, by_value, apart)
        return cls(statements.property, (by_value, _by_holders(statements.held, holders)))

    def varied(self, rows: Candidates, bound: Floats) -> tuple[Candidates, Floats]:
        """Each entity's rows in order of their lowered bounds, without the near-duplicates."""
        kept = descending(rows.entity, bound)
        for topic in self.topics:
            kept = kept[_repeats(rows.entity[kept], topic[rows.statement[kept]]) == 0]
        repeats = _repeats(rows.entity[kept], self.property[rows.statement[kept]])
        bound = bound[kept] * _SAME_PROPERTY**repeats
        best = descending(rows.entity[kept], bound)
        return rows[kept[best]], bound[best]


def top(rows: Candidates, salience: Floats, properties: Ints, count: int) -> Ints:
    """The rows to read first. Each choice lowers those with its entity, statement or property."""
    # An entity's or a statement's later rows would be lowered anyway, so few need to contend.
    floor = (
        np.partition(salience, -most)[-most]
        if len(rows) > (most := 50 * _CONTENDERS * count)
        else 0
    )
    best = np.flatnonzero(salience >= floor)
    best = best[descending(0 * best, salience[best])]
    keys = (rows.entity[best], rows.statement[best], properties[rows.statement[best]])
    early = np.argsort(
        -salience[best] * _IN_THE_TOP[1] ** _repeats(0 * best, keys[1]), kind="stable"
    )
    contenders = np.sort(early[: _CONTENDERS * count]).tolist()

    seen: list[Counter[int]] = [Counter() for _ in keys]
    heap, chosen = [(-salience[best[at]], at) for at in contenders], list[int]()
    while heap and len(chosen) < count:
        _, at = heapq.heappop(heap)
        repeats = [times[key[at]] for times, key in zip(seen, keys, strict=True)]
        score = salience[best[at]] * np.prod(
            np.power(_IN_THE_TOP, np.minimum(repeats, _MOST_REPEATS))
        )
        if heap and (-score, at) > heap[0]:  # scores only fall, so a stale one can be put back
            heapq.heappush(heap, (-score, at))
            continue
        chosen.append(at)
        for times, key in zip(seen, keys, strict=True):
            times[key[at]] += 1
    return best[chosen]


def _repeats(entities: Ints, keys: Ints) -> Ints:
    """For each row, how many earlier ones have its entity and key."""
    by_key, repeats = arrays.order(entities, keys), np.empty(len(keys), dtype=np.int64)
    repeats[by_key] = arrays.places((entities * (keys.max(initial=0) + 1) + keys)[by_key])
    return repeats


def _by_holders(held: Sets, holders: Ints) -> Ints:
    """Statements with nearly the same holders, such as a country's name and its code.

    They most likely have the same first holder in a fixed shuffle (MinHash). Among those, each is
    compared with the next in size.
    """
    rows, first = held.rows, np.full(held.width, np.iinfo(np.int64).max)
    np.minimum.at(first, held.items, rows * 2654435761 % 2**32)
    ordered = np.lexsort((holders, first))
    small, large = ordered[:-1], ordered[1:]
    is_close = (first[small] == first[large]) & (
        holders[small] >= np.maximum(_SAME_HOLDERS * holders[large], 3)
    )
    partner = np.full(held.width, -1)
    partner[small[is_close]] = large[is_close]

    at = np.flatnonzero(partner[held.items] >= 0)
    both = arrays.sums(held.items[at], held.contains(rows[at], partner[held.items[at]]), held.width)
    is_same = is_close & (
        both[small] >= _SAME_HOLDERS * (holders[small] + holders[large] - both[small])
    )
    topic = np.zeros(held.width, dtype=np.int64)
    topic[large] = np.cumsum(~is_same)
    return topic
