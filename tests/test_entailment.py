"""Nothing that follows from a graph is negated. The reference for OWL 2 RL is owlrl."""

import itertools
import os
import pickle
import random

import numpy as np
import owlrl
import pytest
import rdflib

import kgneg
from kgneg.graph import reasoner
from kgneg.graph.hierarchy import Hierarchy
from kgneg.graph.namespaces import NAMESPACES
from kgneg.pipeline.run import prepare
from kgneg.pipeline.settings import Settings

EX = "http://example.org/"
PREFIXES = f"@prefix : <{EX}> . @prefix sdo: <https://schema.org/> .\n" + "".join(
    f"@prefix {prefix}: <{NAMESPACES[prefix]}> .\n"
    for prefix in ("rdf", "rdfs", "owl", "xsd", "skos", "schema")
)
SEEDS = int(os.environ.get("ENTAILMENT_SEEDS", "10"))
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
{p} owl:propertyChainAxiom ( {p} {q} )
{p} owl:propertyChainAxiom ( {q} {p} )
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
    for axiom in [*AXIOMS[seed % 10 :: 10], *rng.choices(AXIOMS, k=rng.randrange(4))]:
        names = {}
        for pool in (THINGS, PROPERTIES, CLASSES):
            names |= zip(pool, rng.sample([f":{name}" for name in pool], len(pool)), strict=True)
        lines.append(axiom.format(**names))
    for thing, name in zip(THINGS, itertools.cycle(PROPERTIES)):
        lines.append(f":{thing} a :{rng.choice(CLASSES)} ; :{name} :{rng.choice(THINGS)}")
        lines.append(f":{rng.choice(THINGS)} :{rng.choice(PROPERTIES)} :{rng.choice(THINGS)}")
    return PREFIXES + " .\n".join(lines) + " ."


def triples_in(text, with_closure=False):
    graph = rdflib.Graph().parse(data=text, format="turtle")
    if with_closure:
        owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    return {tuple(map(str, triple)) for triple in graph}


def follows(claim, true):
    values = {v for e, p, v in true if (e, p) == (claim.entity, claim.property)}
    if claim.condition:
        return any((value, claim.condition, claim.value) in true for value in values)
    return claim.value in values if claim.value else bool(values)


def every(source, **options):
    return kgneg.infer(source, peer_by=-1, k=9999, min_confidence=0, completeness=1, **options)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_what_owlrl_derives_is_not_negated_and_the_rest_is(seed, file):
    text = random_ontology(seed)
    true, negations = triples_in(text, with_closure=True), every(file("g.ttl", text), kind=KINDS)
    assert [n for n in negations if follows(n, true)] == []

    things, negated = [EX + name for name in THINGS], {n.property for n in negations}
    named = {*things, *(EX + name for name in CLASSES)}
    held = {(p, v) for e, p, v in triples_in(text) if e in things and p in negated and v in named}
    expected = {(entity, *statement) for entity in things for statement in held} - true
    if "ChainAxiom" in text:  # its last step is no candidate where it leads to the value
        linked = {(e, v) for e, _, v in true}
        expected = {(e, p, v) for e, p, v in expected if (e, v) not in linked}
    assert expected <= {(n.entity, n.property, n.value) for n in negations if not n.condition}


@pytest.mark.parametrize("seed", range(SEEDS // 10))
def test_scores_and_a_stores_check_follow_the_same_rules(seed, file):
    text = random_ontology(7 * seed + 1)
    true = triples_in(text, with_closure=True)
    facts = PREFIXES + "\n".join(text.splitlines()[-2 * len(THINGS) :])
    before = every(file("g.ttl", facts), kind=KINDS, store="kb")
    kgneg.Store("kb").load(file("g.ttl", text))
    marked = {(n.entity, n.property, n.condition, n.value) for n in kgneg.Store("kb").check()}
    now_true = [n for n in before if follows(n, true)]
    assert now_true
    assert {(n.entity, n.property, n.condition, n.value) for n in now_true} <= marked
    assert len(marked) < len(before) or len(now_true) == len(before)

    asked = [(n.entity, n.property, n.value) for n in now_true if not n.condition]
    asked = [each for each in asked if f"{each[1].removeprefix(EX)} a owl:Inverse" not in text]
    assert {s.confidence for s in kgneg.score("g.ttl", asked, completeness=1)} == {0}


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_hierarchies_combine_with_other_rules_as_in_a_naive_closure(seed, file):
    rng, own = random.Random(seed), [":p", ":q", ":r"]
    links = ["rdfs:subClassOf", ":P131", "owl:sameAs"]
    nodes = [f":n{number}" for number in range(7)]
    facts = {(rng.choice(nodes), p, rng.choice(nodes)) for p in [*links, *links[:2], *own, *own]}
    rules = [(rng.choice(own), rng.choice(own), rng.random() < 0.5) for _ in range(2)]
    true, new = set(), facts
    while not new <= true:
        true |= new
        new = {(o, p, s) for s, p, o in true if p == "owl:sameAs"}
        for one, other, is_inverse in rules:
            for a, b in [(one, other), (other, one)][: 1 + is_inverse]:
                new |= {(o, b, s) if is_inverse else (s, b, o) for s, p, o in true if p == a}
        for a, link, b in true:
            new |= {(s, p, b) for s, p, o in true if o == a and link in links and p[0] == ":"}
            new |= {(b, p, o) for s, p, o in true if s == a and link == "owl:sameAs"}

    axioms = [
        (a, "owl:inverseOf" if inverse else "rdfs:subPropertyOf", b) for a, b, inverse in rules
    ]
    found = every(file("g.ttl", PREFIXES + "".join(f"{' '.join(t)} ." for t in (*facts, *axioms))))
    stated = {triple for triple in facts if triple[1][0] == ":"}
    candidates = {(s, p, o) for s, _, _ in stated for _, p, o in stated}
    negated = {
        tuple(each.replace(EX, ":") for each in (n.entity, n.property, n.value)) for n in found
    }
    assert negated == candidates - true


SOME = "owl:onProperty :q ; owl:someValuesFrom"
IMPLIED = [
    (":p :v", ":x :p :narrow . :narrow rdfs:subClassOf :mid . :mid rdfs:subClassOf :v, :narrow"),
    (
        ":p :v",
        ":x :q :o . :o :P131 :e . :e :P279 :v . :i owl:inverseOf :p, :q",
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
        ":x :t :c . :t rdfs:subPropertyOf rdf:type . :c :s :v . :s owl:sameAs rdfs:subClassOf",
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


def test_other_rules_block_a_statement_and_a_path_to_it(file):
    def negations(cases):
        """Each case has a namespace of its own. In it, :x lacks the statement and :u the path."""
        text = PREFIXES + "".join(
            f"@prefix : <{EX}{number}/> . :peer {statement} ; :z :w . :x :z :y . :u :to :x . "
            f":u2 :to :peer . {reason} .\n"
            for number, (statement, reason) in cases
        )
        asked = [f"{EX}{number}/{name}" for number, _ in cases for name in "xu"]
        found = every(file("g.ttl", text), kind=KINDS, entities=asked)
        return {(n.entity, n.property, n.condition, n.value) for n in found}

    cases = list(enumerate(IMPLIED))
    before = negations([(number, (statement, ":y :z :y")) for number, (statement, _) in cases])
    after = set().union(*(negations(cases[start::3]) for start in range(3)))
    for number, case in cases:
        x, u, to, z, w = (f"{EX}{number}/{name}" for name in ("x", "u", "to", "z", "w"))
        ((name, value),) = {
            (c, v) for e, p, c, v in before if (e, p) == (u, to) and c not in (z, None)
        }
        blocked = {(x, name, None, value), (x, name, None, None), (u, to, name, value)}
        assert blocked <= before, case
        assert not blocked & after, case
        assert {(x, z, None, w), (u, to, z, w)} <= after, case


@pytest.mark.parametrize(
    ("axioms", "link", "holder"),
    [
        ("", ":e{0} owl:sameAs :e{1} ; :p :v{0}", "e0"),
        (":id a owl:InverseFunctionalProperty .", ":e{0} :id 1 ; :p :v{0}", "e0"),
        (":p a owl:TransitiveProperty ; owl:inverseOf :q .", ":v{0} :p :v{1} ; :q :w", "v0"),
        ("", ":e{0} :p :v{0} . :v{0} rdfs:subClassOf :v{1}", "e0"),
        (":p owl:propertyChainAxiom (:p :q) .", ":e{0} :p :v{0} . :v{0} :q :v{1}", "e0"),
        ("", ":e{0} :p :v{0} . :v{1} skos:narrower :v{0}", "e0"),
    ],
    ids=["same", "one id", "transitive", "subclasses", "chain", "thesaurus"],
)
def test_clusters_and_chains_take_linear_room(axioms, link, holder, file):
    count = 600
    text = PREFIXES + axioms + "".join(link.format(n, n + 1) + " .\n" for n in range(count))
    engine = prepare(file("g.ttl", text + ":other :p :w ."), Settings.of({"peer_by": -1})).engine
    facts, statements = engine.facts, engine.statements
    assert len(pickle.dumps((facts, statements))) < 2000 * count  # all pairs would take more
    names = facts.nodes.table["name"].gather(statements.value).str.strip_prefix(EX)
    of_p = np.flatnonzero(statements.property == facts.properties.one("property", "p"))
    entity = np.full(len(of_p), facts.nodes.one("entity", holder))
    assert names.gather(of_p[statements.are_absent(entity, of_p)]).to_list() == ["w"]


def test_a_long_chain_costs_only_its_ends_and_too_many_are_refused(file, monkeypatch):
    links = "".join(f":n{a} :q :n{b} ." for a, b in itertools.product(range(12), repeat=2))
    path = file(
        "g.ttl", f"{PREFIXES} :p owl:propertyChainAxiom ({':q ' * 9}) . :x :p :n1 . {links}"
    )
    assert {n.entity for n in every(path) if n.property == EX + "p"} == set()  # 12**10 paths
    monkeypatch.setattr(reasoner, "MOST_DERIVED", 100)
    monkeypatch.setattr(reasoner, "_DERIVED_FROM_EACH", 1)
    with pytest.raises(kgneg.TooLargeError, match="as a property chain"):
        every(path)


def test_an_ontology_over_wikidatas_properties_keeps_its_axioms(file):
    axiom = ":Parent owl:equivalentClass [ owl:onProperty wdt:P40 ; owl:someValuesFrom :Person ]"
    facts = ":a a :Parent . :b wdt:P40 :c . :c a :Person"
    text = f"{PREFIXES} @prefix wdt: <{NAMESPACES['wdt']}> . {axiom} . {facts} ."
    assert {n.entity for n in every(file("g.ttl", text)) if n.value == EX + "Parent"} == {EX + "c"}


def test_a_link_that_a_rule_followed_is_not_negated_and_not_true(file):
    rules = ":v owl:propertyChainAxiom (:p :q) . :a :v :b . :cats skos:broader :pets ."
    path = file("g.ttl", f"{PREFIXES} {rules} :x :p :m ; :on :cats . :m :q :b . :y :p :a .")
    found = every(path, kind=KINDS[:2])
    assert {n.entity[-1] for n in found if n.value == EX + "pets"} == set("amy")
    assert {n.entity[-1] for n in found if (n.property[-1], n.value) == ("q", EX + "b")} == set(
        "asy"
    )
    assert (EX + "x", EX + "q", None) in {(n.entity, n.property, n.value) for n in found}
    assert kgneg.score(path, [("x", "q", "b")], completeness=1)[0].confidence == 1


def test_sets_hold_what_a_search_reaches():
    rng = np.random.default_rng(0)
    for _ in range(20):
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
