"""Adapts a link model to a source's `Facts`, as evidence for the confidence in negations."""

import numpy as np
import polars as pl

from kgneg.errors import UsageError
from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Floats, Ints
from kgneg.graph.facts import Facts, Triples
from kgneg.inference.confidence.linked import FEWEST_HELD_OUT
from kgneg.link import ranking
from kgneg.link.core.graph import Graph
from kgneg.link.core.jit import Array
from kgneg.link.dataset import Vocabulary, encode_names
from kgneg.link.models.base import LinkScorer

_MIN_LOG_PROBABILITY = -25


class LinkModelEvidence:
    """Takes and returns the ids of `facts`, which it maps to the model's by name."""

    def __init__(
        self,
        facts: Facts,
        name: str,
        scorer: LinkScorer,
        vocabulary: Vocabulary,
        known: Graph,
        valid: Array,
    ) -> None:
        self._name, self._scorer, self._known = name, scorer, known
        # Two more entries, for the node -1 ("any value") and for a value that the source lacks.
        self._model_entity = np.append(
            _match_names(facts.nodes.table, vocabulary.entities), [-1, -1]
        )
        self._model_relation = _match_names(facts.properties.table, vocabulary.relations)
        self._source_node = _inverted(self._model_entity, vocabulary.entities.height + 1)
        source_property = _inverted(self._model_relation, vocabulary.relations.height)

        head, relation, tail = np.minimum(
            valid, [len(self._source_node) - 1, len(source_property), len(self._source_node) - 1]
        ).T
        held_out = Triples(
            self._source_node[head], source_property[relation], self._source_node[tail]
        )
        self.held_out = held_out[np.min([*vars(held_out).values()], axis=0, initial=0) >= 0]
        if not self.covers(facts.stated[facts.is_entity[facts.stated.entity]]).any():
            raise UsageError(
                "The link model knows none of this source's facts. Train it on this source."
            )
        usable = np.count_nonzero(facts.is_entity[self.held_out.entity])
        if usable < FEWEST_HELD_OUT:
            raise UsageError(
                f"Only {usable} of the link model's valid triples are about this source, and "
                f"calibrating needs {FEWEST_HELD_OUT}. Train it on more, or leave out --link-model."
            )

    def _encode(self, triples: Triples) -> tuple[Array, Array, Array]:
        entity, relation = self._model_entity, self._model_relation
        return entity[triples.entity], relation[triples.property], entity[triples.value]

    def covers(self, triples: Triples) -> Bools:
        return np.asarray(np.min(self._encode(triples), axis=0) >= 0)

    def states(self, triples: Triples) -> Bools:
        return Triples(*self._encode(triples)).among(Triples(*self._known.triples.T))

    def log_probabilities(self, triples: Triples) -> Floats:
        (head, relation, tail), graph = self._encode(triples), self._scorer.graph
        keys = np.append(relation, relation + graph.relations) * graph.nodes + np.append(head, tail)
        keys, query = arrays.number(keys)
        query_rows = arrays.Sets.of(query, np.arange(len(query)), len(keys), len(query))
        answers = np.append(tail, head)
        found, (relations, starts) = np.empty(len(query)), np.divmod(keys, graph.nodes)

        def look_up(at: Array) -> None:
            row, asked = query_rows.expand(at)
            found[asked] = self._log_softmax(starts[at], relations[at])[row, answers[asked]]

        ranking.in_batches(self._scorer, relations, look_up)
        return found.reshape(2, -1).T

    def draw(self, entities: Ints, properties: Ints, count: int) -> Ints:
        heads, relations = self._model_entity[entities], self._model_relation[properties]
        drawn = np.random.default_rng(0).random((len(heads), count))

        def choose(at: Array) -> None:
            totals = np.exp(self._log_softmax(heads[at], relations[at])).cumsum(axis=1)
            drawn[at] = [
                np.searchsorted(row, own * row[-1])
                for row, own in zip(totals, drawn[at], strict=True)
            ]

        ranking.in_batches(self._scorer, relations, choose)
        return np.asarray(self._source_node[drawn.astype(np.int64)])

    def vectors(self) -> Floats:
        if (vectors := self._scorer.vectors()) is None:
            raise UsageError(
                f"A {self._name} model has no embeddings. Train a combined or complex one."
            )
        return np.asarray(vectors[self._model_entity[:-2]] * (self._model_entity[:-2, None] >= 0))

    def _log_softmax(self, heads: Array, relations: Array) -> Array:
        """(queries, entities): log P(t | h, r), over the tails that are not training triples."""
        scores = self._scorer.score_tails(heads, relations)[:, :-1]
        scores[self._scorer.graph.answers(heads, relations)] = -1e9
        scores = np.maximum(
            scores - scores.max(axis=1, keepdims=True), np.float32(_MIN_LOG_PROBABILITY)
        )
        return np.asarray(scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))


def _match_names(in_source: pl.DataFrame, in_model: pl.DataFrame) -> Array:
    """Each source term's id in the model, or -1. Q42 also matches its Wikibase IRI."""
    identifier = pl.col("name").str.replace(r"^.*/(?:entity|prop/direct)/([QP][0-9]+)$", "$1")
    by_name, ids = encode_names(in_source["name"], in_model), in_model.select(identifier)
    if not ids["name"].is_unique().all():
        return by_name
    return np.where(by_name >= 0, by_name, encode_names(in_source.select(identifier)["name"], ids))


def _inverted(mapping: Array, count: int) -> Array:
    inverse = np.full(count, -1)
    inverse[mapping[mapping >= 0]] = np.flatnonzero(mapping >= 0)
    return inverse
