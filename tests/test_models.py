"""`--as`: negations in other tools' terms, checked with those tools."""

import re
from pathlib import Path

import owlrl
import pandas as pd
import pyoxigraph as ox
import pyshacl
import pytest
import rdflib
from items import KB, WIKIDATA, as_json, as_rdf, ids, truthy

import kgneg

EVERY = {"peer_by": -1, "min_confidence": 0, "k": 99}
PREFIX = "@prefix : <http://example.org/> .\n"
FACTS = """:a a :Chef ; :job :cook ; :age 30 ; :school :mit . :b a :Chef ; :job :cook ; :age 30 .
           :x a :Guest ; :job :poet ; :age 31 . :mit a :College ; :in :us .
           :a :near :mit . :near a <http://www.w3.org/2002/07/owl#TransitiveProperty> ."""
NEGATED = [
    ":x :job :cook .",
    ":x :age 30 .",
    ":x a :Chef .",
    ":x :school :anywhere .",
    ":x :near :somewhere . :somewhere a <http://www.w3.org/2002/07/owl#Thing> .",
]
CONDITIONAL = [":x :school :yale . :yale :in :us .", ":x :school :yale . :yale a :College ."]


def graph(*texts):
    return rdflib.Graph().parse(data="\n".join([PREFIX, *texts]), format="turtle")


def exported(file, model, kind):
    found = kgneg.infer(
        file("kb.ttl", PREFIX + FACTS), entities="x", peer_by=-1, k=20, kind=kind, min_confidence=0
    )
    found.write("out.ttl", model=model, min_confidence=0 if model else None)
    return Path("out.ttl").read_text()


def is_consistent(*texts):
    whole = graph(*texts)
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(whole)
    return not any("agent-ont#error" in predicate for predicate in whole.predicates())


CASES = [
    (["grounded", "universal"], NEGATED, ":x :job :pilot ."),
    ("conditional", CONDITIONAL, ":x :school :eth . :eth :in :ch ."),
]


@pytest.mark.parametrize(("kind", "negated", "harmless"), CASES)
def test_a_reasoner_rejects_a_negated_fact_only_with_the_owl_export(file, kind, negated, harmless):
    owl, plain = exported(file, "owl", kind), exported(file, None, kind)
    assert is_consistent(FACTS, owl, harmless)
    assert not any(is_consistent(FACTS, owl, fact) for fact in negated)
    assert is_consistent(FACTS, plain, *negated)
    assert "owl:allValuesFrom" in owl, "OWL 2 DL may not count a transitive property's values"


@pytest.mark.parametrize(("kind", "negated", "harmless"), CASES)
def test_a_shape_fires_when_its_fact_appears(file, kind, negated, harmless):
    shapes = graph(exported(file, "shacl", kind))
    assert pyshacl.validate(graph(FACTS, harmless), shacl_graph=shapes)[0]
    assert not any(pyshacl.validate(graph(FACTS, fact), shacl_graph=shapes)[0] for fact in negated)


def test_reifiers_do_not_assert_their_triples(file):
    store = ox.Store()
    store.load(exported(file, "rdf12", ["grounded", "universal"]), ox.RdfFormat.TURTLE)
    prefixes = {"": "http://example.org/", "rdf": str(rdflib.RDF)}
    assert store.query("ASK { ?negation rdf:reifies <<( :x :job :cook )>> }", prefixes=prefixes)
    assert not store.query("ASK { :x :job :cook }", prefixes=prefixes)


def test_owl_declares_every_name_and_gives_a_property_one_kind_of_value(file):
    facts = """@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
        :a a :Chef ; :age 30 ; :city :rome, :oslo, "Bern" ; :born "1990-01-02"^^xsd:date ;
           <http://www.w3.org/2000/01/rdf-schema#member> :club .
        :rome a :Town ; :size 9 . :x :job :poet ."""
    kinds = ["grounded", "universal", "conditional"]
    found = kgneg.infer(file("kb.ttl", PREFIX + facts), entities="x", kind=kinds, **EVERY)
    found.write("out.owl", model="owl", min_confidence=0)
    owl = rdflib.Graph().parse("out.owl", format="xml")

    def names(terms):
        return {
            str(term).rpartition("/")[2] for term in terms if not isinstance(term, rdflib.BNode)
        }

    declared = {
        kind: names(owl.subjects(rdflib.RDF.type, rdflib.OWL[kind]))
        for kind in ("ObjectProperty", "DatatypeProperty", "Class", "NamedIndividual")
    }
    assert declared == {
        "ObjectProperty": {"city"},
        "DatatypeProperty": {"age", "born", "size"},
        "Class": {"Chef", "Town"},
        "NamedIndividual": {"x", "rome", "oslo"},
    }
    assert names(owl.objects(None, rdflib.OWL.onProperty)) == {"age", "born", "city", "size"}
    assert names(owl.objects(None, rdflib.OWL.targetValue)) == {"30", "9"}
    assert [note[:11] for note in found.notes[-3:]] == ["Left out 3:", "Left out 1:", "Left out 1:"]


SPELLINGS = [
    ('"4"^^xsd:int', "5"),
    ("2.0", "2.5"),
    ('"007"^^xsd:nonNegativeInteger', "70"),
    ("1.50E1", "1.6E1"),
    ('"1"^^xsd:boolean', "false"),
    ('"PT60M"^^xsd:duration', '"PT61M"^^xsd:duration'),
    ('"2001-02-03T04:05:06.50+00:00"^^xsd:dateTime', '"2001-02-03T04:05:07Z"^^xsd:dateTime'),
    ('"2001-02-03+00:00"^^xsd:date', '"2001-02-04+00:00"^^xsd:date'),
]


@pytest.mark.parametrize(
    ("kind", "subject"), [("grounded", ":x"), ("conditional", ":x :has :y . :y")]
)
def test_a_shape_fires_on_a_literal_as_the_source_writes_it(file, monkeypatch, kind, subject):
    monkeypatch.setattr(rdflib, "NORMALIZE_LITERALS", False)
    own, other = (
        " ; ".join(f":p{at} {pair[side]}" for at, pair in enumerate(SPELLINGS)) + " ."
        for side in (0, 1)
    )
    xsd = f"@prefix xsd: <{rdflib.XSD}> .\n"
    source = file("kb.ttl", f"{PREFIX}{xsd} :x :job :poet . :b :has :a . :a {own}")
    kgneg.infer(source, entities="x", kind=kind, store="kb", **EVERY)
    kgneg.Store("kb").export("shapes.nt", model="shacl", min_confidence=0)
    shapes = rdflib.Graph().parse("shapes.nt")

    def fired(facts):
        report = pyshacl.validate(graph(xsd, f"{subject} {facts}"), shacl_graph=shapes)[1]
        return len(set(report.objects(None, rdflib.SH.sourceShape)))

    assert (fired(own), fired(other)) == (len(SPELLINGS), 0)


def test_wikibase_forms_take_universal_negations_and_say_what_they_leave(file):
    labels = {"Q22": {"en": "A */\tQ1\tP1\tQ1\n|| B"}, "P40": {"en": "child"}}
    options = {"peer_by": "P31", "entities": ["Q21", "Q22"], "min_confidence": 0, "k": 30}
    found = kgneg.infer(
        file("d.json", as_json(KB, labels)), kind=["grounded", "universal"], store="kb", **options
    )
    store, named = kgneg.Store("kb"), ["child", "wdt:P26", "P19"]
    assert {"Q22 P19", "Q22 P106"} <= ids(found)
    notes = store.export("a.qs", model="quickstatements", properties=named, min_confidence=0)
    lines = [
        re.fullmatch(r"(Q\d+)\t(P\d+)\tnovalue /\* [^\t|*]* \*/", each).groups()
        for each in Path("a.qs").read_text().splitlines()
    ]
    assert sorted(lines) == [("Q21", "P26"), ("Q22", "P40")]
    assert notes[-2].startswith("Left out 1: everything of its kind has 'place of birth'")
    assert notes[-1] == "Left out 1: the source already says so."

    notes = store.export("no.nt", model="wdno", properties="P40")
    sure = [n for n in found if n.value is None and "P40" in n.property and n.confidence >= 0.9]
    assert (
        {(str(s), str(o)) for s, _, o in rdflib.Graph().parse("no.nt")}
        == {(n.entity, n.property.replace("direct", "novalue")) for n in sure}
        != set()
    )
    for model, name in (("wdno", "b.ttl"), ("quickstatements", "b.qs")):
        with pytest.raises(kgneg.UsageError, match="--property"):
            store.export(name, model=model)
        with pytest.raises(kgneg.UsageError, match="--property"):
            found.write(name, model=model)


def no_values(source, properties, **options):
    found = kgneg.infer(source, kind="universal", **EVERY, **options)
    found.write("out.nt", model="wdno", properties=properties, min_confidence=0)
    said = set(re.findall(r"(Q\d+)>.*/(P\d+)>", Path("out.nt").read_text()))
    return {" ".join(each) for each in said}, " ".join(found.notes)


def test_no_value_is_said_only_of_whole_items(file):
    items = {"Q1": ["P31 Q5", "P40 Q9"], "Q2": ["P31 Q5"], "Q5": ["P279 Q6"]}
    listed = file("t.txt", "Q1\tP31\tQ5\nQ1\tP40\tQ9\nQ2\tP31\tQ5\n")
    table = file("t.csv", "item,P31,P40\nQ1,Q5,Q9\nQ7,Q5,\n")
    for source, options in [
        (listed, {"format": "triples"}),
        (listed, {"format": "triples", "wikibase": "wikidata"}),
        (table, {"wikibase": "wikidata"}),
        (file("truthy.nt", truthy(items)), {}),
    ]:
        said, notes = no_values(source, "P40", **options)
        assert not said and "does not hold the whole item" in notes
    dump = file("d.nt", as_rdf(items, {"Q7": {"en": "only a label"}}))
    assert no_values([table, dump], "P40", wikibase="wikidata", where="P31")[0] == {"Q2 P40"}


def test_no_value_is_not_said_of_what_a_whole_class_has(file):
    ships = {f"Q{n}": ["P31 Q100", "P7 Q3", "P8 Q3", "P40 Q3", "P9 Q3"] for n in range(10, 60)}
    ships |= {"Q1": ["P31 Q100"], "Q2": ["P31 Q100", "P7 Q3", "P8 novalue", "P40 Q3", "P9 Q3"]}
    said, notes = no_values(file("d.json", as_json(ships)), ["P7", "P8", "P40"])
    assert said == {"Q1 P8", "Q2 P8", "Q1 P40"} and "nearly every item of their class" in notes

    items, labels = {"Q1": ["P19 Q3", "P2 Q3"], "Q2": ["P4 Q3"]}, {"P2": {"en": "Place of birth"}}
    own = file("own.nt", as_rdf(items, labels, "https://kb.example/"))
    assert no_values(own, ["P19", "P2"])[0] == {"Q2 P19"}


def test_a_property_narrows_every_export():
    found = kgneg.infer("sample:physicists", store="kb", peer_by=-1, min_confidence=0)
    store = kgneg.Store("kb")
    store.export("out.tsv", properties=["Award"])
    store.export("triples.tsv", properties="award", model="pykeen")
    awards = [n.property for n in found if n.property == "award"]
    assert 0 < len(awards) < len(found)
    assert pd.read_csv("out.tsv", sep="\t")["property"].tolist() == awards
    assert pd.read_csv("triples.tsv", sep="\t", header=None)[1].tolist() == awards
    with pytest.raises(kgneg.UsageError, match="Did you mean 'award'"):
        store.export("out.tsv", properties="awards")


def test_infer_takes_a_model_with_its_own_defaults(file, cli):
    dump = file("d.json", as_json(KB))
    done = cli("infer", dump, "--as", "wdno", "--property", "P40", "--where", "P31=Q5", "-o", "-")
    assert f"<{WIKIDATA}entity/Q21> a <{WIKIDATA}prop/novalue/P40>" in done.stdout
    assert cli("infer", "sample:countries", "--as", "owl", "-o", "a.owl").returncode == 0
    assertions = set(
        rdflib.Graph().parse("a.owl", format="xml").subjects(rdflib.OWL.sourceIndividual)
    )
    assert len(assertions) == len(kgneg.infer("sample:countries", min_confidence=0.9))
    with pytest.raises(kgneg.UsageError, match=r"\.ttl"):
        kgneg.Negations.check_files("a.jsonld", model="rdf12")


def test_plain_triples_load_as_pykeen_loads_them(file):
    table = file("t.tsv", 'name\tp\nA\tsay "hi"\nB\tNo 1\n=C\tNo 1\n')
    found = kgneg.infer(table, peer_by=-1, min_confidence=0)
    found.write("negative.tsv", model="pykeen")
    loaded = pd.read_csv("negative.tsv", sep="\t", dtype=str, header=None, keep_default_na=False)
    assert loaded.to_numpy().tolist() == [["A", "p", "No 1"], ["B", "p", 'say "hi"']]
    assert "Left out 1" in found.notes[-1]
