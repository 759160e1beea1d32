"""What things are called with no options: tables' ids, names and codes, and RDF without labels."""

import polars as pl
import pytest

import kgneg

EVERYTHING = {"peer_by": -1, "k": 50, "min_confidence": 0}
NAMES = ["Ann", "Bob", "Cy", "Dee", "Eve"]


def rows(source, **options):
    found = kgneg.infer(source, **EVERYTHING, **options)
    return {
        (n.entity_label or n.entity, n.property_label or n.property, n.value_label or n.value)
        for n in found
    }


def entities(columns, **options):
    return {entity for entity, _, _ in rows(pl.DataFrame(columns), **options)}


@pytest.mark.parametrize(
    ("first", "cells", "second"),
    [
        ("id", [1, 2, 3, 4, 5], "name"),
        ("#", [1, 2, 3, 4, 5], "Title"),
        ("staff", ["E1", "E2", "E3", "E4", "E5"], "Full Name"),
        ("productId", [7, 8, 9, 10, 11], "productName"),
        ("year", [1901, 1901, 1902, 1902, 1903], "full_name"),
        ("Year", [1901, 1902, 1903, 1904, 1905], "winner"),
        ("category", list("aabbb"), "name"),
    ],
)
def test_rows_are_called_by_their_names(first, cells, second):
    assert entities({first: cells, second: NAMES, "pet": list("vwxyz")}) == set(NAMES)


def test_column_0_stays_where_it_names_the_rows_or_is_asked_for():
    pets = {"pet": list("vwxyz")}
    jobs = ["Cook", "Clerk", "Judge", "Nurse", "Pilot"]
    assert entities({"person": NAMES, "title": jobs} | pets) == set(NAMES)
    numbered = {"id": list("12345")} | pets
    assert entities(numbered | {"title": ["Dr", "Dr", "Ms", "Dr", "Ms"]}) == set("12345")
    old = rows(pl.DataFrame(numbered | {"name": NAMES}), entity_column=0)
    assert ("1", "name", "Bob") in old


def test_a_number_is_another_row_only_under_a_header_that_says_so(tmp_path):
    table = pl.DataFrame(
        {"id": [1, 2, 3], "name": NAMES[:3], "age": [2, 3, 3], "manager_id": [2, 3, 3]}
    )
    found = rows(table, store=tmp_path / "store")
    assert {row[1:] for row in found if row[0] == "Ann"} == {("age", "3"), ("manager_id", "Cy")}
    assert rows(tmp_path / "store") == found
    assert {n.entity for n in kgneg.infer(table, entities=["Ann", "2"], **EVERYTHING)} == {"1", "2"}


def test_codes_link_to_rows_and_stay_true():
    table = pl.DataFrame(
        {
            "name": ["Austria", "Croatia", "Slovenia", "Italy"],
            "iso": ["AUT", "HRV", "SVN", "ITA"],
            "borders": ["SVN,ITA", "svn", "AUT,HRV,ITA", "Austria,SVN"],
        }
    )
    borders = {(e, v) for e, p, v in rows(table) if p == "borders" and e != v}
    pairs = {("Austria", "Croatia"), ("Croatia", "Italy")}
    assert borders == pairs | {pair[::-1] for pair in pairs}
    asked = [("Slovenia", "borders", "HRV"), ("Slovenia", "borders", "Croatia")]
    assert [each.confidence for each in kgneg.score(table, asked)] == [0, 0]
    assert ("Austria", "borders", "HRV") in rows(table, entity_column=0)


def test_among_ids_a_label_stands_for_its_id():
    table = pl.DataFrame({"id": ["P1", "P2", "P3"], "name": NAMES[:3], "knows": ["P3", "cy", "P1"]})
    assert rows(table) == {("Ann", "knows", "Ann"), ("Bob", "knows", "Ann"), ("Cy", "knows", "Cy")}


def test_rdf_without_labels_has_short_names(tmp_path):
    (file := tmp_path / "pets.ttl").write_text(
        """@prefix ex: <http://example.org/a/long/namespace#> . @prefix o: <http://other.org/> .
        ex:p1 ex:name "Ann" ; ex:likes ex:Guinea_pig, ex:Cat, o:Cat, o:17, ex:G%C3%B6del .
        ex:Bob ex:likes ex:Dog ."""
    )
    found = {(entity, value) for entity, property_, value in rows(file) if property_ == "likes"}
    liked = ["Guinea pig", "Cat (example.org)", "Cat (other.org)", "o:17", "Gödel"]
    assert found == {("Ann", "Dog"), *(("Bob", value) for value in liked)}
    assert rows(file, entities="ex:p1", properties="ex:likes") == {("Ann", "likes", "Dog")}
