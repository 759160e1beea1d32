"""One relation's network, which scores a candidate tail t by the paths from the head h to it.

    hidden = Σₚ (uₚ·√R(p | h, t) + vₚ·√R(p⁻¹ | t, h) + wₚ) + profile(t) + profile'(h)
    score  = hidden[0] + Σᵢ ±0.5 · ReLU(hidden[i])

The hidden layer has 16 units, which is one SIMD vector. A node's profile is a sum of learned
vectors: one for its binned degree, and one for its binned number of edges of each relation.
"""

from typing import Any, NamedTuple

import numpy as np

from kgneg.link.core.flow import (
    BACKWARD,
    FORWARD,
    Flow,
    PathTrie,
    SearchLimits,
    new_flow,
    propagate,
)
from kgneg.link.core.graph import Graph, edge_range, inverse
from kgneg.link.core.jit import Array, compiled, inlined
from kgneg.link.core.simd import WIDTH, broadcast, load, reduce_sum, store

DEGREE_BINS, COUNT_BINS, ROWS_PER_PATH = 16, 5, 3
"""The rows of weights for the degree, for one relation's edge count, and for one path type."""
_OUTPUT_WEIGHTS = np.array([[1.0, *(0.5 * (-1) ** lane for lane in range(1, WIDTH))]], np.float32)
_THRESHOLDS = np.array([[-np.inf] + [0] * (WIDTH - 1)], np.float32)
_PRESENCE = 0.2
"""The constant input of wₚ."""
_LEARNING_RATE, _WEIGHT_DECAY = 0.5, 0.001
_NEGATIVES = 48
"""The sampled softmax draws this many nodes, to stand for those that no path reaches."""
_PROFILE_REUSE = 16
"""In training, a candidate's profile is cached for this many queries."""


class PathNetwork(NamedTuple):
    relation: int
    trie: PathTrie
    profile_slot: Array
    """(2 · relations,): each relation's index in a profile, or -1."""
    profile_rows: int
    weights: Array
    """(rows, 16): the candidate's profile, the head's profile, and then u, v, w for each path."""
    limits: SearchLimits
    use_profiles: bool
    log_unseen: float
    """The log of the number of entities that the last node stands for."""


class Workspace(NamedTuple):
    """Buffers that one thread reuses for every query."""

    flow: Flow
    place: Array
    """(nodes,): each node's index among the candidates, or -1."""
    candidate: Array
    hidden: Array
    score: Array
    profile: Array
    profiled_at: Array
    rows: Array
    gradient: Array
    is_touched: Array
    touched: Array
    """How many rows have a gradient, and then those rows."""


@compiled
def new_workspace(graph: Graph, network: PathNetwork) -> Workspace:
    most, rows = network.limits.entries + _NEGATIVES + 3, len(network.weights)
    return Workspace(
        new_flow(graph, network.limits),
        np.full(graph.nodes, -1, np.int32),
        np.empty(most, np.int32),
        np.empty((most, WIDTH), np.float32),
        np.empty(most, np.float32),
        np.empty((graph.nodes, WIDTH), np.float32),
        np.full(graph.nodes, -1, np.int32),
        np.empty(network.profile_rows, np.int32),
        np.zeros((rows, WIDTH), np.float32),
        np.zeros(rows, np.bool_),
        np.zeros(rows + 1, np.int32),
    )


@inlined
def _profile_rows(
    graph: Graph, profile_slot: Array, node: int, hidden_relation: int, rows: Array
) -> int:
    """Fills `rows` with the node's rows of weights, and returns their number.

    The node counts as having one edge fewer of `hidden_relation`, unless that is -1.
    """
    first, last = graph.first_group[node], graph.first_group[node + 1]
    degree = graph.first_edge[last] - graph.first_edge[first] - (hidden_relation >= 0)
    rows[0] = degree if degree < 6 else min(int(np.log2(degree / 6) * 1.3) + 6, DEGREE_BINS - 1)
    count = 1
    for group in range(first, last):
        relation = graph.relation[group]
        size = graph.first_edge[group + 1] - graph.first_edge[group] - (relation == hidden_relation)
        if size and profile_slot[relation] >= 0:
            count_bin = (size > 1) + (size > 2) + (size > 5) + (size > 20)
            rows[count] = DEGREE_BINS + profile_slot[relation] * COUNT_BINS + count_bin
            count += 1
    return count


@inlined
def _profile(
    graph: Graph, network: PathNetwork, rows: Array, node: int, hidden_relation: int, offset: int
) -> Any:
    vector = broadcast(0.0)
    if network.use_profiles:
        for at in range(_profile_rows(graph, network.profile_slot, node, hidden_relation, rows)):
            vector = vector + load(network.weights, offset + rows[at])
    return vector


@inlined
def _output(hidden: Any) -> Any:
    return reduce_sum(hidden * (hidden > load(_THRESHOLDS, 0)) * load(_OUTPUT_WEIGHTS, 0))


@inlined
def _sum_paths(network: PathNetwork, work: Workspace, segments: int) -> int:
    """Makes each reached node a candidate, with Σₚ as its hidden layer. Returns their number."""
    flow, place, hidden, count = work.flow, work.place, work.hidden, 0
    for segment in range(segments):
        row = 2 * network.profile_rows + ROWS_PER_PATH * flow.slot[segment]
        u = load(network.weights, row)
        v = load(network.weights, row + 1)
        w = load(network.weights, row + 2)
        for entry in range(flow.first_entry[segment], flow.first_entry[segment + 1]):
            node = flow.node[entry]
            forward = np.sqrt(flow.resource[entry, FORWARD])
            back = np.sqrt(flow.resource[entry, BACKWARD])
            vector = u * broadcast(forward) + v * broadcast(back) + w * broadcast(_PRESENCE)
            if place[node] < 0:
                place[node], work.candidate[count] = count, node
                store(hidden, count, vector)
                count += 1
            else:
                store(hidden, place[node], load(hidden, place[node]) + vector)
    return count


@compiled
def score_all(graph: Graph, network: PathNetwork, heads: Array, scores: Array, rows: Array) -> None:
    """Writes every node's score for `heads[i]` into `scores[rows[i]]`."""
    work = new_workspace(graph, network)
    for node in range(graph.nodes):
        store(work.profile, node, _profile(graph, network, work.rows, node, -1, 0))
    for at, head in enumerate(heads):
        head_profile = _profile(graph, network, work.rows, head, -1, network.profile_rows)
        out = scores[rows[at]]
        for node in range(graph.nodes):
            out[node] = _output(load(work.profile, node) + head_profile)
        segments = propagate(graph, work.flow, head, -1, (-1, -1, -1), network.trie, network.limits)
        for place in range(_sum_paths(network, work, segments)):
            node = work.candidate[place]
            work.place[node] = -1
            if node < graph.nodes - 1:  # an unseen candidate is not the unseen head
                out[node] = _output(
                    load(work.hidden, place) + load(work.profile, node) + head_profile
                )


@inlined
def _add_gradient(work: Workspace, row: int, vector: Any) -> None:
    store(work.gradient, row, load(work.gradient, row) + vector)
    if not work.is_touched[row]:
        work.is_touched[row] = True
        work.touched[0] += 1
        work.touched[work.touched[0]] = row


@inlined
def backward(
    graph: Graph,
    network: PathNetwork,
    work: Workspace,
    edge: int,
    cache_key: int,
    draws: Array,
    min_error: float,
) -> float:
    """The softmax loss for one edge, hidden from the graph. Adds its gradient to `work.gradient`.

    To save time, a reached candidate with an error under `min_error` adds none for its profile.
    """
    head, relation, tail = graph.edges[edge, 0], network.relation, graph.edges[edge, 2]
    flow, place, hidden, score, rows = work.flow, work.place, work.hidden, work.score, work.rows
    segments = propagate(
        graph, flow, head, -1, (head, relation, tail), network.trie, network.limits
    )
    count = _sum_paths(network, work, segments)
    if place[tail] < 0:
        place[tail], work.candidate[count] = count, tail
        store(hidden, count, broadcast(0.0))
        count += 1
    score[:count], exact = 0, count
    # Hiding the edge may leave the tail isolated. The unseen node is always a candidate too, or
    # the network would learn that an isolated candidate is the answer.
    place[graph.nodes - 1] = count
    work.candidate[count] = graph.nodes - 1
    score[count] = network.log_unseen
    store(hidden, count, broadcast(0.0))
    count += 1

    # Half the draws are uniform, and half are tails of this relation.
    first, back = graph.first_of_relation[relation], inverse(relation, graph.relations)
    edges = graph.first_of_relation[relation + 1] - first
    for at, draw in enumerate(draws):
        node = graph.edges[first + int(draw * edges), 2] if at % 2 else int(draw * graph.nodes)
        if place[node] < 0:
            start, stop = edge_range(graph, node, back)
            expected = len(draws) / 2 * (1 / graph.nodes + (stop - start) / edges)
            place[node] = count
            work.candidate[count] = node
            score[count] = -np.log(-np.expm1(-expected))
            store(hidden, count, broadcast(0.0))
            count += 1
    start, stop = edge_range(graph, head, relation)
    for other in graph.target[start:stop]:
        if other != tail and place[other] >= 0:
            score[place[other]] = -1e4

    head_profile = _profile(graph, network, rows, head, relation, network.profile_rows)
    best = -np.inf
    for at in range(count):
        node = work.candidate[at]
        if node == tail or node == head:  # noqa: SIM109
            profile = _profile(graph, network, rows, node, back if node == tail else relation, 0)
        else:
            if work.profiled_at[node] != cache_key:
                work.profiled_at[node] = cache_key
                store(work.profile, node, _profile(graph, network, rows, node, -1, 0))
            profile = load(work.profile, node)
        store(hidden, at, load(hidden, at) + profile + head_profile)
        score[at] += _output(load(hidden, at))
        best = max(best, score[at])
    loss, mass = best - score[place[tail]], 0.0
    for at in range(count):
        score[at] = np.exp(np.float32(score[at] - best)) if score[at] > best - 20 else 0
        mass += score[at]

    # From here on, `hidden` holds each candidate's gradient.
    head_profile = broadcast(0.0)
    for at in range(count):
        node = work.candidate[at]
        error = score[at] / mass - (node == tail)
        is_active = load(hidden, at) > load(_THRESHOLDS, 0)
        store(hidden, at, broadcast(error) * is_active * load(_OUTPUT_WEIGHTS, 0))
        head_profile = head_profile + load(hidden, at)
        if network.use_profiles and abs(error) > min_error * (at < exact):
            hidden_relation = back if node == tail else relation if node == head else -1
            for row in range(
                _profile_rows(graph, network.profile_slot, node, hidden_relation, rows)
            ):
                _add_gradient(work, rows[row], load(hidden, at))
    for row in range(
        _profile_rows(graph, network.profile_slot, head, relation, rows) * network.use_profiles
    ):
        _add_gradient(work, network.profile_rows + rows[row], head_profile)
    for segment in range(segments):
        u = v = w = broadcast(0.0)
        for entry in range(flow.first_entry[segment], flow.first_entry[segment + 1]):
            vector = load(hidden, place[flow.node[entry]])
            u = u + vector * broadcast(np.sqrt(flow.resource[entry, FORWARD]))
            v = v + vector * broadcast(np.sqrt(flow.resource[entry, BACKWARD]))
            w = w + vector
        row = 2 * network.profile_rows + ROWS_PER_PATH * flow.slot[segment]
        _add_gradient(work, row, u)
        _add_gradient(work, row + 1, v)
        _add_gradient(work, row + 2, w * broadcast(_PRESENCE))
    for at in range(count):
        place[work.candidate[at]] = -1
    return float(loss + np.log(mass))


@compiled
def train_edges(
    graph: Graph, network: PathNetwork, edges: Array, second_moment: Array, rng: np.random.Generator
) -> None:
    """A step of Adagrad for each edge."""
    work, weights = new_workspace(graph, network), network.weights
    for at, edge in enumerate(edges):
        work.touched[0] = 0
        backward(graph, network, work, edge, at // _PROFILE_REUSE, rng.random(_NEGATIVES), 1e-4)
        for row in work.touched[1 : work.touched[0] + 1]:
            gradient = load(work.gradient, row)
            second_moment[row] += reduce_sum(gradient * gradient)
            step_size = _LEARNING_RATE / np.sqrt(second_moment[row] + 1)
            decayed = load(weights, row) * broadcast(1 - step_size * _WEIGHT_DECAY)
            store(weights, row, decayed + gradient * broadcast(-step_size))
            store(work.gradient, row, broadcast(0.0))
            work.is_touched[row] = False
