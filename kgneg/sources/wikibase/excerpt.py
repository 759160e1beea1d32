"""The background of an excerpt: what else is needed so that nothing the KB implies is negated.

1. The ontology's axioms.
2. The facts that point to the entities by an inverse property, or by one that has a range.
3. The facts of their other names and, for conditional negations, of their values.
4. From every term so far, each path along a hierarchy or a property that a rule joins on.
5. The labels.
"""

from collections.abc import Collection, Iterable
from typing import Protocol

import polars as pl

from kgneg.graph import rules, wikibase
from kgneg.graph.namespaces import term
from kgneg.graph.ontology import AXIOMS, CHARACTERISTICS, WIDER, Ontology
from kgneg.graph.rules import CLASS_LINKS, MAY_MEAN, SAME_AS
from kgneg.sources.wikibase import statements

NAMING = [
    term(name) for name in ("rdfs:label", "skos:prefLabel", "schema:name", "foaf:name", "dct:title")
]
NAMING.append("<https://schema.org/name>")
IS_AXIOM = pl.col("property").is_in(list(AXIOMS)) | pl.col("value").is_in(CHARACTERISTICS)
_OF_PROPERTIES = (rules.SUBPROPERTY, rules.INVERSE, rules.EQUIVALENT, rules.TYPE)


class KnowledgeBase(Protocol):
    """A KB too large to load. Its answers are normalised triples."""

    def around(
        self, terms: pl.Series, outgoing: Collection[str] | None, incoming: Collection[str] = ()
    ) -> pl.DataFrame:
        """The triples from the terms with some properties, or with all, and those to the terms."""

    def pointing_to(self, terms: pl.Series, properties: Collection[str]) -> pl.DataFrame:
        """At least one triple to each term for each of the properties that has one."""

    def declarations(self) -> pl.DataFrame:
        """At least the axioms, other than the links of a hierarchy between named classes."""


def background(kb: KnowledgeBase, facts: pl.DataFrame, describes_values: bool) -> pl.DataFrame:
    """The schema, the chains from each value, the facts that point back, and the labels."""
    schema = kb.declarations()
    used = facts["property"].unique().to_list()
    axioms = schema.filter(IS_AXIOM)
    ontology = Ontology(axioms.rows(), used)
    implying = ontology.properties
    found = [statements.only_candidates(facts, schema)]

    def fetch(
        terms: pl.Series, outgoing: Collection[str] | None, incoming: Collection[str]
    ) -> None:
        if not terms.is_empty():
            rows = kb.around(terms, outgoing, incoming)
            found.append(statements.only_candidates(rows, schema))

    def sources_of(properties: Iterable[str], is_reversed: bool) -> list[str]:
        sources = implying.sources(properties)
        return sorted(name for name, way in sources if way == is_reversed and name[0] == "<")

    def known() -> pl.DataFrame:
        return pl.concat(found)

    # The entities, their other names, and for conditional negations their values.
    described = _iris(facts["entity"])
    fetch(described, (), sources_of([*found[0]["property"].unique(), SAME_AS], True))
    if with_range := sorted({name for name, _, is_value in ontology.classes_of_ends if is_value}):
        found.append(kb.pointing_to(described, with_range))
    further = _iris(found[0]["value"]) if describes_values else described.clear()
    while not (
        new := _without(pl.concat([further, _same_as(known(), described)]), described)
    ).is_empty():
        fetch(new, None, sources_of([*implying.implied, SAME_AS], True))
        described = pl.concat([described, new])

    bases = facts["property"].unique().str.extract(wikibase.DIRECT).drop_nulls().unique()
    chains = {wikibase.direct(base, each) for base in bases for each in wikibase.CHAINS}
    own = facts["property"].str.extract("^(.*/)P[0-9]+>$").drop_nulls().unique()
    chains |= {f"{start}{each}>" for start in own for each in wikibase.CHAINS}
    chains |= {*CLASS_LINKS, MAY_MEAN, *filter(wikibase.is_chain, implying.implied)}
    joins = [rule for rule in ontology.rules if rule.head[1] != SAME_AS]
    chains |= {*WIDER, *(name for rule in joins for _, name, _ in rule.body)}
    chains |= ontology.transitive.intersection(name for name, _ in implying.sources(used))
    of_classes = axioms.filter(~pl.col("property").is_in(_OF_PROPERTIES))["value"]
    followed = described.clear()
    while len(new := _without(_iris(pl.concat([_ends(known()), of_classes])), followed)):
        fetch(new, sources_of(chains, False), sources_of(chains, True))
        followed = pl.concat([followed, new])

    properties = known()["property"].unique()
    no_values = (
        known().filter(property=rules.TYPE).select(wikibase.as_direct(pl.col("value")))["value"]
    )
    properties = pl.concat([properties, no_values]).unique()
    items = pl.Series(wikibase.forms(properties.to_list(), "entity"), dtype=pl.String)
    fetch(_iris(pl.concat([followed, properties, items])), [*NAMING, statements.PROPERTY_TYPE], ())
    of_used = schema.filter(pl.col("entity").is_in(used))
    return pl.concat([*found[1:], axioms, of_used]).unique(maintain_order=True)


def _iris(terms: pl.Series) -> pl.Series:
    return terms.filter(terms.str.contains("^<[^<]")).unique().sort()


def _ends(triples: pl.DataFrame) -> pl.Series:
    return pl.concat([triples["entity"].unique(), triples["value"].unique()])


def _without(terms: pl.Series, others: pl.Series) -> pl.Series:
    return terms.filter(~terms.is_in(others.implode())).unique().sort()


def _same_as(triples: pl.DataFrame, terms: pl.Series) -> pl.Series:
    touches = pl.any_horizontal(pl.col("entity", "value").is_in(terms.implode()))
    return _iris(_ends(triples.filter(touches, property=SAME_AS)))
