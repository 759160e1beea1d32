"""Verdicts: how they get into a store, what they survive, and how they get out."""

import json
import shutil
import sys
import tarfile
from pathlib import Path

import polars as pl
import pytest
import rdflib

import kgneg
from kgneg.outputs.models import reviewed
from kgneg.pipeline import reviewing, storing
from kgneg.store.folder import State

COUNTRIES = kgneg.sample("countries").read_text("utf-8")
OPTIONS = {"peer_by": -1, "min_confidence": 0, "k": 3}
EU, NATO = ("Switzerland", "member of", "European Union"), ("Ireland", "member of", "NATO")
NEG = rdflib.Namespace("https://w3id.org/kgneg/ns#")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "countries.tsv").write_text(COUNTRIES, "utf-8")
    kgneg.infer(folder / "countries.tsv", store=folder / "kb", **OPTIONS)
    return folder


@pytest.fixture
def store(project, tmp_path):
    shutil.copytree(project, tmp_path, dirs_exist_ok=True)
    return kgneg.Store("kb")


def claims(rows):
    return {(row.entity, row.property, row.value) for row in rows}


def exported(store, **options):
    """Each exported negation's verdict."""
    store.export("out.parquet", **options)
    rows = pl.read_parquet("out.parquet").to_dicts()
    return {(row["entity"], row["property"], row["value"]): row.get("verdict") for row in rows}


def queried(store):
    rows = store.query("""SELECT * { ?n neg:subject/neg:label ?e ; neg:property/neg:label ?p ;
        neg:object/neg:label ?v OPTIONAL { ?n neg:confirmed ?sure } }""")
    return {(row["e"], row["p"], row["v"]): row["sure"] and "confirmed" for row in rows}


def sheet(*rows):
    return pl.DataFrame(rows, ["entity", "property", "value", "verdict"], orient="row")


def test_verdicts_outlast_a_reload_with_new_spellings_a_rerun_and_a_refresh(store, file):
    before = exported(store)
    store.add_verdicts(sheet((*EU, "confirmed"), (*NATO, "refuted")))
    expected = dict.fromkeys(before.keys() - {NATO}) | {EU: "confirmed"}
    assert len(expected) == len(before) - 1
    assert exported(store) == queried(store) == expected

    respelled = COUNTRIES.replace("NATO", "Nato").replace("Switzerland", "SWITZERLAND")
    store.load(file("countries.tsv", respelled))
    assert exported(store) == expected
    store.refresh()
    now = exported(store)
    assert now == queried(store)
    assert [claim for claim in now if now[claim]] == [("SWITZERLAND", *EU[1:])]
    assert ("Ireland", "member of", "Nato") not in now and ("Malta", "member of", "Nato") in now

    again = kgneg.infer("kb", k=50, min_confidence=0)
    assert ("Ireland", "member of", "Nato") not in claims(again)
    assert [(row.entity, row.confidence) for row in again if row.verdict] == [("SWITZERLAND", 1)]
    assert claims(store.verdicts) == {EU, NATO}


def test_a_confirmed_statement_that_no_run_found_is_published_unless_it_is_true(store):
    far, true = ("France", "currency", "lek"), ("France", "currency", "euro")
    store.add_verdicts(sheet((*far, "confirmed"), (*true, "confirmed")))
    assert exported(store, min_confidence=1)[far] == queried(store)[far] == "confirmed"
    assert true not in exported(store) and claims(store.check(retract=True)) == {true}
    assert not store.check() and claims(store.verdicts) == {far}
    store.add_verdict(*far, "undo")
    assert far not in queried(store) and not store.verdicts


def test_a_refuted_statement_rules_out_all_that_it_implies(file):
    graph = "@prefix : <http://e.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."
    graph += ":won rdfs:subPropertyOf :entered . :a :is :runner . :b :is :runner ."
    graph += "".join(f":{name} :is :runner ; :won :cup ; :entered :cup ." for name in "cde")
    options = OPTIONS | {"k": 9, "kind": ["grounded", "universal"], "store": "kb"}
    assert len(kgneg.infer(file("g.ttl", graph), **options)) == 8
    kgneg.Store("kb").add_verdicts(sheet(("a", "won", "cup", "r"), ("b", "won", None, "r")))
    assert ("http://e.org/a", "http://e.org/won", None) not in exported(kgneg.Store("kb"))
    left = claims(kgneg.infer("g.ttl", **options))
    assert {entity for entity, _, _ in left} == {"http://e.org/b"}
    assert ("http://e.org/b", "http://e.org/won", None) not in left


def test_verdicts_that_a_kill_left_in_the_log_count_and_a_cut_line_does_not(store):
    reviewing.add(State.open(store.folder), reviewing.read_sheet(sheet((*NATO, "refuted"))))
    with Path("kb/verdicts.jsonl").open("ab") as log:
        log.write(b'{"verdicts": [{"ent')
    with storing.editing("kb"):  # no verdict waits for a writer
        assert "next write" in store.add_verdict(*EU, "confirmed")[-1]
        found = exported(store)
    assert NATO not in found and found[EU] == "confirmed"
    assert queried(store) == found


def test_a_worksheet_comes_back_as_a_spreadsheet_saves_it(file):
    table = "name,code,job\n" + "".join(f"{n},=x,cook\n" for n in "abcd") + "é,y,poet\n"
    kgneg.infer(file("t.csv", table), store="kb", **OPTIONS)
    store = kgneg.Store("kb")
    store.candidates().write("sheet.csv")
    rows = pl.read_csv("sheet.csv", infer_schema=False)
    verdict = pl.when(entity="é").then(pl.col("value").replace({"cook": " Confirmed", "'=x": "R"}))
    rows = rows.with_columns(verdict=verdict, note=pl.lit("seen")).rename(str.title)
    file("filled.csv", b"My review\n\n" + rows.write_csv(separator=";").encode("cp1252"))
    assert store.add_verdicts("filled.csv") == ["Kept 2 new verdicts: 1 confirmed, 1 refuted."]
    assert {(v.value, v.verdict, v.note) for v in store.verdicts} == {
        ("=x", "refuted", "seen"),
        ("cook", "confirmed", "seen"),
    }
    assert "é" not in {row.entity for row in store.candidates()}

    store.export("verdicts.xlsx", verdicts=True)
    assert store.add_verdicts("verdicts.xlsx")[0] == "Kept 0 new verdicts."
    kgneg.Store("other").load("t.csv")
    kgneg.Store("other").add_verdicts("verdicts.xlsx")
    assert list(kgneg.Store("other").verdicts) == list(store.verdicts)


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ((*NATO, "maybe"), "has the verdict 'maybe'"),
        (("Irland", *NATO[1:], "refuted"), "Did you mean 'Ireland'"),
        ((None, *NATO[1:], "refuted"), "lacks an entity"),
        ((*EU, "refuted"), "two verdicts on 'Switzerland'"),
    ],
)
def test_one_bad_row_keeps_the_whole_sheet_out(store, row, complaint):
    with pytest.raises(kgneg.KgnegError, match=complaint):
        store.add_verdicts(sheet((*EU, "confirmed"), row))
    assert not store.verdicts


def test_ranges_and_literals_that_read_alike_take_their_verdicts(file):
    rows = (f':e{n} :a {n} ; :b {n} ; :team :t{n // 10} ; :c 5 ; :d "5" .' for n in range(60))
    last = ":x :team :t0 ; :a 59 ; :b 59 ."
    graph = file("g.ttl", "@prefix : <http://e.org/> ." + "".join(rows) + last)
    options = OPTIONS | {"peer_by": "team", "k": 9, "drop_trivial": True, "store": "kb"}
    assert [row.value for row in kgneg.infer(graph, **options)].count("under 20") == 2
    exact = kgneg.infer(graph, **options | {"drop_trivial": False, "properties": ["c", "d"]})
    assert [row.value for row in exact] == ["5", "5"]
    store = kgneg.Store("kb")
    asked = store.candidates()
    store.add_verdicts(asked.to_polars().with_columns(verdict=pl.lit("refuted")))
    assert not store.candidates() and not claims(kgneg.infer(graph, **options)) & claims(asked)


def test_verdicts_export_as_edits_and_as_rdf(file):
    full = [(f"Q{n}", *rest) for n in (1, 2, 3) for rest in (("P40", "Q8"), ("P106", "Q9"))]
    lines = [*full, ("Q4", "P31", "Q5"), ("Q6", "P31", "Q5")]
    source = file("kb.tsv", "".join("\t".join(line) + "\n" for line in lines))
    options = OPTIONS | {"kind": ["grounded", "universal"], "k": 9, "wikibase": "wikidata"}
    kgneg.infer(source, format="triples", store="kb", **options)
    store = kgneg.Store("kb")
    store.add_verdict("Q6", "P106", "Q9", "refuted", note="see */ her\tCV")
    store.add_verdicts(sheet(("Q4", "P40", None, "confirmed"), ("Q4", "P106", "Q9", "confirmed")))

    notes = store.export("edits.qs", model="quickstatements")
    day = store.verdicts[0].reviewed[:10]
    assert Path("edits.qs").read_text().splitlines() == [
        f"Q6\tP106\tQ9 /* reviewed on {day}: see / her CV */",
        f"Q4\tP40\tnovalue /* reviewed on {day} */",
    ]
    assert "Left out 1 confirmed" in notes[-1]

    wd, prop = (rdflib.Namespace(f"http://www.wikidata.org/{n}/") for n in ("entity", "prop"))
    fact = (wd.Q6, prop["direct/P106"], wd.Q9)
    store.export("plain.ttl", verdicts=True)
    graph = rdflib.Graph().parse("plain.ttl")
    assert fact in graph and list(graph.objects(None, NEG.subject)) == [wd.Q4] * 2
    assert {str(each) for each in graph.objects(None, NEG.confirmedOn)} == {day}
    store.export("wdno.ttl", model="wdno")
    no_child = (wd.Q4, rdflib.RDF.type, prop["novalue/P40"])
    assert set(rdflib.Graph().parse("wdno.ttl")) == {fact, no_child}


def test_texts_become_edits_and_dates_do_not():
    values = [
        '"Köln"@de',
        '"a@b"',
        '"2020-01-02"^^<http://www.w3.org/2001/XMLSchema#date>',
        '"a|b"',
    ]
    terms = pl.DataFrame({"term": ["<e>", "<p>"], "name": ["Q1", "P2"]})
    given = {"entity": "<e>", "property": "<p>", "verdict": "refuted", "reviewed": "x", "note": "y"}
    text, notes = reviewed.quickstatements(pl.DataFrame(given | {"value": values}), terms)
    assert [line.split()[2] for line in text.decode().splitlines()] == ['de:"Köln"', '"a@b"']
    assert "Left out 2" in notes[1]


def test_the_least_sure_of_the_salient_come_first_with_the_gaps():
    found = kgneg.infer("sample:countries", completeness=0.9, store="kb")
    store = kgneg.Store("kb")
    first = store.candidates()[:5]
    assert all(row.confidence < 0.9 and row.support > row.peers / 2 for row in first)
    gap = next(iter(claims(first) - claims(found)))
    store.add_verdict(*gap, "confirmed")
    assert queried(store)[gap] == "confirmed"


@pytest.mark.services
def test_a_refresh_repeats_each_load_and_run_as_it_was_given(store, file):
    file("more.csv", "id,name,member of\n1,Malta,OECD\n")
    store.load("more.csv", entity_column="name", ignore="id")
    reference = file("r.csv", "name,currency\nSweden,euro\n")
    runs = [
        ("kb", {"peer_by": "region", "top": 7, "reference": reference}),
        ("countries.tsv", {"ignore": "currency", "entities": ["Malta", "Ireland"], "k": 2}),
    ]
    for source, options in runs:
        kgneg.infer(source, store="kb", **options)
    assert store.refresh().counts == {"added": 0, "withdrawn": 0, "changed": 0}

    before, states = exported(store), set(Path("kb/states").iterdir())
    file("more.csv", "id,name,member of\n1,Ireland,NATO\n")
    file("countries.tsv", COUNTRIES.replace("Swiss franc", "euro"))
    changes = store.refresh()
    after = exported(store)
    assert NATO in claims(changes.withdrawn) == before.keys() - after.keys()
    assert claims(changes.added) == after.keys() - before.keys() != set()
    assert any(row.support == row.old_support + 2 for row in changes.changed)
    assert len(set(Path("kb/states").iterdir()) - states) == 1

    fresh = kgneg.Store("fresh")
    kgneg.infer("countries.tsv", store="fresh", **OPTIONS)
    fresh.load("more.csv", entity_column="name", ignore="id")
    for source, options in runs:
        kgneg.infer(source.replace("kb", "fresh"), store="fresh", **options)
    assert store.runs == fresh.runs and queried(store) == queried(fresh)


def test_a_refresh_says_what_it_cannot_read_and_fails_whole(store, file):
    store.load(pl.DataFrame({"name": ["Malta"], "motto": ["Virtute"]}))
    store.load(file("gone.csv", "name,anthem\nMalta,Innu\n"))
    Path("gone.csv").unlink()
    notes = " ".join(store.refresh().notes)
    assert "a DataFrame in memory" in notes and "gone.csv is gone" in notes

    kgneg.infer("kb", store="kb", peer_by="region")
    manifest = Path("kb/kgneg-store.json").read_bytes()
    file("countries.tsv", COUNTRIES.replace("region", "area"))
    with pytest.raises(kgneg.UsageError, match=r"Cannot repeat run .*'region'"):
        store.refresh()
    assert Path("kb/kgneg-store.json").read_bytes() == manifest


def test_a_store_of_format_1_takes_verdicts_and_a_refresh():
    with tarfile.open(Path(__file__).parent / "store-format-1.tar.xz") as archive:
        archive.extractall(filter="data")
    store = kgneg.Store(next(Path().rglob("kgneg-store.json")).parent)
    first, runs = store.candidates()[0], len(store.runs)
    store.add_verdict(
        first.entity, first.property, first.value, "refuted", condition=first.condition
    )
    store.refresh()
    assert (
        len(store.runs) == runs and exported(store) and not claims([first]) & set(exported(store))
    )


def test_without_recipes_a_refresh_takes_the_options_from_the_provenance(file):
    options = {"peer_by": "region", "ignore": "government", "min_confidence": 0}
    kgneg.infer(file("countries.tsv", COUNTRIES), store="kb", **options)
    manifest = json.loads(Path("kb/kgneg-store.json").read_text())
    for each in manifest["sources"] + manifest["runs"]:
        del each["recipe"]
    file("kb/kgneg-store.json", json.dumps(manifest))
    file("countries.tsv", COUNTRIES.replace("Swiss franc", "euro"))
    assert "without its options" in " ".join(kgneg.Store("kb").refresh().notes)
    assert exported(kgneg.Store("kb")).keys() == claims(kgneg.infer("countries.tsv", **options))


def test_a_system_without_file_locks_gets_a_message(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "fcntl", None)
    for use in (store.check, lambda: kgneg.Store("new").load("countries.tsv")):
        with pytest.raises(kgneg.StoreError, match="use WSL"):
            use()
    assert not Path("new").exists()
