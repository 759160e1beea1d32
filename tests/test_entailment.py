"""Nothing that follows from a graph is negated. The reference for OWL 2 RL is owlrl."""

import itertools
import os
import random

import numpy as np
import owlrl
import pytest
import rdflib

import kgneg
from kgneg.graph.hierarchy import Hierarchy
from kgneg.graph.namespaces import NAMESPACES

EX = "http://example.org/"
PREFIXES = f"@prefix : <{EX}> . @prefix sdo: <https://schema.org/> .\n" + "".join(
    f"@prefix {prefix}: <{NAMESPACES[prefix]}> .\n"
    for prefix in ("rdf", "rdfs", "owl", "xsd", "skos", "schema")
)
KINDS = ["grounded", "universal", "conditional"]
# owlrl ignores the last property of a key, so that one is given twice.
AXIOMS = """
{C} rdfs:subClassOf {D}
{C} owl:equivalentClass {D}
{C} owl:sameAs {D}
{p} rdfs:subPropertyOf {q}
{p} owl:equivalentProperty {q}
{p} owl:sameAs {q}
{p} owl:inverseOf {q}
{p} rdfs:domain {C}
{p} rdfs:range {C}
{p} a owl:SymmetricProperty
{p} a owl:TransitiveProperty
{p} a owl:TransitiveProperty ; rdfs:subPropertyOf {q}
{p} a owl:FunctionalProperty
{p} a owl:InverseFunctionalProperty
{p} owl:propertyChainAxiom ( {q} {r} )
{p} owl:propertyChainAxiom ( {q} [ owl:inverseOf {r} ] {p} )
{a} owl:sameAs {b}
{C} owl:hasKey ( {p} {p} )
{C} owl:hasKey ( {p} {q} {q} )
{C} owl:oneOf ( {a} {b} )
{C} owl:unionOf ( {D} {E} )
{C} owl:intersectionOf ( {D} {E} )
{C} owl:equivalentClass [ owl:intersectionOf ( {D} [ owl:onProperty {p} ; owl:hasValue {a} ] ) ]
{C} owl:equivalentClass [ owl:onProperty {p} ; owl:hasValue {a} ]
[ owl:onProperty {p} ; owl:someValuesFrom {D} ] rdfs:subClassOf {C}
[ owl:onProperty {p} ; owl:someValuesFrom owl:Thing ] rdfs:subClassOf {C}
{C} rdfs:subClassOf [ owl:onProperty {p} ; owl:allValuesFrom {D} ]
{C} rdfs:subClassOf [ owl:onProperty {p} ; owl:maxCardinality 1 ]
{C} rdfs:subClassOf [ owl:onProperty {p} ; owl:maxQualifiedCardinality 1 ; owl:onClass {D} ]
""".strip().splitlines()
THINGS, PROPERTIES, CLASSES = "abcdefg", "pqrs", "CDEFG"


def random_ontology(seed):
    rng, lines = random.Random(seed), []
    for axiom in [AXIOMS[seed % len(AXIOMS)], *rng.choices(AXIOMS, k=rng.randrange(7))]:
        pools = (THINGS, PROPERTIES, CLASSES)
        names = {
            a: f":{b}"
            for pool in pools
            for a, b in zip(pool, rng.sample(pool, len(pool)), strict=True)
        }
        lines.append(axiom.format(**names))
    for thing, name in zip(THINGS, itertools.cycle(PROPERTIES)):
        lines.append(f":{thing} a :{rng.choice(CLASSES)} ; :{name} :{rng.choice(THINGS)}")
        lines.append(f":{rng.choice(THINGS)} :{rng.choice(PROPERTIES)} :{rng.choice(THINGS)}")
    return PREFIXES + " .\n".join(lines) + " ."


def every(source, **options):
    return kgneg.infer(source, peer_by=-1, k=9999, min_confidence=0, completeness=1, **options)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ONTOLOGIES", len(AXIOMS)))))
def test_what_owlrl_derives_is_not_negated_and_the_rest_is(seed, file):
    text = random_ontology(seed)
    graph = rdflib.Graph().parse(data=text, format="turtle")
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    true = {tuple(map(str, triple)) for triple in graph}
    things = [EX + name for name in THINGS]
    steps = [(EX + name, value) for name in PROPERTIES for value in things]
    steps += [(str(rdflib.RDF.type), EX + name) for name in CLASSES]

    path = file("g.ttl", text)
    negations = every(path, kind=KINDS)
    for n in negations:
        values = [
            str(value) for value in graph.objects(*map(rdflib.URIRef, (n.entity, n.property)))
        ]
        if n.condition:
            assert not any((value, n.condition, n.value) in true for value in values), n
        else:
            assert n.value not in values if n.value else not values, n

    # Each value that is stated for someone and does not follow for an entity is negated.
    stated = {tuple(map(str, t)) for t in rdflib.Graph().parse(data=text, format="turtle")}
    supported = {(p, v) for _, p, v in stated if p in {n.property for n in negations}}
    expected = {(e, *step) for e in things for step in supported.intersection(steps)} - true
    assert expected <= {(n.entity, n.property, n.value) for n in negations if not n.condition}


SOME = "owl:onProperty :q ; owl:someValuesFrom"
IMPLIED = [
    (":p :v", ":x :p :narrow . :narrow rdfs:subClassOf :mid . :mid rdfs:subClassOf :v, :narrow"),
    (
        ":p :v",
        ":x :q :o . :o :P131 :e . :v :r :e . :q owl:inverseOf :i . :i owl:inverseOf :p . :e :P279 :v",
    ),
    (":p :v", ":v :q :town . :town :in :x . :in rdfs:subPropertyOf :P131 . :p owl:inverseOf :q"),
    (":p :v", ":x :p :c . :c skos:broadMatch :b . :v skos:narrower :b"),
    (":p :v", ":x :p :c . :c skos:exactMatch :b . :b skos:broader :u . :v schema:sameAs :u"),
    ("skos:narrower :v", ":v skos:broader :b . :b skos:broader :x"),
    ("skos:broaderTransitive :v", ":x skos:broader :b . :v skos:narrower :b"),
    ("skos:related :v", ":v skos:related :x"),
    (":p :v", ":x :p (:a (:b :v))"),
    (":p :v", ":x :p [ a rdf:Seq ; rdf:_1 :a ; rdf:_12 :v ]"),
    (":p :v", ":v :q (:a :x) . :q owl:inverseOf :p"),
    (':p "Ann"', ':x :p [ sdo:name "Ann"@en ]'),
    ("schema:genre :v", ":x sdo:genre :v"),
    (":p sdo:InStock", ":x :p schema:InStock"),
    (
        "a :v",
        ":x sdo:author :a . schema:author rdfs:domain sdo:Book . schema:Book rdfs:subClassOf :v",
    ),
    (
        "a :v",
        ":x :isA :c . :isA rdfs:subPropertyOf rdf:type . :c :sub :v . :sub owl:sameAs rdfs:subClassOf",
    ),
    (":p :v", ":x :p :m . :m :p :v . :p a :Order . :Order rdfs:subClassOf owl:TransitiveProperty"),
    (
        ":p :v",
        ":x a :c . :c rdfs:subClassOf :d . :d :q :v . :p owl:propertyChainAxiom (rdf:type :q)",
    ),
    (
        "a :v",
        f":x a [ {SOME} :dog ] . :dog rdfs:subClassOf :pet . [ {SOME} :pet ] rdfs:subClassOf :v",
    ),
    ("a :v", f":x :q 5 . [ {SOME} xsd:integer ] rdfs:subClassOf :v"),
    ("a :v", ":x :q 5.0e0 . [ owl:onProperty :q ; owl:hasValue 5 ] rdfs:subClassOf :v"),
    ("a :v", ":a :q :x . owl:Thing rdfs:subClassOf [ owl:onProperty :q ; owl:allValuesFrom :v ]"),
    (":p :v", ':x :id "a" . :y :id "a" ; :p :v . :id a owl:InverseFunctionalProperty'),
    (":p :v", ":x rdfs:seeAlso :v . rdfs:seeAlso rdfs:subPropertyOf :p"),
    (":p 5", ':x :p "5.0"^^xsd:float'),
    (":p 1.5e3", ':x :p "01500"^^xsd:int'),
    (":p true", ':x :p "1"^^xsd:boolean'),
    (
        ':p "2020-03-13T23:30:00Z"^^xsd:dateTime',
        ':x :p "2020-03-14T00:30:00.000+01:00"^^xsd:dateTime',
    ),
    (':p "12:00:00Z"^^xsd:time', ':x :p "07:00:00-05:00"^^xsd:time'),
    (':p "2020-03-13"^^xsd:date', ':x :p "2020-03-13T09:00:00"^^xsd:dateTime'),
    (':p "2020"^^xsd:gYear', ':x :p "2020-03-13+01:00"^^xsd:date'),
    (':p "PT1H"^^xsd:duration', ':x :p "PT60M"^^xsd:dayTimeDuration'),
]


@pytest.mark.parametrize(("statement", "reason"), IMPLIED, ids=lambda value: "")
def test_other_rules_block_a_statement_and_a_path_to_it(statement, reason, file):
    graph = f"{PREFIXES} :peer {statement} ; :z :w . :x :z :y . :u1 :to :x . :u2 :to :peer . "
    before, after = (
        {(n.entity.removeprefix(EX), n.property, n.condition, n.value) for n in negations}
        for negations in (
            every(file("g.ttl", g), kind=KINDS) for g in (graph, f"{graph}{reason} .")
        )
    )
    blocked = {n for n in before if n[0] == "x" and n[1] not in (EX + "z", EX + "to")}
    assert len(blocked) == 2  # the statement, and that it has some value
    assert not after & {*blocked, *(("u1", EX + "to", n[1], n[3]) for n in blocked)}
    assert after >= {("x", EX + "z", None, EX + "w"), ("u1", EX + "to", EX + "z", EX + "w")}


def test_sets_hold_what_a_search_reaches():
    rng = np.random.default_rng(0)
    for _ in range(50):
        sets = np.append(np.arange(8, 20), rng.integers(8, 20, 12))
        members = rng.integers(0, 20, len(sets))
        hierarchy = Hierarchy.of(np.arange(8), sets, members)
        for start in range(20):
            reached = {start}
            for _ in range(12):
                reached |= set(members[np.isin(sets, list(reached))])
            _, starts, stops = hierarchy.ranges(np.array([start]))
            places = [place for ends in zip(starts, stops, strict=True) for place in range(*ends)]
            assert places == sorted(hierarchy.place[[node for node in reached if node < 8]])
