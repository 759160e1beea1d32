"""An ensemble: a weighted sum of other models' scores, fitted on valid for each relation."""

from collections.abc import Sequence

import numpy as np

from kgneg.link import ranking
from kgneg.link.core.graph import Graph, with_inverses
from kgneg.link.core.jit import Array
from kgneg.link.models import softmax_regression
from kgneg.link.models.base import Arrays, LinkScorer, TrainableModel

_EXTRA_FEATURES = 4
"""Whether the candidate is linked to the head, is the head or is unseen, and its log degree."""
_CANDIDATES = 100
_PENALTY, _RELATION_PENALTY = 5.0, 50.0
"""L2 penalties, which pull the shared weights to a plain mean, and each relation's to those."""


class Combined(LinkScorer):
    def __init__(self, members: Sequence[TrainableModel], arrays: Arrays) -> None:
        self.graph, self._members = members[0].graph, members
        self._for_tails, self._for_relations = arrays["for_tails"], arrays["for_relations"]
        self._log_degrees = np.log1p(self.graph.degrees, dtype=np.float32)

    def validate(self) -> None:
        count = len(self._members)
        shape = 2 * self.graph.relations, count + _EXTRA_FEATURES
        if self._for_tails.shape != shape or self._for_relations.shape != (count,):
            raise ValueError("the weights have the wrong shape")
        for member in self._members:
            member.validate()

    def vectors(self) -> Array | None:
        every = (member.vectors() for member in self._members)
        return next((vectors for vectors in every if vectors is not None), None)

    def score_tails(self, heads: Array, relations: Array) -> Array:
        *weights, linked, itself, unseen, degree = self._for_tails[relations].T
        scores = np.outer(degree, self._log_degrees)
        for member, weight in zip(self._members, weights, strict=True):
            member_scores = member.score_tails(heads, relations)
            member_scores *= weight[:, None]
            scores += member_scores
        at, _, neighbour = self.graph.out_edges(heads)
        scores[at, neighbour] += linked[at]
        scores[np.arange(len(heads)), heads] += itself * (heads < self.graph.nodes - 1)
        scores[:, -1] += unseen
        return scores

    def score_relations(self, heads: Array, tails: Array) -> Array:
        return np.asarray(_relation_features(self._members, heads, tails) @ self._for_relations)


def fit_weights(members: Sequence[TrainableModel], valid: Array, known: Graph) -> Arrays:
    """By maximum likelihood on valid.

    `for_tails` is (2 · relations, members + extra features), and `for_relations` is (members,).
    """
    graph, mean = members[0].graph, np.full(len(members), 1 / len(members), np.float32)
    shared = np.append(mean, np.zeros(_EXTRA_FEATURES, np.float32))
    if not len(valid):
        return {"for_tails": np.tile(shared, (2 * graph.relations, 1)), "for_relations": mean}

    queries = with_inverses(valid, graph.relations)
    parts = ranking.in_batches(
        members[0], queries[:, 1], lambda at: _top_candidates(members, queries[at], known)
    )
    features, answers, relation = map(np.concatenate, zip(*parts, strict=True))
    shared = softmax_regression.fit(features, answers, shared, _PENALTY)
    for_tails = np.tile(shared, (2 * graph.relations, 1))
    for each in np.unique(relation):
        for_tails[each] = softmax_regression.fit(
            features[relation == each], answers[relation == each], shared, _RELATION_PENALTY
        )

    head, relation, tail = np.ascontiguousarray(valid[: 1_000_000 // graph.relations].T)
    ends = (np.minimum(end, graph.nodes - 1) for end in (head, tail))
    features = _relation_features(members, *ends)
    for_relations = softmax_regression.fit(features, relation, mean, _PENALTY)
    return {"for_tails": for_tails, "for_relations": for_relations}


def _relation_features(members: Sequence[TrainableModel], heads: Array, tails: Array) -> Array:
    return np.stack([member.score_relations(heads, tails) for member in members], axis=-1)


def _top_candidates(
    members: Sequence[TrainableModel], queries: Array, known: Graph
) -> tuple[Array, Array, Array]:
    """The features, (queries, candidates, features), each answer's index, and each relation.

    A query is dropped if its answer is not among its top candidates.
    """
    graph, (head, relation, tail) = members[0].graph, np.ascontiguousarray(queries.T)
    unseen, true = graph.nodes - 1, known.answers(head, relation)
    other_answers = tuple(part[true[1] != tail[true[0]]] for part in true)
    scores = [ranking.score_candidates(member, head, relation, known) for member in members]
    for member_scores in scores:
        member_scores[other_answers] = -1e4
        member_scores -= member_scores.max(axis=1, keepdims=True)
    count = min(_CANDIDATES, known.nodes - 1)
    best = np.argpartition(sum(scores), -count)[:, -count:]

    at, _, neighbour = graph.out_edges(np.minimum(head, unseen))
    linked = np.zeros(scores[0].shape, bool)
    linked[at, neighbour] = True
    taken = [np.maximum(np.take_along_axis(each, best, 1), -60) for each in (*scores, linked)]
    extra = (
        (best == head[:, None]) & (best < unseen),
        best >= unseen,
        np.log1p(graph.degrees[np.minimum(best, unseen)]),
    )
    query, place = np.nonzero(best == tail[:, None])
    return np.stack([*taken, *extra], axis=-1, dtype=np.float32)[query], place, relation[query]
