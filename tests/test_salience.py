"""Which negations are left out as trivial, and the order of the rest."""

import random
from collections import Counter

import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

import kgneg

SURE = {"completeness": 1, "k": 99}


def claims(found, entity=None):
    return {(n.property, n.value) for n in found if entity in (None, n.entity)}


def table(file, header, rows):
    return file("table.tsv", "\n".join("\t".join(map(str, row)) for row in [header, *rows]))


def test_each_kind_of_trivial_row_is_left_out(file):
    rng = random.Random(0)
    rows = [
        (
            f"e{n}",
            "female" if n % 4 == 0 else "male",
            rng.choice(["Rome", "Oslo", "Bern", "Lima"]),
            f"{rng.choice([50, 60, 70])},{rng.choice([80, 90, 99])},5",
            rng.choice(["2020-03-13", "3 May 1999", "1-Jan"]),
            f"e0,e{1 + (n % 3 == 0)}",
            ("women's race," if n % 4 == 0 else "men's race,") + rng.choice(["chess", "darts"]),
            "whittling,singing" if n < 2 else "singing,dancing",
        )
        for n in range(1, 61)
    ] + [("e0", "female", "Rome", "50", "1-Jan", "e5", "chess", "dancing")]
    source = table(
        file, ["name", "gender", "city", "scores", "day", "friends", "events", "hobbies"], rows
    )
    kept = kgneg.infer(source, peer_by=-1, drop_trivial=False, **SURE)
    trivial = {
        ("gender", "male"), ("city", "Oslo"), ("scores", "60"), ("day", "2020-03-13"),
        ("friends", "e0"), ("events", "men's race"), ("hobbies", "whittling"),
    }  # fmt: skip
    assert trivial <= claims(kept, "e0")
    assert claims(kgneg.infer(source, peer_by=-1, **SURE), "e0") == {
        ("friends", "e1"), ("friends", "e2"), ("events", "women's race"), ("events", "darts"),
        ("hobbies", "singing"),
    }  # fmt: skip


def test_an_exception_to_a_single_valued_property_stays():
    found = kgneg.infer("sample:countries", **SURE)
    assert ("currency", "euro") in claims(found, "Switzerland")
    assert {value for name, value in claims(found) if name != "member of"} == {"euro"}


def test_a_confidence_of_0_alone_is_the_original_method():
    options = {"k": 9, "min_confidence": 0}
    plain = kgneg.infer("sample:countries", **options).to_polars()
    spelled_out = kgneg.infer("sample:countries", drop_trivial=False, rank="frequency", **options)
    assert plain.equals(spelled_out.to_polars()) and plain.height == 40 * 9
    assert min(n.support for n in kgneg.infer("sample:countries", min_support=9, **options)) == 9


@given(st.integers(0, 999), st.sampled_from([{}, {"peer_by": "a"}, {"peer_by": -1}]))
def test_a_short_list_is_the_start_of_a_long_one_with_exact_counts(seed, peers):
    source = reference.frame(reference.random_facts(seed, rows=60, values=12, most=4))
    options = {"rank": "salience", "min_confidence": 0.3, "completeness": 0.7, **peers}
    short, long = (kgneg.infer(source, k=k, **options).to_polars() for k in (2, 99))
    assert short["entity", "salience"].equals(long.filter(long["rank"] <= 2)["entity", "salience"])
    assert long.equals(long.sort("entity", -long["salience"], maintain_order=True))
    every = kgneg.infer(source, k=999, min_confidence=0, **peers).to_polars()
    columns = ["entity", "property", "value", "support", "peers"]
    assert set(long[columns].rows()) <= set(every[columns].rows())


def test_a_list_does_not_say_one_thing_twice(file):
    rows = [
        (f"e{n}", "Peru,Chile" if n else "Cuba", "PE,CL" if n else "CU", "Go,Nim" if n % 2 else "C")
        for n in range(20)
    ]
    source = table(file, ["name", "lands", "codes", "skills"], rows)
    by_frequency = kgneg.infer(source, peer_by=-1, **SURE)
    by_salience = kgneg.infer(source, peer_by=-1, rank="salience", **SURE)
    assert (len(claims(by_frequency, "e0")), len(claims(by_salience, "e0"))) == (6, 2)


def test_the_top_is_varied_and_is_the_stores_order():
    top = kgneg.infer("sample:countries", top=10)
    assert len(top) == 10 and top[0].salience == max(
        n.salience for n in kgneg.infer("sample:countries")
    )
    assert max(Counter(n.entity for n in top).values()) <= 2 < len(claims(top))
    kgneg.infer("sample:countries", store="kb")
    stored = [
        (row["entityLabel"], row["valueLabel"]) for row in kgneg.Store("kb").query("surprising")
    ]
    assert stored[:10] == [(n.entity, n.value) for n in top]


@pytest.mark.parametrize(
    ("cell", "named"),
    [("{} min", "under 100 min"), ("${},000", "under $100,000"), ("1{:03}-05-17", "before 1100")],
)
def test_an_outlier_lacks_its_peers_range_until_its_value_changes(file, cell, named):
    def source(outlier):
        lengths = [("short", 60 + n) for n in range(30)] + [
            ("long", 100 + 2 * n) for n in range(90)
        ]
        rows = [(f"e{n}", kind, cell.format(length)) for n, (kind, length) in enumerate(lengths)]
        return table(
            file, ["name", "kind", "length"], [*rows, ("odd", "short", cell.format(outlier))]
        )

    found = kgneg.infer(source(270), peer_by="kind", rank="salience", store="kb")
    assert [(n.entity, n.value, n.support, n.peers) for n in found] == [("odd", named, 30, 31)]
    assert next(found.explain()).reasons == [f"Under length it has {cell.format(270)}."]
    found.write("out.ttl", model="owl")
    assert "Left out 1 range of numbers or dates, which owl cannot say." in found.notes
    store = kgneg.Store("kb")
    store.load(source(250))
    assert not store.check()
    store.load(source(70))
    assert [n.value for n in store.check()] == [named]
