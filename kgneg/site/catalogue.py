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
from kgneg.graph.wikibase import BEST_RANK_PROPERTY, TENURE, UNKNOWN
from kgneg.inference.salience import ranges
from kgneg.inference.statements import NONE
from kgneg.outputs.publication import CLAIM, TERMS
from kgneg.store.tables import Tables
from kgneg.text.wording import sentences

Row: TypeAlias = dict[str, Any]
BOOKKEEPING = [
    term(name)
    for name in ("rdfs:label", "atomic:layout", "neg:mayMean", "neg:noValue", "neg:measure")
]
"""Properties that say how to call or read other facts."""


class DisplayTerm(NamedTuple):
    number: int
    text: str
    iri: str | None
    """None for a literal or a blank node, which has no page."""


class Catalogue:
    def __init__(self, tables: Tables) -> None:
        self.published, self.base = tables.current, tables.found.minter.base
        self.prefixes = prefixes_under(self.base)
        is_wrong = pl.col("is_true") | (pl.col("verdict") == "refuted")
        self.withdrawn = tables.found.negations.filter(is_wrong)["id"]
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
            ~pl.col("property").is_in(BOOKKEEPING),
            pl.col("value") != BEST_RANK_PROPERTY,
            ~pl.col("entity").str.starts_with(TENURE),
        )
        triples = Triples(*map(self.numbers, facts))
        self.stated = triples[arrays.order(triples.entity, triples.property, triples.value)]
        self.facts_by_entity, self.facts_by_property, self.facts_by_value = (
            self._index(column) for column in vars(self.stated).values()
        )
        has_iri = self.terms["iri"].is_not_null().to_numpy()
        self.entities = np.flatnonzero(self.facts_by_entity.sizes * has_iri)
        no_values = tables.facts.filter(property=term("neg:noValue"))
        self.no_values = dict(zip(*map(self.numbers, no_values["entity", "value"]), strict=True))
        """The value that means "no", for each property of yes and no."""

        self.groups = self.published.groups.with_row_index("number")
        self.negations = self._negations()
        self.distinct = self.negations.filter("is_latest")
        """Each entity's statement once, as the latest run has it."""
        self.negations_of = self._index(self.distinct["entity"].to_numpy())
        self.statements = self._statements()
        claim = ["entity", *CLAIM]
        self.gaps = (
            self._numbered(tables.open_gaps.unique(claim, keep="last"))
            .join(self.distinct, on=claim, how="anti")
            .sort("confidence", *claim)
        )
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
        numbers = terms.cast(self._numbering, strict=False).to_physical()
        return numbers.cast(pl.Int64).fill_null(NONE).to_numpy()

    def of_every_run(self, entity: DisplayTerm) -> list[Row]:
        """The `id` and `run` of the entity's negations."""
        start, stop = self.negations["entity"].search_sorted(
            pl.Series([0, 1]) + entity.number, "left"
        )
        return self.negations[start:stop]["id", "run"].to_dicts()

    def is_range(self, claim: Row) -> bool:
        value = claim["value"]
        return bool(value and self.terms["term"][value.number].endswith(ranges.DATATYPE))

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
        return claims.with_columns(
            *(texts.gather(claims[name]).alias(name) for name in TERMS if name in claims),
            is_flag=pl.col("property").is_in(list(map(int, self.no_values))),
        )

    def _negations(self) -> pl.DataFrame:
        """In order of entity, then the latest run first, then rank."""
        groups = self.groups.select("group", group_number="number", group_label="label")
        ages = {run.id: age for age, run in enumerate(reversed(self.published.runs))}
        rows = self._numbered(self.published.merged().negations).join(groups, on="group")
        rows = rows.sort("entity", pl.col("run").replace_strict(ages, default=0), "rank")
        words = self._with_labels(rows).with_columns(group="group_label")
        statement = pl.col("id").str.tail(16)  # the part of an id that names the statement
        return rows.with_row_index("row").with_columns(
            sentences.sentences(words),
            sentences.contrasts(words),
            self._wording(rows),
            statement=statement,
            is_latest=pl.struct("entity", statement).is_first_distinct(),
        )

    def _wording(self, claims: pl.DataFrame) -> pl.Series:
        """The words `before` each claim's value, the `value`, and those `after`."""
        return sentences.claim_parts(self._with_labels(claims)).to_struct("wording")

    def _statements(self) -> pl.DataFrame:
        """Each negated statement with its `rows` of negations, the commonest first."""
        best_first = self.distinct.sort(-pl.col("frequency"), -pl.col("confidence"), "row")
        statements = (
            best_first.group_by("statement")
            .agg(pl.first(*CLAIM, "run", "wording"), rows="row", count=pl.len().cast(pl.Int64))
            .sort(-pl.col("count"), "property", "value", "statement")
            .with_columns(claim=pl.concat_str(pl.col("wording").struct.unnest()))
        )
        # "Did not receive" does not name its property, "award", by which people may filter.
        words = pl.concat_str("claim", "property", separator=" ")
        return statements.with_columns(self._with_labels(statements).select(words=words))
