"""ComplEx with the N3 penalty (Lacroix et al., 2018) and relation prediction (Chen et al., 2021).

The score is Re⟨h, r, t̄⟩. The weights are (nodes + 2 · relations, 2 · rank): a row holds an
embedding's real parts, and then its imaginary parts. Training is by row-wise Adagrad.
"""

import numpy as np

from kgneg import parallel
from kgneg.link.core.graph import Graph
from kgneg.link.core.jit import Array, compiled
from kgneg.link.models.base import Arrays, TrainableModel

_RANK, _N3_WEIGHT, _RELATION_WEIGHT, _LEARNING_RATE = 256, 0.02, 0.25, 0.25
_BATCH_SIZE, _NEGATIVES = 1_000, 1_200
"""The sampled softmax is over the batch's answers and this many random entities."""


class ComplEx(TrainableModel):
    time_share = 3

    @classmethod
    def initial_arrays(cls, graph: Graph, rng: np.random.Generator) -> Arrays:
        rows = graph.nodes + 2 * graph.relations
        rank = max(16, min(_RANK, 40_000_000 // rows))  # to bound memory on a huge graph
        weights = rng.standard_normal((rows, 2 * rank), np.float32) * np.float32(1e-3)
        weights[graph.nodes - 1] = 0
        return {"weights": weights}

    def _is_valid_shape(self, rows: int, width: int) -> bool:
        return rows == self.graph.nodes + 2 * self.graph.relations and width % 2 == 0

    def vectors(self) -> Array:
        return self.weights[: self.graph.nodes]

    def score_tails(self, heads: Array, relations: Array) -> Array:
        queries = _product(self.weights[heads], self.weights[self.graph.nodes + relations], 1)
        return np.asarray(queries @ self.vectors().T)

    def score_relations(self, heads: Array, tails: Array) -> Array:
        head, tail = self.weights[heads], self.weights[tails]
        forward, inverse = np.split(self.weights[self.graph.nodes :], 2)
        return np.asarray(
            _product(tail, head, -1) @ forward.T + _product(head, tail, -1) @ inverse.T
        )

    def train_on(self, edges: Array, second_moment: Array, rng: np.random.Generator) -> None:
        entities, batch = self.graph.nodes - 1, min(_BATCH_SIZE, len(self.graph.edges) // 40 + 8)
        # The log Q correction: without it, entities that are often sampled would score too low.
        missed = (1 - self.graph.degrees[:-1] / len(self.graph.edges)) ** batch
        is_full_softmax = entities <= _NEGATIVES + batch
        log_q_correction = -np.log1p(
            -missed * (not is_full_softmax) * np.exp(-_NEGATIVES / entities)
        ).astype(np.float32)
        for start in range(0, len(edges), batch):
            triples = self.graph.edges[edges[start : start + batch]]
            others = (
                np.arange(entities) if is_full_softmax else rng.integers(entities, size=_NEGATIVES)
            )
            candidates = np.union1d(triples[:, 2], others)
            self._step(triples, candidates, log_q_correction[candidates], second_moment)

    def _step(
        self, triples: Array, candidates: Array, log_q_correction: Array, second_moment: Array
    ) -> None:
        parts = np.array_split(triples, parallel.THREADS)
        found = parallel.run(lambda part: self.gradients(part, candidates, log_q_correction), parts)
        _, rows, gradients = zip(*found, strict=True)
        order = np.argsort(every := np.concatenate(rows), kind="stable")
        sources = np.concatenate([np.full(len(each), at) for at, each in enumerate(rows)])
        places = np.concatenate([np.arange(len(each)) for each in rows])
        cuts = np.searchsorted(every[order], every[order][:: len(order) // parallel.THREADS + 1])
        parallel.run(
            lambda at: _adagrad(
                self.weights,
                second_moment,
                every[at],
                sources[at],
                places[at],
                gradients,
                _LEARNING_RATE,
            ),
            np.split(order, cuts[1:]),
        )

    def gradients(
        self, triples: Array, candidates: Array, log_q_correction: Array
    ) -> tuple[float, Array, Array]:
        """The summed loss, indices of rows of the weights, and a gradient for each index.

        A row may be listed several times. Its gradient is then the sum.
        """
        nodes, weights = self.graph.nodes, self.weights
        own = (triples + np.array([0, nodes, 0])).T.ravel()
        rows = np.concatenate([own, candidates, np.arange(nodes, len(weights))])
        gradient = np.empty((len(rows), weights.shape[1]), np.float32)
        triple_gradient, candidate_gradient, relation_gradient = np.split(
            gradient, [len(own), len(own) + len(candidates)]
        )
        head, relation, tail = np.split(weights[own], 3)

        answers = np.searchsorted(candidates, triples[:, 2])
        queries = _product(head, relation, 1)
        loss, d_tail_query = _cross_entropy(
            queries, weights[candidates], log_q_correction, answers, 1, candidate_gradient
        )
        queries = _product(tail, head, -1)
        relation_loss, d_relation_query = _cross_entropy(
            queries, weights[nodes:], 0, triples[:, 1], _RELATION_WEIGHT, relation_gradient
        )
        penalty = _backward(
            head,
            relation,
            tail,
            d_tail_query,
            d_relation_query,
            np.float32(_N3_WEIGHT),
            triple_gradient,
        )
        return loss + relation_loss + penalty, rows, gradient


def _cross_entropy(
    queries: Array,
    candidates: Array,
    log_q_correction: Array | float,
    answers: Array,
    weight: float,
    candidate_gradient: Array,
) -> tuple[float, Array]:
    """The loss and its gradient for `queries`. Fills `candidate_gradient` with the other one."""
    scores, at = queries @ candidates.T, (np.arange(len(answers)), answers)
    scores += log_q_correction
    scores -= scores.max(axis=1, keepdims=True)
    true_scores = scores[at]
    np.exp(np.maximum(scores, -30, out=scores), out=scores)  # subnormal numbers are slow
    totals = scores.sum(axis=1)
    scores *= weight / totals[:, None]
    scores[at] -= weight
    np.matmul(scores.T, queries, out=candidate_gradient)
    return weight * float((np.log(totals) - true_scores).sum()), scores @ candidates


@compiled
def _product(one: Array, other: Array, sign: int) -> Array:
    """The element-wise complex product. A sign of -1 conjugates `other`."""
    out, rank = np.empty_like(one), one.shape[1] // 2
    for row in range(len(one)):
        a, b, c, d = one[row, :rank], one[row, rank:], other[row, :rank], other[row, rank:]
        real, imaginary = out[row, :rank], out[row, rank:]
        for k in range(rank):
            real[k] = a[k] * c[k] - b[k] * d[k] * np.float32(sign)
            imaginary[k] = b[k] * c[k] + a[k] * d[k] * np.float32(sign)
    return out


@compiled
def _backward(
    head: Array,
    relation: Array,
    tail: Array,
    d_tail_query: Array,
    d_relation_query: Array,
    penalty: np.float32,
    out: Array,
) -> float:
    """Writes the gradients of the heads, relations and tails. Returns the N3 penalty."""
    count, rank, cubes = len(head), head.shape[1] // 2, np.float32(0)
    parts = (
        _product(d_tail_query, relation, -1) + _product(tail, d_relation_query, -1),
        _product(d_tail_query, head, -1),
        _product(d_relation_query, head, 1),
    )
    for at, vectors in enumerate((head, relation, tail)):
        for row in range(count):
            vector, part, into = vectors[row], parts[at][row], out[at * count + row]
            real, imaginary = vector[:rank], vector[rank:]
            for half in range(2):
                own = vector[half * rank :]
                given = part[half * rank :]
                written = into[half * rank :]
                for k in range(rank):
                    modulus = np.sqrt(real[k] * real[k] + imaginary[k] * imaginary[k])
                    written[k] = given[k] + np.float32(3) * penalty * modulus * own[k]
                    cubes += modulus * own[k] * own[k]
    return float(penalty * cubes)


@compiled
def _adagrad(
    weights: Array,
    second_moment: Array,
    rows: Array,
    sources: Array,
    places: Array,
    gradients: tuple[Array, ...],
    rate: float,
) -> None:
    """`rows` is sorted. The gradient of `rows[i]` is `gradients[sources[i]][places[i]]`."""
    total = np.zeros(weights.shape[1], np.float32)
    for at, row in enumerate(rows):
        part, squares = gradients[sources[at]][places[at]], np.float32(0)
        for k in range(len(total)):
            total[k] += part[k]
            squares += total[k] * total[k]
        if at + 1 == len(rows) or rows[at + 1] != row:
            second_moment[row] += squares / len(total)
            step_size = np.float32(rate / (np.sqrt(second_moment[row]) + 1e-7))
            vector = weights[row]
            for k in range(len(total)):
                vector[k] -= step_size * total[k]
                total[k] = 0
