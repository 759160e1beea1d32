"""Pr(r | p): the share of the walks of path type p whose two ends relation r also links."""

from typing import NamedTuple

import numpy as np

from kgneg import parallel
from kgneg.graph import arrays
from kgneg.link.core import pcra
from kgneg.link.core.flow import WALKS, SearchLimits, append_inverse, path_radix
from kgneg.link.core.graph import Graph, inverse
from kgneg.link.core.jit import Array, compiled


class PathPrecisions(NamedTuple):
    keys: Array
    """Sorted, and as in `PairPaths.keys`."""
    values: Array

    @classmethod
    def of(
        cls, graph: Graph, keys: Array, triples: Array, limits: SearchLimits
    ) -> "PathPrecisions":
        """For these keys and their inverses. `triples` may be a sample of each relation's."""
        keys, radix = arrays.distinct(keys), path_radix(graph.relations)

        def count_linked(part: Array) -> Array:
            found = pcra.find_paths(graph, part, limits, min_reliability=0.0)
            at = arrays.find(keys, found.keys(graph, part[:, 1]))
            return np.bincount(at[at >= 0], found.resource[at >= 0, WALKS], len(keys))

        def count_all(parts: list[Array]) -> Array:
            return sum(map(count_linked, parts), np.zeros(len(keys)))

        batch_size = 20_000 if limits.steps < 3 or len(graph.target) < 10 * graph.nodes else 500
        parts = np.array_split(triples, len(triples) // batch_size + 1)
        counts = sum(parallel.run(count_all, [parts[at::4] for at in range(4)]))
        sampled = np.bincount(triples[:, 1], minlength=2 * graph.relations)
        counts *= (np.diff(graph.first_of_relation) / np.maximum(sampled, 1))[keys % radix]
        codes, code = arrays.number(keys // radix)
        walks = parallel.run(lambda part: _count_instances(graph, part), np.array_split(codes, 8))
        values = np.minimum(counts / np.maximum(np.concatenate(walks)[code], 1), 1)
        keys, first = np.unique(
            np.append(keys, inverse_keys(keys, graph.relations)), return_index=True
        )
        return cls(keys, np.tile(values, 2)[first].astype(np.float32))

    @classmethod
    def mined(cls, graph: Graph, triples: Array, limits: SearchLimits) -> "PathPrecisions":
        """For each relation, and the reliable paths between the ends of its triples."""
        keys = pcra.find_paths(graph, triples, limits).keys(graph, triples[:, 1])
        return cls.of(graph, keys, triples, limits)

    def of_paths(self, codes: Array, relations: int) -> tuple[Array, Array, Array]:
        """Every known (p, r) for these paths, without inverse r: p's index, the key's index, r."""
        first = codes * path_radix(relations)
        start, stop = (np.searchsorted(self.keys, first + at) for at in (0, relations))
        path, key = arrays.spans(start, stop - start)
        return path, key, self.keys[key] - first[path]


@compiled
def inverse_keys(keys: Array, relations: int) -> Array:
    """The key of (p⁻¹, r⁻¹) for each key of (p, r)."""
    radix, inverted = path_radix(relations), np.empty_like(keys)
    for at, key in enumerate(keys):
        inverted[at] = append_inverse(0, key // radix, relations) * radix + inverse(
            key % radix, relations
        )
    return inverted


@compiled
def _count_instances(graph: Graph, codes: Array) -> Array:
    """Counts the walks of each type in the whole graph, from their last step back."""
    counts = np.zeros(len(codes))
    radix = path_radix(graph.relations)
    first = graph.first_of_relation
    onward, earlier = np.zeros(graph.nodes), np.zeros(graph.nodes)
    for at in range(len(codes)):
        code, after = codes[at], range(0, 0)  # noqa: PIE808
        while code:
            is_last = code == codes[at]
            code, digit = divmod(code, radix)
            edges, counts[at] = range(first[digit - 1], first[digit]), 0
            for edge in edges:
                walks = 1.0 if is_last else onward[graph.edges[edge, 2]]
                earlier[graph.edges[edge, 0]] += walks
                counts[at] += walks
            for edge in after:
                onward[graph.edges[edge, 0]] = 0
            onward, earlier, after = earlier, onward, edges
        for edge in after:
            onward[graph.edges[edge, 0]] = 0
    return counts
