"""A store's terms, facts and negations, with integer ids and indexes for the pages."""

from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.arrays import Ints, Sets
from kgneg.graph.facts import Facts, Triples
from kgneg.graph.namespaces import prefixes_under, shortened, term
from kgneg.graph.terms import IS_MADE_FROM_NAME, Terms
from kgneg.graph.wikibase import TENURE, UNKNOWN
from kgneg.inference.statements import NONE
from kgneg.outputs.publication import CLAIM, TERMS
from kgneg.store.tables import Tables
from kgneg.text.wording import sentences

Row: TypeAlias = dict[str, Any]


class DisplayTerm(NamedTuple):
    number: int
    text: str
    iri: str | None
    """None for a literal or a blank node, which has no page."""


class Catalogue:
    def __init__(self, tables: Tables) -> None:
        self.published, self.base = tables.current, tables.found.minter.base
        self.prefixes = prefixes_under(self.base)
        self.withdrawn = tables.found.negations.filter("is_true")["id"]
        table = tables.found.terms.sort(pl.coalesce("label", "name"), "term").with_row_index(
            "number"
        )
        is_iri = pl.col("term").str.contains("^<[^<]")
        self.terms = table.with_columns(
            iri=pl.when(is_iri).then(pl.col("term").str.strip_chars("<>")),
            text=pl.coalesce("label", "name"),
            is_made=IS_MADE_FROM_NAME,
        )
        self._iris, self._texts = self.terms["iri"].to_list(), self.terms["text"].to_list()
        self.thing = cache(self._thing)
        self.number_of = {iri: number for number, iri in enumerate(self._iris) if iri}
        self._numbering = pl.Enum(self.terms["term"])

        facts = tables.facts.filter(
            ~pl.col("property").is_in([term("rdfs:label"), term("atomic:layout")]),
            ~pl.col("entity").str.starts_with(TENURE),
        )
        triples = Triples(*map(self.numbers, facts))
        self.stated = triples[arrays.order(triples.entity, triples.property, triples.value)]
        self.facts_by_entity, self.facts_by_property, self.facts_by_value = (
            self._index(column) for column in vars(self.stated).values()
        )
        self.entities = np.flatnonzero(self.facts_by_entity.sizes)

        self.groups = self.published.groups.with_row_index("number")
        self.negations = self._negations()
        self.negations_of = self._index(self.negations["entity"].to_numpy())
        self.statements = self._statements()
        self.gaps = self._numbered(
            tables.gaps.filter(~pl.col("is_true")).unique(["entity", *CLAIM], keep="last")
        ).sort("entity", "confidence", "property", "value")
        self.gaps_of = self._index(self.gaps["entity"].to_numpy())

    def _thing(self, number: int) -> DisplayTerm:
        iri, text = self._iris[number], self._texts[number]
        if text.startswith("_:"):
            text = "an unknown value" if text.startswith(UNKNOWN) else "an unnamed value"
        elif text == iri:
            text = shortened(text, self.prefixes).strip("<>")
        return DisplayTerm(number, text, iri)

    def things(self, numbers: Ints) -> list[DisplayTerm]:
        return list(map(self.thing, numbers.tolist()))

    def rows(self, frame: pl.DataFrame) -> list[Row]:
        """Negations, statements or gaps as dictionaries, with a `DisplayTerm` for each id."""
        return [
            row | {n: None if row[n] == NONE else self.thing(row[n]) for n in TERMS if n in row}
            for row in frame.iter_rows(named=True)
        ]

    def numbers(self, terms: pl.Series) -> Ints:
        return terms.cast(self._numbering).to_physical().cast(pl.Int64).fill_null(NONE).to_numpy()

    def as_facts(self) -> Facts:
        terms, none = Terms(self.terms.drop("number"), self.prefixes), self.stated[np.arange(0)]
        return Facts(terms, terms, self.stated, self.stated, none, self.entities, none)

    def _index(self, column: Ints) -> Sets:
        """For each term, the rows of the column that hold it."""
        return Sets.of(column, np.arange(len(column)), self.terms.height, len(column))

    def _numbered(self, claims: pl.DataFrame) -> pl.DataFrame:
        return claims.with_columns(**{name: self.numbers(claims[name]) for name in TERMS})

    def _with_labels(self, claims: pl.DataFrame) -> pl.DataFrame:
        texts = self.terms["text"].clone().extend_constant(None, 1)  # NONE takes the last
        return claims.with_columns(texts.gather(claims[n]).alias(n) for n in TERMS if n in claims)

    def _negations(self) -> pl.DataFrame:
        """In order of entity, then the latest run first, then rank."""
        groups = self.groups.select("group", group_number="number", group_label="label")
        ages = {run.id: age for age, run in enumerate(reversed(self.published.runs))}
        rows = self._numbered(self.published.merged().negations).join(groups, on="group")
        rows = rows.sort("entity", pl.col("run").replace_strict(ages, default=0), "rank")
        words = self._with_labels(rows).with_columns(group="group_label")
        return rows.with_row_index("row").with_columns(
            sentences.sentences(words),
            statement=pl.col("id").str.tail(16),  # the part of an id that names the statement
        )

    def _statements(self) -> pl.DataFrame:
        """Each negated statement with its `rows` of negations, the commonest first."""
        best_first = self.negations.select(
            "row", "entity", "statement", *CLAIM, "frequency", "confidence"
        ).sort(-pl.col("frequency"), -pl.col("confidence"), "row")
        statements = (
            best_first.unique(["entity", "statement"], keep="first", maintain_order=True)
            .group_by("statement")
            .agg(pl.first(*CLAIM), rows="row", count=pl.len().cast(pl.Int64))
            .sort(-pl.col("count"), "property", "value", "statement")
        )
        return statements.with_columns(sentences.claims(self._with_labels(statements)))
