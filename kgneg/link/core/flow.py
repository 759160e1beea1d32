"""Resource propagation from one node, for PCRA (path-constraint resource allocation).

In Lin et al. (2015), one unit of resource starts at the source. Along each step of a path type
p = (r₁, …, rₙ), a node splits what it holds equally among its successors under that relation.
R(p | h, t) is what arrives at t. The search is breadth first, over path types.

A path type is coded as one integer, with the digit r + 1 for each of its relations.
"""

from typing import NamedTuple

import numpy as np

from kgneg.link.core.graph import Graph, inverse
from kgneg.link.core.jit import Array, compiled, inlined

FORWARD, BACKWARD, WALKS = range(3)
"""The columns of `resource`: R(p | source, node), R(p⁻¹ | node, source), and the number of walks.
"""
NO_LIMIT = 1 << 30


class SearchLimits(NamedTuple):
    """The defaults are exact. Past two steps, `propagate` needs a limit on `entries`."""

    steps: int
    is_simple: bool = False
    """Whether to leave out the paths that revisit their first or last node."""
    entries: int = NO_LIMIT
    """Stop after reaching this many (path type, node) pairs. Short paths come first."""
    frontier: int = NO_LIMIT
    """Where a path type reaches more nodes than this, go on from an even sample of them."""
    fan_out: int = NO_LIMIT
    """Skip a node's edges of one relation if there are more than this."""


class PathTrie(NamedTuple):
    """The path types to follow and their prefixes, sorted. An empty trie allows every type."""

    codes: Array
    first_child: Array

    @classmethod
    def of(cls, codes: Array, relations: int) -> "PathTrie":
        children = np.searchsorted(codes, codes * path_radix(relations) + 1)
        return cls(codes, np.append(children, len(codes)))


class Flow(NamedTuple):
    """The output of `propagate`. An entry is a (path type, node) pair that was reached.

    The entries of one path type are consecutive, and make a segment.
    """

    code: Array
    """(segments,): the path type."""
    slot: Array
    """(segments,): its index in the trie."""
    steps: Array
    first_entry: Array
    node: Array
    """(entries,)"""
    resource: Array
    """(entries, 3)"""
    # The rest is scratch space.
    entry_of: Array
    slot_of: Array
    pending: Array
    last_of: Array
    relations: Array


@compiled
def path_radix(relations: int) -> int:
    return 2 * relations + 1


def decode_path(code: int, relations: int) -> list[int]:
    """
    >>> decode_path(1 * 5 + 4, relations=2)
    [0, 3]
    """
    rest, digit = divmod(code, path_radix(relations))
    return [*decode_path(rest, relations), digit - 1] if code else []


@compiled
def append_inverse(code: int, other: int, relations: int) -> int:
    """The code of the path `code` followed by the inverse of the path `other`."""
    while other:
        other, digit = divmod(other, path_radix(relations))
        code = code * path_radix(relations) + inverse(digit - 1, relations) + 1
    return code


@compiled
def new_flow(graph: Graph, limits: SearchLimits) -> Flow:
    size = limits.entries if limits.steps > 2 else min(limits.entries, graph.max_walks)
    return Flow(
        np.empty(size + 1, np.int64),
        np.empty(size + 1, np.int32),
        np.empty(size + 1, np.int32),
        np.empty(size + 2, np.int32),
        np.empty(size, np.int32),
        np.empty((size, 3), np.float32),
        np.zeros(graph.nodes, np.int32),
        np.full(2 * graph.relations, -1, np.int32),
        np.empty((len(graph.relation), 3), np.int32),
        np.full(2 * graph.relations, -1, np.int32),
        np.empty(2 * graph.relations, np.int32),
    )


@inlined
def propagate(
    graph: Graph,
    flow: Flow,
    source: int,
    end: int,
    hidden: tuple[int, int, int],
    trie: PathTrie,
    limits: SearchLimits,
) -> int:
    """Fills `flow` as if the edge `hidden` did not exist. Returns the number of segments.

    `end` is the node at which a simple path must stop, or -1.
    """
    head, hidden_relation, tail = hidden
    hidden_inverse = inverse(hidden_relation, graph.relations) if hidden_relation >= 0 else -1
    radix, follows_all = path_radix(graph.relations), len(trie.codes) == 0
    nodes, resource, entry_of, pending = flow.node, flow.resource, flow.entry_of, flow.pending
    excluded = source if limits.is_simple else -1
    flow.code[0] = flow.slot[0] = flow.steps[0] = flow.first_entry[0] = 0
    flow.first_entry[1], nodes[0], resource[0] = 1, source, 1
    segment, segments, entries = -1, 1, 1

    while (
        segment + 1 < segments and flow.steps[segment + 1] < limits.steps and entries < len(nodes)
    ):
        segment += 1
        children = range(0, 0)  # noqa: PIE808
        if not follows_all:
            children = range(
                trie.first_child[flow.slot[segment]], trie.first_child[flow.slot[segment] + 1]
            )
            if children.start == children.stop:
                continue
        prefix = flow.code[segment] * radix + 1
        for child in children:
            flow.slot_of[trie.codes[child] - prefix] = child

        # For each relation, make a linked list of the groups that leave the frontier by it.
        start, stop = flow.first_entry[segment], flow.first_entry[segment + 1]
        stride, queued, used = 1 + (stop - start - 1) // limits.frontier, 0, 0
        for entry in range(start, stop, stride):
            if limits.is_simple and segment and nodes[entry] == end:
                continue
            for group in range(
                graph.first_group[nodes[entry]], graph.first_group[nodes[entry] + 1]
            ):
                relation = graph.relation[group]
                if follows_all or flow.slot_of[relation] >= 0:
                    if flow.last_of[relation] < 0:
                        flow.relations[used] = relation
                        used += 1
                    pending[queued, 0], pending[queued, 1] = entry, group
                    pending[queued, 2], flow.last_of[relation] = flow.last_of[relation], queued
                    queued += 1

        # Each of those relations extends the path type, and gives a new segment.
        for at in range(used):
            relation = flow.relations[at]
            link, flow.last_of[relation], first = flow.last_of[relation], -1, entries
            hidden_from = hidden_to = -1
            if relation == hidden_relation:
                hidden_from, hidden_to = head, tail
            elif relation == hidden_inverse:
                hidden_from, hidden_to = tail, head
            while link >= 0:
                entry, group, link = pending[link, 0], pending[link, 1], pending[link, 2]
                skipped = hidden_to if nodes[entry] == hidden_from else -1
                fan_out = graph.first_edge[group + 1] - graph.first_edge[group] - (skipped >= 0)
                if fan_out > limits.fan_out:
                    continue
                forward = resource[entry, FORWARD] * np.float32(stride) / np.float32(fan_out)
                backward = resource[entry, BACKWARD] * np.float32(stride)
                walks = resource[entry, WALKS] * np.float32(stride)
                for edge in range(graph.first_edge[group], graph.first_edge[group + 1]):
                    node = graph.target[edge]
                    if node == skipped or node == excluded:  # noqa: SIM109
                        continue
                    into = entry_of[node]
                    if not (first <= into < entries and nodes[into] == node):
                        if entries == len(nodes):
                            continue
                        into = entry_of[node] = entries
                        nodes[into] = node
                        resource[into, FORWARD] = resource[into, BACKWARD] = resource[
                            into, WALKS
                        ] = 0
                        entries += 1
                    resource[into, FORWARD] += forward
                    resource[into, BACKWARD] += backward / (
                        graph.in_degree[edge] - np.float32(node == hidden_to)
                    )
                    resource[into, WALKS] += walks
            if entries > first:
                flow.code[segments], flow.slot[segments] = prefix + relation, flow.slot_of[relation]
                flow.steps[segments] = flow.steps[segment] + 1
                flow.first_entry[segments + 1] = entries
                segments += 1
        for child in children:
            flow.slot_of[trie.codes[child] - prefix] = -1
    return segments
