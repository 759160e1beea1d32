"""Scores (h, ?, t) by counts: Pr(r | p) of the pair's paths, and the other relations of h and t."""

from functools import cached_property

import numpy as np

from kgneg.link.core import pcra
from kgneg.link.core.flow import SearchLimits
from kgneg.link.core.graph import Graph
from kgneg.link.core.jit import Array
from kgneg.link.core.precision import PathPrecisions

_LIMITS, _EDGES_PER_RELATION, _NODES_PER_BATCH = SearchLimits(2, is_simple=True), 2_000, 2_000


class RelationPredictor:
    def __init__(self, graph: Graph, precisions: PathPrecisions) -> None:
        self._graph, self._precisions = graph, precisions

    @staticmethod
    def precisions(graph: Graph) -> PathPrecisions:
        triples = graph.sample(np.arange(graph.relations), _EDGES_PER_RELATION)
        return PathPrecisions.mined(graph, triples, _LIMITS)

    @cached_property
    def _log_cooccurrence(self) -> Array:
        """log P(a node has the column's relation | it has the row's)"""
        graph, together = self._graph, np.full((1, 1), 0.01, np.float32)
        for start in range(0, graph.nodes, _NODES_PER_BATCH):
            has = graph.relation_mask(
                np.arange(start, min(start + _NODES_PER_BATCH, graph.nodes))
            ).astype(np.float32)
            together = together + has.T @ has
        return np.asarray(np.log(together / np.diag(together)[:, None]))

    def scores(self, heads: Array, tails: Array) -> Array:
        graph, count = self._graph, self._graph.relations
        found = pcra.find_paths(graph, pcra.pairs(heads, tails), _LIMITS)
        row, key, relation = self._precisions.of_paths(found.code, count)
        by_paths = np.full((len(heads), count), 1e-4, np.float32)
        np.add.at(by_paths, (found.pair[row], relation), self._precisions.values[key])
        scores = np.log(by_paths)
        for ends, log_cooccurrence in zip(
            (heads, tails), np.hsplit(self._log_cooccurrence, 2), strict=True
        ):
            has = graph.relation_mask(ends).astype(np.float32)
            scores += has @ log_cooccurrence / np.maximum(has.sum(axis=1, keepdims=True), 1)
        return scores
