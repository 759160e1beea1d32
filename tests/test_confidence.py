"""Confidence, gaps, scores, evaluation and explanations."""

import random
from pathlib import Path

import numpy as np
import pytest
import reference
from sklearn.metrics import roc_auc_score

import kgneg
from kgneg.inference.evaluation import auc

BY_FREQUENCY = {"rank": "frequency", "drop_trivial": False, "min_support": 1}


def people(rows, seed=0):
    """A complete world, in which each trade has its tools and each land its language."""
    rng, facts = random.Random(seed), {}
    for row in range(rows):
        trade, land = rng.randrange(6), rng.randrange(5)
        facts[f"p{row}"] = {
            ("trade", f"trade {trade}"),
            ("land", f"land {land}"),
            ("language", f"language {land}"),
            ("gender", "male" if rng.random() < 0.7 else "female"),
            ("born", f"19{rng.randrange(10, 99)}-01-{rng.randrange(10, 29)}"),
            *(
                ("tool", f"tool {(trade + n) % 8}")
                for n in range(4)
                if rng.random() < 0.95 - 0.2 * n
            ),
            *(("award", f"award {n}") for n in range(3) if rng.random() < 0.15),
        }
    return facts


def without(facts, entity, *columns):
    return facts | {entity: {pair for pair in facts[entity] if pair[0] not in columns}}


@pytest.fixture(scope="module")
def world():
    return reference.frame(people(1500))


@pytest.mark.parametrize("rows", [25, 300])
def test_an_empty_cell_is_a_gap_only_where_nearly_everyone_has_a_value(rows):
    table = reference.frame(without(people(rows), "p0", "gender", "born", "award"))
    options = {"peer_by": -1, "k": 999, "entities": "p0", "kind": ["grounded", "universal"]}
    options |= BY_FREQUENCY
    found = kgneg.infer(table, **options)
    assert {n.kind for n in found if n.property == "award"} == {"grounded", "universal"}
    assert not {"gender", "born"} & {n.property for n in found}
    assert len(kgneg.infer(table, min_confidence=0, **options)) == len(found) + found.withheld


def test_another_value_is_safer_than_an_empty_cell():
    facts = people(60) | {
        "p0": {("gender", "male")},
        "p1": {("land", "land 1"), ("gender", "male")},
    }
    empty, filled = kgneg.score(
        reference.frame(facts), [(e, "land", "land 2") for e in ("p0", "p1")]
    )
    assert empty.confidence < 0.97 < filled.confidence


@pytest.mark.parametrize("hide", ["facts", "cells"])
def test_confidence_removes_false_negations(world, hide):
    result = kgneg.evaluate(world, peer_by="trade", hide=hide, seed=1)
    original, _, ours = result.methods
    assert original.false_rate > 0.05
    assert ours.false_rate < original.false_rate / 4
    assert ours.per_entity > 4.9
    assert result.auc > 0.9


@pytest.mark.parametrize("kind", ["grounded", "universal"])
@pytest.mark.parametrize("fraction", [0.1, 0.25])
def test_confidence_is_calibrated(world, kind, fraction):
    result = kgneg.evaluate(world, peer_by="trade", fraction=fraction, kind=kind)
    assert result.calibration_error < (0.03 if kind == "grounded" else 0.08)


def test_evaluation_agrees_with_counting_by_hand(file):
    rng, facts = random.Random(1), people(200)
    hidden = {
        (e, p, v)
        for e, held in facts.items()
        for p, v in sorted(held)
        if p != "trade" and rng.random() < 0.1
    }
    lines = [(e, p, v) for e, held in facts.items() for p, v in held if (e, p, v) not in hidden]
    train, test = (
        file(name, "\n".join(map("\t".join, rows)))
        for name, rows in (("a.txt", lines), ("b.txt", hidden))
    )
    options = {"format": "triples", "peer_by": "trade"}
    result = kgneg.evaluate(train, held_out=test, **options)

    for outcome, threshold in ((result.methods[2], 0.9), (result.methods[0], 0)):
        found = kgneg.infer(train, min_confidence=threshold, **options, **BY_FREQUENCY)
        true = [(n.entity, n.property, n.value) not in hidden for n in found]
        assert (outcome.negations, outcome.false_negations) == (len(true), true.count(False))
        assert outcome.mean_frequency == pytest.approx(np.mean([n.frequency for n in found]))
    assert result.auc == pytest.approx(roc_auc_score(true, [n.confidence for n in found]))

    filled = {(e, p) for e, p, _ in lines}
    every = kgneg.infer(train, min_confidence=0, k=999, **options).to_polars().rows(named=True)
    kept = [n for n in every if (n["entity"], n["property"]) in filled]
    best = [n for e in facts for n in [n for n in kept if n["entity"] == e][:5]]
    false = sum((n["entity"], n["property"], n["value"]) in hidden for n in best)
    assert (result.methods[1].negations, result.methods[1].false_negations) == (len(best), false)

    result.plot("plot.png")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


def test_auc_is_undefined_without_a_false_negation():
    assert auc(np.array([0.5]), np.array([True])) is None


def test_gaps_find_what_was_removed():
    facts = people(600)
    removed = {(e, *pair) for e in ("p1", "p2", "p3") for pair in facts[e] if pair[0] == "language"}
    for entity, column, _ in removed:
        facts = without(facts, entity, column)
    found = kgneg.gaps(reference.frame(facts))
    assert {(g.entity, g.property, g.value) for g in found if g.property == "language"} == removed
    assert all(g.probability > 0.8 for g in found if g.property == "language")
    assert [g.probability for g in found] == sorted((g.probability for g in found), reverse=True)
    assert all((g.property, g.value) not in facts[g.entity] for g in found)
    cells = kgneg.gaps(reference.frame(facts), kind="universal", min_probability=0.9)
    assert {(g.entity, g.property) for g in cells} >= {(e, p) for e, p, _ in removed}


def test_a_one_way_link_among_two_way_links_is_a_gap(file):
    rng = random.Random(0)
    pairs = {tuple(sorted(rng.sample(range(150), 2))) for _ in range(500)} - {(0, 1), (0, 2)}
    lines = [f"n{a}\tborders\tn{b}" for pair in pairs for a, b in (pair, pair[::-1])]
    graph = file("g.txt", "\n".join([*lines, "n1\tborders\tn0"]))
    one_way, none = kgneg.score(
        graph, [("n0", "borders", "n1"), ("n0", "borders", "n2")], format="triples"
    )
    assert one_way.confidence < 0.5 < 0.95 < none.confidence


def test_score_gives_the_confidence_that_infer_gives():
    found = kgneg.infer("sample:countries", peer_by="region", min_confidence=0)
    scores = kgneg.score("sample:countries", [(n.entity, n.property, n.value) for n in found])
    assert [s.confidence for s in scores] == pytest.approx([n.confidence for n in found], abs=2e-4)


def test_a_stated_fact_scores_zero_however_it_is_spelled():
    asked = [
        ("max planck", "Award", "lorentz  medal"),
        ("Max Planck", "born", "1,858.0"),
        ("Max Planck", "award", None),
    ]
    assert [s.confidence for s in kgneg.score("sample:physicists", asked)] == [0, 0, 0]


def test_score_of_unknown_things():
    scores = kgneg.score("sample:physicists", [("Max Planck", "born in", "Mars")])
    assert scores[0].confidence > 0.99
    assert "'Mars'" in scores.notes[-1]
    with pytest.raises(kgneg.UsageError, match="Did you mean 'Max Planck'"):
        kgneg.score("sample:physicists", [("Max Plank", "born in", "Germany")])


def test_complete_data_has_no_gaps():
    assert {n.confidence for n in kgneg.infer("sample:countries", completeness=1)} == {1}


@pytest.mark.parametrize("options", [{}, {"peer_by": -1}, {"peer_by": 1}])
def test_the_samples_with_defaults(options):
    assert "European Union" in {
        n.value for n in kgneg.infer("sample:countries", entities="Switzerland", **options)
    }
    assert (
        kgneg.infer("sample:physicists", entities="Stephen Hawking", **options)[0].value
        == "Nobel Prize in Physics"
    )


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ({"peer_by": "party"}, "Di did not receive medal, unlike 3 of the 4 with party red"),
        ({"peer_by": ["party", "school"]}, "Di did not receive medal, unlike 3 of all 5"),
        (
            {"peer_by": "party", "kind": "universal"},
            "Di has no award, unlike 3 of the 4 with party red",
        ),
        (
            {"peer_by": "party", "kind": "conditional"},
            "Di has no school whose land is the USA, unlike 3 of the 4 with party red",
        ),
        (
            {"peer_by": "year", "peer_mode": "previous"},
            "Di did not receive medal, unlike all of the previous 3 by year",
        ),
        (
            {"peer_by": "year", "peer_mode": "nearest", "neighbours": 2},
            "Di did not receive medal, unlike 2 of the 3 nearest in year",
        ),
        ({}, "Di did not receive medal, unlike 3 of its 4 peers"),
    ],
)
def test_explanations(options, sentence, file):
    rows = [f"{name},red,medal,MIT,{year}," for year, name in enumerate(["Ann", "Bo", "Cy"], 2001)]
    table = file(
        "t.csv",
        "\n".join(["name,party,award,school,year,land", *rows, "Di,red,,ETH,2004,", "MIT,,,,,USA"]),
    )
    first = kgneg.explain(table, "Di", min_confidence=0, **options)[0]
    assert first.sentence == sentence
    assert set(first.examples) <= {"Ann", "Bo", "Cy"}
    assert len(first.examples) == first.negation.support
    doubt = (
        "No land is recorded for ETH"
        if first.negation.condition
        else "Under award it has nothing. 3 of 5"
    )
    assert any(doubt in reason for reason in first.reasons)
