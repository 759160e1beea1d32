"""Negations in the `neg:` vocabulary, described once for every RDF syntax."""

from collections.abc import Iterator
from typing import get_args

import polars as pl

from kgneg.graph.iris import string_literal
from kgneg.graph.namespaces import term
from kgneg.options import Kind
from kgneg.outputs.blocks import Block, Name, Number, decimals, integer
from kgneg.outputs.publication import Publication
from kgneg.outputs.tabular import rounded

KIND = pl.Enum(get_args(Kind))
CLASSES = ("neg:GroundedNegation", "neg:UniversalNegation", "neg:ConditionalNegation")
_TRUE = pl.lit(f'"true"^^{term("xsd:boolean")}')


def blocks(published: Publication) -> list[Block]:
    """The runs with their negations and groups, and a label for each term that they use."""
    return [*unlabelled(published), labels(published.mentioned(), "rdfs:label")]


def unlabelled(published: Publication) -> list[Block]:
    return [*provenance(published), _negations(published), *_groups(published)]


def of_runs(published: Publication) -> list[Block]:
    """All that belongs to one run alone. Runs may share their sources."""
    return [*_runs(published), _negations(published), *_groups(published)]


def labels(terms: pl.DataFrame, predicate: str) -> Block:
    rows = terms.select("term", "literal").drop_nulls()
    return Block(rows, pl.col("term"), [(predicate, pl.col("literal"))])


def _negations(published: Publication) -> Block:
    rows, mint = rounded(published.negations), published.minter.term
    is_conditional = pl.col("condition").is_not_null()
    is_confirmed = pl.col("verdict") == "confirmed"
    date = pl.format(f'"{{}}"^^{term("xsd:date")}', pl.col("reviewed").str.head(10))
    confirmation: list[tuple[str, pl.Expr]] = [
        ("neg:confirmed", pl.when(is_confirmed).then(_TRUE)),
        ("neg:confirmedOn", pl.when(is_confirmed).then(date)),
    ]
    return Block(
        rows.with_columns(map(decimals, rows["frequency", "confidence", "salience"])),
        mint("negation", pl.col("id")),
        [
            ("rdf:type", Name(CLASSES, pl.col("kind").to_physical())),
            ("neg:subject", pl.col("entity")),
            ("neg:property", pl.col("property")),
            ("neg:object", pl.when(~is_conditional).then("value")),
            ("neg:conditionProperty", pl.col("condition")),
            ("neg:conditionValue", pl.when(is_conditional).then("value")),
            ("neg:rank", integer("rank")),
            ("neg:frequency", Number(pl.col("frequency"), "xsd:decimal")),
            ("neg:support", integer("support")),
            ("neg:peerCount", integer("peers")),
            ("neg:confidence", Number(pl.col("confidence"), "xsd:decimal")),
            ("neg:salience", Number(pl.col("salience"), "xsd:decimal")),
            ("neg:topRank", integer("top_rank")),
            ("neg:asserted", pl.when("asserted").then(_TRUE)),
            *confirmation * published.has_verdicts,
            ("neg:peerGroup", mint("group", pl.col("group"))),
            ("prov:wasGeneratedBy", mint("run", pl.col("run"))),
        ],
    )


def _groups(published: Publication) -> Iterator[Block]:
    group, part = (published.minter.term("group", pl.col(name)) for name in ("group", "part"))
    yield Block(
        published.groups,
        group,
        [
            ("rdf:type", Name(("neg:PeerGroup",))),
            ("rdfs:label", string_literal(pl.col("label"))),
            ("neg:size", integer("peers")),
        ],
    )
    yield Block(published.includes, group, [("neg:includes", part)])
    yield Block(published.members, group, [("neg:member", pl.col("member"))])


def provenance(published: Publication) -> list[Block]:
    return [*_runs(published), sources(published)]


def sources(published: Publication) -> Block:
    return Block(
        _used(published)["name", "sha256"].unique("sha256", keep="first", maintain_order=True),
        published.minter.term("source", pl.col("sha256")),
        [
            ("rdf:type", Name(("prov:Entity",))),
            ("rdfs:label", string_literal(pl.col("name"))),
            ("neg:sha256", string_literal(pl.col("sha256"))),
        ],
    )


def _runs(published: Publication) -> Iterator[Block]:
    used, run = _used(published), published.minter.term("run", pl.col("run"))
    yield Block(
        used.select("run", "version", "settings").unique(maintain_order=True),
        run,
        [
            ("rdf:type", Name(("neg:Run",))),
            ("rdf:type", Name(("prov:Activity",))),
            ("neg:version", string_literal(pl.col("version"))),
            ("neg:settings", string_literal(pl.col("settings"))),
        ],
    )
    source = published.minter.term("source", pl.col("sha256"))
    yield Block(used["run", "sha256"].unique(maintain_order=True), run, [("prov:used", source)])


def _used(published: Publication) -> pl.DataFrame:
    """Each run, beside each of its sources."""
    rows = [
        (run.id, run.version, run.settings, origin.name, origin.sha256)
        for run in published.runs
        for origin in run.origins
    ]
    columns = dict.fromkeys(("run", "version", "settings", "name", "sha256"), pl.String)
    return pl.DataFrame(rows, columns, orient="row")
