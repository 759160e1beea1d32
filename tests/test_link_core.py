"""PCRA, gradients and ranks, each against an independent reference."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgneg import link
from kgneg.link import ranking
from kgneg.link.core import pcra
from kgneg.link.core.flow import SearchLimits, decode_path, path_radix
from kgneg.link.core.graph import Graph
from kgneg.link.core.precision import PathPrecisions
from kgneg.link.models import path_network, registry, softmax_regression, translation
from kgneg.link.models.base import LinkScorer
from kgneg.link.models.complex import ComplEx
from kgneg.link.models.paths import PathModel
from kgneg.link.models.transe import TransE
from kgneg.link.models.translation import ADD, MUL, RNN, SgdSettings

NODES, RELATIONS = 7, 2
triple_sets = st.sets(
    st.tuples(*(st.integers(0, n - 1) for n in (NODES, RELATIONS, NODES))), min_size=1, max_size=25
)


def encode_path(path, relations):
    return sum((r + 1) * path_radix(relations) ** at for at, r in enumerate(reversed(path)))


def graph_of(triples):
    return Graph.of(np.array(sorted(triples)), NODES, RELATIONS)


def random_graph(nodes=30, relations=3, edges=150):
    triples = np.random.default_rng(1).integers([nodes, relations, nodes], size=(edges, 3))
    return Graph.of(triples, nodes, relations)


def test_pcra_on_a_graph_worked_out_by_hand(file):
    # Ann's unit splits between two cities. Rome gives its half to Italy; Nice splits its half.
    # By the other path, Bo gets the whole unit and splits it between two countries.
    lines = ["Ann lives Rome", "Ann lives Nice", "Rome in Italy", "Nice in Italy", "Nice in France",
             "Bo knows Ann", "Bo from Italy", "Bo from Spain"]  # fmt: skip
    found = link.paths(file("g.txt", "\n".join(lines)), "Ann", "Italy", format="triples")
    assert [(p.path, p.resource, p.reliability, p.instances) for p in found] == [
        ("lives/in", 0.75, 0.6, 2),
        ("^knows/from", 0.5, 0.4, 1),
    ]
    assert found[1].example == "Ann ←knows– Bo –from→ Italy"


def resources(triples, source, steps):
    """Each (path, node) with its resource and its number of walks, straight from the definition."""
    after = defaultdict(set)
    for h, r, t in triples:
        after[h, r].add(t)
        after[t, r + RELATIONS].add(h)
    found, level = defaultdict(lambda: [0, 0]), [((), source, 1.0)]
    for _ in range(steps):
        level = [
            ((*p, r), n, x / len(after[at, r]))
            for p, at, x in level
            for r in range(2 * RELATIONS)
            for n in after[at, r]
        ]
        for path, node, resource in level:
            found[path, node][0] += resource
            found[path, node][1] += 1
    return found


def turned(path):
    return tuple((r + RELATIONS) % (2 * RELATIONS) for r in reversed(path))


@given(triple_sets, st.integers(1, 3))
def test_pcra_follows_its_definition_and_hides_the_edge_itself(triples, steps):
    asked = [*sorted(triples), *((h, -1, t) for h, t in product(range(3), range(NODES)))]
    found = pcra.find_paths(
        graph_of(triples), np.array(asked), SearchLimits(steps), min_reliability=0.0
    )
    for at, (h, r, t) in enumerate(asked):
        there, back = (resources(triples - {(h, r, t)}, end, steps) for end in (h, t))
        expected = {
            p: (x, back[turned(p), h][0], n) for (p, node), (x, n) in there.items() if node == t
        }
        rows = zip(
            found.code[found.pair == at].tolist(), found.resource[found.pair == at], strict=True
        )
        got = {tuple(decode_path(code, RELATIONS)): resource for code, resource in rows}
        assert got.keys() == expected.keys()
        assert all(np.allclose(got[path], expected[path]) for path in got)


@given(triple_sets)
def test_precision_is_the_share_of_instances_that_the_relation_links(triples):
    graph = graph_of(triples)
    found = pcra.find_paths(graph, graph.triples, SearchLimits(3))
    known = PathPrecisions.of(
        graph,
        found.code * path_radix(RELATIONS) + graph.triples[found.pair, 1],
        graph.triples,
        SearchLimits(3),
    )
    every = defaultdict(int)
    for node in range(NODES):
        for (path, _), (_, walks) in resources(triples, node, 3).items():
            every[path] += walks
    without = {edge: resources(triples - {edge}, edge[0], 3) for edge in triples}
    for key, value in zip(known.keys.tolist(), known.values, strict=True):
        code, relation = divmod(key, path_radix(RELATIONS))
        path = tuple(decode_path(code, RELATIONS))
        if relation >= RELATIONS:
            path, relation = turned(path), relation - RELATIONS
        linked = sum(without[h, r, t][path, t][1] for h, r, t in triples if r == relation)
        assert value == pytest.approx(linked / every[path], rel=1e-5)


def assert_is_gradient(loss, weights, gradient, step=1e-3):
    """Central differences for the weights with the largest gradients, and for some at random."""
    flat, rng = weights.reshape(-1), np.random.default_rng(0)
    chosen = np.append(
        np.argsort(-abs(gradient.ravel()))[:30], rng.choice(np.flatnonzero(gradient), 30)
    )
    chosen, measured = np.append(chosen, rng.integers(flat.size, size=20)), []
    for at in chosen:
        own, ends = flat[at], []
        for sign in (1, -1):
            flat[at] = own + sign * step
            ends.append(loss())
        flat[at] = own
        measured.append((ends[0] - ends[1]) / (2 * step))
    assert abs(gradient).max() > 0.05
    # A step may cross a corner of an absolute value or a rectifier.
    assert np.isclose(measured, gradient.ravel()[chosen], rtol=0.03, atol=0.01).mean() > 0.95


def test_transe_gradient():
    weights = np.random.default_rng(0).normal(0, 0.5, (6, 16)).astype(np.float32)

    def step(values, rate):
        settings, scratch = SgdSettings(rate, 20.0, ADD), np.empty((10, 16), np.float32)
        return translation.triple_step(
            values[:4], values[4:], (0, 0, 1), (2, 1, 1), settings, scratch
        )

    step(moved := weights.copy(), 1.0)
    assert_is_gradient(lambda: step(weights.copy(), 0.0), weights, weights - moved)


@pytest.mark.parametrize("composition", [ADD, MUL, RNN])
@pytest.mark.parametrize("path", [[2, 3], [3, 2, 3]])
def test_path_gradients(composition, path):
    weights = np.random.default_rng(0).normal(0, 0.5, (4 + 16, 8)).astype(np.float32)

    def step(values, rate):
        settings, scratch = SgdSettings(rate, 20.0, composition), np.empty((10, 8), np.float32)
        return translation.path_step(values, encode_path(path, 2), 2, 0, 1, 0.7, settings, scratch)

    step(moved := weights.copy(), 0.01)
    gradient = (weights - moved) / 0.01
    gradient[4:] /= translation.MATRIX_RATE_FACTOR
    assert_is_gradient(lambda: step(weights.copy(), 0.0), weights, gradient)


def test_complex_gradient_and_score():
    graph = random_graph()
    weights = np.random.default_rng(0).normal(0, 0.5, (graph.nodes + 6, 8)).astype(np.float32)
    model, batch = ComplEx(graph, {"weights": weights}), graph.edges[::40]
    arguments = batch, np.arange(30), np.linspace(0, 1, 30, dtype=np.float32)
    _, rows, parts = model.gradients(*arguments)
    np.add.at(gradient := np.zeros_like(weights), rows, parts)
    assert_is_gradient(lambda: model.gradients(*arguments)[0], weights, gradient, 1e-2)
    z = weights[:, :4] + 1j * weights[:, 4:]
    expected = (z[3] * z[graph.nodes + 1] * z[: graph.nodes].conj()).real.sum(axis=1)
    assert np.allclose(model.score_tails(np.array([3]), np.array([1]))[0], expected, atol=1e-5)


def test_path_network_gradient():
    graph, rng = random_graph(), np.random.default_rng(0)
    network = PathModel(graph, PathModel.initial_arrays(graph, rng)).network(0)
    network.weights[:] = rng.normal(0, 0.1, network.weights.shape)
    draws = rng.random(48)

    def loss(work=None):
        return path_network.backward(
            graph, network, work or path_network.new_workspace(graph, network), 3, 0, draws, 0.0
        )

    loss(work := path_network.new_workspace(graph, network))
    assert_is_gradient(loss, network.weights, work.gradient)


def test_blend_finds_the_weights_that_made_the_answers():
    rng, true = np.random.default_rng(0), np.array([2.0, -1.0, 0.0])
    features = rng.normal(size=(4_000, 10, 3)).astype(np.float32)
    answers = (features @ true + rng.gumbel(size=(4_000, 10))).argmax(axis=1)
    assert np.allclose(softmax_regression.fit(features, answers, np.zeros(3), 1.0), true, atol=0.1)


def test_transe_and_ptranse_scores_follow_their_formulas():
    graph, rng = random_graph(), np.random.default_rng(0)
    kind = registry.trainable_parts("ptranse-mul")["ptranse-mul"]
    model = kind(graph, arrays := kind.initial_arrays(graph, rng))
    nodes, relations = np.split(arrays["weights"], [graph.nodes])
    distances = abs(nodes[2] + relations[1] - nodes).sum(axis=1)
    assert np.allclose(
        TransE(graph, arrays).score_tails(np.array([2]), np.array([1]))[0], -distances
    )

    expected = -distances - abs(nodes + relations[4] - nodes[2]).sum(axis=1)
    precision = dict(zip(arrays["keys"].tolist(), arrays["precisions"], strict=True))
    for tail, (relation, way) in product(range(graph.nodes), ((1, 1), (4, -1))):
        found = pcra.find_paths(graph, pcra.pairs(*np.array([[2], [tail]])[::way]), SearchLimits(2))
        for code, share in zip(found.code.tolist(), found.reliability[:, 0], strict=True):
            distance = abs(relations[decode_path(code, 3)].prod(axis=0) - relations[relation]).sum()
            expected[tail] += (
                share * precision.get(code * path_radix(3) + relation, 0) * (10 - distance)
            )
    assert np.allclose(model.score_tails(np.array([2]), np.array([1]))[0], expected, atol=1e-3)
    # For one relation, the two rankings differ by a constant.
    by_relation = model.score_relations(np.full(graph.nodes, 2), np.arange(graph.nodes))[:, 1]
    assert np.ptp(by_relation - expected) < 1e-3


class Table(LinkScorer):
    """Looks each score up."""

    def __init__(self, graph, scores):
        self.graph, self.scores = graph, scores.astype(np.float32)

    def score_tails(self, heads, relations):
        return self.scores[heads, relations]

    def score_relations(self, heads, tails):
        return self.scores[heads, : self.graph.relations, tails]


def naive_ranks(scores, answer, true, typed):
    def among(candidates):
        ordered = sorted((scores[c] for c in {*candidates, answer}), reverse=True)
        return np.mean([place for place, score in enumerate(ordered, 1) if score == scores[answer]])

    everyone = set(range(len(scores)))
    return [among(everyone), among(everyone - true), among(typed - true)]


@given(triple_sets, st.integers(0, 99))
def test_ranks_equal_naive_ones_with_ties_and_unseen_entities(triples, seed):
    seen, known, rows = 5, graph_of(triples), sorted(triples)
    scorer = Table(
        Graph.of(np.array([[0, 0, 1]]), seen, RELATIONS),
        np.random.default_rng(seed).integers(3, size=(6, 4, 6)),
    )
    own = np.minimum(np.arange(NODES), seen)
    queries = rows + [(t, r + RELATIONS, h) for h, r, t in rows]
    expected = [
        naive_ranks(
            scorer.scores[own[h], r, own],
            t,
            {c for a, b, c in queries if (a, b) == (h, r)},
            {c for _, b, c in queries if b == r},
        )
        for h, r, t in queries
    ]
    assert ranking.entity_ranks(scorer, np.array(rows), known, typed=True).tolist() == expected
    expected = [
        naive_ranks(
            scorer.scores[own[h], :RELATIONS, own[t]], r,
            {b for a, b, c in rows if (a, c) == (h, t)},
            {b for a, b, _ in rows if a == h} & {b for _, b, c in rows if c == t},
        )
        for h, r, t in rows
    ]  # fmt: skip
    assert ranking.relation_ranks(scorer, np.array(rows), known).tolist() == expected


def test_a_constant_scorer_is_at_chance():
    graph = random_graph(nodes=200)
    ranks = ranking.entity_ranks(Table(graph, np.zeros((201, 6, 201))), graph.triples, graph)
    assert (ranks[:, 0] == 100.5).all() and (1 / ranks[:, 1]).mean() < 0.011
