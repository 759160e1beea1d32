"""The `paths` model: for each relation, path types mined from its edges, and a `PathNetwork`."""

from collections.abc import Callable
from functools import cached_property
from typing import ClassVar

import numpy as np

from kgneg import parallel
from kgneg.graph import arrays
from kgneg.link.core import pcra
from kgneg.link.core.flow import BACKWARD, FORWARD, PathTrie, SearchLimits, path_radix
from kgneg.link.core.graph import Graph
from kgneg.link.core.jit import Array
from kgneg.link.core.precision import PathPrecisions, inverse_keys
from kgneg.link.core.simd import WIDTH
from kgneg.link.models import path_network
from kgneg.link.models.base import Arrays, TrainableModel
from kgneg.link.models.path_network import COUNT_BINS, DEGREE_BINS, ROWS_PER_PATH, PathNetwork
from kgneg.link.models.relation_prediction import RelationPredictor

_PARTS = ("codes", "noted", "weights")
"""Each stored array is concatenated over the relations and inverses, with offsets in
`<name>_start`: the path types, the relations in a profile, and the network's weights.
"""
_SCORING_LIMITS = SearchLimits(steps=6, is_simple=True, entries=8_000, frontier=100, fan_out=500)
_MINING_LIMITS = SearchLimits(steps=6, is_simple=True, entries=1_000, frontier=50, fan_out=200)
_MAX_EXAMPLES, _MIN_RELIABILITY, _MIN_SUPPORT = 40_000, 0.002, 3
"""A path type is considered if it has this reliability for this many of the sampled edges."""
_MAX_PATHS, _MAX_PROFILE_RELATIONS = 4_000, 48


class PathModel(TrainableModel):
    time_share = 2
    use_profiles: ClassVar[bool] = True

    @classmethod
    def initial_arrays(cls, graph: Graph, rng: np.random.Generator) -> Arrays:
        seeds = rng.spawn(graph.relations)
        mined = parallel.run(lambda r: cls._mine_paths(graph, r, seeds[r]), range(graph.relations))
        codes = [both[direction] for direction in (0, 1) for both in mined]
        profiled = [
            cls._profile_relations(graph, relation) for relation in range(graph.relations)
        ] * 2
        blocks = []
        for paths, relations in zip(codes, profiled, strict=True):
            rows = 2 * _profile_rows(relations) + ROWS_PER_PATH * len(paths)
            blocks.append(np.zeros((rows, WIDTH), np.float32))
            blocks[-1][:DEGREE_BINS, 1:] = rng.normal(0, 0.1, (DEGREE_BINS, WIDTH - 1))
        known = RelationPredictor.precisions(graph)
        found = {"keys": known.keys, "precisions": known.values}
        for name, parts in zip(_PARTS, (codes, profiled, blocks), strict=True):
            found[name] = np.concatenate(parts)
            found[f"{name}_start"] = np.cumsum([0, *map(len, parts)])
        return found

    @classmethod
    def _mine_paths(cls, graph: Graph, relation: int, rng: np.random.Generator) -> list[Array]:
        """For the relation and its inverse: the types that carry most resource to true tails."""
        radix, edges = path_radix(graph.relations), graph.edges_of(relation)
        steps = min(_SCORING_LIMITS.steps, int(62 / np.log2(radix)) - 1)
        edges = edges[rng.permutation(len(edges))[:_MAX_EXAMPLES]]
        found = pcra.find_paths(
            graph, edges, _MINING_LIMITS._replace(steps=steps), _MIN_RELIABILITY
        )
        codes, code = arrays.number(found.code)
        is_supported = np.bincount(code) >= min(_MIN_SUPPORT, len(edges) // 4 + 1)
        directions = codes, inverse_keys(codes * radix, graph.relations) // radix
        chosen, most = [], min(_MAX_PATHS, 50 + len(edges) // 3)
        for direction, column in zip(directions, (FORWARD, BACKWARD), strict=True):
            total_resource = np.bincount(code, np.sqrt(found.resource[:, column]))[is_supported]
            best = direction[is_supported][np.argsort(-total_resource, kind="stable")[:most]]
            chosen.append(np.union1d(0, best[:, None] // radix ** np.arange(steps)))
        return chosen

    @classmethod
    def _profile_relations(cls, graph: Graph, relation: int) -> Array:
        """The relations that this one's heads and tails most often have."""
        ends = graph.edges_of(relation)[:, ::2]
        ends = ends[:: len(ends) // 2_000 + 1].ravel()
        _, groups = graph.groups(ends)
        relations, counts = arrays.tally(graph.relation[groups].astype(np.int64))
        return relations[np.argsort(-counts, kind="stable")[:_MAX_PROFILE_RELATIONS]]

    def network(self, relation: int) -> PathNetwork:
        codes, relations, weights = (
            self._part(self.arrays[name], name, relation) for name in _PARTS
        )
        profile_slot = np.full(2 * self.graph.relations, -1)
        profile_slot[relations] = np.arange(len(relations))
        trie = PathTrie.of(codes, self.graph.relations)
        return PathNetwork(
            relation,
            trie,
            profile_slot,
            _profile_rows(relations),
            weights,
            _SCORING_LIMITS,
            self.use_profiles,
            self._log_unseen,
        )

    @cached_property
    def _log_unseen(self) -> float:
        return float(np.log1p(np.count_nonzero(self.graph.degrees == 1) / 10))

    def _part(self, array: Array, name: str, relation: int) -> Array:
        start = self.arrays[f"{name}_start"]
        return array[start[relation] : start[relation + 1]]

    def score_tails(self, heads: Array, relations: Array) -> Array:
        scores = np.empty((len(heads), self.graph.nodes), np.float32)
        _by_relation(
            relations,
            lambda r, at: path_network.score_all(
                self.graph, self.network(r), heads[at], scores, at
            ),
        )
        return scores

    def train_on(self, edges: Array, second_moment: Array, rng: np.random.Generator) -> None:
        seed = int(rng.integers(1 << 62))

        def train_edges(relation: int, at: Array) -> None:
            own = self._part(second_moment, "weights", relation)
            draws = np.random.default_rng([seed, relation])
            path_network.train_edges(self.graph, self.network(relation), edges[at], own, draws)

        _by_relation(self.graph.edges[edges, 1], train_edges)

    def score_relations(self, heads: Array, tails: Array) -> Array:
        return self._relation_predictor.scores(heads, tails)

    @cached_property
    def _relation_predictor(self) -> RelationPredictor:
        return RelationPredictor(
            self.graph, PathPrecisions(self.arrays["keys"], self.arrays["precisions"])
        )

    def _is_valid_shape(self, rows: int, width: int) -> bool:
        codes, profiled, weights = (np.diff(self.arrays[f"{name}_start"]) for name in _PARTS)
        ends = [(self.arrays[f"{name}_start"][-1], len(self.arrays[name])) for name in _PARTS]
        fits = (weights == 2 * (DEGREE_BINS + COUNT_BINS * profiled) + ROWS_PER_PATH * codes) & (
            codes > 0
        )
        is_whole = len(fits) == 2 * self.graph.relations and all(a == b for a, b in ends)
        return width == WIDTH and is_whole and bool(fits.all())


class PathModelWithoutPrior(PathModel):
    """Without the profiles of degree and edge counts, which a random split may reward."""

    use_profiles = False


def _profile_rows(relations: Array) -> int:
    return DEGREE_BINS + COUNT_BINS * len(relations)


def _by_relation(relations: Array, work: Callable[[int, Array], None]) -> None:
    """Calls `work` with each relation and its indices, on threads, the commonest first."""
    order = arrays.order(relations)
    parts = np.split(order, np.flatnonzero(arrays.firsts(relations[order]))[1:])
    parallel.run(
        lambda at: work(int(relations[at[0]]), at),
        sorted(filter(len, parts), key=len, reverse=True),
    )
