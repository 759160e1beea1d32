"""`completeness`: how much of the truth the source holds, by property and by entity."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Literal, Unpack

import polars as pl

from kgneg import checks
from kgneg.api.arguments import settings_of
from kgneg.options import File, InferOptions
from kgneg.outputs import preview
from kgneg.outputs.rows import Rows, labelled
from kgneg.pipeline import coverage, run
from kgneg.sources.reading import Source


@dataclass(frozen=True, slots=True)
class CompletenessEstimate:
    """Of one property or of one entity. The other is None."""

    entity: str | None
    property: str | None
    completeness: float
    """The share of a property's true facts, or of an entity's properties, that is recorded."""
    filled: int
    """How many entities have the property, or how many properties the entity has."""
    evidence: str | None
    """Why a property has that estimate."""
    missing: str | None
    """An entity's likeliest missing properties, each with its probability."""
    entity_label: str | None = None
    property_label: str | None = None


class Completeness(Rows[CompletenessEstimate]):
    """The properties and then the entities, each with the least complete first."""

    row_type = CompletenessEstimate

    def __repr__(self) -> str:
        rows = labelled(self._frame)
        tables = (
            rows.select(name, "completeness", "filled", last).drop_nulls(name)
            for name, last in (("property", "evidence"), ("entity", "missing"))
        )
        return "\n\n".join(preview.table(table) for table in tables if table.height)


def completeness(
    source: "Source | Sequence[Source]",
    *,
    by: Literal["property", "entity"] | None = None,
    entities: str | Sequence[str] | None = None,
    select: File | None = None,
    properties: str | Sequence[str] | None = None,
    **options: Unpack[InferOptions],
) -> Completeness:
    """Estimates what confidence rests on. `by` keeps only the properties, or only the entities."""
    checks.choice("--by", by or "entity", ("property", "entity"))
    settings = settings_of(options, entities=entities, select=select, properties=properties)
    prepared = run.prepare(source, settings)
    engine, columns = prepared.engine, [field.name for field in fields(CompletenessEstimate)]
    tables = [
        *([coverage.of_properties(engine)] if by != "entity" else []),
        *([coverage.of_entities(engine, prepared.entities)] if by != "property" else []),
    ]
    found = pl.concat(tables, how="diagonal_relaxed")
    found = found.with_columns(
        pl.lit(None, pl.String).alias(n) for n in columns if n not in found.columns
    )
    shown = columns if engine.facts.have_labels else columns[:-2]
    return Completeness(found.select(shown), prepared.notes, prepared.inputs)
