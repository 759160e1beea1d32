"""From Wikibase's RDF to plain facts. Dumps and endpoints both pass through here.

    a statement that is not deprecated   a `wdt:` triple, whatever outranks it
    somevalue                            a blank node
    novalue                              `a wdno:P`
    a time qualifier                     when the value was first held, for ordered peers
    a unit, or a precision over a year   a `neg:measure` of the property
    a label                              one, in the first language that has one
    a property's own statements          OWL and RDFS

Triples that are not Wikibase's stay as they are.
"""

from collections.abc import Sequence

import polars as pl

from kgneg.graph import rules, wikibase
from kgneg.graph.memory import TRIPLE
from kgneg.graph.namespaces import NAMESPACES, term
from kgneg.graph.rules import TYPE
from kgneg.graph.wikibase import ONTOLOGY, as_direct

LABEL, ANNOTATION = term("rdfs:label"), term("owl:AnnotationProperty")
RANK, DEPRECATED = f"<{ONTOLOGY}rank>", f"<{ONTOLOGY}DeprecatedRank>"
PROPERTY_TYPE = f"<{ONTOLOGY}propertyType>"
UNIT, PRECISION = f"<{ONTOLOGY}quantityUnit>", f"<{ONTOLOGY}timePrecision>"
VALUE_NODE = "/prop/statement/value/P"
"""In the property that links a statement to its value's unit or precision."""
NOT_CANDIDATES = {
    "external-id": "ExternalId", "commonsMedia": "CommonsMedia", "localMedia": "LocalMedia",
    "url": "Url", "geo-shape": "GeoShape", "tabular-data": "TabularData", "math": "Math",
    "musical-notation": "MusicalNotation", "entity-schema": "WikibaseEntitySchema",
}  # fmt: skip
"""Data types, as JSON and RDF name them."""
RELATIONS = {
    "P1647": ("subproperty of", rules.SUBPROPERTY),
    "P1696": ("inverse property", rules.INVERSE),
}
SYMMETRY = {"P2302": "Q21510862", "P31": "Q18647518"}
"""Wikidata's two ways of saying that a property is symmetric."""
DATE_TIME = f"^^{term('xsd:dateTime')}"

_ENTITY, _PROPERTY, _VALUE = map(pl.col, TRIPLE)
_IS_LINK = _PROPERTY.str.contains(r"/prop/P[0-9]+>$")
_IS_PROPERTY = _ENTITY.str.contains(r"/entity/P[0-9]+>$")
_IS_NO_VALUE = (_PROPERTY == TYPE) & _VALUE.str.contains(wikibase.NO_VALUE)
_LANGUAGE = _VALUE.str.extract(r'"@([^"]*)$').str.to_lowercase().fill_null("")
_PREDICATE = r"/prop/(?:[a-z-]+/)*P[0-9]+>$"
_START_FIRST = {"P580": 0, "P585": 1}


def triples(entity: str | pl.Expr, property_: str | pl.Expr, value: str | pl.Expr) -> list[pl.Expr]:
    """The columns of triples. A string is a term."""
    ends = (pl.lit(end) if isinstance(end, str) else end for end in (entity, property_, value))
    return [end.alias(name) for end, name in zip(ends, TRIPLE, strict=True)]


def statement_nodes(raw: pl.DataFrame) -> pl.Series:
    """The statements that these triples link to, or give the value of."""
    gives_value = _PROPERTY.str.contains("/prop/statement/", literal=True)
    return pl.concat([raw.filter(_IS_LINK)["value"], raw.filter(gives_value)["entity"]])


def relevant(raw: pl.DataFrame, languages: Sequence[str]) -> pl.DataFrame:
    """Drops the bulk of a dump: references, sitelinks, most qualifiers and other languages."""
    properties = raw.select(_PROPERTY.unique())

    def is_among(pattern: str) -> pl.Expr:
        return _PROPERTY.is_in(
            properties.filter(_PROPERTY.str.contains(pattern)).to_series().implode()
        )

    owl = NAMESPACES["owl"]
    kinds = [f"<{ONTOLOGY}{name}>" for name in NOT_CANDIDATES.values()]
    unused = f"^<{ONTOLOGY}|/prop/(?:reference|statement/value-normalized|qualifier/value)"
    raw = raw.filter(
        ~is_among(unused)
        | (_VALUE == DEPRECATED)
        | (_PROPERTY == UNIT)
        | ((_PROPERTY == PRECISION) & _VALUE.str.contains(r'^"[0-8]"'))
        | ((_PROPERTY == PROPERTY_TYPE) & _VALUE.is_in(kinds)),
        ~is_among("/prop/qualifier/") | _VALUE.str.ends_with(DATE_TIME),
    )
    of_entity = _ENTITY.str.contains(wikibase.ENTITY)
    schema, skos = NAMESPACES["schema"], NAMESPACES["skos"]
    is_text = is_among(
        f"^<(?:{schema}(?:name|description|about|inLanguage|isPartOf|version|softwareVersion"
        f"|dateModified)>|{skos}(?:pref|alt)Label>|http://creativecommons.org/)"
    )
    is_text = is_text & (of_entity | _ENTITY.str.contains("/wiki/", literal=True))
    # A dump describes each of its properties in OWL, with a restriction for the wdno: class.
    of_anything = raw.filter(property=term("owl:someValuesFrom"), value=term("owl:Thing"))
    restricted = raw.filter(_VALUE.str.contains(wikibase.DIRECT), property=term("owl:onProperty"))
    restricted = restricted.join(of_anything, on="entity", how="semi")
    is_generated = _ENTITY.is_in(restricted["entity"].implode()) | _ENTITY.str.contains(_PREDICATE)
    owl_kinds = [
        term(f"owl:{kind}")
        for kind in ("Restriction", "Class", "ObjectProperty", "DatatypeProperty")
    ]
    is_owl = _VALUE.is_in(owl_kinds) | is_among(
        f"^<{owl}(?:complementOf|onProperty|someValuesFrom)>"
    )
    is_page_type = _VALUE.is_in([term("schema:Article"), term("schema:Dataset")])
    return raw.filter(
        ~is_text,
        ~(is_generated & is_owl),
        ~((_PROPERTY == TYPE) & _VALUE.str.starts_with(f"<{ONTOLOGY}")),
        ~(is_page_type & _ENTITY.str.contains("/wiki/", literal=True)),
        ~((_PROPERTY == LABEL) & of_entity) | _LANGUAGE.is_in([*languages, "mul", ""]),
        ~((term("prov:wasDerivedFrom") == _PROPERTY) & _VALUE.str.contains("/reference/")),
        ~_ENTITY.str.contains(f"^<{ONTOLOGY}|/reference/[0-9a-f]{{40}}>$"),
    )


def normalised(raw: pl.DataFrame, languages: Sequence[str]) -> pl.DataFrame:
    """`raw` is `relevant`, and holds all of each statement that it links to."""
    links = raw.filter(_IS_LINK).select(holder=_ENTITY, of=as_direct(_PROPERTY), entity=_VALUE)
    of_statement = _ENTITY.is_in(links["entity"].implode()) | _ENTITY.str.contains(
        "/entity/statement/"
    )
    deprecated = raw.filter(_PROPERTY == RANK, _VALUE == DEPRECATED)
    said = links.join(deprecated, on="entity", how="anti").join(
        raw.filter(of_statement), on="entity"
    )
    values = said.filter(
        _PROPERTY.str.contains("/prop/statement/P"), as_direct(_PROPERTY) == pl.col("of")
    )
    # A qualifier's novalue is written as the statement's own is, but names another property.
    none = said.filter(_IS_NO_VALUE, as_direct(_VALUE) == pl.col("of")).join(
        values, on="entity", how="anti"
    )

    rest = raw.filter(
        ~of_statement,
        ~_IS_LINK,
        ~_PROPERTY.str.contains("/prop/(?:statement|qualifier)/"),
        ~_PROPERTY.is_in([RANK, UNIT, PRECISION]),
    )
    is_label = (_PROPERTY == LABEL) & _ENTITY.str.contains(wikibase.ENTITY)
    labels = _best_labels(rest.filter(is_label), languages)
    facts = pl.concat(
        [
            rest.filter(~is_label),
            values.select(triples(pl.col("holder"), pl.col("of"), _VALUE)),
            none.select(triples(pl.col("holder"), TYPE, _VALUE)),
        ]
    )
    is_unknown = _PROPERTY.str.contains(wikibase.DIRECT) & _VALUE.str.contains(
        r"^_:|/\.well-known/genid/"
    )
    facts = facts.with_columns(value=pl.when(is_unknown).then(unknown_value()).otherwise(_VALUE))
    is_hint = _PROPERTY.str.contains("/prop/direct-normalized/", literal=True)
    return pl.concat(
        [
            facts.filter(~_IS_PROPERTY, ~is_hint),
            _tenures(said, values),
            _measures(raw, said, values),
            labels,
            labels.filter(_IS_PROPERTY).with_columns(as_direct(_ENTITY)),
            _not_candidates(facts, is_hint),
            *_declarations(facts.filter(_IS_PROPERTY), labels.filter(_IS_PROPERTY)),
        ]
    ).unique(maintain_order=True)


def unknown_value() -> pl.Expr:
    return wikibase.UNKNOWN + _node(_ENTITY + _PROPERTY)


def only_candidates(rows: pl.DataFrame, schema: pl.DataFrame) -> pl.DataFrame:
    """Without identifiers, media and URLs, which are most of an entity's statements."""
    declared = pl.concat([rows, schema]).filter(
        _VALUE == ANNOTATION, _ENTITY.str.contains(wikibase.DIRECT)
    )
    about = pl.when(_IS_NO_VALUE).then(as_direct(_VALUE)).otherwise(_PROPERTY)
    return rows.filter(~about.is_in(declared["entity"].implode()))


def _node(text: pl.Expr) -> pl.Expr:
    """A blank node's label, the same for the same text."""
    return text.hash().cast(pl.String)


def _best_labels(labels: pl.DataFrame, languages: Sequence[str]) -> pl.DataFrame:
    order = {language: at for at, language in enumerate(dict.fromkeys([*languages, "mul", ""]))}
    ranked = labels.sort(_LANGUAGE.replace_strict(order, default=len(order)), _VALUE)
    return ranked.unique("entity", keep="first", maintain_order=True)


def _tenures(said: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """Each value's earliest start, or else its earliest point in time, or else any other time."""
    times = said.filter(_PROPERTY.str.contains("/prop/qualifier/")).select(
        "entity",
        since=_VALUE,
        kind=_PROPERTY.str.extract(r"(P[0-9]+)>$").replace_strict(_START_FIRST, default=2),
        year=_VALUE.str.extract('^"(-?[0-9]+)').cast(pl.Int64, strict=False),
    )
    held = values.filter(
        _VALUE.str.contains(wikibase.ENTITY), ~pl.col("holder").str.contains("/entity/P")
    )
    first = held.join(times, on="entity").sort("kind", "year", "since")
    first = first.unique(["holder", "of", "value"], keep="first")
    node = wikibase.TENURE + _node(pl.col("holder") + pl.col("of") + _VALUE + pl.col("since"))
    parts = {"holder": "holder", "tenureProperty": "of", "tenureValue": "value", "since": "since"}
    return pl.concat(
        first.select(triples(node, term(f"neg:{name}"), pl.col(part)))
        for name, part in parts.items()
    )


def _measures(raw: pl.DataFrame, said: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """Each literal again, with its unit or precision as the datatype."""
    precision = f"<{wikibase.PRECISION}" + _VALUE.str.extract('^"([0-9])"') + ">"
    units = raw.filter(_PROPERTY.is_in([UNIT, PRECISION])).select(
        node=_ENTITY, unit=pl.when(_PROPERTY == UNIT).then(_VALUE).otherwise(precision)
    )
    nodes = said.filter(_PROPERTY.str.contains(VALUE_NODE)).select("entity", node=_VALUE)
    measured = values.filter(~pl.col("holder").str.contains("/entity/P"))
    measured = measured.join(nodes.join(units, on="node"), on="entity")
    literal = _VALUE.str.extract('^("[^"]*")') + "^^" + pl.col("unit").str.extract("^(<.*>)$")
    return measured.select(triples(pl.col("of"), wikibase.MEASURE, literal)).drop_nulls()


def _not_candidates(facts: pl.DataFrame, is_hint: pl.Expr) -> pl.DataFrame:
    """By a property's type or, where types are not given, by the look of its values."""
    is_url = (
        _PROPERTY.str.contains(wikibase.DIRECT)
        & _ENTITY.str.contains(wikibase.ENTITY)
        & _VALUE.str.contains("^<")
        & ~_VALUE.str.contains("/entity/", literal=True)
    )
    found = pl.concat(
        [
            facts.filter(_PROPERTY == PROPERTY_TYPE).select(term=_ENTITY),
            facts.filter(is_hint | is_url).select(term=_PROPERTY),
        ]
    )
    return found.unique().select(triples(as_direct(pl.col("term")), TYPE, ANNOTATION))


def _declarations(facts: pl.DataFrame, labels: pl.DataFrame) -> list[pl.DataFrame]:
    """Another Wikibase has other ids, so its properties are also known by Wikidata's labels."""

    def called(label: str) -> pl.DataFrame:
        return labels.filter(_VALUE.str.starts_with(f'"{label}"')).select(as_direct(_ENTITY))

    def by_id(identifier: str) -> pl.Expr:
        return _PROPERTY.str.ends_with(f"/{identifier}>")

    own = as_direct(_ENTITY)
    found = [
        facts.filter(
            by_id(identifier) | _PROPERTY.is_in(called(label)["entity"].implode()),
            _VALUE.str.contains("/entity/P"),
        ).select(triples(own, rule, as_direct(_VALUE)))
        for identifier, (label, rule) in RELATIONS.items()
    ]
    for identifier, value in SYMMETRY.items():
        said = facts.filter(by_id(identifier), _VALUE.str.ends_with(f"/{value}>"))
        found.append(said.select(triples(own, TYPE, rules.SYMMETRIC)))
    for identifier, label in wikibase.CHAINS.items():
        chain = wikibase.direct(wikibase.WIKIDATA, identifier)
        found.append(
            called(label)
            .filter(chain != _ENTITY)
            .select(triples(_ENTITY, rules.SUBPROPERTY, chain))
        )
    in_owl = _PROPERTY.is_in([rules.SUBPROPERTY, rules.INVERSE, rules.EQUIVALENT]) | (
        _VALUE == rules.SYMMETRIC
    )
    return [*found, facts.filter(in_owl).select(triples(own, _PROPERTY, as_direct(_VALUE)))]
