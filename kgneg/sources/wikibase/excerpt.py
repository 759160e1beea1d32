"""The background of an excerpt: what else is needed so that nothing the KB implies is negated."""

from collections.abc import Collection, Iterable
from typing import Protocol

import polars as pl

from kgneg.graph import rules, wikibase
from kgneg.graph.namespaces import term
from kgneg.graph.rules import CLASS_LINKS, MAY_MEAN, SAME_AS, PropertyRules
from kgneg.sources.wikibase import statements

NAMING = [
    term(name) for name in ("rdfs:label", "skos:prefLabel", "schema:name", "foaf:name", "dct:title")
]
NAMING.append("<https://schema.org/name>")


class KnowledgeBase(Protocol):
    """A KB too large to load. Its answers are normalised triples."""

    def around(
        self, terms: pl.Series, outgoing: Collection[str] | None, incoming: Collection[str] = ()
    ) -> pl.DataFrame:
        """The triples from the terms with some properties, or with all, and those to the terms."""

    def declarations(self) -> pl.DataFrame:
        """At least the rules about properties."""


def background(kb: KnowledgeBase, facts: pl.DataFrame, describes_values: bool) -> pl.DataFrame:
    """The schema, the chains from each value, the facts that point back, and the labels."""
    schema = kb.declarations()
    implying = PropertyRules(schema)
    found = [statements.only_candidates(facts, schema)]

    def fetch(
        terms: pl.Series, outgoing: Collection[str] | None, incoming: Collection[str]
    ) -> None:
        if not terms.is_empty():
            rows = kb.around(terms, outgoing, incoming)
            found.append(statements.only_candidates(rows, schema))

    def sources_of(properties: Iterable[str], is_reversed: bool) -> list[str]:
        return sorted(name for name, way in implying.sources(properties) if way == is_reversed)

    def known() -> pl.DataFrame:
        return pl.concat(found)

    # The entities, their other names, and for conditional negations their values.
    described = _iris(facts["entity"])
    fetch(described, (), sources_of([*found[0]["property"].unique(), SAME_AS], True))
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
    followed = described.clear()
    while not (new := _without(_iris(_ends(known())), followed)).is_empty():
        fetch(new, sources_of(chains, False), sources_of(chains, True))
        followed = pl.concat([followed, new])

    properties = known()["property"].unique()
    no_values = (
        known().filter(property=rules.TYPE).select(wikibase.as_direct(pl.col("value")))["value"]
    )
    properties = pl.concat([properties, no_values]).unique()
    items = pl.Series(wikibase.forms(properties.to_list(), "entity"), dtype=pl.String)
    fetch(_iris(pl.concat([followed, properties, items])), [*NAMING, statements.PROPERTY_TYPE], ())
    is_rule = pl.col("property").is_in([rules.SUBPROPERTY, rules.INVERSE, rules.EQUIVALENT])
    used = pl.col("entity").is_in(facts["property"].unique().implode())
    return pl.concat(
        [*found[1:], schema.filter(is_rule | (pl.col("value") == rules.SYMMETRIC) | used)]
    ).unique(maintain_order=True)


def _iris(terms: pl.Series) -> pl.Series:
    return terms.filter(terms.str.contains("^<[^<]")).unique().sort()


def _ends(triples: pl.DataFrame) -> pl.Series:
    return pl.concat([triples["entity"].unique(), triples["value"].unique()])


def _without(terms: pl.Series, others: pl.Series) -> pl.Series:
    return terms.filter(~terms.is_in(others.implode())).unique().sort()


def _same_as(triples: pl.DataFrame, terms: pl.Series) -> pl.Series:
    touches = pl.any_horizontal(pl.col("entity", "value").is_in(terms.implode()))
    return _iris(_ends(triples.filter(touches, property=SAME_AS)))
