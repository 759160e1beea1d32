"""`--as owl`: negations as axioms of OWL 2 DL.

    grounded      a negative property assertion, or for rdf:type the complement of the class
    universal     at most 0 values
    conditional   at most 0 values of a class

OWL 2 DL asks that every name is declared, that a property takes either literals or individuals,
and that RDF's and OWL's own terms are not put to other uses. See the structural specification,
sections 5.8.1 and 11: https://www.w3.org/TR/owl2-syntax/
"""

import polars as pl

from kgneg.graph.namespaces import NAMESPACES, term
from kgneg.graph.rules import PropertyRules
from kgneg.outputs.blocks import Block, Name
from kgneg.outputs.models.base import (
    IS_CONDITIONAL,
    IS_GROUNDED,
    IS_LITERAL,
    IS_UNIVERSAL,
    Limit,
    SourceTriples,
    blank_node,
)
from kgneg.outputs.publication import TERMS, Publication

_TYPE = term("rdf:type")
_RESERVED = "^<(?:" + "|".join(NAMESPACES[each] for each in ("rdf", "rdfs", "owl", "xsd")) + ")"
_LEXICAL_FORMS = {
    r"\w*[iI]nteger|(?:unsigned)?(?i:long|int|short|byte)": "[-+]?[0-9]+",
    "decimal|double|float": "[-+]?(?:[.0-9]+(?:[eE][-+]?[0-9]+)?|INF|NaN)",
    "boolean": "true|false|0|1",
    "dateTime(?:Stamp)?": "[-0-9]+T[-+.:0-9Z]+",
    r"\w*(?:[sS]tring|Name|Binary)|token|language|NMTOKEN|anyURI": ".*",
}
"""The datatypes that OWL 2 has. It lacks xsd:date and xsd:gYear, among others."""
_OWL_LITERAL = r'"(?:@[-\w]+)?$' + "".join(
    rf'|^"(?:{form})"\^\^<{NAMESPACES["xsd"]}(?:{names})>$'
    for names, form in _LEXICAL_FORMS.items()
)
_ZERO = pl.lit(f'"0"^^{term("xsd:nonNegativeInteger")}')
_PROPERTY, _VALUE = pl.col("property"), pl.col("value")
_LAST_STEP = pl.coalesce("condition", "property")
"""The property that takes the negation's value."""
_VALUE_IS_CLASS = _LAST_STEP == _TYPE


def limits(rows: pl.DataFrame, source: SourceTriples) -> list[Limit]:
    data = _data_properties(source.everything)
    terms = (pl.col(name).replace(_TYPE, None) for name in TERMS)
    is_reserved = pl.any_horizontal(each.str.contains(_RESERVED).fill_null(False) for each in terms)
    is_typed_well = IS_UNIVERSAL | (_LAST_STEP.is_in(data) == IS_LITERAL)
    return [
        Limit(
            ~is_reserved & (IS_GROUNDED | (_PROPERTY != _TYPE)),
            "OWL 2 DL allows no restriction on rdf:type, or on other terms of RDF and OWL",
        ),
        Limit(
            is_typed_well & ~(IS_CONDITIONAL & _PROPERTY.is_in(data)),
            "in OWL 2 DL a property takes either literals or IRIs, and these have the rarer kind",
        ),
        Limit(
            ~IS_LITERAL | _VALUE.str.contains(_OWL_LITERAL),
            "OWL 2 DL lacks the datatype of their values, or those do not fit it",
        ),
    ]


def blocks(published: Publication, source: SourceTriples) -> list[Block]:
    rows, restriction = published.negations, Name(("owl:Restriction",))
    is_assertion, negated = IS_GROUNDED & ~_VALUE_IS_CLASS, blank_node("not")
    such = (
        pl.when(IS_UNIVERSAL).then(pl.lit(term("owl:Thing")))
        .when(_VALUE_IS_CLASS).then(_VALUE)
        .otherwise(blank_node("such"))
    )  # fmt: skip
    can_count = ~_PROPERTY.is_in(_composite_properties(source.everything))
    ontology = pl.DataFrame({"term": "_:ontology"})
    return [
        Block(ontology, pl.col("term"), [("rdf:type", Name(("owl:Ontology",)))]),
        *declarations(rows, source),
        Block(
            rows.filter(is_assertion),
            negated,
            [
                ("rdf:type", Name(("owl:NegativePropertyAssertion",))),
                ("owl:sourceIndividual", pl.col("entity")),
                ("owl:assertionProperty", _PROPERTY),
                ("owl:targetIndividual", pl.when(~IS_LITERAL).then(_VALUE)),
                ("owl:targetValue", pl.when(IS_LITERAL).then(_VALUE)),
            ],
        ),
        Block(rows.filter(~is_assertion), pl.col("entity"), [("rdf:type", negated)]),
        Block(
            rows.filter(IS_GROUNDED & _VALUE_IS_CLASS),
            negated,
            [("rdf:type", Name(("owl:Class",))), ("owl:complementOf", _VALUE)],
        ),
        Block(
            rows.filter(~IS_GROUNDED),
            negated,
            [
                ("rdf:type", restriction),
                ("owl:onProperty", _PROPERTY),
                ("owl:maxCardinality", pl.when(can_count, IS_UNIVERSAL).then(_ZERO)),
                ("owl:maxQualifiedCardinality", pl.when(can_count, IS_CONDITIONAL).then(_ZERO)),
                ("owl:onClass", pl.when(can_count, IS_CONDITIONAL).then(such)),
                ("owl:allValuesFrom", pl.when(~can_count).then(blank_node("other"))),
            ],
        ),
        Block(
            rows.filter(~IS_GROUNDED, ~can_count),
            blank_node("other"),
            [("rdf:type", Name(("owl:Class",))), ("owl:complementOf", such)],
        ),
        Block(
            rows.filter(IS_CONDITIONAL & ~_VALUE_IS_CLASS),
            blank_node("such"),
            [("rdf:type", restriction), ("owl:onProperty", _LAST_STEP), ("owl:hasValue", _VALUE)],
        ),
    ]


def declarations(rows: pl.DataFrame, source: SourceTriples) -> list[Block]:
    """Of the names in negations or, with an empty `condition`, in facts."""
    annotations = _declared(source.everything, "owl:AnnotationProperty")
    is_data = pl.col("term").is_in(_data_properties(source.everything))
    properties = pl.concat([rows["property"], rows["condition"]]).to_frame("term").unique()
    properties = properties.filter(~pl.col("term").is_in(annotations))
    declared = {
        "owl:ObjectProperty": properties.filter(~is_data)["term"],
        "owl:DatatypeProperty": properties.filter(is_data)["term"],
        "owl:Class": rows.filter(_VALUE_IS_CLASS)["value"],
    }
    if "kind" in rows.columns:  # the subject of a fact may be a class or a property
        individuals = [rows["entity"], rows.filter(~_VALUE_IS_CLASS)["value"]]
        declared["owl:NamedIndividual"] = pl.concat(individuals)
    is_name = pl.col("term").str.contains("^<[^<]") & ~pl.col("term").str.contains(_RESERVED)
    return [
        Block(
            terms.unique().sort().to_frame("term").filter(is_name),
            pl.col("term"),
            [("rdf:type", Name((kind,)))],
        )
        for kind, terms in declared.items()
    ]


def _data_properties(triples: pl.DataFrame) -> list[str]:
    """Those that the source declares as such, and others whose values are mostly literals."""
    shares = triples.filter(_PROPERTY != _TYPE).group_by("property").agg(IS_LITERAL.mean())
    by_use = set(shares.filter(_VALUE > 0.5)["property"])
    by_use -= set(_declared(triples, "owl:ObjectProperty"))
    return [*by_use, *_declared(triples, "owl:DatatypeProperty")]


def _composite_properties(triples: pl.DataFrame) -> list[str]:
    """Those that a transitive property or a chain implies. OWL 2 DL may not count their values."""
    chains = triples.filter(property=term("owl:propertyChainAxiom"))["entity"]
    composite = {*chains, *_declared(triples, "owl:TransitiveProperty")}
    rules = PropertyRules(triples)
    implied = (p for p in rules.implied if any(q in composite for q, _ in rules.sources([p])))
    return [*composite, *implied]


def _declared(triples: pl.DataFrame, kind: str) -> list[str]:
    return triples.filter(property=_TYPE, value=term(kind))["entity"].to_list()
