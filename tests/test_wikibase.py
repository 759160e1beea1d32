"""Wikibase JSON and RDF, and tables joined to them."""

import bz2
import gzip
import io
import json
import random
import re
from datetime import date

import pyoxigraph as ox
import pytest
from hypothesis import given
from hypothesis import strategies as st
from items import (
    KB,
    LABELS,
    MEASURED,
    PERSON,
    WIKIDATA,
    as_json,
    as_rdf,
    ids,
    truthy,
    wrongly_measured,
)

import kgneg
from kgneg.pipeline.run import read_facts
from kgneg.sources.wikibase import buffer
from kgneg.sources.wikibase.times import as_date_time

EVERY = {"peer_by": -1, "min_confidence": 0, "k": 99, "kind": ["grounded", "universal"]}


def turtle(items, labels=None):
    triples = ox.parse(as_rdf(items, labels), ox.RdfFormat.N_TRIPLES)
    return ox.serialize(triples, format=ox.RdfFormat.TURTLE, prefixes={"wd": f"{WIKIDATA}entity/"})


def shuffled(items, labels=None):
    lines = as_rdf(items, labels).splitlines(True)
    return "".join(random.Random(0).sample(lines, len(lines)))


FORMS = {
    "dump.json": as_json,
    "dump.json.gz": lambda *kb: gzip.compress(as_json(*kb).encode()),
    "lines.jsonl.bz2": lambda *kb: bz2.compress(as_json(*kb)[2:-2].replace(",\n", "\r\n").encode()),
    "list.json": lambda *kb: json.dumps(json.loads(as_json(*kb)), indent=1),
    "api.json": lambda *kb: json.dumps(
        {"entities": {e["id"]: e for e in json.loads(as_json(*kb))}}
    ),
    "dump.nt": shuffled,
    "dump.ttl": turtle,
}


@pytest.mark.parametrize("where", [None, "P31 = Q5"])
@pytest.mark.parametrize("name", FORMS)
def test_ranks_special_values_and_implications_in_every_form(file, monkeypatch, name, where):
    monkeypatch.setattr(buffer, "_ROWS_A_FILE", 10)
    found = kgneg.infer(file(name, FORMS[name](KB, LABELS)), where=where, **EVERY)
    negated = ids(found)
    usual = {"P106 Q901", "P19 Q142", "P26 Q90", "P40 Q91", "P166 Q7", "P1066 Q92"}
    usual |= {each.split()[0] for each in usual}
    assert {f"Q22 {each}" for each in usual - {"P26", "P166"}} <= negated
    assert not {f"Q20 {each}" for each in usual} & negated
    assert "Q21 P106 Q901" in negated, "a deprecated statement is no fact"
    assert not {"Q21 P19", "Q21 P19 Q142", "Q22 P26"} & negated
    assert ids(n for n in found if n.asserted) == {"Q21 P40", "Q21 P40 Q91", "Q21 P999"}
    assert {n.confidence for n in found if "Q21 P40" in ids([n]).pop()} == {1}
    assert not any("P214" in each or "type" in each or "-" in each for each in negated)
    assert {n.peers for n in found} == {6 if where else 15}

    labels = {n.entity.rpartition("/")[2]: n.entity_label for n in found}
    assert [labels[each] for each in ("Q20", "Q21", "Q22")] == ["Twenty", "XXI", "Q22"]
    assert ("occupation", "scientist") in {(n.property_label, n.value_label) for n in found}


@pytest.mark.parametrize("where", [None, "P31"])
@pytest.mark.parametrize("name", ["dump.json", "dump.nt"])
def test_a_date_or_quantity_is_denied_only_if_it_surely_differs(file, name, where):
    found = kgneg.infer(file(name, FORMS[name](MEASURED)), where=where, **EVERY)
    assert wrongly_measured(found) == []
    assert {n.peers for n in found} == {len(MEASURED)}


def test_precision_and_units_count_in_conditions_and_in_later_loads(file):
    films = {"Q1": ["P577 1999", "P2047 120~Q7727"], "Q2": ["P577 1999-05-05"], "Q3": ["P577 2005"]}
    dump = file("d.json", as_json(films | {f"Q1{n}": [f"P800 Q{n}"] for n in (1, 2, 3)}))
    negated = ids(kgneg.infer(dump, **EVERY | {"kind": "conditional"}))
    year = "P577 1999-01-01T00:00:00Z"
    assert f"Q13 P800 {year}" in negated and f"Q12 P800 {year}" not in negated

    kgneg.infer(dump, store="kb", entities="Q3", **EVERY | {"kind": "grounded"})
    kgneg.Store("kb").load(file("later.json", as_json({"Q3": ["P577 1999-07", "P2047 2~Q25235"]})))
    assert ids(kgneg.Store("kb").check()) == {f"Q3 {year}", "Q3 P2047 120"}


def test_a_truthy_dump_says_what_it_hides(file):
    items = {"Q1": ["P577 1999", "P2047 120~Q7727"], "Q2": ["P577 1999-05-05", "P2047 2~Q25235"]}
    items["Q3"] = ["P577 2005"]
    marked = "SELECT ?p { ?p a neg:BestRankProperty }"
    found = kgneg.infer(file("truthy.nt", truthy(items)), store="truthy", **EVERY)
    assert "only the best-ranked statements" in " ".join(found.notes)
    assert {each for each in ids(found) if "Q3" not in each} == {
        f"{own} P577 2005-01-01T00:00:00Z" for own in ("Q1", "Q2")
    }
    assert len(list(kgneg.Store("truthy").query(marked))) == 2 and found[0].peers == 3
    for name in ("dump.json", "dump.nt"):
        notes = kgneg.Store(name[5:]).load(file(name, FORMS[name](items)))
        assert not notes and not kgneg.Store(name[5:]).query(marked)


def test_mediainfo_has_statements_for_claims(file):
    text = as_json({"M1": ["P180 Q1", "P180 Q2"], "M2": ["P180 Q1"]})
    text = text.replace('"claims"', '"statements"').replace('"item"', '"mediainfo"')
    (found,) = kgneg.infer(file("commons.json", text), where="P180", entities="M2", **EVERY)
    assert found.entity == "https://commons.wikimedia.org/entity/M2"
    assert (found.property, found.value) == (f"{WIKIDATA}prop/direct/P180", f"{WIKIDATA}entity/Q2")


@pytest.mark.parametrize("where", [None, "P31=Q5"])
def test_a_simplified_dump_is_read_in_each_of_its_forms(file, where):
    usual = {"P31": ["Q5"], "P106": ["Q10"], "P569": ["1999-01-01T00:00:00.000Z"], "P2048": [180]}
    claims = {
        "Q1": usual | {"P625": [[52.5, 13.4]]},
        "Q2": {"wdt:P31": ["wd:Q5"], "wdt:P106": ["wd:Q11"], "wdt:P569": ["1999-05-05"]},
        "Q3": {
            "P31": [{"value": "Q5", "qualifiers": {"P580": ["2001-01-01T00:00:00.000Z"]}}],
            "P106": [{"value": "Q10", "rank": "deprecated"}],
            "P569": [{"time": "1950-02-03T00:00:00.000Z", "precision": 11}],
            "P2048": [{"amount": 1.8, "unit": "Q11573"}],
        },
        "Q4": {"P31": ["Q5"], "P106": [], "P569": [None]},
        "Q11": {"P279": ["Q10"]},
    }
    lines = ({"id": own, "labels": {"en": own.lower()}, "claims": c} for own, c in claims.items())
    dump = file("simple.ndjson", "\n".join(map(json.dumps, lines)))
    found = kgneg.infer(dump, where=where, **EVERY | {"kind": "grounded"})
    year = "P569 1999-01-01T00:00:00Z"
    asked = {f"Q{n} {each}" for n in (2, 3, 4) for each in ("P106 Q10", year, "P2048 180")}
    assert ids(found) & asked == {"Q3 P106 Q10", f"Q3 {year}", "Q2 P2048 180", "Q4 P2048 180"}
    assert found[0].entity_label == "q1" and "best-ranked" in " ".join(found.notes)


def test_labels_follow_the_language_list(file):
    for name in ("dump.json", "dump.nt"):
        kgneg.Store(name[5:]).load(file(name, FORMS[name](KB, LABELS)), language="fr, DE")
        labels = {n.entity_label for n in kgneg.infer(name[5:], **EVERY)}
        assert {"Zwanzig", "Vingt et un", "Vingt-deux", "Q11"} <= labels


@pytest.mark.parametrize("name", ["dump.json", "dump.nt"])
@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("P31=Q5 AND P106 = wd:Q169470, Q901", "Q11 Q12 Q13 Q20"),
        ("P101 and P31 != Q5 or p17 = Q30", "Q23 Q8"),
        ("P166 = Q7 and not P40", "Q20"),
        ("P19 and P101", "Q11 Q12 Q13 Q20 Q21"),
    ],
)
def test_a_filter_chooses_the_entities(file, name, where, expected):
    kgneg.Store("kb").load(file(name, FORMS[name](KB, LABELS)), where=where)
    facts = read_facts("kb", {})[0]
    names = facts.nodes.table["name"].gather(facts.entities)
    assert {each.rpartition("/")[2] for each in names} == set(expected.split())


def test_conditional_negations_get_the_facts_of_values_or_are_refused(file):
    dump, options = file("dump.json", as_json(KB)), EVERY | {"kind": "conditional"}
    negated = ids(kgneg.infer(dump, where="P31=Q5", **options))
    assert "Q22 P166 P17 Q142" in negated and "Q20 P166 P17 Q142" not in negated
    assert {each.split()[0] for each in negated} <= {"Q11", "Q12", "Q13", "Q20", "Q21", "Q22"}
    kgneg.Store("kb").load(dump, where="P31=Q5")
    with pytest.raises(kgneg.UsageError, match="only an excerpt"):
        kgneg.infer("kb", **options)


def test_one_file_gives_the_classes_for_another(file):
    people = {name: claims for name, claims in KB.items() if "P31 Q5" in claims}
    rest = {name: claims for name, claims in KB.items() if name not in people}
    files = [file("people.json", as_json(people)), file("rest.nt", as_rdf(rest))]
    together = kgneg.infer(file("all.json", as_json(KB)), where="P31=Q5", **EVERY)
    assert ids(kgneg.infer(files, where="P31=Q5", **EVERY)) == ids(together)


def test_another_wikibase_has_its_own_iris_and_ids(file):
    base, items = "https://kb.example/", {"Q1": ["P2 Q8"], "Q2": ["P2 Q9"], "Q8": ["P3 Q9"]}
    labels = {"P3": {"en": "subclass of"}}
    for source, options in [
        (file("own.json", as_json(items, labels)), {"wikibase": base + "entity/"}),
        (file("own.nt", as_rdf(items, labels, base)), {}),
    ]:
        found = kgneg.infer(source, where="P2", **EVERY, **options)
        assert [(n.entity, n.value) for n in found] == [(f"{base}entity/Q2", f"{base}entity/Q8")]


@pytest.mark.parametrize("name", ["dump.json", "dump.nt"])
def test_time_qualifiers_order_the_holders_of_an_office(file, name):
    items = {f"Q{n}": [f"P39 Q100 P580={-20 * n} P582=2000", "P102 Q7"] for n in range(1, 6)}
    items["Q1"] = ["P39 Q100 P580=-20", "P39 Q101 P585=1999", "P102 Q8"]
    items["Q9"] = ["P39 Q101 P580=1990", "P102 Q9"]
    dump = file(name, FORMS[name](items, {"Q100": {"en": "consul"}}))

    def first(peer_by):
        options = {"peer_by": peer_by, "peer_mode": "previous", "min_confidence": 0}
        return kgneg.explain(dump, "Q1", **options)[0].sentence

    assert re.fullmatch("Q1 .* Q7 .*P102.* previous 4 by consul", first("P39"))
    assert re.fullmatch("Q1 .* Q9 .*P102.* previous (1 )?.*by Q101", first("P39=Q101"))
    assert {n.peers for n in kgneg.infer(dump, peer_by="P39=consul", entities="Q1")} <= {5}


@pytest.mark.parametrize(
    ("name", "cut"),
    [
        ("dump.json", lambda text: text[:-3]),
        ("dump.json", lambda text: text[:-40]),
        ("dump.json.gz", lambda data: data[:-30]),
        ("lines.jsonl.bz2", lambda data: data[:-30]),
        ("list.json", lambda text: text[:-2]),
        ("api.json", lambda text: text[:-1]),
        ("dump.nt", lambda text: text[:-9]),
        ("dump.ttl", lambda data: data[:-9]),
    ],
)
def test_a_cut_off_dump_is_an_error(file, name, cut):
    with pytest.raises(kgneg.SourceError, match=r"cut off|is whole"):
        kgneg.infer(file(name, cut(FORMS[name](KB, LABELS))), where="P31=Q5")


def test_a_dump_can_come_through_a_pipe(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(as_json(KB).encode())))
    found = kgneg.infer("-", format="wikibase", where="P31=Q5", min_confidence=0)
    assert "about 6 entities" in " ".join(found.notes) and "Q901" in " ".join(ids(found))


@pytest.mark.parametrize("ending", ["nt", "ttl"])
def test_invalid_lines_are_read_or_counted(file, ending):
    item, direct = f"<{WIKIDATA}entity/Q22>", f"<{WIKIDATA}prop/direct/"
    lines = [
        f"{item} {direct}P856> <http://example.org/a{{b}}|c%zz> .",
        f'{item} {direct}P1559> "Name"@zh-classical-toolongsubtag .',
        f"{item} {direct}P106> <{WIKIDATA}entity/Q%zz> .",
        "<http://example.org/%zz> <http://example.org/p> <http://example.org/o> .",
    ]
    found = kgneg.infer(file(f"dump.{ending}", as_rdf(KB) + "\n".join(lines)), **EVERY)
    assert (
        "3 invalid triples: 1 read without the language tag, 1 read as an unknown value, and 1"
        in " ".join(found.notes)
    )
    assert not {"Q22 P106", "Q22 P106 Q901", "Q11 P856"} & ids(found)


def test_a_bad_filter_is_explained(file):
    dump = file("dump.json", as_json(KB))
    with pytest.raises(kgneg.UsageError, match="Write ids"):
        kgneg.infer(dump, where="occupation = physicist")
    with pytest.raises(kgneg.SourceError, match="No entity"):
        kgneg.infer(dump, where="P31 = Q404")
    with pytest.raises(kgneg.UsageError, match="for Wikibase files"):
        kgneg.infer("sample:countries", where="P31 = Q5")


@given(st.integers(1, 9000), st.integers(1, 12), st.integers(1, 28))
def test_julian_dates_agree_with_day_numbers(year, month, day):
    shift = (14 - month) // 12
    years, months = year + 4800 - shift, month + 12 * shift - 3
    number = day + (153 * months + 2) // 5 + 365 * years + years // 4 - 32083
    if number > 1_721_425:
        written = as_date_time(f"+{year}-{month:02}-{day:02}T00:00:00Z", 11, "x/Q1985786")
        assert written[:10] == date.fromordinal(number - 1_721_425).isoformat()


def test_scores_classes_and_checks_know_what_is_implied(file):
    dump = file("dump.json", as_json(KB))
    asked = [("Q20", "P106", "Q94"), ("Q20", "P19", "Q96"), ("Q21", "P40", None)]
    assert [each.confidence for each in kgneg.score(dump, asked)] == [0, 0, 1]

    typed = {"Q1": ["P31 Q8", "P2 Q3"], "Q2": ["P31 Q9"], "Q8": ["P279 Q7"], "Q9": ["P279 Q7"]}
    found = kgneg.infer(file("typed.json", as_json(typed)), entity_class="Q7", **EVERY)
    assert {n.peers for n in found} == {2}

    kgneg.infer(dump, store="kb", entities="Q22", **EVERY)
    kgneg.Store("kb").load(file("later.json", as_json({"Q22": ["P106 Q169470"]})))
    assert {"Q22 P106", "Q22 P106 Q901"} <= ids(kgneg.Store("kb").check())


def test_asserted_negations_keep_within_k_and_are_marked_everywhere(file):
    options = {"entities": "Q21", "kind": "universal", "peer_by": "P31", "min_confidence": 0}
    found = kgneg.infer(file("dump.json", as_json(KB)), k=3, store="kb", **options)
    assert [(n.rank, n.asserted, n.support) for n in found] == [
        (1, False, 5),
        (2, True, 3),
        (3, True, 0),
    ]
    assert (
        next(iter(kgneg.Store("kb").query("SELECT (COUNT(*) AS ?n) { ?s neg:asserted true }")))["n"]
        == 2
    )
    assert list(found.explain())[2].sentence == "Q21 has nothing under “P999”, as the source states"


@pytest.mark.parametrize(
    "mapping", ["job\tP106\n", "Column,Property\r\n\r\nJOB,wdt:P106\r\n", "job = p106"]
)
def test_a_table_joins_a_kb(file, mapping):
    rows = [
        "Q22,Q169470,",
        "http://www.wikidata.org/entity/Q21,scientist,Q7",
        "Q90,Q901,",
        "Ann,Q8,",
    ]
    sources = [
        file("t.csv", "item,job,P166\n" + "\n".join(rows)),
        file("d.json", as_json(KB, LABELS)),
    ]
    found = kgneg.infer(sources, mapping=file("map.txt", mapping), where="P31=Q5", **EVERY)
    negated = ids(found)
    assert not {"Q22 P106 Q901", "Q21 P106 Q901", "Q21 P166 Q7", "Q90 P26"} & negated
    assert {"Ann P106 Q901", "Q90 P166 Q7"} <= negated and {n.peers for n in found} == {8}
    by_job = kgneg.infer(
        sources, mapping="map.txt", peer_by="job", entities="Q90", min_confidence=0
    )
    assert by_job[0].peers == 4


def test_a_bad_mapping_is_explained(file):
    table = file("t.csv", "item,job\nQ1,Q2\n")
    with pytest.raises(kgneg.UsageError, match="Did you mean 'job'"):
        kgneg.infer(table, mapping=file("map.tsv", "jobs\tP106\n"))
    with pytest.raises(kgneg.SourceError, match="line 2"):
        kgneg.infer(table, mapping=file("map.tsv", "job\tP106\nitem\toccupation\n"))


def test_a_triple_list_can_be_read_as_wikidata(file):
    triples = file("t.txt", "Q1\tP106\tQ3\nQ2\tP106\tQ4\nQ4\tP279\tQ3\n")
    options = {
        "format": "triples",
        "labels": file("l.tsv", "P106\toccupation\n"),
        "entities": ["Q1", "Q2"],
    }
    for wikibase, start in ((None, ""), ("wikidata", f"{WIKIDATA}entity/")):
        found = kgneg.infer(triples, wikibase=wikibase, **options, **EVERY)
        assert [(n.entity, n.value) for n in found if n.property_label == "occupation"] == [
            (f"{start}Q1", f"{start}Q4")
        ]


def facts_of(path):
    store = kgneg.Store(path.name)
    store.load(path)
    rows = store.query(
        f"""SELECT ?p ?o (DATATYPE(?o) AS ?type) (LANG(?o) AS ?language) ?since {{
              wd:{path.stem} ?p ?o
              OPTIONAL {{ ?t neg:tenureProperty ?p ; neg:tenureValue ?o ; neg:since ?since }} }}"""
    )
    return {tuple(row.values()) for row in rows}


def test_the_json_and_the_turtle_of_real_items_agree(public_data):
    facts = {}
    for item in ("Q42", "Q8413", "Q182397"):
        facts[item] = facts_of(public_data / f"wikidata/{item}.json")
        assert facts[item] == facts_of(public_data / f"wikidata/{item}.ttl")
        assert len(facts[item]) > 50
    assert ("http://www.w3.org/2000/01/rdf-schema#label", "Douglas Adams") in {
        f[:2] for f in facts["Q42"]
    }
    names = [value for name, value, *_ in facts["Q8413"] if name.endswith("/P2358")]
    assert sorted(value[:2] for value in names) == ["_:", "ht", "ht", "ht"]


@pytest.mark.parametrize("ending", ["json", "ttl"])
def test_a_novalue_for_one_period_is_no_universal_negation(public_data, file, ending):
    others = file("others.json", as_json({"Q1": [*PERSON, "P102 Q2", "P4100 Q3"]}))
    found = kgneg.infer([*public_data.glob(f"wikidata/*.{ending}"), others], **EVERY | {"k": 999})
    assert {"Q42 P102", "Q182397 P4100"} <= ids(found) and "Q182397 P102" not in ids(found)
    assert not any(n.asserted for n in found)
    assert all(n.value is None or "/entity/" in n.value or n.value[0].isdigit() for n in found)
