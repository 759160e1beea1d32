"""The kernels of TransE and PTransE: L1 distances, margin ranking losses and their SGD steps.

`entities` is (nodes, d). `weights` has a row for each relation and inverse, and for RNN then Wᵀ.
"""

from typing import NamedTuple

import numpy as np

from kgneg.link.core.flow import path_radix
from kgneg.link.core.graph import Graph, has_edge
from kgneg.link.core.jit import Array, compiled, inlined
from kgneg.link.core.simd import WIDTH, absolute, broadcast, load, reduce_sum, store

ADD, MUL, RNN = range(3)
"""PTransE's ways to compose a path's relations into one vector p."""
MATRIX_RATE_FACTOR = 0.02  # every path moves W, so it takes smaller steps
_RELATION_CORRUPTION = 0.1
"""The share of negatives that replace the relation. The others replace the head or the tail."""
_TILE = 4 * WIDTH
NEGATIVES, _SLIDE = 32, 4
"""A triple's loss is against the most plausible of its negatives. They come from a window that
slides over random entities, so that most are already in the cache."""


class SgdSettings(NamedTuple):
    learning_rate: float
    margin: float
    composition: int


class EdgePaths(NamedTuple):
    """Each training edge's paths, in CSR form. TransE has none."""

    first: Array
    code: Array
    weight: Array
    """R(p | h, t) · Pr(r | p)"""


@inlined
def _energy(head: Array, relation: Array, tail: Array) -> float:
    """‖h + r − t‖"""
    sums, whole = broadcast(0.0), len(head) // WIDTH
    for k in range(whole):
        sums = sums + absolute(load(head, k) + load(relation, k) - load(tail, k))
    energy = reduce_sum(sums)
    for k in range(whole * WIDTH, len(head)):
        energy += abs(head[k] + relation[k] - tail[k])
    return float(energy)


@inlined
def _sign(number: float) -> np.float32:
    return np.float32(number > 0) - np.float32(number < 0)


@inlined
def _add_scaled(vector: Array, direction: Array, amount: float) -> None:
    for k in range(len(vector)):
        vector[k] += np.float32(amount) * direction[k]


@inlined
def _clip_norm(vector: Array) -> None:
    squares = np.float32(0)
    for k in range(len(vector)):
        squares += vector[k] * vector[k]
    if squares > 1:
        scale = np.float32(1) / np.sqrt(squares)
        for k in range(len(vector)):
            vector[k] *= scale


@inlined
def triple_step(
    entities: Array,
    weights: Array,
    positive: tuple[int, int, int],
    negative: tuple[int, int, int],
    settings: SgdSettings,
    scratch: Array,
) -> float:
    """Returns [γ + ‖h + r − t‖ − ‖h' + r' − t'‖]₊, and steps down its gradient."""
    loss = settings.margin + _energy(
        entities[positive[0]], weights[positive[1]], entities[positive[2]]
    )
    loss -= _energy(entities[negative[0]], weights[negative[1]], entities[negative[2]])
    if loss <= 0:
        return 0.0
    for at, (h, r, t) in enumerate((positive, negative)):
        head, relation, tail, signs = entities[h], weights[r], entities[t], scratch[at]
        for k in range(len(signs)):
            signs[k] = _sign(head[k] + relation[k] - tail[k])
    for at, (h, r, t) in enumerate((positive, negative)):
        step_size = settings.learning_rate if at else -settings.learning_rate
        _add_scaled(entities[h], scratch[at], step_size)
        _add_scaled(weights[r], scratch[at], step_size)
        _add_scaled(entities[t], scratch[at], -step_size)
    return loss


@inlined
def _relation_at(code: int, relations: int, steps_after: int) -> int:
    return int(code // path_radix(relations) ** steps_after % path_radix(relations) - 1)


@inlined
def _compose(weights: Array, code: int, relations: int, composition: int, states: Array) -> int:
    """Writes each prefix's vector into `states`. Returns the number of steps."""
    steps, width = 1, weights.shape[1]
    while code >= path_radix(relations) ** steps:
        steps += 1
    for step in range(steps):
        relation = weights[_relation_at(code, relations, steps - 1 - step)]
        state = states[step]
        before = states[step - 1]
        for k in range(width):
            state[k] = relation[k] if not step or composition != RNN else 0
        if step and composition == ADD:
            _add_scaled(state, before, 1.0)
        elif step and composition == MUL:
            for k in range(width):
                state[k] *= before[k]
        elif step:
            for k in range(width):
                _add_scaled(state, weights[2 * relations + k], before[k])
                _add_scaled(state, weights[2 * relations + width + k], relation[k])
    return steps


@inlined
def _distance(one: Array, other: Array) -> float:
    distance = np.float32(0)
    for k in range(len(one)):
        distance += abs(one[k] - other[k])
    return float(distance)


@inlined
def path_step(
    weights: Array,
    code: int,
    relations: int,
    positive: int,
    negative: int,
    weight: float,
    settings: SgdSettings,
    scratch: Array,
) -> float:
    """Returns weight · [γ + ‖p − r‖ − ‖p − r'‖]₊, and steps down its gradient."""
    steps = _compose(weights, code, relations, settings.composition, scratch)
    path = scratch[steps - 1]
    width = weights.shape[1]
    step_size = settings.learning_rate * weight
    loss = settings.margin + _distance(path, weights[positive]) - _distance(path, weights[negative])
    if loss <= 0:
        return 0.0
    # Rows 3 to 5 of the scratch take the gradient of each step's relation.
    toward, away, error, passed = scratch[6], scratch[7], scratch[8], scratch[9]
    for k in range(width):
        toward[k] = _sign(path[k] - weights[positive, k])
        away[k] = _sign(path[k] - weights[negative, k])
        error[k] = toward[k] - away[k]
    for step in range(steps - 1, -1, -1):
        relation = weights[_relation_at(code, relations, steps - 1 - step)]
        own, before = scratch[3 + step], scratch[step - 1]
        for k in range(width):
            own[k] = passed[k] = error[k]
        if step and settings.composition == MUL:
            for k in range(width):
                own[k], passed[k] = error[k] * before[k], error[k] * relation[k]
        elif step and settings.composition == RNN:
            for k in range(width):
                for half in range(2):
                    row, product = weights[2 * relations + half * width + k], np.float32(0)
                    for j in range(width):
                        product += row[j] * error[j]
                    (own if half else passed)[k] = product
                    scale = -step_size * MATRIX_RATE_FACTOR * (relation[k] if half else before[k])
                    _add_scaled(row, error, scale)
        error, passed = passed, error
    for step in range(steps):
        relation = weights[_relation_at(code, relations, steps - 1 - step)]
        _add_scaled(relation, scratch[3 + step], -step_size)
    _add_scaled(weights[positive], toward, step_size)
    _add_scaled(weights[negative], away, -step_size)
    return weight * loss


def draw_negatives(edges: Array, pool: Array, rng: np.random.Generator) -> Array:
    return rng.choice(pool, _SLIDE * len(edges) + NEGATIVES) if len(edges) else pool


@inlined
def _hardest_negative(
    graph: Graph,
    entities: Array,
    weights: Array,
    positive: tuple[int, int, int],
    corrupts_head: bool,
    drawn: Array,
    energies: Array,
) -> tuple[int, int, int]:
    """The corrupted triple of least energy that is not an edge. Its head is -1 if there is none."""
    head, relation, tail = positive
    for k in range(len(drawn)):
        start, end = (drawn[k], tail) if corrupts_head else (head, drawn[k])
        energies[k] = _energy(entities[start], weights[relation], entities[end])
    for _ in range(len(drawn)):
        best = 0
        for k in range(len(drawn)):
            best = k if energies[k] < energies[best] else best
        start, end = (drawn[best], tail) if corrupts_head else (head, drawn[best])
        if not has_edge(graph, start, relation, end):
            return start, relation, end
        energies[best] = np.inf
    return -1, relation, tail


@compiled
def train_edges(
    graph: Graph,
    entities: Array,
    weights: Array,
    edges: Array,
    negatives: Array,
    paths: EdgePaths,
    settings: SgdSettings,
    draws: Array,
) -> None:
    """Changes only the entities in `edges` and `negatives`, so threads with others need no lock."""
    scratch = np.empty((10, weights.shape[1]), np.float32)
    _train_edges(graph, entities, weights, edges, negatives, paths, settings, draws, scratch)


@inlined
def _train_edges(
    graph: Graph,
    entities: Array,
    weights: Array,
    edges: Array,
    negatives: Array,
    paths: EdgePaths,
    settings: SgdSettings,
    draws: Array,
    scratch: Array,
) -> None:
    count = graph.relations * (2 if len(paths.first) else 1)
    for at, edge in enumerate(edges):
        head, relation, tail = graph.edges[edge, 0], graph.edges[edge, 1], graph.edges[edge, 2]
        positive, draw = (head, relation, tail), draws[at]
        other = (relation + 1 + int(draw[0] * (count - 1))) % count
        corrupts_relation = draw[1] < _RELATION_CORRUPTION
        corrupts_head = draw[1] < (1 + _RELATION_CORRUPTION) / 2
        needs_other = corrupts_relation or len(paths.first) > 0
        is_other_false = needs_other and not has_edge(graph, head, other, tail)
        negative = head, other, tail
        if not (corrupts_relation and is_other_false):
            drawn = negatives[_SLIDE * at : _SLIDE * at + NEGATIVES]
            negative = _hardest_negative(
                graph, entities, weights, positive, corrupts_head, drawn, scratch[2]
            )
        if negative[0] >= 0 and triple_step(
            entities, weights, positive, negative, settings, scratch
        ):
            for node in (head, tail, negative[0] if corrupts_head else negative[2]):
                _clip_norm(entities[node])

        # The sum over the edge's paths is estimated from one, drawn in proportion to its weight.
        if len(paths.first) and is_other_false and paths.first[edge] < paths.first[edge + 1]:
            path_weights = paths.weight[paths.first[edge] : paths.first[edge + 1]]
            weight = path_weights.sum()
            chosen, left = 0, draw[2] * weight - path_weights[0]
            while left > 0 and chosen + 1 < len(path_weights):
                chosen += 1
                left -= path_weights[chosen]
            code = paths.code[paths.first[edge] + chosen]
            path_step(weights, code, graph.relations, relation, other, weight, settings, scratch)
        _clip_norm(weights[relation])


@compiled
def path_distances(weights: Array, keys: Array, relations: int, composition: int) -> Array:
    """‖p − r‖ for each key of `PathPrecisions`."""
    states = np.empty((3, weights.shape[1]), np.float32)
    distances = np.empty(len(keys), np.float32)
    last, steps = 0, 0
    for at, key in enumerate(keys):
        code, relation = divmod(key, path_radix(relations))
        if code != last:
            last, steps = code, _compose(weights, code, relations, composition, states)
        distances[at] = _distance(states[steps - 1], weights[relation])
    return distances


def tiled(vectors: Array) -> Array:
    """Rearranges vectors for SIMD: in tiles of 64, each stored dimension by dimension."""
    padded = np.pad(vectors, ((0, -len(vectors) % _TILE), (0, 0)))
    return np.ascontiguousarray(
        padded.reshape(-1, _TILE, vectors.shape[1]).transpose(0, 2, 1)
    ).reshape(-1, WIDTH)


def negative_distances(points: Array, tiles: Array, count: int) -> Array:
    """(points, count): −‖point − vector‖ for each of the vectors in the tiles."""
    out = np.empty((len(points), len(tiles) * WIDTH // points.shape[1]), np.float32)
    _negative_distances(np.ascontiguousarray(-points), tiles, out.reshape(-1, WIDTH))
    return out[:, :count]


@inlined
def _negative_distances(negated: Array, tiles: Array, out: Array) -> None:
    width = negated.shape[1]
    count = len(tiles) // (4 * width)
    for tile in range(count):
        for point in range(len(negated)):
            a = b = c = d = broadcast(0.0)
            for k in range(width):
                x, row = broadcast(negated[point, k]), 4 * (tile * width + k)
                a, b = a + absolute(load(tiles, row) + x), b + absolute(load(tiles, row + 1) + x)
                c = c + absolute(load(tiles, row + 2) + x)
                d = d + absolute(load(tiles, row + 3) + x)
            for at, distances in enumerate((a, b, c, d)):
                store(out, 4 * (point * count + tile) + at, distances * broadcast(-1.0))
