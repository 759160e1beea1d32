"""Nested sets of values, such as each class's superclasses, held as ranges of numbers.

Written out, the ancestors in a chain of n terms are n²/2 pairs. As ranges they are n.

1. Sets that include each other are one set.
2. A depth-first walk from the deepest set gives each member a place, so that the members of a set
   mostly have consecutive places (Agrawal, Borgida and Jagadish, 1989).
3. A set's ranges of places are those of its own members and of its subsets, merged.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import chain

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Ints


@dataclass(frozen=True)
class Intervals:
    """A set of integers, as ranges that are sorted and apart."""

    starts: Ints
    stops: Ints

    @classmethod
    def of(cls, starts: Ints, stops: Ints) -> "Intervals":
        """
        >>> Intervals.of(np.array([7, 1, 2]), np.array([9, 5, 3])).contains(np.array([0, 4, 5]))
        array([False,  True, False])
        """
        starts, stops = np.sort(starts), np.sort(stops)
        is_first = np.ones(len(starts), dtype=bool)
        is_first[1:] = starts[1:] > stops[:-1]
        return cls(starts[is_first], stops[np.roll(is_first, -1)])

    @classmethod
    def union(cls, parts: Iterable["Intervals"]) -> "Intervals":
        ends = ((part.starts, part.stops) for part in parts)
        return cls.of(*np.hstack([np.zeros((2, 0), dtype=np.int64), *ends]))

    def contains(self, keys: Ints) -> Bools:
        begun, ended = (np.searchsorted(ends, keys, "right") for ends in (self.starts, self.stops))
        return begun > ended


@dataclass(frozen=True)
class Hierarchy:
    """Numbers below `len(place)` are nodes, and the others are sets of nodes."""

    place: Ints
    """The place of each node. Nodes with one value share it."""
    _offsets: Ints
    _starts: Ints
    _stops: Ints

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @classmethod
    def of(cls, equal: Ints, sets: Ints, members: Ints) -> "Hierarchy":
        """`equal` has one node of each node's value. Each of `sets` includes one of `members`."""
        nodes, is_node = len(equal), members < len(equal)
        if not len(sets):
            return cls(equal, np.arange(nodes + 1), equal, equal + 1)
        outer, inner = sets[~is_node] - nodes, members[~is_node] - nodes
        merged = components(outer, inner, int(sets.max()) + 1 - nodes, "strong")
        subsets = _lists(merged[outer], merged[inner], len(merged))
        own = _lists(merged[sets[is_node] - nodes], equal[members[is_node]], len(merged))
        graph = {each: set(inside) - {each} for each, inside in enumerate(subsets)}
        order = list(TopologicalSorter(graph).static_order())

        places = _places(graph, order, own)
        ranges: dict[int, list[tuple[int, int]]] = {}
        for each in order:
            single = ((places[node], places[node] + 1) for node in own[each])
            ranges[each] = _joined(sorted(chain(single, *map(ranges.__getitem__, graph[each]))))

        place = np.full(nodes, -1)
        place[list(places)] = np.arange(len(places))
        place[place < 0] = np.arange(len(places), nodes)
        place = place[equal]
        of_sets = [ranges[each] for each in merged.tolist()]
        offsets = np.append(np.arange(nodes + 1), nodes + np.cumsum(list(map(len, of_sets))))
        ends = np.fromiter(chain.from_iterable(chain.from_iterable(of_sets)), np.int64)
        return cls(place, offsets, np.append(place, ends[::2]), np.append(place + 1, ends[1::2]))

    def ranges(self, values: Ints) -> tuple[Ints, Ints, Ints]:
        """The start and stop of each range of places of the values, beside its value's index."""
        first = self._offsets[values]
        owners, index = arrays.spans(first, self._offsets[values + 1] - first)
        return owners, self._starts[index], self._stops[index]


def components(sources: Ints, targets: Ints, count: int, connection: str) -> Ints:
    """The number of each vertex's "weak" or "strong" component."""
    from scipy.sparse import coo_array, csgraph

    edges = coo_array((np.ones(len(sources), dtype=bool), (sources, targets)), (count, count))
    return np.asarray(csgraph.connected_components(edges, connection=connection)[1], np.int64)


def _places(graph: dict[int, set[int]], order: list[int], own: list[list[int]]) -> dict[int, int]:
    """A set's own members come after those of its subsets, the deepest of which go first."""
    depth = {each: at for at, each in enumerate(order)}
    places: dict[int, int] = {}
    unvisited, waiting = dict(graph), [(each, False) for each in order]
    while waiting:
        each, is_finished = waiting.pop()
        if is_finished:
            for node in own[each]:
                places.setdefault(node, len(places))
        elif each in unvisited:
            subsets = sorted(unvisited.pop(each), key=depth.__getitem__)
            waiting += [(each, True), *((subset, False) for subset in subsets)]
    return places


def _lists(rows: Ints, items: Ints, count: int) -> list[list[int]]:
    lists: list[list[int]] = [[] for _ in range(count)]
    for row, item in zip(rows.tolist(), items.tolist(), strict=True):
        lists[row].append(item)
    return lists


def _joined(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    joined = ranges[:1]
    for each in ranges:
        if each[0] > joined[-1][1]:
            joined.append(each)
        elif each[1] > joined[-1][1]:
            joined[-1] = (joined[-1][0], each[1])
    return joined
