"""The path types between pairs of nodes, with their reliabilities by PCRA (Lin et al., 2015).

1. Propagate resource from the head for half of the steps, and from the tail for the rest.
2. Where both reach a node, join the two halves, and add up each path type in a hash table.
3. A type's reliability is its share of the pair's total. Keep those above a threshold.
"""

from typing import NamedTuple

import numpy as np

from kgneg import parallel
from kgneg.link.core import flow
from kgneg.link.core.flow import BACKWARD, FORWARD, WALKS, PathTrie, SearchLimits, path_radix
from kgneg.link.core.graph import Graph
from kgneg.link.core.jit import Array, compiled

MIN_RELIABILITY = 0.01
"""PTransE's threshold."""
NO_RELATION = -1
_SLOTS = 1 << 18  # a pair may have half as many path types
_PAIRS_PER_TASK = 2_000


class PairPaths(NamedTuple):
    """A row for each path type of each pair."""

    pair: Array
    """(rows,): the pair's index."""
    code: Array
    resource: Array
    """(rows, 3), with the columns FORWARD, BACKWARD and WALKS."""
    reliability: Array
    """(rows, 2): FORWARD and BACKWARD as shares of the pair's totals, or 0 below the threshold."""

    def keys(self, graph: Graph, relations: Array) -> Array:
        """The key of (p, r) for each row, given each pair's r: p's code, with one more digit."""
        return np.asarray(self.code * path_radix(graph.relations) + relations[self.pair])


def find_paths(
    graph: Graph, triples: Array, limits: SearchLimits, min_reliability: float = MIN_RELIABILITY
) -> PairPaths:
    """Between each triple's head and tail, without using the triple itself.

    Each triple must be an edge of the graph, or come from `pairs`.
    """
    triples = np.ascontiguousarray(triples, np.int64)
    size = max(_PAIRS_PER_TASK, len(triples) // 64)

    def part(start: int) -> tuple[Array, ...]:
        pair, *rest = _find_paths(graph, triples[start : start + size], limits, min_reliability)
        return pair + start, *rest

    parts = parallel.run(part, range(0, len(triples) or 1, size))
    return PairPaths(*map(np.concatenate, zip(*parts, strict=True)))


def pairs(heads: Array, tails: Array) -> Array:
    """Triples for `find_paths` that hide no edge."""
    return np.column_stack([heads, np.full(len(heads), NO_RELATION), tails])


@compiled
def _find_paths(
    graph: Graph, triples: Array, limits: SearchLimits, min_reliability: float
) -> tuple[Array, Array, Array, Array]:
    outward = SearchLimits((limits.steps + 1) // 2, *limits[1:])
    inward = SearchLimits(limits.steps // 2, *limits[1:])
    from_head, from_tail = flow.new_flow(graph, outward), flow.new_flow(graph, inward)
    out, back = from_head.resource, from_tail.resource
    any_path = PathTrie(np.empty(0, np.int64), np.empty(0, np.int64))
    last_at = np.full(graph.nodes, -1, np.int32)
    previous_at, segment_of = np.empty_like(from_head.node), np.empty_like(from_head.node)
    keys, found = np.zeros(_SLOTS, np.int64), np.empty(_SLOTS // 2, np.int64)
    sums = np.zeros((_SLOTS, 3), np.float32)
    ids, values = np.empty((_SLOTS, 2), np.int64), np.empty((_SLOTS, 5), np.float32)
    rows = entries = 0

    for pair in range(len(triples)):
        head, tail = triples[pair, 0], triples[pair, 2]
        hidden = head, triples[pair, 1], tail
        is_same_start = pair > 0 and head == triples[pair - 1, 0] and not limits.is_simple
        if not (is_same_start and hidden[1] == triples[pair - 1, 1] == NO_RELATION):
            for entry in range(entries):
                last_at[from_head.node[entry]] = -1
            segments = flow.propagate(graph, from_head, head, tail, hidden, any_path, outward)
            for segment in range(segments):
                entries = from_head.first_entry[segment + 1]
                for entry in range(from_head.first_entry[segment], entries):
                    previous_at[entry], segment_of[entry] = last_at[from_head.node[entry]], segment
                    last_at[from_head.node[entry]] = entry

        types = 0
        segments = flow.propagate(graph, from_tail, tail, head, hidden, any_path, inward)
        for segment in range(segments):
            steps = from_tail.steps[segment]
            ending = flow.append_inverse(0, from_tail.code[segment], graph.relations)
            shift = path_radix(graph.relations) ** steps
            for entry in range(from_tail.first_entry[segment], from_tail.first_entry[segment + 1]):
                meeting = last_at[from_tail.node[entry]]
                # Each path is found once: at its middle, or just past that.
                while meeting >= 0 and from_head.steps[segment_of[meeting]] >= max(steps, 1):
                    if from_head.steps[segment_of[meeting]] <= steps + 1 and types < len(found):
                        code = from_head.code[segment_of[meeting]] * shift + ending
                        slot = (code * 0x5851F42D4C957F2D >> 40) & (_SLOTS - 1)
                        while keys[slot] and keys[slot] != code:
                            slot = (slot + 1) & (_SLOTS - 1)
                        if not keys[slot]:
                            keys[slot], found[types] = code, slot
                            types += 1
                        sums[slot, FORWARD] += out[meeting, FORWARD] * back[entry, BACKWARD]
                        sums[slot, BACKWARD] += out[meeting, BACKWARD] * back[entry, FORWARD]
                        sums[slot, WALKS] += out[meeting, WALKS] * back[entry, WALKS]
                    meeting = previous_at[meeting]

        if rows + types > len(ids):
            ids, values = np.concatenate((ids, ids)), np.concatenate((values, values))
        forward = backward = 0.0
        for at in range(types):
            forward += sums[found[at], FORWARD]
            backward += sums[found[at], BACKWARD]
        for at in range(types):
            slot = found[at]
            forward_share = sums[slot, FORWARD] / forward
            backward_share = sums[slot, BACKWARD] / backward
            if max(forward_share, backward_share) > min_reliability:
                ids[rows, 0], ids[rows, 1] = pair, keys[slot]
                values[rows, 3] = forward_share * (forward_share > min_reliability)
                values[rows, 4] = backward_share * (backward_share > min_reliability)
                for kind in range(3):
                    values[rows, kind] = sums[slot, kind]
                rows += 1
            keys[slot] = sums[slot, FORWARD] = sums[slot, BACKWARD] = sums[slot, WALKS] = 0
    ids, values = ids[:rows].copy(), values[:rows].copy()
    return ids[:, 0], ids[:, 1], values[:, :3], values[:, 3:]
