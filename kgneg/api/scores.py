"""`score`: the confidence that given triples are false."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Unpack

import polars as pl

from kgneg.api.arguments import settings_of
from kgneg.errors import UsageError
from kgneg.options import File, InferOptions, listed
from kgneg.outputs.rows import Rows
from kgneg.pipeline import run, scoring
from kgneg.sources import triples
from kgneg.sources.inputs import Input
from kgneg.sources.reading import Source


@dataclass(frozen=True, slots=True)
class Score:
    entity: str
    property: str
    value: str | None
    confidence: float
    """The probability that the triple is false. It is 0 if the source states or implies it."""
    entity_label: str | None = None
    property_label: str | None = None
    value_label: str | None = None


class Scores(Rows[Score]):
    """One score for each triple, in the order given."""

    row_type = Score


def score(
    source: "Source | Sequence[Source]",
    statements: File | Iterable[tuple[str, str, str | None]],
    **options: Unpack[InferOptions],
) -> Scores:
    """The confidence in negating each (entity, property, value): the same that `infer` gives.

    `statements` is a file of tab-separated triples, or the triples themselves. A triple with no
    value asks whether the entity has no value at all.

    >>> score("sample:countries", [("France", "member of", "NATO")])[0].confidence
    0.0
    """
    file = Input.at(statements) if isinstance(statements, str | PathLike) else None
    if file:
        asked = triples.read(file, options.get("encoding"), empty_values=True).drop("line")
    else:
        asked = _frame(statements)  # type: ignore[arg-type]
    prepared = run.prepare(source, settings_of(options))
    scores, notes = scoring.score(asked, prepared.engine)
    inputs = [*prepared.inputs, *listed(file and file.path)]
    return Scores(scores, [*prepared.notes, *notes], inputs)


def _frame(statements: Iterable[tuple[str, str, str | None]]) -> pl.DataFrame:
    rows = [[None if part in (None, "") else str(part) for part in row] for row in statements]
    if any(len(row) != 3 or None in row[:2] for row in rows):
        raise UsageError("Give each statement as (entity, property, value).")
    return pl.DataFrame(rows, dict.fromkeys(triples.COLUMNS, pl.String), orient="row")
