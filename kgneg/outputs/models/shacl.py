"""`--as shacl`: a shape for each negation, which fires when the negated fact appears.

`sh:hasValue` compares spellings: to it, `"4"^^xsd:int` is not 4. So a number or a time is matched
by a range from itself to itself, and any other literal by each spelling that the source has.
"""

import polars as pl
import pyoxigraph as ox

from kgneg.graph.iris import string_literal
from kgneg.graph.namespaces import NAMESPACES
from kgneg.outputs.blocks import Block, Name, Number
from kgneg.outputs.models.base import IS_CONDITIONAL, IS_UNIVERSAL, SourceTriples, blank_node
from kgneg.outputs.publication import Publication

_VALUE = pl.col("value")
_IS_ORDERED = _VALUE.str.contains(
    rf'^"[-+.0-9][-+.:0-9eETZ]*"\^\^<{NAMESPACES["xsd"]}'
    r"(?:decimal|\w*[iI]nteger|(?:unsigned)?(?i:long|int|short|byte)|double|float|dateTime)>$"
)


def blocks(published: Publication, source: SourceTriples) -> list[Block]:
    rows = published.negations.with_columns(pl.col("confidence").round(4).cast(pl.String))
    shape = published.minter.term("negation", pl.col("id") + "-shape")
    message = pl.format("This was inferred to be false, with confidence {}.", "confidence")

    valued = rows.filter(~IS_UNIVERSAL)
    others = _spellings(valued.filter(~_IS_ORDERED)["value"].unique(), source.everything["value"])
    valued = valued.join(others, on="value", how="left", maintain_order="left_right")
    valued = valued.with_columns(value=pl.coalesce("spelling", "value"))
    number = pl.col("number").cast(pl.String).fill_null("0")
    match, inner = (blank_node(role) + "-" + number for role in ("such", "value"))
    is_qualified = IS_CONDITIONAL & _IS_ORDERED
    return [
        Block(
            rows,
            shape,
            [
                ("rdf:type", Name(("sh:PropertyShape",))),
                ("sh:targetNode", pl.col("entity")),
                ("sh:path", pl.col("property")),
                ("sh:maxCount", Number(pl.when(IS_UNIVERSAL).then(pl.lit("0")), "xsd:integer")),
                ("sh:message", string_literal(message)),
            ],
        ),
        Block(valued, shape, [("sh:not", match)]),
        Block(
            valued.filter(~_IS_ORDERED),
            match,
            [("sh:hasValue", _VALUE), ("sh:path", pl.col("condition"))],
        ),
        Block(
            valued.filter(is_qualified),
            match,
            [
                ("sh:path", pl.col("condition")),
                ("sh:qualifiedValueShape", inner),
                ("sh:qualifiedMinCount", Number(pl.lit("1"), "xsd:integer")),
            ],
        ),
        Block(
            valued.filter(_IS_ORDERED),
            pl.when(is_qualified).then(inner).otherwise(match),
            [("sh:minInclusive", _VALUE), ("sh:maxInclusive", _VALUE)],
        ),
    ]


def _spellings(values: pl.Series, written: pl.Series) -> pl.DataFrame:
    """Each literal `value`, beside each numbered `spelling` that Oxigraph takes for the same."""
    may_be_rewritten = pl.col("spelling").str.contains(r'^".*"\^\^<')
    values = values.to_frame("spelling").filter(may_be_rewritten).to_series()
    written = written.to_frame("spelling").filter(may_be_rewritten).unique().to_series()
    spellings = pl.concat([values, written if len(values) else values]).unique().sort()
    store = ox.Store()
    lines = (f"<urn:{at}> <urn:is> {each} .\n" for at, each in enumerate(spellings))
    store.load("".join(lines), ox.RdfFormat.N_TRIPLES, lenient=True)
    stored = {str(quad.subject): str(quad.object) for quad in store}
    found = spellings.to_frame().with_columns(
        stored=pl.Series([stored[f"<urn:{at}>"] for at in range(len(spellings))], dtype=pl.String)
    )
    own = found.filter(pl.col("spelling").is_in(values.implode())).rename({"spelling": "value"})
    pairs = own.join(found, on="stored").sort("value", "spelling")
    return pairs.select("value", "spelling", number=pl.int_range(pl.len()).over("value"))
