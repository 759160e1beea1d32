"""PTransE (Lin et al., 2015): TransE, where a pair's paths should also add up to its relation.

    G(h, r, t) = ‖h + r − t‖ + Σ R(p | h, t) · Pr(r | p) · ‖p − r‖

As written, G favours a pair with no path. So, as in the authors' code, a path gives a bonus of
R · Pr · (10 − ‖p − r‖) when ranking. A score is the sum for (h, r, t) and (t, r⁻¹, h).
How much the bonus counts is chosen on valid.
"""

from functools import cached_property
from itertools import product
from typing import ClassVar

import numpy as np

from kgneg.graph import arrays
from kgneg.link import ranking
from kgneg.link.core import pcra
from kgneg.link.core.flow import SearchLimits, path_radix
from kgneg.link.core.graph import Graph, with_inverses
from kgneg.link.core.jit import Array
from kgneg.link.core.precision import PathPrecisions, inverse_keys
from kgneg.link.models import translation
from kgneg.link.models.base import Arrays
from kgneg.link.models.transe import DIMENSIONS, TransE
from kgneg.link.models.translation import RNN, EdgePaths

RERANKED, BONUS = 500, 10
_BONUS_WEIGHTS = np.array(list(product((1, 0, 0.3, 3, 10, 30), repeat=2)), np.float32)
"""The grid for the weights of one-step and longer paths. The paper's is first, and wins a tie.

Model files store the chosen pairs as `trust`: a row for entities, and one for relations.
"""
_PAIRS_PER_BATCH, _MEAN_BONUS_SAMPLE = 20_000, 100


class PTransE(TransE):
    steps: ClassVar[int] = 2

    @classmethod
    def variant(cls, composition: int, steps: int) -> type["PTransE"]:
        return type(cls.__name__, (cls,), {"composition": composition, "steps": steps})

    @classmethod
    def initial_arrays(cls, graph: Graph, rng: np.random.Generator) -> Arrays:
        weights = super().initial_arrays(graph, rng)["weights"]
        if cls.composition == RNN:  # it starts as ADD
            weights = np.concatenate([weights, *[np.eye(DIMENSIONS, dtype=np.float32)] * 2])
        known = PathPrecisions.mined(graph, graph.triples, SearchLimits(cls.steps))
        precisions = {"keys": known.keys, "precisions": 0.99 * known.values + 0.01}
        return {"weights": weights, **precisions, "trust": _BONUS_WEIGHTS[[0, 0]]}

    def epoch_size(self) -> int:
        """Unlike TransE, it also trains on the inverse edges."""
        return len(self.graph.edges)

    @cached_property
    def _precisions(self) -> PathPrecisions:
        return PathPrecisions(self.arrays["keys"], self.arrays["precisions"])

    @cached_property
    def edge_paths(self) -> EdgePaths:
        graph, radix = self.graph, path_radix(self.graph.relations)
        found = pcra.find_paths(graph, graph.triples, SearchLimits(self.steps))
        keys = found.keys(graph, graph.triples[:, 1])
        precision = self._precisions.values[arrays.find(self._precisions.keys, keys)]
        # The inverse edges come after the others, and in the order of their own heads.
        head, relation, tail = graph.triples.T
        inverse_edge = len(head) + np.argsort(arrays.order(relation, tail, head))
        edge = np.append(found.pair, inverse_edge[found.pair])
        code = np.append(keys, inverse_keys(keys, graph.relations)) // radix
        weight = (found.reliability * precision[:, None]).T.ravel()
        order = arrays.order(edge)
        order = order[weight[order] > 0]
        first = np.searchsorted(edge[order], np.arange(len(graph.edges) + 1))
        return EdgePaths(first, code[order], weight[order])

    @cached_property
    def _bonuses(self) -> Array:
        """Pr · (10 − ‖p − r‖) for each key, and for its inverse."""
        keys, count = self._precisions.keys, self.graph.relations
        distances = translation.path_distances(self.relation_weights, keys, count, self.composition)
        bonus = self._precisions.values * (BONUS - distances)
        return np.column_stack([bonus, bonus[arrays.find(keys, inverse_keys(keys, count))]])

    def _bonus(self, reliability: Array, key: Array) -> Array:
        """(paths, 2): each path's bonus, in column 0 if it has one step, or else in column 1."""
        is_long = self._precisions.keys[key] >= path_radix(self.graph.relations) ** 2
        bonus = (reliability * self._bonuses[key]).sum(axis=1)
        return np.column_stack([bonus * ~is_long, bonus * is_long])

    def _reranked(self, heads: Array, relations: Array) -> tuple[Array, Array, Array]:
        """The scores without paths, (queries, nodes), the top candidates, and their bonuses."""
        graph, points = self.graph, self.weights[heads]
        back = (relations + graph.relations) % (2 * graph.relations)
        scores = self.score_entities(points + self.relation_weights[relations])
        scores += self.score_entities(points - self.relation_weights[back])
        count = min(RERANKED, graph.nodes)
        best = np.argpartition(scores, -count)[:, -count:]
        bonuses = np.zeros((len(heads) * count, 2))
        for start in range(0, best.size, _PAIRS_PER_BATCH):
            stop = min(start + _PAIRS_PER_BATCH, best.size)
            query, place = np.divmod(np.arange(start, stop), count)
            pairs = pcra.pairs(heads[query], best[query, place])
            found = pcra.find_paths(graph, pairs, SearchLimits(self.steps))
            key = arrays.find(self._precisions.keys, found.keys(graph, relations[query]))
            bonus = self._bonus(found.reliability[key >= 0], key[key >= 0])
            np.add.at(bonuses, start + found.pair[key >= 0], bonus)
        return scores, best, bonuses.reshape(-1, count, 2)

    def score_tails(self, heads: Array, relations: Array) -> Array:
        scores, best, bonuses = self._reranked(heads, relations)
        scores[np.arange(len(heads))[:, None], best] += bonuses @ self.arrays["trust"][0]
        return scores

    def _relation_bonuses(self, triples: Array) -> Array:
        found = pcra.find_paths(self.graph, triples, SearchLimits(self.steps))
        row, key, relation = self._precisions.of_paths(found.code, self.graph.relations)
        bonuses = np.zeros((len(triples), self.graph.relations, 2), np.float32)
        np.add.at(bonuses, (found.pair[row], relation), self._bonus(found.reliability[row], key))
        return bonuses

    @cached_property
    def _mean_bonuses(self) -> Array:
        means = []
        for r in range(self.graph.relations):
            edges = self.graph.sample(np.array([r]), _MEAN_BONUS_SAMPLE)
            means.append(self._relation_bonuses(edges)[:, r].mean(axis=0))
        return np.stack(means)

    def _relation_parts(self, heads: Array, tails: Array) -> tuple[Array, Array]:
        """The scores without paths, and the bonuses minus each relation's mean bonus.

        A pair with no path is then unlikely to have a relation whose edges nearly all have some.
        """
        difference = self.weights[tails] - self.weights[heads]
        scores = self._score_differences(difference, 0)
        scores += self._score_differences(-difference, self.graph.relations)
        return scores, self._relation_bonuses(pcra.pairs(heads, tails)) - self._mean_bonuses

    def score_relations(self, heads: Array, tails: Array) -> Array:
        scores, bonuses = self._relation_parts(heads, tails)
        return np.asarray(scores + bonuses @ self.arrays["trust"][1])

    def tune(self, valid: Array, known: Graph) -> Arrays:
        """Grid search for the bonus weights with the best MRR on valid."""
        is_seen = (valid[:, ::2] < self.graph.nodes - 1).all(axis=1)
        queries = with_inverses(valid[is_seen], known.relations)

        def tried(at: Array) -> Array:
            head, relation, tail = np.ascontiguousarray(queries[at].T)
            scores, best, bonuses = self._reranked(head, relation)
            row, other = known.answers(head, relation)
            scores[row, np.minimum(other, self.graph.nodes - 1)] -= 1e6 * (other != tail[row])
            top_scores = np.take_along_axis(scores, best, 1)
            of_tails = _reciprocal_ranks(top_scores, bonuses, best == tail[:, None])
            is_relation = np.arange(known.relations) == relation[:, None]
            of_relations = _reciprocal_ranks(*self._relation_parts(head, tail), is_relation)
            return np.stack([of_tails, of_relations])

        batches = ranking.in_batches(self, queries[:, 1], tried)
        totals = sum(batches, np.zeros((2, len(_BONUS_WEIGHTS))))
        return {"trust": _BONUS_WEIGHTS[totals.argmax(axis=1)]}


def _reciprocal_ranks(scores: Array, bonuses: Array, is_answer: Array) -> Array:
    """Their sum over the queries, for each row of `_BONUS_WEIGHTS`."""
    query, place = np.nonzero(is_answer)
    tried = scores[query, :, None] + bonuses[query] @ _BONUS_WEIGHTS.T
    ranks = (tried >= tried[np.arange(len(query)), place, None]).sum(axis=1)
    return np.asarray((1 / ranks).sum(axis=0))
