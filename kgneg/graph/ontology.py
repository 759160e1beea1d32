"""Turns the axioms of RDFS, OWL 2 RL and SKOS into rules about individuals.

Comments give the names that the rules have in section 4.3 of the OWL 2 Profiles.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import product
from typing import TypeAlias

import polars as pl

from kgneg.graph import wikibase
from kgneg.graph.memory import TRIPLE
from kgneg.graph.namespaces import NAMESPACES, term
from kgneg.graph.reasoner import Pattern, Rule, Triple
from kgneg.graph.rules import (
    EQUIVALENT,
    INVERSE,
    SAME_AS,
    SUBPROPERTY,
    SYMMETRIC,
    TYPE,
    PropertyRules,
)

Graph: TypeAlias = Mapping[str, Collection[str]]


def terms(names: str) -> list[str]:
    return [term(name) for name in names.split()]


_AT_MOST = terms("""owl:maxCardinality owl:maxQualifiedCardinality owl:cardinality
    owl:qualifiedCardinality""")
_AT_LEAST = [*terms("owl:minCardinality owl:minQualifiedCardinality"), *_AT_MOST[2:]]
AXIOMS = {
    *terms("""rdfs:subClassOf rdfs:subPropertyOf rdfs:domain rdfs:range rdf:first rdf:rest
    owl:equivalentClass owl:equivalentProperty owl:inverseOf owl:propertyChainAxiom owl:hasKey
    owl:unionOf owl:disjointUnionOf owl:intersectionOf owl:oneOf owl:onProperty owl:onClass
    owl:hasValue owl:hasSelf owl:someValuesFrom owl:allValuesFrom"""),
    *_AT_MOST,
    *_AT_LEAST,
}
"""The properties of the triples that an ontology is read from, beside `rdf:type`."""
CHARACTERISTICS = terms("""owl:SymmetricProperty owl:TransitiveProperty owl:FunctionalProperty
    owl:InverseFunctionalProperty""")
THING, HAS_SOME = term("owl:Thing"), term("neg:hasSome")
_ANYTHING = (THING, *terms("rdfs:Resource rdfs:Literal rdf:langString"), f"<{NAMESPACES['xsd']}")

BUILT_IN: list[Triple] = [
    (term(one), rule, term(other))
    for rule, pairs in {
        INVERSE: """skos:narrower skos:broader  skos:narrowMatch skos:broadMatch
            skos:narrowerTransitive skos:broaderTransitive  skos:hasTopConcept skos:topConceptOf
            skos:related skos:related  skos:relatedMatch skos:relatedMatch""",
        SUBPROPERTY: """skos:broadMatch skos:broader  skos:broader skos:broaderTransitive
            skos:relatedMatch skos:related  skos:topConceptOf skos:inScheme
            skos:exactMatch owl:sameAs  schema:sameAs owl:sameAs""",
    }.items()
    for one, other in zip(pairs.split()[::2], pairs.split()[1::2], strict=True)
]
BUILT_IN.append(("<https://schema.org/sameAs>", SUBPROPERTY, SAME_AS))
MEMBERS = terms("skos:member skos:memberList rdf:first rdf:rest rdfs:member")
WIDER = [*terms("skos:broader skos:broaderTransitive"), *MEMBERS]
"""Whoever has a subject of one of these as a value also has its object."""
AUXILIARY = "_:auxiliary"
"""The start of each class or property that exists only for a rule's sake."""
X, Y = 0, 1


def reachable(graph: Graph, starts: Iterable[str], ends: Collection[str] = ()) -> set[str]:
    """The starts, and what they lead to. No path goes on from one of the `ends`."""
    found = set(starts)
    waiting = list(found)
    for each in waiting:
        for following in graph.get(each, ()):
            if following not in found:
                found.add(following)
                if following not in ends:
                    waiting.append(following)
    return found


class Ontology:
    def __init__(self, axioms: Collection[Triple], used: Collection[str]) -> None:
        """`used` are the properties that the facts have."""
        self._said: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        for subject, name, value in axioms:
            self._said[name].setdefault(subject, []).append(value)
        self.superclasses: defaultdict[str, set[str]] = defaultdict(set)
        self._subclasses: defaultdict[str, set[str]] = defaultdict(set)
        for narrow, wide in self._stated_subclasses():
            self._add_subclass(narrow, wide)
        self.characteristics = reachable(self._subclasses, CHARACTERISTICS)
        """The classes whose members are symmetric, transitive or functional properties."""

        about_properties = [
            *BUILT_IN,
            *(axiom for axiom in axioms if axiom[1] in (SUBPROPERTY, EQUIVALENT, INVERSE)),
            *((each, TYPE, SYMMETRIC) for each in self._declared("owl:SymmetricProperty")),
        ]
        self.properties = PropertyRules(pl.DataFrame(about_properties, TRIPLE, orient="row"))
        self.widening = {*WIDER, *filter(wikibase.is_chain, (*used, *self.properties.implied))}
        """The properties that lead from a value to further values of its holder."""
        chains = list(self._lists("owl:propertyChainAxiom"))
        self.transitive = self._declared("owl:TransitiveProperty")
        self.transitive |= {name for name, steps in chains if steps == [name, name]}
        last = [*WIDER, *(steps[-1] for name, steps in chains if steps[-1] != name)]
        self.last_steps = {name for name, turned in self.properties.sources(last) if not turned}
        """The properties by which a rule goes on from an entity's value to a further one."""
        self._compare_restrictions()

        ends = [(name, of, False) for name, of in self._pairs("rdfs:domain")]  # prp-dom
        ends += [(name, of, True) for name, of in self._pairs("rdfs:range") if _is_class(of)]
        if THING in self.superclasses:
            ends += product(used, [THING], (False, True))
        self.classes_of_ends = {
            (source, of, is_value != is_reversed)
            for name, of, is_value in ends
            for source, is_reversed in self.properties.sources([name])
        }
        """Each property beside a class of its subjects (False) or of its values (True)."""

        self.facts = [(each, TYPE, of) for of, some in self._lists("owl:oneOf") for each in some]
        self.facts += [(value, TYPE, AUXILIARY + value) for _, value in self._pairs("owl:hasValue")]
        self.required = set(self._required_values())
        """Each restriction whose members have some value, with its property and its class."""

        joins = [*self._equality_rules(), *self._chain_rules(chains), *self._self_rules()]
        self.rules = [*joins, *self._class_rules()]
        # A step that a rule repeats gains nothing by being transitive.
        needed = [r.body[i] for r in joins for i in range(len(r.body)) if i != _repeated_step(r)]
        self.joined_transitive = self.transitive & self._sources(needed)
        """The transitive properties of which rules need every triple."""
        self.repeating = {rule.head[1]: rule for rule in joins if self._stands_alone(rule)}
        """Each property with a chain through itself, such as :at from (:at :in), and that rule.

        `value_sets` follows these without the reasoner.
        """

    def for_reasoner(self) -> tuple[list[Rule], Graph, set[str]]:
        """The rules and those that feed them, the superclasses that they need, their properties."""
        rules = [rule for rule in self.rules if rule is not self.repeating.get(rule.head[1])]
        patterns = [pattern for rule in rules for pattern in rule.body]
        names = {name for _, name, _ in patterns} | self.joined_transitive | {SAME_AS}
        classes = {value for _, _, value in patterns if isinstance(value, str)}
        if self.needs_every_type():
            classes |= {*self._subclasses, *(of for _, of, _ in self.classes_of_ends)}
        nearest: dict[str, list[str]] = {each: [] for each in classes}
        for wide in classes:
            for narrow in reachable(self._subclasses, [wide], classes) - {wide}:
                nearest.setdefault(narrow, []).append(wide)
        rewrites = [
            Rule([(Y, source, X) if is_reversed else (X, source, Y)], (X, name, Y))
            for name in names
            for source, is_reversed in self.properties.sources([name]) - {(name, False)}
        ]
        typings = [
            Rule([(X, name, Y)], (Y if is_value else X, TYPE, of))
            for name, of, is_value in self.classes_of_ends
            if of in nearest
        ]
        return [*rules, *rewrites, *typings], nearest, names

    def needs_every_type(self) -> bool:
        return TYPE in self._sources(pattern for rule in self.rules for pattern in rule.body)

    def _stands_alone(self, rule: Rule) -> bool:
        """Whether it repeats a step, and no other rule needs the triples that this gives."""
        if (step := _repeated_step(rule)) is None:
            return False
        name, others = rule.head[1], [other for other in self.rules if other is not rule]
        read = [rule.body[step], *(pattern for other in others for pattern in other.body)]
        read += [
            (X, each, Y) for each in (*self.transitive, *self.widening, *AXIOMS, SAME_AS, TYPE)
        ]
        has_class = any((p, end) == (name, step == 1) for p, _, end in self.classes_of_ends)
        is_symmetric = (name, True) in self.properties.sources([name])
        return not (has_class or is_symmetric or name in self._sources(read))

    def _stated_subclasses(self) -> Iterator[tuple[str, str]]:
        yield from self._pairs("rdfs:subClassOf")  # cax-sco
        for one, other in self._pairs("owl:equivalentClass"):  # cax-eqc
            yield from ((one, other), (other, one))
        for union, parts in (*self._lists("owl:unionOf"), *self._lists("owl:disjointUnionOf")):
            yield from product(parts, [union])  # cls-uni
        for intersection, parts in self._lists("owl:intersectionOf"):  # cls-int2
            yield from product([intersection], parts)

    def _compare_restrictions(self) -> None:
        """Whoever has some dog has some animal, and so on (scm-svf, scm-avf)."""
        pairs: list[tuple[str, str, str, str]] = []
        by_class = defaultdict(list)
        for kind in terms("owl:someValuesFrom owl:allValuesFrom"):
            for restriction, name, of in self._restrictions(kind):
                by_class[kind, of].append((restriction, name))
                pairs.append((kind, restriction, name, of))
        under = {name: self.properties.sources([name]) for _, _, name, _ in pairs}
        while new := [
            (narrow, wide)
            for kind, narrow, name, of in pairs
            for wider in reachable(self.superclasses, [of, THING])
            for wide, other in by_class.get((kind, wider), ())
            if wide != narrow and narrow not in self._subclasses.get(wide, ())
            if ((name, False) in under[other] if "some" in kind else (other, False) in under[name])
        ]:
            for narrow, wide in new:
                self._add_subclass(narrow, wide)

    def _equality_rules(self) -> Iterator[Rule]:
        for name in self._declared("owl:FunctionalProperty"):  # prp-fp
            yield Rule([(X, name, Y)], (Y, SAME_AS, Y), [X])
        for name in self._declared("owl:InverseFunctionalProperty"):  # prp-ifp
            yield Rule([(X, name, Y)], (X, SAME_AS, X), [Y])
        for of, names in self._lists("owl:hasKey"):  # prp-key
            values = [(X, name, at) for at, name in enumerate(names, 1)]
            yield Rule([*_typed(X, of), *values], (X, SAME_AS, X), range(1, len(names) + 1))
        for restriction, name, of, count in self._cardinalities(_AT_MOST):  # cls-maxc2, cls-maxqc
            if count == 1:
                body: list[Pattern] = [(X, TYPE, restriction), (X, name, Y), *_typed(Y, of)]
                yield Rule(body, (Y, SAME_AS, Y), [X])

    def _chain_rules(self, chains: list[tuple[str, list[str]]]) -> Iterator[Rule]:
        """Two steps at a time, since the paths of a long chain can be far more than its ends."""
        for name, steps in chains:  # prp-spo2
            if steps == [name, name]:
                continue
            while len(steps) > 2:
                both = f"{AUXILIARY}({steps[0]}{steps[1]})"
                yield Rule([(0, steps[0], 1), (1, steps[1], 2)], (0, both, 2))
                steps = [both, *steps[2:]]
            yield Rule([(at, step, at + 1) for at, step in enumerate(steps)], (0, name, len(steps)))

    def _self_rules(self) -> Iterator[Rule]:
        for restriction, name, _ in self._restrictions(term("owl:hasSelf")):
            yield Rule([(X, TYPE, restriction)], (X, name, X))
            yield Rule([(X, name, X)], (X, TYPE, restriction))

    def _class_rules(self) -> Iterator[Rule]:
        for intersection, parts in self._lists("owl:intersectionOf"):  # cls-int1
            if body := [pattern for part in parts for pattern in _typed(X, part)]:
                yield Rule(body, (X, TYPE, intersection))
        for restriction, name, value in self._restrictions(term("owl:hasValue")):
            yield Rule([(X, TYPE, restriction)], (X, name, value))  # cls-hv1
            yield from self._class_along(AUXILIARY + value, name, True, restriction)  # cls-hv2
        for restriction, name, of in self._restrictions(term("owl:someValuesFrom")):  # cls-svf
            yield from self._class_along(of, name, True, restriction)
        for restriction, name, of in self._restrictions(term("owl:allValuesFrom")):  # cls-avf
            yield from self._class_along(restriction, name, False, of)
        for restriction, _, _ in self.required:
            yield Rule([(X, TYPE, restriction)], (X, HAS_SOME, restriction))

    def _class_along(self, start: str, name: str, is_backward: bool, end: str) -> Iterator[Rule]:
        """What a property links to a member of the class `start` is a member of `end`."""

        def step(known: str, name: str, is_backward: bool, implied: str) -> Rule:
            link = (Y, name, X) if is_backward else (X, name, Y)
            return Rule([*_typed(X, known), link], (Y, TYPE, implied))

        yield step(start, name, is_backward, end)
        # A class that is handed along a transitive property spares writing out its closure.
        for source, is_reversed in self.properties.sources([name]):
            if source in self.transitive:
                backward = is_backward != is_reversed
                reached = f"{AUXILIARY}{start}{source}{backward}"
                yield from (step(each, source, backward, reached) for each in (start, reached))
                yield Rule([(X, TYPE, reached)], (X, TYPE, end))

    def _required_values(self) -> Iterator[Triple]:
        yield from self._restrictions(term("owl:someValuesFrom"))
        for restriction, name, of, count in self._cardinalities(_AT_LEAST):
            if count:
                yield restriction, name, of

    def _sources(self, patterns: Iterable[Pattern]) -> set[str]:
        """The properties whose triples can match a pattern with two variables."""
        names = {name for _, name, end in patterns if isinstance(end, int)}
        return {source for source, _ in self.properties.sources(names)}

    def _add_subclass(self, narrow: str, wide: str) -> None:
        self.superclasses[narrow].add(wide)
        self._subclasses[wide].add(narrow)

    def _pairs(self, name: str) -> Iterator[tuple[str, str]]:
        return ((s, value) for s, values in self._said[term(name)].items() for value in values)

    def _declared(self, characteristic: str) -> set[str]:
        classes = reachable(self._subclasses, [term(characteristic)])
        return {name for name, of in self._pairs("rdf:type") if of in classes}

    def _lists(self, name: str) -> Iterator[tuple[str, list[str]]]:
        first, rest = self._said[term("rdf:first")], self._said[term("rdf:rest")]
        for subject, cell in self._pairs(name):
            members: dict[str, str] = {}
            while cell in first and cell not in members:
                members[cell] = min(first[cell])
                cell = min(rest.get(cell, [""]))
            if members:
                yield subject, list(members.values())

    def _restrictions(self, kind: str) -> Iterator[Triple]:
        """Each restriction of a kind, with its property and its value, class or number."""
        on_property = self._said[term("owl:onProperty")]
        for restriction, values in self._said[kind].items():
            yield from product([restriction], on_property.get(restriction, ()), values)

    def _cardinalities(self, kinds: list[str]) -> Iterator[tuple[str, str, str, int]]:
        for kind in kinds:
            for restriction, name, count in self._restrictions(kind):
                if digits := re.match(r'"?\+?([0-9]{1,9})', count):
                    for of in self._said[term("owl:onClass")].get(restriction, [THING]):
                        yield restriction, name, of, int(digits[1])


def _repeated_step(rule: Rule) -> int | None:
    """In a chain of its own property and one other, the place of the other."""
    names = [name for _, name, _ in rule.body]
    if rule.head[::2] == (0, 2) and names.count(rule.head[1]) == 1:
        return 1 - names.index(rule.head[1])
    return None


def _is_class(name: str) -> bool:
    """False for a datatype, and for the class of everything."""
    return not name.startswith(_ANYTHING)


def _typed(variable: int, of: str) -> list[Pattern]:
    return [(variable, TYPE, of)] if _is_class(of) else []
