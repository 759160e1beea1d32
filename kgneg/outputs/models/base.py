"""What every model of `--as` works from."""

from dataclasses import dataclass

import polars as pl

IS_GROUNDED, IS_UNIVERSAL, IS_CONDITIONAL = (
    pl.col("kind") == kind for kind in ("grounded", "universal", "conditional")
)
IS_LITERAL = pl.col("value").str.starts_with('"').fill_null(False)


@dataclass(frozen=True)
class SourceTriples:
    """What the RDF and Wikibase sources say, with each literal as they write it."""

    everything: pl.DataFrame
    of_whole_items: pl.DataFrame
    """The triples of the entities for which a Wikibase gave every statement."""


@dataclass(frozen=True)
class Limit:
    """A test that a negation must pass to be exported, and the reason for a note on the rest."""

    passes: pl.Expr
    reason: str


def blank_node(role: str) -> pl.Expr:
    """A node of each negation's own."""
    return f"_:{role}" + pl.col("id")
