"""`gaps`: the statements that are most probably true and missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from kgneg import checks
from kgneg.api.arguments import settings_of
from kgneg.api.negations import Negation
from kgneg.inference.confidence.scorer import PLACES
from kgneg.options import DEFAULT_K, DEFAULT_MIN_PROBABILITY, File, InferOptions, Kind
from kgneg.outputs import preview
from kgneg.outputs.rows import Rows, labelled
from kgneg.pipeline import results, run
from kgneg.sources.reading import Source


@dataclass(frozen=True, slots=True, kw_only=True)
class Gap(Negation):
    """A candidate negation, seen from the other side. `rank` is its place in the whole list."""

    probability: float
    """That the statement is true: 1 - `confidence`."""


class Gaps(Rows[Gap]):
    """A work list, the likeliest gap first."""

    row_type = Gap

    def __repr__(self) -> str:
        if not self:
            return "No gaps."
        shown = labelled(self._frame).with_columns(pl.col("value").fill_null("(some value)"))
        return preview.table(
            shown.select("entity", "property", pl.col("^condition$"), "value", "probability")
        )


def gaps(
    source: "Source | Sequence[Source]",
    *,
    k: int = DEFAULT_K,
    min_probability: float = DEFAULT_MIN_PROBABILITY,
    kind: Kind | Sequence[Kind] = "grounded",
    entities: str | Sequence[str] | None = None,
    select: File | None = None,
    properties: str | Sequence[str] | None = None,
    **options: Unpack[InferOptions],
) -> Gaps:
    """Lists up to k statements for each entity that its peers hold and that it probably does too.

    `kind="universal"` lists the empty cells that should have a value.
    """
    checks.count("-k", k)
    checks.probability("--min-probability", min_probability)
    prepared = run.prepare(source, settings_of(options, kind, entities, select, properties))
    found = prepared.engine.gaps(prepared.entities, k, min_probability)
    numbers = results.numbered(prepared.engine, found, np.arange(len(found.rows)) + 1)
    numbers = numbers.with_columns(probability=(1 - pl.col("confidence")).round(PLACES))
    return Gaps(
        results.named(prepared.engine, numbers).drop("salience"), prepared.notes, prepared.inputs
    )
