"""TransE (Bordes et al., 2013): a true triple has a small ‖h + r − t‖."""

from functools import cached_property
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
        translations = np.concatenate([forward, -forward])[relations]
        return self.score_entities(self.weights[heads] + translations)

    def score_relations(self, heads: Array, tails: Array) -> Array:
        return self._score_differences(self.weights[tails] - self.weights[heads], 0)

    def _score_differences(self, differences: Array, first: int) -> Array:
        """−‖difference − r‖ for the relations from `first`: 0, or the first inverse."""
        count = self.graph.relations
        tiles = translation.tiled(self.relation_weights[first : first + count])
        return translation.negative_distances(differences, tiles, count)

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
        # In stage s, bucket b is paired with b XOR s.
        any_stage = rng.integers(1, buckets, len(edges))
        stages = np.where(head_bucket == tail_bucket, any_stage, head_bucket ^ tail_bucket)
        keys = stages * buckets + np.minimum(head_bucket, head_bucket ^ stages)
        ends = np.cumsum(np.bincount(keys, minlength=buckets**2))
        parts = np.split(edges[arrays.order(keys)], ends)
        graph, paths, settings = self.graph, self.edge_paths, self.settings

        def train_pair(task: tuple[int, int, np.random.Generator]) -> Array:
            stage, first, rng = task
            part, relations = parts[stage * buckets + first], self.relation_weights.copy()
            pool = np.flatnonzero((bucket == first) | (bucket == first ^ stage))
            draws = rng.random((len(part), 3))
            negatives = translation.draw_negatives(part, pool, rng)
            translation.train_edges(
                graph, self.vectors(), relations, part, negatives, paths, settings, draws
            )
            return relations

        for stage in range(1, buckets):
            tasks = [(stage, b, rng.spawn(1)[0]) for b in range(buckets) if b < b ^ stage]
            self.relation_weights[:] = np.mean(parallel.run(train_pair, tasks), axis=0)
