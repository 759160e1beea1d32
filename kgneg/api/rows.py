"""A result in rows, and how numbered rows get their names."""

import polars as pl

from kgneg.api.study import Findings
from kgneg.graph.arrays import Floats, Ints
from kgneg.inference.peers.peering import Candidates
from kgneg.inference.statements import KINDS, NONE
from kgneg.outputs.publication import TERMS


def numbered(study: Findings, rows: Candidates, rank: Ints, confidence: Floats) -> pl.DataFrame:
    """The ranked columns, with kinds and terms as numbers."""
    statements = study.engine.statements

    def part(column: Ints) -> pl.Series:
        return pl.Series(column).replace(NONE, None).gather(rows.statement)

    return pl.DataFrame(
        {
            "entity": rows.entity,
            "rank": rank,
            "kind": part(statements.kind),
            "property": part(statements.property),
            "value": part(statements.value),
            "frequency": rows.support / rows.peers,
            "support": rows.support,
            "peers": rows.peers,
            "confidence": confidence,
            "condition": part(statements.condition),
            "asserted": study.engine.are_asserted(rows.entity, rows.statement),
        }
    )


def named(study: Findings, numbers: pl.DataFrame) -> pl.DataFrame:
    """Puts names in place of numbers, and adds labels where the source has any."""
    facts = study.engine.facts
    tables = dict(zip(TERMS, [facts.nodes.table, facts.properties.table] * 2, strict=True))
    if "conditional" not in study.engine.kinds:
        del tables["condition"]
    frame = numbers.drop("condition", "asserted").with_columns(
        pl.Series("kind", KINDS).gather(numbers["kind"]),
        *(table["name"].gather(numbers[name]).alias(name) for name, table in tables.items()),
    )
    if facts.have_labels:
        frame = frame.with_columns(
            table["label"].gather(numbers[name]).alias(f"{name}_label")
            for name, table in tables.items()
        )
    can_assert = facts.have_asserted and "universal" in study.engine.kinds
    return frame.with_columns(numbers["asserted"]) if can_assert else frame
