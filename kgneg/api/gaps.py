"""`gaps`: the statements that are most probably true and missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from kgneg import checks
from kgneg.api.negations import Negation
from kgneg.api.rows import named, numbered
from kgneg.api.study import Study
from kgneg.inference.confidence.scorer import PLACES
from kgneg.options import DEFAULT_K, DEFAULT_MIN_PROBABILITY, File, InferOptions, Kind
from kgneg.outputs import preview
from kgneg.outputs.rows import Rows, labelled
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
    **options: Unpack[InferOptions],
) -> Gaps:
    """Lists up to k statements for each entity that its peers hold and that it probably does too.

    `kind="universal"` lists the empty cells that should have a value.
    """
    checks.count("-k", k)
    checks.probability("--min-probability", min_probability)
    study = Study.of(source, options, kind, entities, select)
    rows, confidence = study.engine.gaps(study.chosen, k, min_probability)
    numbers = numbered(study, rows, np.arange(1, len(rows) + 1), confidence)
    probability = (1 - pl.col("confidence")).round(PLACES)
    return Gaps(
        named(study, numbers.with_columns(probability=probability)), study.notes, study.inputs
    )
