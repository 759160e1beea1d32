"""Negations in the terms of other tools: `--as`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import IO

import polars as pl

from kgneg.errors import UsageError, unknown
from kgneg.graph import wikibase
from kgneg.options import PUBLISHING_CONFIDENCE, WITH_FORCE, File
from kgneg.outputs import description, rdf, targets
from kgneg.outputs.blocks import Block, of_triples
from kgneg.outputs.models import novalue, owl, shacl
from kgneg.outputs.models.base import IS_GROUNDED, Limit, SourceTriples
from kgneg.outputs.publication import Publication
from kgneg.outputs.tabular import inert
from kgneg.text.layout import counted

EDITS = ("wdno", "quickstatements")
"""The models for a shared KB. They take only named properties, or what a reviewer has checked."""
_NAMES = [pl.col(f"{each}_name") for each in ("entity", "property", "value")]
_ONLY_GROUNDED = Limit(IS_GROUNDED, "only a grounded negation is a triple")
_NO_FORMULA = Limit(  # an apostrophe before such a name would make it another entity
    pl.all_horizontal(inert(name) == name for name in _NAMES),
    "a spreadsheet would run one of their names as a formula",
)


def _reifiers(published: Publication, _: SourceTriples) -> list[Block]:
    triple = pl.format("<<( {} {} {} )>>", "entity", "property", "value")
    negation = published.minter.term("negation", pl.col("id"))
    return [
        *description.blocks(published),
        Block(published.negations, negation, [("rdf:reifies", triple)]),
    ]


def _plain_triples(rows: pl.DataFrame, file: IO[bytes]) -> None:
    file.write(rows.select(_NAMES).write_csv(separator="\t", include_header=False).encode())


@dataclass(frozen=True)
class _Exporter:
    """It writes either RDF, as `blocks`, or `lines`."""

    formats: tuple[str, ...]
    limits: Callable[[pl.DataFrame, SourceTriples], list[Limit]]
    blocks: Callable[[Publication, SourceTriples], list[Block]] | None = None
    lines: Callable[[pl.DataFrame, IO[bytes]], None] | None = None


MODELS = {
    "owl": _Exporter((*targets.RDF, "owl"), owl.limits, owl.blocks),
    "wdno": _Exporter(targets.RDF, novalue.limits, novalue.wdno),
    "quickstatements": _Exporter(("tsv", "qs"), novalue.new_limits, lines=novalue.quickstatements),
    "rdf12": _Exporter(("ttl", "nt", "nq", "trig"), lambda *_: [_ONLY_GROUNDED], _reifiers),
    "shacl": _Exporter(targets.RDF, lambda *_: [], shacl.blocks),
    "pykeen": _Exporter(("tsv",), lambda *_: [_ONLY_GROUNDED, _NO_FORMULA], lines=_plain_triples),
}


def format_of(file: File, model: str) -> str:
    if model not in MODELS:
        raise unknown("model", model, list(MODELS))
    formats = MODELS[model].formats
    form = formats[0] if file == "-" else targets.format_of(file, formats)
    return "rdf" if form == "owl" else form


def require_properties(model: str | None, properties: Sequence[str] | str | None) -> None:
    if model in EDITS and not properties:
        raise UsageError(
            f"--as {model} says that an item has no value at all. Name the properties for which "
            "that can be true, as in --property P40 for child, or confirm some with kgneg review."
        )


def exportable(
    model: str, published: Publication, source: SourceTriples, min_confidence: float | None
) -> tuple[Publication, list[str]]:
    """The negations that the model can express, with their names, and notes on the rest."""
    if min_confidence is None:
        min_confidence = PUBLISHING_CONFIDENCE if model in WITH_FORCE else 0
    rows = published.negations
    if "verdict" not in rows.columns:
        rows = rows.with_columns(verdict=pl.lit(None, pl.String))
    for column in ("entity", "property", "value"):
        names = published.terms.select(
            pl.col("term").alias(column), pl.col("name", "label").name.prefix(f"{column}_")
        )
        rows = rows.join(names, on=column, how="left", maintain_order="left")
    # Runs with different settings can find the same claim.
    rows = rows.filter(pl.struct("entity", "property", "condition", "value").is_last_distinct())

    notes, sure = [], rows.filter(pl.col("confidence") >= min_confidence)
    if unsure := rows.height - sure.height:
        notes.append(f"Left out {unsure:,} below confidence {min_confidence:g} (--min-confidence).")
    for limit in MODELS[model].limits(sure, source):
        before, sure = sure.height, sure.filter(limit.passes)
        if sure.height < before:
            notes.append(f"Left out {before - sure.height:,}: {limit.reason}.")
    exported = f"Exported {counted(sure.height, 'negation')} as {model}."
    return replace(published, negations=sure), [exported, *notes]


def writer(
    model: str,
    form: str,
    published: Publication,
    source: SourceTriples,
    facts: pl.DataFrame | None = None,
) -> targets.Writer:
    """`published` is from `exportable`. Any `facts` are written beside the negations."""
    exporter = MODELS[model]
    if exporter.lines:
        if facts is not None:
            raise UsageError(f"--as {model} cannot hold the facts. Leave out --everything.")
        return partial(exporter.lines, published.negations)
    assert exporter.blocks is not None
    blocks = exporter.blocks(published, source)
    if facts is not None and model == "owl":
        facts = facts.filter(pl.col("property") != wikibase.MEASURE)  # a unit is no OWL datatype
        blocks += owl.declarations(facts.with_columns(condition=pl.lit(None, pl.String)), source)
    if facts is not None:
        blocks.append(of_triples(facts))
    return partial(rdf.write, {None: blocks}, form)
