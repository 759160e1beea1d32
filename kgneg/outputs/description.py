"""Negations in the `neg:` vocabulary, described once for every RDF syntax."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgneg.graph.iris import Minter, string_literal
from kgneg.graph.provenance import Run
from kgneg.graph.terms import Terms
from kgneg.outputs.tabular import rounded
from kgneg.version import __version__


@dataclass(frozen=True)
class Name:
    """A term of a known vocabulary, or one of several that `choice` picks by position."""

    prefixed: tuple[str, ...]
    choice: pl.Expr | None = None


@dataclass(frozen=True)
class Number:
    text: pl.Expr
    datatype: str


Object = pl.Expr | Name | Number
"""An expression gives N-Triples terms. Where it is null, there is no triple."""


@dataclass(frozen=True)
class Block:
    """One subject for each row."""

    rows: pl.DataFrame
    subject: pl.Expr
    triples: list[tuple[str, Object]]


@dataclass(frozen=True)
class Publication:
    rows: pl.DataFrame
    """The ranked columns, with `kind` and the terms as numbers, and each row's `group`."""
    groups: pl.DataFrame
    """Each group's `peers` and `label`."""
    nodes: Terms
    properties: Terms
    run: Run
    minter: Minter

    @property
    def run_term(self) -> pl.Expr:
        return self.minter.term("run", pl.lit(self.run.id))


def blocks(published: Publication) -> Iterator[Block]:
    yield from _provenance(published)
    group = published.minter.term("group", pl.format(f"{published.run.id}-{{}}", "group"))
    yield _negations(published, group)
    yield Block(
        published.groups.with_row_index("group"),
        group,
        [
            ("rdf:type", Name(("neg:PeerGroup",))),
            ("rdfs:label", string_literal(pl.col("label"))),
            ("neg:size", _integer("peers")),
        ],
    )
    rows = published.rows
    for terms, columns in (
        (published.properties, ("property", "condition")),
        (published.nodes, ("entity", "value")),
    ):
        used = pl.concat([rows[column].unique() for column in columns]).drop_nulls().unique().sort()
        labels = terms.table[used].select("term", terms.label_literal).drop_nulls()
        yield Block(labels, pl.col("term"), [("rdfs:label", pl.col("label"))])


def _negations(published: Publication, group: pl.Expr) -> Block:
    rows, nodes, properties = rounded(published.rows), published.nodes, published.properties
    named = rows.with_columns(
        *(nodes.table["term"].gather(rows[name]).alias(name) for name in ("entity", "value")),
        *(properties.table["term"].gather(rows[n]).alias(n) for n in ("property", "condition")),
        *(_decimals(rows[name]) for name in ("frequency", "confidence")),
    )
    # An IRI depends on what is negated and by which method, so it survives edits to the source.
    statement = pl.concat_str("property", "condition", "value", separator=" ", ignore_nulls=True)
    named = named.with_columns(
        of_entity=_digests(rows["entity"], named, pl.col("entity"), published.run.method_id),
        of_statement=_digests(rows["statement"], named, statement, ""),
    )
    kinds = ("neg:GroundedNegation", "neg:UniversalNegation", "neg:ConditionalNegation")
    is_conditional = pl.col("condition").is_not_null()
    return Block(
        named,
        published.minter.term("negation", pl.col("of_entity") + pl.col("of_statement")),
        [
            ("rdf:type", Name(kinds, pl.col("kind"))),
            ("neg:subject", pl.col("entity")),
            ("neg:property", pl.col("property")),
            ("neg:object", pl.when(~is_conditional).then("value")),
            ("neg:conditionProperty", pl.col("condition")),
            ("neg:conditionValue", pl.when(is_conditional).then("value")),
            ("neg:rank", _integer("rank")),
            ("neg:frequency", Number(pl.col("frequency"), "xsd:decimal")),
            ("neg:support", _integer("support")),
            ("neg:peerCount", _integer("peers")),
            ("neg:confidence", Number(pl.col("confidence"), "xsd:decimal")),
            ("neg:peerGroup", group),
            ("prov:wasGeneratedBy", published.run_term),
        ],
    )


def _provenance(published: Publication) -> Iterator[Block]:
    run, source = published.run, published.minter.term("source", pl.col("sha256"))
    sources = pl.DataFrame([{"name": each.name, "sha256": each.sha256} for each in run.origins])
    yield Block(
        sources.head(1),
        published.run_term,
        [
            ("rdf:type", Name(("neg:Run",))),
            ("rdf:type", Name(("prov:Activity",))),
            ("neg:version", string_literal(pl.lit(__version__))),
            ("neg:settings", string_literal(pl.lit(run.settings))),
            *(("prov:used", published.minter.term("source", pl.lit(s))) for s in sources["sha256"]),
        ],
    )
    yield Block(
        sources,
        source,
        [
            ("rdf:type", Name(("prov:Entity",))),
            ("rdfs:label", string_literal(pl.col("name"))),
            ("neg:sha256", string_literal(pl.col("sha256"))),
        ],
    )


def _integer(column: str) -> Number:
    return Number(pl.col(column).cast(pl.String), "xsd:integer")


def _decimals(numbers: pl.Series) -> pl.Series:
    """An xsd:decimal has no exponent."""
    distinct = numbers.unique()
    texts = [np.format_float_positional(number, trim="0") for number in distinct]
    return numbers.replace_strict(
        distinct, pl.Series(texts, dtype=pl.String), return_dtype=pl.String
    )


def _digests(keys: pl.Series, rows: pl.DataFrame, text: pl.Expr, salt: str) -> pl.Series:
    """A digest of each row's text, computed once for each key."""
    first = keys.arg_unique()
    texts = rows[first].select((salt + text).cast(pl.Binary)).to_series().to_list()
    digests = [hashlib.blake2b(each, digest_size=8).hexdigest() for each in texts]
    return keys.replace_strict(
        keys[first], pl.Series(digests, dtype=pl.String), return_dtype=pl.String
    )
