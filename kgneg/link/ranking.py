"""The raw, filtered and type-filtered ranks of true answers. A tie takes the mean of its ranks."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from kgneg import parallel, progress
from kgneg.graph import arrays
from kgneg.link.core.graph import Graph, with_inverses
from kgneg.link.core.jit import Array, compiled
from kgneg.link.models.base import LinkScorer

Result = TypeVar("Result")
RAW, FILTERED, TYPED = range(3)
_SCORES_PER_BATCH = 8_000_000


def in_batches(
    scorer: LinkScorer, relations: Array, work: Callable[[Array], Result]
) -> list[Result]:
    """Calls `work` on threads with batches of query indices, sorted by relation."""
    order = arrays.order(relations)
    size = int(np.clip(_SCORES_PER_BATCH // scorer.graph.nodes, 8, 512))
    return parallel.run(work, np.split(order, range(size, len(order), size)) if len(order) else [])


def score_candidates(scorer: LinkScorer, heads: Array, relations: Array, known: Graph) -> Array:
    """(queries, entities of `known`). The entities that the scorer has not seen share one score."""
    unseen, scores = scorer.graph.nodes - 1, np.empty((len(heads), known.nodes - 1), np.float32)
    own = scorer.score_tails(np.minimum(heads, unseen), relations)
    scores[:, :unseen], scores[:, unseen:] = own[:, :unseen], own[:, unseen:]
    return scores


def entity_ranks(scorer: LinkScorer, triples: Array, known: Graph, typed: bool = False) -> Array:
    """(2 · triples, 3): the raw, filtered and typed ranks of the tails, and then of the heads.

    `known` has the true triples, and may have further entities, which the scorer has not seen.
    """
    queries = with_inverses(triples, known.relations)
    ranks = np.empty((len(queries), 3))

    def rank(at: Array) -> None:
        head, relation, tail = np.ascontiguousarray(queries[at].T)
        scores = score_candidates(scorer, head, relation, known)
        allowed = _range_mask(known, relation) if typed else None
        ranks[at] = _ranks(scores, tail, *known.answers(head, relation), allowed)
        advance(len(at))

    with progress.step("Ranking", "queries", len(queries)) as advance:
        in_batches(scorer, queries[:, 1], rank)
    return ranks


def _range_mask(known: Graph, relations: Array) -> Array:
    """(len(relations), entities): whether the entity is ever a tail of the relation."""
    distinct, row = np.unique(relations, return_inverse=True)
    mask = np.zeros((len(distinct), known.nodes - 1), bool)
    for own, relation in zip(mask, distinct, strict=True):
        own[known.edges_of(relation)[:, 2]] = True
    return mask[row]


def relation_ranks(scorer: LinkScorer, triples: Array, known: Graph) -> Array:
    """(triples, 3). By type, the candidates are the relations that both the head and tail have."""
    ranks, count = np.empty((len(triples), 3)), known.relations

    def rank(at: Array) -> None:
        head, relation, tail = np.ascontiguousarray(triples[at].T)
        scores = scorer.score_relations(
            *(np.minimum(end, scorer.graph.nodes - 1) for end in (head, tail))
        )
        allowed = known.relation_mask(head)[:, :count] & known.relation_mask(tail)[:, count:]
        row, other = known.relations_between(head, tail)
        ranks[at] = _ranks(scores, relation, row[other < count], other[other < count], allowed)

    with progress.step("Ranking relations"):
        in_batches(scorer, triples[:, 1], rank)
    return ranks


def _ranks(scores: Array, answers: Array, row: Array, other: Array, allowed: Array | None) -> Array:
    """(queries, 3). `other[i]` is a true answer of the query `row[i]`, which filtering removes."""
    if np.isnan(true_score := scores[np.arange(len(answers)), answers]).any():
        raise FloatingPointError("a model gave a score that is not a number")
    scores = np.ascontiguousarray(scores)
    row, other = row[other != answers[row]], other[other != answers[row]]
    other_score = scores[row, other]
    ahead = (other_score > true_score[row]) + 0.5 * (other_score == true_score[row])
    raw = _count_ahead(scores, true_score) + 0.5
    filtered = typed = raw - np.bincount(row, ahead, len(answers))
    if allowed is not None:
        allowed[np.arange(len(answers)), answers] = True
        typed = _count_ahead(np.where(allowed, scores, np.float32(-np.inf)), true_score) + 0.5
        typed -= np.bincount(row, ahead * allowed[row, other], len(answers))
    return np.column_stack([raw, filtered, typed])


@compiled
def _count_ahead(scores: Array, true_score: Array) -> Array:
    """How many score higher, plus half of those that score the same."""
    counts = np.empty(len(scores))
    for at in range(len(scores)):
        row, own, halves = scores[at], true_score[at], np.int32(0)
        for k in range(len(row)):
            halves = np.int32(halves + (row[k] > own) + (row[k] >= own))
        counts[at] = halves / 2
    return counts
