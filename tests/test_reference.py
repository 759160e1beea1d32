"""What users can say of their data: a reference, and its completeness."""

import random

import polars as pl
import pytest

import kgneg

EVERY = {"peer_by": -1, "k": 99, "min_confidence": 0}
PEOPLE = "name,land,prize,job\n" + "".join(
    f"P{n},México,gold,poet\n" if n < 6 else f"P{n},Peru,,cook\n" for n in range(10)
)


def negated(found, entity):
    return {(each.property, each.value) for each in found if each.entity == entity}


def test_a_reference_is_never_negated_however_it_is_spelled_and_gives_no_support(file):
    source, kinds = file("people.csv", PEOPLE), ["grounded", "universal"]
    reference = file("other.csv", "Name;Land;Prize\np9;MEXICO;a prize of its own\nStranger;Peru;\n")
    options = EVERY | {"kind": kinds, "ignore": "job"}
    alone = kgneg.infer(source, **options)
    both = kgneg.infer(source, reference=reference, **options)
    assert negated(alone, "P9") == {("land", "México"), ("prize", "gold"), ("prize", None)}
    assert negated(both, "P9") == {("prize", "gold")}
    others = [
        [(n.entity, n.value, n.support) for n in x if n.entity != "P9"] for x in (alone, both)
    ]
    assert others[0] == others[1]
    assert kgneg.score(source, [("P9", "land", "México")], reference=reference)[0].confidence == 0
    as_frame = pl.read_csv(reference, separator=";")
    assert list(kgneg.infer(source, reference=as_frame, **options)) == list(both)
    with pytest.raises(kgneg.UsageError, match="is an input"):
        both.write(reference)


def test_what_a_reference_implies_is_not_negated_and_ids_match_iris(file):
    turtle = "@prefix : <http://e/> . "
    turtle += ":physicist <http://www.w3.org/2000/01/rdf-schema#subClassOf> :scientist ."
    source = file("a.ttl", turtle + ":a :job :scientist . :b :job :physicist . :c :job :poet .")
    reference = file("b.tsv", "c\tjob\tphysicist\n")
    assert len(negated(kgneg.infer(source, **EVERY), "http://e/c")) == 2
    assert not negated(
        kgneg.infer(source, reference=reference, format="triples", **EVERY), "http://e/c"
    )
    with pytest.raises(kgneg.UsageError, match=r"No fact in b\.tsv is about the source"):
        kgneg.infer(source, reference=file("b.tsv", "x\ty\tz\n"), format="triples")


def test_evaluating_against_a_reference_counts_only_what_it_can_check(file):
    reference = file("other.csv", "name,job\nP0,poet\nP1,poet\nP6,poet\nP7,cook\n")
    original = kgneg.evaluate(file("people.csv", PEOPLE), reference=reference, peer_by=-1).methods[
        0
    ]
    # It uses only "poet" three times. That is negated for P6 and P7, and is true of P6.
    assert (original.false_negations, original.false_rate) == (1, 0.5)


@pytest.fixture
def sparse(file):
    rng = random.Random(0)
    rows = (
        f'e{n},"{",".join(rng.sample("abcdef", 2))}",{"" if n < 9 else rng.choice("uvwxyz")}\n'
        for n in range(300)
    )
    return file("table.csv", "name,member of,born in\n" + "".join(rows))


@pytest.mark.parametrize("given", [["0.5", "Member Of=1"], {"member of": 1}, "member of = 100%"])
def test_a_property_declared_complete_has_sure_negations(sparse, given):
    found = kgneg.infer(sparse, completeness=given, **EVERY).to_polars()
    lowest = dict(found.group_by("property").min()["property", "confidence"].rows())
    assert lowest["member of"] == 1 > lowest["born in"]


@pytest.mark.parametrize("given", [0, 1.5, "most", "member of=", "members=1"])
def test_a_wrong_completeness_is_named(sparse, given):
    with pytest.raises(kgneg.UsageError, match=r"--completeness must be|Unknown column 'members'"):
        kgneg.infer(sparse, completeness=given)


def test_completeness_and_gaps_find_the_empty_cells_that_everyone_else_fills(sparse):
    found, empty = kgneg.completeness(sparse), {f"e{n}" for n in range(9)}
    assert {row.property for row in found if row.evidence} == {"member of", "born in"}
    entities = [row for row in found if row.entity]
    assert {row.entity for row in entities[:9]} == empty and len(entities) == 300
    assert all(
        row.missing.startswith("born in (") and row.completeness < 0.7 for row in entities[:9]
    )
    assert entities[9].completeness == 1
    assert {gap.entity for gap in kgneg.gaps(sparse, kind="universal")} == empty


def test_nothing_is_both_a_negation_and_a_gap(sparse):
    options = {"k": 99, "kind": ["grounded", "universal"]}
    negations = kgneg.infer(sparse, drop_trivial=False, **options)
    sides = [
        {(n.entity, n.property, n.value) for n in x}
        for x in (negations, kgneg.gaps(sparse, **options))
    ]
    assert all(sides) and not sides[0] & sides[1]


def test_the_samples_are_complete_unless_a_user_says_otherwise():
    assert {each.confidence for each in kgneg.infer("sample:countries")} == {1}
    assert min(each.confidence for each in kgneg.infer("sample:countries", completeness=0.9)) < 1
