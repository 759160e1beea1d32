"""RDF and triple lists as sources, and users' own queries."""

import bz2
import gzip
import lzma

import pytest
import rdflib
import reference

import kgneg

EX = "http://example.org/"
PREFIXES = f"""@prefix : <{EX}> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
PEOPLE = f"""{PREFIXES}
:Person a owl:Class ; rdfs:label "person" . :Poet rdfs:subClassOf :Person .
:ann a :Person ; rdfs:label "Anne"@fr, "Ann"@en ; :job :poet, :cook ; :school :mit ; :age 30 .
:bob a :Person ; rdfs:label "Bob" ; rdfs:comment "A cook." ; :job :cook ; :school :eth ; :age 30 .
:cy a :Person ; :job :cook, :poet ; :school :mit ; owl:sameAs <http://other.org/cy> .
:di a :Poet ; :job :cook ; :school :unknown .
:mit a :School ; :land :usa . :eth a :School ; :land :ch . :job rdfs:label "occupation" .
"""
FACTS = reference.random_facts(3, rows=30)
TRIPLES = "".join(f"{e}\t{p}\t{v}\n" for e, held in FACTS.items() for p, v in sorted(held))


def every(source, **options):
    return kgneg.infer(source, **{"peer_by": -1, "k": 99, "min_confidence": 0} | options)


def lacks(negations, entity):
    return {
        (n.property.rpartition("/")[2].rpartition("#")[2], n.value and n.value.removeprefix(EX))
        for n in negations
        if n.entity == EX + entity
    }


@pytest.mark.parametrize(
    ("name", "syntax", "pack"),
    [
        ("g.nt", "nt", bytes),
        ("g.nq", "nquads", bytes),
        ("g.trig", "trig", bytes),
        ("g.n3", "turtle", bytes),
        ("g.jsonld", "json-ld", bytes),
        ("g.rdf", "xml", bytes),
        ("g.ttl.gz", "turtle", gzip.compress),
        ("g.nt.bz2", "nt", bz2.compress),
        ("G.NT.XZ", "nt", lzma.compress),
        ("bom.ttl", "turtle", lambda data: b"\xef\xbb\xbf" + data),
    ],
)
def test_every_syntax_gives_the_same(name, syntax, pack, file):
    dataset = rdflib.Dataset()
    graph = dataset.graph(rdflib.URIRef(EX + "graph")).parse(data=PEOPLE, format="turtle")
    data = (dataset if syntax in ("nquads", "trig") else graph).serialize(
        format=syntax, encoding="utf-8"
    )
    assert list(every(file(name, pack(data)))) == list(every(file("g.ttl", PEOPLE)))


def test_an_rdflib_graph_is_a_source(file):
    graph = rdflib.Graph().parse(data=PEOPLE, format="turtle")
    graph.bind("ex", EX)
    assert list(every(graph, peer_by="ex:job")) == list(every(file("g.ttl", PEOPLE), peer_by="job"))


def test_names_are_iris_with_labels_beside_them(file):
    found = every(file("g.ttl", PEOPLE), peer_by="occupation", entities="Bob")
    first = next(n for n in found if n.property == EX + "job")
    assert (first.entity, first.value, first.support, first.peers) == (
        EX + "bob",
        EX + "poet",
        2,
        4,
    )
    labels = first.entity_label, first.property_label, first.value_label
    assert labels == ("Bob", "occupation", "poet")
    assert every(file("g.ttl", PEOPLE), entities=f"<{EX}ann>")[0].entity_label == "Ann"


def test_labels_descriptions_identifiers_and_schema_are_not_candidates(file):
    codes = "".join(f':e{n} :isbn "x{n}" ; :job :cook .\n' for n in range(12))
    found = every(file("g.ttl", PEOPLE + codes))
    assert {p for p, _ in lacks(found, "mit")} == {"type", "job", "school", "age", "land"}
    assert EX + "Person" not in {n.entity for n in found}
    assert any("isbn" in note for note in found.notes)


def test_a_class_takes_in_its_subclasses_and_sets_the_peers(file):
    found = every(file("g.ttl", PEOPLE), entity_class="person")
    assert {n.entity.removeprefix(EX) for n in found} == {"ann", "bob", "cy", "di"}
    assert {n.peers for n in found} == {4}
    assert ("type", "Person") not in lacks(found, "di")
    with pytest.raises(kgneg.UsageError, match="Did you mean 'person'"):
        every(file("g.ttl", PEOPLE), entity_class="persn")


def test_a_query_chooses_the_entities_and_not_the_peers(file):
    found = every(file("g.ttl", PEOPLE), select=f"SELECT ?who {{ ?who <{EX}age> 30 }}")
    assert {(n.entity, n.peers) for n in found} == {(EX + "ann", 6), (EX + "bob", 6)}


@pytest.mark.parametrize(
    "reason",
    [
        ":x :p :narrow . :narrow rdfs:subClassOf :mid . :mid rdfs:subClassOf :v, :narrow .",
        ":x :p :alias . :v owl:sameAs :alias .",
        ":twin :p :v ; owl:sameAs :x .",
        ":x :q :v . :q rdfs:subPropertyOf :p .",
        ":v :q :x . :p owl:inverseOf :q .",
        ":v :p :x . :p a owl:SymmetricProperty .",
    ],
)
def test_what_follows_from_the_source_is_not_negated(reason, file):
    graph = f"{PREFIXES} :a :p :v . :b :p :v . :x :z :y . "
    assert ("p", "v") in lacks(every(file("g.ttl", graph)), "x")
    assert ("p", "v") not in lacks(every(file("g.ttl", graph + reason)), "x")


def test_literals_that_read_the_same_do_not_negate_each_other(file):
    graph = (
        f'{PREFIXES} :a :p "Paris"@en, 5 . :b :p "paris", "5" . :c :p "05"^^xsd:integer, "a\\tb" .'
    )
    found = every(file("g.ttl", graph))
    assert lacks(found, "a") == lacks(found, "b") == {("p", "a\tb")}
    assert ("p", "5") not in lacks(found, "c")


def test_a_blank_node_is_a_value_but_never_a_candidate(file):
    graph = file("g.ttl", f"{PREFIXES} :a :p [ :q :v ] . :b :p [ :q :v ] . :c :r :w .")
    found = every(graph, kind=reference.KINDS)
    assert lacks(found, "c") == {("p", None), ("p", "v")}
    assert lacks(found, "a") == {("r", None), ("r", "w")}
    assert list(found) == list(every(graph, kind=reference.KINDS))


def test_a_value_that_says_nothing_makes_a_conditional_doubtful(file):
    found = every(file("g.ttl", PEOPLE), entity_class="Person", kind="conditional")
    usa = {n.entity.removeprefix(EX): n for n in found if n.value == EX + "usa"}
    assert (usa["bob"].property, usa["bob"].condition, usa["bob"].support) == (
        EX + "school",
        EX + "land",
        2,
    )
    assert usa["di"].confidence <= 0.5 < 0.8 < usa["bob"].confidence


def test_a_table_value_reaches_its_row_in_any_letter_case(file):
    table = "name,school,land\nMIT,,USA\nYale,,USA\nAnn,mit,\nBo,Yale,\nCy,ETH,\n"
    found = every(file("t.csv", table), kind="conditional")
    assert {(n.entity, n.support) for n in found} == {("Cy", 2), ("MIT", 2), ("Yale", 2)}


@pytest.mark.parametrize(
    "typed",
    [
        TRIPLES,
        TRIPLES.replace("\n", " \r\n\r\n"),
        TRIPLES.replace("\t", " "),
        "head\trelation\ttail\n" + TRIPLES,
    ],
    ids=["clean", "blank lines", "spaces", "header"],
)
def test_a_triple_list_gives_what_its_table_gives(typed, file):
    found = every(file("train.txt", typed), format="triples", peer_by="b")
    assert list(found) == list(every(reference.frame(FACTS), peer_by="b"))


def test_sources_merge_and_labels_name_things(file):
    lines = TRIPLES.splitlines(keepends=True)
    halves = [file("1.txt", "".join(lines[::2])), file("2.txt", "".join(lines[1::2]))]
    labels = file("labels.tsv", "e1\tFirst one\nb\tbee\nunused\tx\n")
    found = every(halves, format="triples", labels=labels, peer_by="bee", entities="first one")
    assert reference.by_entity(found) == reference.by_entity(
        every(reference.frame(FACTS), peer_by="b", entities="e1")
    )
    assert found[0].entity_label == "First one"


def test_own_peers_query():
    query = """SELECT ?entity ?group {
        ?entity property:born/rdfs:label ?year BIND(SUBSTR(?year, 1, 2) AS ?group) }"""
    found = kgneg.infer("sample:physicists", peers_query=query, min_confidence=0)
    assert {n.peers for n in found if n.entity == "Max Planck"} == {14}


def test_own_candidates_query_cannot_negate_a_stated_fact(file):
    query = file("q.rq", """SELECT ?entity ?property ?value {
        VALUES ?property { property:award rdfs:label }
        ?entity property:field entity:experiment ; ?property ?value }""")  # fmt: skip
    found = every("sample:physicists", candidates_query=query, entities="Albert Einstein")
    awards = {n.value: n.support for n in found if n.property == "award"}
    assert awards == {"Wolf Prize in Physics": 3, "Nobel Prize in Chemistry": 2}


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("SELECT ?entity {", "Your peers query failed"),
        ("SELECT ?a ?b { ?a ?p ?b }", r"must be a SELECT of \?entity \?group"),
        ("ASK { ?a ?p ?b }", "must be a SELECT"),
        ("SELECT * " + "{" * 5000 + "}" * 5000, "brackets"),
        ("missing.rq", "Cannot read the query"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_queries(query, complaint):
    with pytest.raises(kgneg.QueryError, match=complaint):
        kgneg.infer("sample:physicists", peers_query=query)


@pytest.mark.parametrize(
    "query", sorted(kgneg.resources.folder("queries").glob("*.rq")), ids=lambda p: p.name
)
def test_shipped_queries_are_portable_sparql(query):
    assert rdflib.Graph().query(query.read_text("utf-8")).type == "SELECT"


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("g.ttl", PEOPLE + ":a :b", "not valid Turtle.*line"),
        ("g.nt.gz", gzip.compress(b"<a:a> <a:b> <a:c> .\n" * 99)[:-9], "whole"),
        ("g.ttl", PREFIXES + ':a rdfs:label "A" .', "no facts"),
        ("g.txt", "a\tb\tc\na\tb\n", "line 2"),
        ("g.txt", "", "empty"),
    ],
    ids=lambda value: "",
)
def test_bad_graphs_get_a_clear_error(name, content, complaint, file):
    with pytest.raises(kgneg.SourceError, match=complaint):
        every(file(name, content), format="triples")
