"""TransE (Bordes et al., 2013): a true triple has a small ‖h + r − t‖."""

from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from kgneg import parallel
from kgneg.graph import arrays
from kgneg.link.core.graph import Graph
from kgneg.link.core.jit import Array
from kgneg.link.models import translation
from kgneg.link.models.base import Arrays, TrainableModel
from kgneg.link.models.translation import ADD, RNN, EdgePaths, SgdSettings

DIMENSIONS = 100


class TransE(TrainableModel):
    """The weights are (nodes + 2 · relations, DIMENSIONS): entities, relations, inverses."""

    composition: ClassVar[int] = ADD
    edges_per_round = 400_000

    @classmethod
    def initial_arrays(cls, graph: Graph, rng: np.random.Generator) -> Arrays:
        weights = rng.standard_normal((graph.nodes + 2 * graph.relations, DIMENSIONS), np.float32)
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        return {"weights": weights}

    def _is_valid_shape(self, rows: int, width: int) -> bool:
        matrix = 2 * DIMENSIONS * (self.composition == RNN)
        return (rows, width) == (self.graph.nodes + 2 * self.graph.relations + matrix, DIMENSIONS)

    @property
    def settings(self) -> SgdSettings:
        """In a sparse graph, only a wide margin spreads the entities out."""
        margin = min(4 + 12 * self.graph.nodes / len(self.graph.edges), 7)
        return SgdSettings(margin / 2_000, margin, self.composition)

    def epoch_size(self) -> int:
        return len(self.graph.triples)

    def vectors(self) -> Array:
        return self.weights[: self.graph.nodes]

    @property
    def relation_weights(self) -> Array:
        return self.weights[self.graph.nodes :]

    @cached_property
    def _tiles(self) -> Array:
        return translation.tiled(self.vectors())

    def score_entities(self, points: Array) -> Array:
        """−‖point − t‖ for every node t: (points, nodes)."""
        return translation.negative_distances(points, self._tiles, self.graph.nodes)

    def score_tails(self, heads: Array, relations: Array) -> Array:
        forward = self.relation_weights[: self.graph.relations]
        return self.score_entities(
            self.weights[heads] + np.concatenate([forward, -forward])[relations]
        )

    def score_relations(self, heads: Array, tails: Array) -> Array:
        return self._score_differences(self.weights[tails] - self.weights[heads], 0)

    def _score_differences(self, differences: Array, first: int) -> Array:
        """−‖difference − r‖ for every relation, or for every inverse if `first` is one."""
        count = self.graph.relations
        return translation.negative_distances(
            differences, translation.tiled(self.relation_weights[first : first + count]), count
        )

    @cached_property
    def edge_paths(self) -> EdgePaths:
        return EdgePaths(np.arange(0), np.arange(0), np.zeros(0, np.float32))

    def train_on(self, edges: Array, second_moment: Array, rng: np.random.Generator) -> None:
        """Parallel SGD without locks, on random buckets of entities, as in PyTorch-BigGraph.

        In each stage, a thread has two buckets to itself and a copy of the relations' weights. The
        copies are then averaged, so the result does not depend on the threads' timing.
        """
        buckets = 2 << (parallel.THREADS.bit_length() - 1) if self.graph.nodes > 1_000 else 2
        bucket = rng.integers(buckets, size=self.graph.nodes - 1)
        head_bucket, tail_bucket = (bucket[self.graph.edges[edges, end]] for end in (0, 2))
        stages = np.where(
            head_bucket == tail_bucket,
            rng.integers(1, buckets, len(edges)),
            head_bucket ^ tail_bucket,
        )
        order = arrays.order(
            keys := stages * buckets + np.minimum(head_bucket, head_bucket ^ stages)
        )
        parts = np.split(edges[order], np.cumsum(np.bincount(keys, minlength=buckets**2)))
        train_edges = partial(self._train_edges, self.edge_paths)
        for stage in range(1, buckets):
            owners = [own for own in range(buckets) if own < own ^ stage]
            pools = [np.flatnonzero((bucket == own) | (bucket == own ^ stage)) for own in owners]
            tasks = zip(
                (parts[stage * buckets + own] for own in owners),
                pools,
                rng.spawn(len(owners)),
                strict=True,
            )
            self.relation_weights[:] = np.mean(parallel.run(train_edges, tasks), axis=0)

    def _train_edges(
        self, paths: EdgePaths, task: tuple[Array, Array, np.random.Generator]
    ) -> Array:
        (edges, pool, rng), relation_weights = task, self.relation_weights.copy()
        draws, negatives = rng.random((len(edges), 3)), translation.draw_negatives(edges, pool, rng)
        translation.train_edges(
            self.graph,
            self.vectors(),
            relation_weights,
            edges,
            negatives,
            paths,
            self.settings,
            draws,
        )
        return relation_weights
