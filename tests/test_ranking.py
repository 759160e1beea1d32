"""Every kind and every peering against a brute-force count."""

import math
import random

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

import kgneg
from kgneg.inference import ranking
from kgneg.inference.peers import bitsets, similar
from kgneg.pipeline.run import prepare
from kgneg.pipeline.settings import Settings

tables = st.builds(
    reference.random_facts,
    seed=st.integers(0, 10_000),
    rows=st.integers(1, 40),
    values=st.integers(1, 25),
    most=st.integers(1, 6),
)
kinds = st.sets(st.sampled_from(reference.KINDS), min_size=1).map(sorted)
ks = st.sampled_from([1, 3, 8, 1000])


def infer(facts, k, kinds, **options):
    found = kgneg.infer(reference.frame(facts), k=k, kind=kinds, min_confidence=0, **options)
    assert found.withheld == 0
    assert all(0 <= negation.confidence <= 1 for negation in found)
    return reference.by_entity(found)


def with_years(facts, seed):
    rng = random.Random(seed)
    years = {
        e: {("year", str(rng.randint(5, 20))) for _ in range(rng.randint(0, 2))} for e in facts
    }
    years["e0"].add(("year", "9"))
    return {entity: held | years[entity] for entity, held in facts.items()}


@given(tables, ks, kinds, st.sampled_from(["a", "b", "ab", "abc", ""]))
def test_shared_values(facts, k, kinds, columns):
    found = infer(facts, k, kinds, peer_by=list(columns) or -1)
    held = reference.statements(facts, kinds)
    for entity in facts:
        groups = reference.sharing(facts, entity, columns)
        assert found[entity] == reference.top(held, entity, groups, k)


@pytest.mark.parametrize("seed", range(3))
def test_shared_values_across_blocks_and_batches(seed, monkeypatch):
    monkeypatch.setattr(bitsets, "_MEMBERS_A_BLOCK", 40)
    monkeypatch.setattr(bitsets, "_WORDS_AT_ONCE", 50)
    monkeypatch.setattr(ranking, "_BATCH_SIZES", (700, 700))
    facts = reference.random_facts(seed, rows=300, values=120, most=3 + 4 * seed)
    found = infer(facts, 4, ["grounded"], peer_by="b")
    held = reference.statements(facts, ["grounded"])
    for entity in facts:
        assert found[entity] == reference.top(
            held, entity, reference.sharing(facts, entity, "b"), 4
        )


@given(tables, ks, kinds, st.sampled_from(["a", "bc"]))
def test_best_group(facts, k, kinds, columns):
    found = infer(facts, k, kinds, peer_by=list(columns), peer_mode="best")
    held = reference.statements(facts, kinds)
    for entity in facts:
        largest_first = sorted(reference.each_group(facts, entity, columns), key=len, reverse=True)
        assert found[entity] == reference.top(held, entity, largest_first, k)


@given(tables, ks, kinds, st.integers(1, 12))
def test_nearest(facts, k, kinds, count):
    facts = with_years(facts, count)
    found = infer(
        facts, k, kinds, peer_by="year", peer_mode="nearest", split="year", neighbours=count
    )
    held = reference.statements(facts, kinds)
    for entity in facts:
        groups = reference.nearest(facts, entity, "year", count)
        assert found[entity] == reference.top(held, entity, groups, k)


@given(tables, ks, kinds, st.integers(1, 30))
def test_previous(facts, k, kinds, count):
    facts = with_years(facts, count)
    found = infer(
        facts, k, kinds, peer_by="year", peer_mode="previous", split="year", neighbours=count
    )
    held, line = reference.statements(facts, kinds), reference.in_order(facts, "year")
    for year, entity in line:
        earlier = [name for other, name in reversed(line) if other < year][:count]
        prefixes = [earlier[: size + 1] for size in range(len(earlier))]
        assert found[entity] == reference.top(
            held, entity, prefixes, k, lambda f, m: round(f / m / 2 + math.log10(f) / 2, 12)
        )
    for entity in facts.keys() - {name for _, name in line}:
        assert found[entity] == reference.top(held, entity, [list(facts)], k)


def check_similar(facts, k, kinds, count):
    engine = prepare(reference.frame(facts), Settings.of({"neighbours": count})).engine
    names = engine.facts.nodes.table["name"].to_list()
    found = infer(facts, k, kinds, neighbours=count)
    held = reference.statements(facts, kinds)
    for entity, row in zip(
        engine.facts.entities, engine.peering.neighbours(engine.facts.entities), strict=True
    ):
        cosine, peers = reference.cosines(facts, names[entity]), [names[n] for n in row if n >= 0]
        assert len(set(peers)) == len(peers)
        best = sorted(cosine.values(), reverse=True)[:count]
        assert np.allclose([cosine[peer] for peer in peers], best, atol=1e-3)
        group = reference.or_everyone(facts, [names[entity], *peers])
        assert found[names[entity]] == reference.top(held, names[entity], [group], k)


@given(tables, ks, kinds, st.integers(1, 12))
def test_similar(facts, k, kinds, count):
    check_similar(facts, k, kinds, count)


def test_similar_when_compiled(monkeypatch):
    facts = reference.random_facts(1, rows=200, values=90, most=5)
    monkeypatch.setattr(similar, "_WORTH_COMPILING", 0)
    check_similar(facts, 5, ["grounded"], 30)
    compiled = infer(facts, 5, ["grounded"])
    monkeypatch.setattr(similar, "_WORTH_COMPILING", math.inf)
    assert infer(facts, 5, ["grounded"]) == compiled


@given(tables, st.sampled_from([0.5, 0.8, 0.95]), kinds)
def test_the_next_candidate_replaces_a_withheld_one(facts, threshold, kinds):
    facts = {entity: held | {("b", "any"), ("c", "any")} for entity, held in facts.items()}
    table = reference.frame({e: held | {("a", "any")} for e, held in facts.items()})
    every = kgneg.infer(table, peer_by="b", k=400, kind=kinds, min_confidence=0)
    chosen = kgneg.infer(
        table, peer_by="b", k=2, kind=kinds, min_confidence=threshold, drop_trivial=False
    )
    expected, withheld = {entity: [] for entity in facts}, 0
    for n in every:
        if len(expected[n.entity]) < 2:
            if n.confidence >= threshold:
                expected[n.entity].append((n.entity, n.kind, n.property, n.condition, n.value))
            else:
                withheld += 1
    found = [(n.entity, n.kind, n.property, n.condition, n.value) for n in chosen]
    assert found == [row for entity in sorted(facts) for row in expected[entity]]
    assert chosen.withheld == withheld


def test_row_and_column_order_change_nothing():
    table = reference.frame(reference.random_facts(4, rows=400, values=30))
    shuffled = table.sample(fraction=1, shuffle=True, seed=1).select("name", "c", "a", "b")
    assert list(kgneg.infer(table, peer_by="b")) == list(kgneg.infer(shuffled, peer_by="b"))


def test_choosing_entities_changes_no_score():
    everyone = [n for n in kgneg.infer("sample:countries") if n.entity in ("Malta", "Spain")]
    assert list(kgneg.infer("sample:countries", entities=["spain", "Malta"])) == everyone


def test_drop_trivial_keeps_what_does_not_follow():
    found = kgneg.infer("sample:physicists", peer_by=-1, k=4, drop_trivial=True)
    assert {negation.property for negation in found} == {"award"}
    assert [n.value for n in found if n.entity == "Stephen Hawking"] == [
        "Nobel Prize in Physics",
        "Max Planck Medal",
        "Lorentz Medal",
    ]


def test_an_entity_with_thousands_of_values():
    facts = reference.random_facts(2, rows=150, values=3000, most=3)
    facts["hub"] = {("b", f"b{value}") for value in range(3000)}
    found = infer(facts, 3, ["grounded"], peer_by="b")
    held = reference.statements(facts, ["grounded"])
    assert found["hub"] == reference.top(held, "hub", reference.sharing(facts, "hub", "b"), 3)


@pytest.mark.parametrize(
    ("years", "complaint"),
    [(["01/02/2001", "03/04/2002", "05/06/2003"], "--date-order"), (["x", "y", "z"], "no order")],
)
def test_an_order_is_never_guessed(years, complaint):
    facts = {f"e{at}": {("when", year)} for at, year in enumerate(years)}
    with pytest.raises(kgneg.UsageError, match=complaint):
        kgneg.infer(reference.frame(facts), peer_by="when", peer_mode="previous")


def test_an_empty_peer_column_means_everyone(file):
    table = file("t.csv", "name,job,team\nAnn,poet,\nAl,poet,\nAmy,poet,\nBo,cook,\n")
    assert list(kgneg.infer(table, peer_by="team")) == list(kgneg.infer(table, peer_by="team,job"))
    assert list(kgneg.infer(table, peer_by="team")) == list(kgneg.infer(table, peer_by=-1))
