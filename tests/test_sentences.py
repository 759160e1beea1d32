"""Negations in words."""

import random

import polars as pl
import pytest

import kgneg
from kgneg.text.wording import sentences


def claim(property_, value, kind="grounded", **more):
    row = {"kind": kind if value else "universal", "property": property_, "value": value}
    return sentences.claims(pl.DataFrame([row | more])).item()


def test_each_form_of_label_gets_its_verb_phrase():
    expected = {
        ("member of", "European Union"): "is not a member of the European Union",
        ("isPartOf", "Spain"): "is not part of Spain",
        ("borders", "Brazil"): "does not border Brazil",
        ("interacts_with", "virus"): "does not interact with virus",
        ("playsInstrument", "oboe"): "does not play the instrument oboe",
        ("educated at", "Yale University"): "was not educated at Yale University",
        ("located_in", "Peru"): "is not located in Peru",
        ("similar to", "jazz"): "is not similar to jazz",
        ("official languages", "French"): "does not have French as an official language",
        ("hasAdvisor", "Gauss"): "does not have Gauss as an advisor",
        ("Occupation", "actor"): "is not an actor",
        ("occupation", "university teacher"): "is not a university teacher",
        ("/people/person/place_of_birth", "Rome"): "was not born in Rome",
        ("birth_date", "1950-01-02"): "was not born on 1950-01-02",
        ("Type1", "Water"): "does not have Water under “Type1”",
        ("frobs", "x"): "does not have x under “frobs”",
        ("subject has role", "x"): "does not have x under “subject has role”",
        ("受賞", "x"): "does not have x under “受賞”",
        ("Generation", "1"): "does not have 1 as a generation",
        ("runtime", "under 120"): "does not have a runtime under 120",
        ("area", "120 or more"): "does not have an area of 120 or more",
        ("goals", "120 or more"): "does not have 120 or more goals",
        ("born", "before 1950"): "was not born before 1950",
        ("founded", "1950 or later"): "was not founded in 1950 or later",
        ("award", None): "has no award",
        ("member of political party", None): "is not a member of any political party",
        ("is_active", "true"): "is not active",
        ("canFly", "Yes"): "cannot fly",
    }
    assert {case: claim(*case) for case in expected} == expected


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("country", "whose country is Chile"),
        ("located in", "that is located in Chile"),
        ("borders", "that borders Chile"),
        ("P17", "with Chile under “P17”"),
    ],
)
def test_a_condition_is_a_relative_clause(condition, words):
    said = claim("employer", "Chile", "conditional", condition=condition)
    assert said == f"has no employer {words}"


def test_any_label_gives_a_denial_that_shows_its_value():
    rng = random.Random(0)
    words = "is has was a of in by the as member born uses located fully cats hard can {} {a} É 7 _"
    labels = [" ".join(rng.choices(words.split(), k=rng.randint(0, 4))) for _ in range(2000)]
    rows = pl.DataFrame({"kind": "grounded", "property": labels, "value": "{x} $1"})
    said = sentences.claims(rows)
    assert said.str.contains(r"^(?:is|was|does|did|has) not? |^cannot ").all()
    assert (said.str.count_matches("{x} $1", literal=True) == 1).all()


def test_the_contrast_names_the_peers():
    groups = ["the 31 most similar", "12000 with floor 7", "all 12000", "5 with floor 7", "all 9"]
    counts = {"support": [25, 1500, 12000, 5, 0], "peers": [31, 12000, 12000, 5, 9]}
    assert sentences.contrasts(pl.DataFrame(counts | {"group": groups})).to_list() == [
        "unlike 25 of 31 peers",
        "unlike 1,500 of the 12,000 with floor 7",
        "unlike all 12,000",
        "unlike all of the 5 with floor 7",
        None,
    ]


def test_a_finding_says_what_the_entity_has_instead():
    said = [each.sentence for each in kgneg.explain("sample:countries", "Switzerland")]
    assert any(s.startswith("Switzerland does not use the euro (Swiss franc), unl") for s in said)
    assert any(s.startswith("Switzerland is not a member of the European Union, unl") for s in said)


def test_a_column_of_ones_and_zeros_says_no():
    table = pl.DataFrame({"name": list("abcd"), "landlocked": [1, 1, 1, 0], "nougat": [0, 1, 1, 1]})
    assert {each.sentence for each in kgneg.explain(table, peer_by=-1)} == {
        "a has no nougat, unlike 3 of all 4",
        "d is not landlocked, unlike 3 of all 4",
    }


def test_templates():
    def said(template, property_="Currency"):
        options = {"properties": "currency", "templates": {property_: template}}
        (found,) = kgneg.infer("sample:countries", entities="Switzerland", top=1, **options)
        return found.sentence.partition(", unlike")[0]

    assert said("does not pay in {value}") == "Switzerland does not pay in euro (Swiss franc)"
    assert said("No {} in {entity}.") == "No euro in Switzerland (Swiss franc)"
    with pytest.raises(kgneg.UsageError, match="Write it like"):
        said("has no {coin}")
    with pytest.raises(kgneg.KgnegError, match="currency"):
        said("has no {value}", "curency")
