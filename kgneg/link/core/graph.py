"""Triples as integers, in a compressed sparse row (CSR) index for path searches.

Each triple (h, r, t) gives two edges: itself, and (t, r⁻¹, h), where r⁻¹ is r + `relations`.
"""

from typing import NamedTuple

import numpy as np

from kgneg.graph import arrays
from kgneg.link.core.jit import Array, compiled, inlined


class Graph(NamedTuple):
    """Two levels of CSR: node → groups → edges. A group is the edges with one head and relation.

    The last node has no edges. It stands for every entity that training did not see.
    """

    nodes: int
    relations: int
    """Their number, without the inverses."""
    first_group: Array
    """(nodes + 1,): where each node's groups start."""
    relation: Array
    """(groups,)"""
    first_edge: Array
    """(groups + 1,): where each group's edges start in `target`."""
    target: Array
    """(edges,): the tails."""
    in_degree: Array
    """(edges,): how many edges of the same relation end at the edge's tail."""
    edges: Array
    """(edges, 3): head, relation and tail, sorted by relation."""
    first_of_relation: Array
    """(2 · relations + 1,): where each relation starts in `edges`."""
    max_walks: int
    """The largest number of walks of up to two steps from one node."""

    @classmethod
    def of(cls, triples: Array, entities: int, relations: int) -> "Graph":
        edges = with_inverses(triples.astype(np.int64), relations)
        edges = edges[arrays.order(*edges.T)]
        edges = edges[
            arrays.firsts(edges[:, 0]) | arrays.firsts(edges[:, 1]) | arrays.firsts(edges[:, 2])
        ]
        head, relation, tail = edges.T
        groups, sizes = arrays.tally(head * 2 * relations + relation)
        back = np.searchsorted(
            groups, tail * 2 * relations + (relation + relations) % (2 * relations)
        )
        return cls(
            entities + 1,
            relations,
            _starts(np.bincount(groups // (2 * relations), minlength=entities + 1)),
            (groups % (2 * relations)).astype(np.int32),
            _starts(sizes),
            tail.astype(np.int32),
            sizes[back].astype(np.float32),
            edges[arrays.order(relation)],
            _starts(np.bincount(relation, minlength=2 * relations)),
            1 + int(np.bincount(head, 1 + np.bincount(head)[tail]).max()),
        )

    @property
    def triples(self) -> Array:
        return self.edges[: self.first_of_relation[self.relations]]

    @property
    def degrees(self) -> Array:
        return np.diff(self.first_edge[self.first_group])

    def edges_of(self, relation: int) -> Array:
        return self.edges[self.first_of_relation[relation] : self.first_of_relation[relation + 1]]

    def sample(self, relations: Array, limit: int) -> Array:
        """Up to `limit` evenly spaced edges of each relation."""
        parts = (edges[:: len(edges) // limit + 1] for edges in map(self.edges_of, relations))
        return np.concatenate([self.edges[:0], *parts])

    def answers(self, heads: Array, relations: Array) -> tuple[Array, Array]:
        """All answers to the queries (h, r, ?), as two arrays: the query's index and the tail."""
        start, stop = _edge_ranges(
            self, np.ascontiguousarray(heads), np.ascontiguousarray(relations)
        )
        query, edge = arrays.spans(start, stop - start)
        return query, self.target[edge]

    def out_edges(self, heads: Array) -> tuple[Array, Array, Array]:
        """All edges from the heads, as three arrays: the head's index, relation and tail."""
        at, group = self.groups(heads)
        start = self.first_edge[group]
        within, edge = arrays.spans(start, self.first_edge[group + 1] - start)
        return at[within], self.relation[group[within]], self.target[edge]

    def relations_between(self, heads: Array, tails: Array) -> tuple[Array, Array]:
        """The edges from each head to its tail, as two arrays: the pair's index and relation."""
        at, relation, tail = self.out_edges(heads)
        return at[tail == tails[at]], relation[tail == tails[at]].astype(np.int64)

    def groups(self, nodes: Array) -> tuple[Array, Array]:
        """All groups of the nodes, as two arrays: the node's index and the group."""
        return arrays.spans(
            self.first_group[nodes], self.first_group[nodes + 1] - self.first_group[nodes]
        )

    def relation_mask(self, nodes: Array) -> Array:
        """(len(nodes), 2 · relations): whether the node has an edge of the relation."""
        mask, (at, group) = np.zeros((len(nodes), 2 * self.relations), bool), self.groups(nodes)
        mask[at, self.relation[group]] = True
        return mask


def with_inverses(triples: Array, relations: int) -> Array:
    """
    >>> with_inverses(np.array([[5, 0, 7]]), 3).tolist()
    [[5, 0, 7], [7, 3, 5]]
    """
    return np.concatenate([triples, triples[:, ::-1] + [0, relations, 0]])


def _starts(sizes: Array) -> Array:
    return np.append(0, np.cumsum(sizes))


@compiled
def inverse(relation: int, relations: int) -> int:
    return relation + relations if relation < relations else relation - relations


@inlined
def edge_range(graph: Graph, head: int, relation: int) -> tuple[int, int]:
    """Where the head's edges of that relation start and stop in `graph.target`."""
    low, high = graph.first_group[head], graph.first_group[head + 1]
    group = low + np.searchsorted(graph.relation[low:high], relation)
    if group == high or graph.relation[group] != relation:
        return 0, 0
    return graph.first_edge[group], graph.first_edge[group + 1]


@inlined
def has_edge(graph: Graph, head: int, relation: int, tail: int) -> bool:
    start, stop = edge_range(graph, head, relation)
    at = start + np.searchsorted(graph.target[start:stop], tail)
    return bool(at < stop and graph.target[at] == tail)


@compiled
def _edge_ranges(graph: Graph, heads: Array, relations: Array) -> tuple[Array, Array]:
    start, stop = np.empty_like(heads), np.empty_like(heads)
    for at in range(len(heads)):
        start[at], stop[at] = edge_range(graph, heads[at], relations[at])
    return start, stop
