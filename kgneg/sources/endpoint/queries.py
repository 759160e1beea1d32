"""The queries that fetch triples from an endpoint. They are plain SPARQL 1.1, with full IRIs."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import polars as pl

from kgneg.graph import ontology, rules, wikibase
from kgneg.graph.iris import is_iri
from kgneg.graph.memory import TRIPLE
from kgneg.graph.namespaces import term
from kgneg.graph.ontology import AXIOMS, BUILT_IN, CHARACTERISTICS, WIDER
from kgneg.sources.endpoint.answers import Endpoint
from kgneg.sources.wikibase import statements
from kgneg.sources.wikibase.buffer import NO_TRIPLES
from kgneg.sources.wikibase.excerpt import NAMING
from kgneg.sources.wikibase.statements import LABEL, RANK

_TERMS_A_BATCH, _ROWS_A_BATCH = 3_000, 60_000
TEXTS = (
    *NAMING,
    *map(
        term,
        ("skos:altLabel", "schema:description", "rdfs:comment", "dct:description", "neg:label"),
    ),
)
_TRIPLE, _DIRECT_CLAIM = "?entity ?property ?value", f"<{wikibase.ONTOLOGY}directClaim>"
_OF_STATEMENT = (
    f"{_TRIPLE} FILTER (?property IN ({RANK}, {rules.TYPE}) && "
    f'(?value = {statements.DEPRECATED} || CONTAINS(STR(?value), "/prop/novalue/")) || '
    'REGEX(STR(?property), "/prop/statement/(value/)?P") || '
    f"isLiteral(?value) && DATATYPE(?value) = {term('xsd:dateTime')})"
)
_OF_VALUE = (
    f'{_TRIPLE} FILTER (CONTAINS(STR(?part), "{statements.VALUE_NODE}")) '
    f"FILTER (?property = {statements.UNIT} || "
    f"?property = {statements.PRECISION} && ?value < {wikibase.YEAR_PRECISION})"
)
_ABOUT_PROPERTIES = (
    *(rules.SUBPROPERTY, rules.INVERSE, rules.EQUIVALENT, wikibase.MEASURE),
    *map(term, ("rdfs:domain", "rdfs:range")),
)
_NEED_BLANK_NODES = ontology.terms("""owl:onProperty owl:unionOf owl:disjointUnionOf
    owl:intersectionOf owl:oneOf owl:propertyChainAxiom owl:hasKey""")
_BLANK_AXIOMS = (
    f"VALUES ?property {{ {' '.join(sorted(AXIOMS))} }} {_TRIPLE} "
    "FILTER (isBlank(?entity) || isBlank(?value))"
)
BUILT_INTO_SERVERS = (
    "^(bif:|http://(www.openlinksw.com/|localuriqaserver/|www.w[23].org/(ns|1999|200[0-2])/))"
)
"""Virtuoso's own resources, and the vocabularies that it comes with."""


def values(variable: str, terms: Iterable[str]) -> str:
    return f"VALUES ?{variable} {{ {' '.join(terms)} }}"


def union(patterns: Iterable[str]) -> str:
    return "{ " + " } UNION { ".join(patterns) + " }"


def holding(subject: str, property_: str, value: str) -> str:
    """In a Wikibase, `wdt:` hides the statements that a preferred one outranks."""
    links, parts = (wikibase.forms([property_], form) for form in ("prop", "prop/statement"))
    in_full = [
        f"{subject} {link} [ {part} {value} ]" for link, part in zip(links, parts, strict=True)
    ]
    return union([f"{subject} {property_} {value}", *in_full])


class RemoteKnowledgeBase:
    """An endpoint as `excerpt.KnowledgeBase`."""

    def __init__(self, endpoint: Endpoint, languages: Sequence[str], base: str) -> None:
        self.endpoint, self._languages, self._base = endpoint, languages, base
        self._rows_an_entity = 30.0

    @property
    def has_all_ranks(self) -> bool:
        """Whether it has a Wikibase's full statements, and not only `wdt:` triples."""
        return RANK not in self._unused

    @property
    def _unused(self) -> set[str]:
        return self._survey[1]

    def around(
        self, terms: pl.Series, outgoing: Collection[str] | None, incoming: Collection[str] = ()
    ) -> pl.DataFrame:
        incoming = [each for each in incoming if each not in self._unused]
        if outgoing is not None:
            outgoing = [each for each in outgoing if each not in self._unused]
            if not outgoing and not incoming:
                return NO_TRIPLES

        def pattern(batch: Sequence[str]) -> str:
            return _triples_of([*self._outgoing(batch, outgoing), *_incoming(batch, incoming)])

        asked = [each for each in terms if is_iri(each)]
        size = _TERMS_A_BATCH if outgoing is not None else int(_ROWS_A_BATCH / self._rows_an_entity)
        found = self.endpoint.in_batches(pattern, asked, min(max(size, 1), _TERMS_A_BATCH))
        if outgoing is None and asked:
            self._rows_an_entity = max(sum(rows.height for rows in found) / len(asked), 1)
        return self._normalised(found)

    def pointing_to(self, terms: pl.Series, properties: Collection[str]) -> pl.DataFrame:
        """A blank node stands for the subjects, of which a country may have millions."""

        def pattern(batch: Sequence[str]) -> str:
            incoming = f"{values('value', batch)} {_TRIPLE} {_among('property', properties)}"
            return f"{{ SELECT DISTINCT ?property ?value {{ {incoming} }} }}"

        found = self.endpoint.in_batches(pattern, list(filter(is_iri, terms)), _TERMS_A_BATCH)
        some = "_:some" + pl.col("property").hash().cast(pl.String)
        return self._normalised([rows.with_columns(entity=some) for rows in found if rows.height])

    def declarations(self) -> pl.DataFrame:
        schema = self._survey[0]
        if not self.has_all_ranks and not self._unused.issuperset(_NEED_BLANK_NODES):
            # In one query, since a blank node means nothing outside its answer.
            blank = self.endpoint.select(_triples_of([_BLANK_AXIOMS]))
            schema = pl.concat([schema, self._normalised([blank])])
        return schema.filter(
            ~pl.col("entity").str.strip_prefix("<").str.contains(BUILT_INTO_SERVERS)
        )

    @cached_property
    def _survey(self) -> tuple[pl.DataFrame, set[str]]:
        """The declarations, and the properties that the KB does not use and need not be asked."""

        def said(property_: str, value: str = "?value") -> str:
            bound = "" if value == "?value" else f"BIND ({value} AS ?value)"
            return f"?entity {property_} {value} BIND ({property_} AS ?property) {bound}"

        base, named = self._base, statements.RELATIONS.values()
        known_labels = [*wikibase.CHAINS.values(), *(label for label, _ in named)]
        patterns = [
            f"{values('property', _ABOUT_PROPERTIES)} {_TRIPLE}",
            *(said(rules.TYPE, kind) for kind in (*CHARACTERISTICS, statements.ANNOTATION)),
            *(said(wikibase.direct(base, each)) for each in statements.RELATIONS),
            *(
                said(wikibase.direct(base, p), f"<{base}entity/{v}>")
                for p, v in statements.SYMMETRY.items()
            ),
            *(said(LABEL, f'"{label}"@en') for label in known_labels),
            *(
                f'?relation {LABEL} "{label}"@en ; {_DIRECT_CLAIM} ?property . {_TRIPLE}'
                for label, _ in named
            ),
        ]
        chains = [wikibase.direct(base, each) for each in wikibase.CHAINS]
        rare = {RANK, rules.MAY_MEAN, *rules.CLASS_LINKS, *WIDER, *_NEED_BLANK_NODES}
        probes = {each: [each] for each in sorted(rare.union(*(rule[::2] for rule in BUILT_IN)))}
        probes |= {each: [each, *wikibase.forms([each], "prop")] for each in chains}
        patterns += [
            f"{{ SELECT ?example {{ ?example {form} [] }} LIMIT 1 }} BIND ({name} AS ?property)"
            for name, forms in probes.items()
            for form in forms
        ]
        answers = self.endpoint.in_batches(_triples_of, patterns, len(patterns))
        used = {name for rows in answers if rows.height for name in rows["property"]}
        return self._normalised(answers), probes.keys() - used

    def _outgoing(self, batch: Sequence[str], properties: Collection[str] | None) -> list[str]:
        own = f"{values('entity', batch)} {_TRIPLE}"
        linked = f"{values('holder', batch)} ?holder ?link ?entity ."
        if properties is None:
            of_value = (
                f"{values('holder', batch)} ?holder ?link ?statement . "
                f"?statement {RANK} ?rank ; ?part ?entity ."
            )
            direct = f"{own} FILTER (?property NOT IN ({', '.join(TEXTS)}))"
            in_full = f"{linked} ?entity {RANK} ?rank . {_OF_STATEMENT}"
            return [direct, in_full, f"{of_value} {_OF_VALUE}"] if self.has_all_ranks else [direct]
        links = wikibase.forms(list(properties), "prop")
        tags = (f'"{each}"' for each in (*self._languages, "mul", ""))
        # Other KBs fall back on a label in any language. A Wikibase has hundreds.
        in_language = (
            f"FILTER (!isLiteral(?value) || LCASE(LANG(?value)) IN ({', '.join(tags)}) "
            f'|| !REGEX(STR(?entity), "/entity/[QPLM][0-9]"))'
        )
        patterns = [f"{own} {_among('property', [*properties, *links])} {in_language}"]
        patterns += [f"{linked} {_OF_STATEMENT} {_among('link', links)}"] * bool(links)
        return patterns if properties else []

    def _normalised(self, answers: list[pl.DataFrame]) -> pl.DataFrame:
        raw = pl.concat(
            [NO_TRIPLES, *(rows for rows in answers if rows.height)], how="diagonal"
        ).select(TRIPLE)
        raw = statements.relevant(raw.drop_nulls().unique().sort(TRIPLE), self._languages)
        return statements.normalised(raw, self._languages)


def _incoming(batch: Sequence[str], properties: Collection[str]) -> list[str]:
    if not properties:
        return []
    patterns = [f"{values('value', batch)} {_TRIPLE} {_among('property', properties)}"]
    if parts := wikibase.forms(list(properties), "prop/statement"):
        targets, among = values("target", batch), _among("part", parts)
        patterns.append(f"{targets} ?entity ?part ?target . {_OF_STATEMENT} {among}")
        patterns.append(f"{targets} ?value ?part ?target . {_TRIPLE} {among}")
    return patterns


def _among(variable: str, terms: Iterable[str]) -> str:
    return f"FILTER (?{variable} IN ({', '.join(terms)}))"


def _triples_of(patterns: Sequence[str]) -> str:
    return f"{{ SELECT ?entity ?property ?value {{ {union(patterns)} }} }}"
