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
        scores = _product(tail, head, -1) @ forward.T + _product(head, tail, -1) @ inverse.T
        return np.asarray(scores)

    def train_on(self, edges: Array, second_moment: Array, rng: np.random.Generator) -> None:
        entities, batch = self.graph.nodes - 1, min(_BATCH_SIZE, len(self.graph.edges) // 40 + 8)
        # The log Q correction: without it, entities that are often sampled would score too low.
        missed = (1 - self.graph.degrees[:-1] / len(self.graph.edges)) ** batch
        is_full = entities <= _NEGATIVES + batch
        missed = missed * (not is_full) * np.exp(-_NEGATIVES / entities)
        correction = -np.log1p(-missed).astype(np.float32)
        for start in range(0, len(edges), batch):
            triples = self.graph.edges[edges[start : start + batch]]
            others = np.arange(entities) if is_full else rng.integers(entities, size=_NEGATIVES)
            candidates = np.union1d(triples[:, 2], others)
            self._step(triples, candidates, correction[candidates], second_moment)

    def _step(
        self, triples: Array, candidates: Array, correction: Array, second_moment: Array
    ) -> None:
        parts = np.array_split(triples, parallel.THREADS)
        found = parallel.run(lambda part: self.gradients(part, candidates, correction), parts)
        _, rows, gradients = zip(*found, strict=True)
        order = np.argsort(every := np.concatenate(rows), kind="stable")
        sources = np.concatenate([np.full(len(each), at) for at, each in enumerate(rows)])
        places = np.concatenate([np.arange(len(each)) for each in rows])
        cuts = np.searchsorted(every[order], every[order][:: len(order) // parallel.THREADS + 1])

        def update(at: Array) -> None:
            _adagrad(self.weights, second_moment, every[at], sources[at], places[at], gradients)

        parallel.run(update, np.split(order, cuts[1:]))

    def gradients(
        self, triples: Array, candidates: Array, correction: Array
    ) -> tuple[float, Array, Array]:
        """The summed loss, indices of rows of the weights, and a gradient for each index.

        A row that is listed twice has the sum. Here `d_x` is the loss's gradient for x.
        """
        nodes, weights = self.graph.nodes, self.weights
        own = (triples + np.array([0, nodes, 0])).T.ravel()
        rows = np.concatenate([own, candidates, np.arange(nodes, len(weights))])
        gradient = np.empty((len(rows), weights.shape[1]), np.float32)
        d_triples, d_candidates, d_relations = np.split(
            gradient, [len(own), len(own) + len(candidates)]
        )
        head, relation, tail = np.split(weights[own], 3)

        answers = np.searchsorted(candidates, triples[:, 2])
        queries = _product(head, relation, 1)
        loss, d_query = _cross_entropy(
            queries, weights[candidates], correction, answers, 1, d_candidates
        )
        queries = _product(tail, head, -1)
        relation_loss, d_pair = _cross_entropy(
            queries, weights[nodes:], 0, triples[:, 1], _RELATION_WEIGHT, d_relations
        )
        penalty = _backward(head, relation, tail, d_query, d_pair, d_triples)
        return loss + relation_loss + penalty, rows, gradient


def _cross_entropy(
    queries: Array,
    candidates: Array,
    correction: Array | float,
    answers: Array,
    weight: float,
    d_candidates: Array,
) -> tuple[float, Array]:
    """The loss and its gradient for `queries`. Fills `d_candidates` with the other one."""
    scores, at = queries @ candidates.T, (np.arange(len(answers)), answers)
    scores += correction
    scores -= scores.max(axis=1, keepdims=True)
    true_scores = scores[at]
    np.exp(np.maximum(scores, -30, out=scores), out=scores)  # subnormal numbers are slow
    totals = scores.sum(axis=1)
    scores *= weight / totals[:, None]
    scores[at] -= weight
    np.matmul(scores.T, queries, out=d_candidates)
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
    head: Array, relation: Array, tail: Array, d_query: Array, d_pair: Array, out: Array
) -> float:
    """Writes the gradients of the heads, relations and tails. Returns the N3 penalty."""
    count, rank, cubes = len(head), head.shape[1] // 2, np.float32(0)
    penalty = np.float32(_N3_WEIGHT)
    parts = (
        _product(d_query, relation, -1) + _product(tail, d_pair, -1),
        _product(d_query, head, -1),
        _product(d_pair, head, 1),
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
            step_size = np.float32(_LEARNING_RATE / (np.sqrt(second_moment[row]) + 1e-7))
            vector = weights[row]
            for k in range(len(total)):
                vector[k] -= step_size * total[k]
                total[k] = 0
