"""The inverse-rule baseline: (t, r', h) predicts (h, r, t), with the rule's confidence in train."""

from functools import cached_property

import numpy as np

from kgneg.graph import arrays
from kgneg.link.core.graph import Graph
from kgneg.link.core.jit import Array
from kgneg.link.models.base import LinkScorer

MIN_CONFIDENCE = 0.5
"""A rule is kept if it holds for this share of its premise's triples."""


def _count_reversals(graph: Graph) -> Array:
    """Rows of a premise r', a conclusion r, and the number of (t, r', h) with (h, r, t)."""
    head, relation, tail = graph.triples.T
    order = arrays.order(pairs := head * graph.nodes + tail)
    start, stop = (
        np.searchsorted(pairs[order], tail * graph.nodes + head, side) for side in ("left", "right")
    )
    premise, found = arrays.spans(start, (stop - start) * (head != tail))
    keys, counts = arrays.tally(relation[premise] * graph.relations + relation[order[found]])
    return np.column_stack([*np.divmod(keys, graph.relations), counts])


class InverseRule(LinkScorer):
    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    @cached_property
    def rules(self) -> tuple[Array, Array, Array]:
        """Three arrays: the premises, the conclusions and the confidences."""
        premise, conclusion, count = _count_reversals(self.graph).T
        confidence = count / np.diff(self.graph.first_of_relation)[premise]
        holds = confidence >= MIN_CONFIDENCE
        return premise[holds], conclusion[holds], confidence[holds]

    def _confidence(self, existing: Array, predicted: Array) -> Array:
        """Of the rule that an `existing` edge implies a `predicted` one, or 0 if there is none."""
        (premise, conclusion, confidence), count = self.rules, self.graph.relations
        keys = np.append(
            (premise + count) * 2 * count + conclusion, premise * 2 * count + conclusion + count
        )
        order = np.argsort(keys)
        wanted = existing.astype(np.int64) * 2 * count + predicted
        at = arrays.find(keys[order], wanted.ravel()).reshape(wanted.shape)
        return np.append(np.tile(confidence, 2)[order], 0)[at].astype(np.float32)

    def score_tails(self, heads: Array, relations: Array) -> Array:
        at, existing, tail = self.graph.out_edges(heads)
        scores = np.zeros((len(heads), self.graph.nodes), np.float32)
        np.maximum.at(scores, (at, tail), self._confidence(existing, relations[at]))
        return scores

    def score_relations(self, heads: Array, tails: Array) -> Array:
        at, existing = self.graph.relations_between(heads, tails)
        scores = np.zeros((len(heads), self.graph.relations), np.float32)
        np.maximum.at(
            scores, at, self._confidence(existing[:, None], np.arange(self.graph.relations))
        )
        return scores
