"""`score`: the confidence that given triples are false."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Unpack

import numpy as np
import polars as pl

from kgneg.api.study import Study
from kgneg.errors import UsageError, some
from kgneg.graph import arrays, atomic
from kgneg.graph.arrays import Bools
from kgneg.graph.facts import Triples
from kgneg.inference.confidence.scorer import confidence
from kgneg.inference.statements import NONE
from kgneg.options import File, InferOptions
from kgneg.outputs.rows import Rows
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
    study = Study.of(source, options)
    if file:
        study.reading.other_files.append(file.origin())

    facts = study.engine.facts
    found, is_true = _look_up(asked, study)
    is_new = found.value == len(facts.nodes)
    if unseen := asked["value"].filter(is_new).unique(maintain_order=True).to_list():
        study.notes.append(f"The source never mentions {some(unseen)}. Check the spelling.")
    gap = np.ones(len(found))
    absent = found[~is_true]
    gap[~is_true] = study.engine.model.gaps(absent.entity, absent.property, absent.value).statement
    frame = asked.with_columns(confidence=confidence(gap))
    if facts.have_labels:
        labels = facts.nodes.table["label"].clone().extend_constant(None, 2)
        frame = frame.with_columns(
            entity_label=labels.gather(found.entity),
            property_label=facts.properties.table["label"].gather(found.property),
            value_label=labels.gather(found.value),
        )
    return Scores(frame, study.notes, study.inputs)


def _frame(statements: Iterable[tuple[str, str, str | None]]) -> pl.DataFrame:
    rows = [[None if part in (None, "") else str(part) for part in row] for row in statements]
    if any(len(row) != 3 or None in row[:2] for row in rows):
        raise UsageError("Give each statement as (entity, property, value).")
    return pl.DataFrame(rows, dict.fromkeys(triples.COLUMNS, pl.String), orient="row")


def _look_up(asked: pl.DataFrame, study: Study) -> tuple[Triples, Bools]:
    """The triples in numbers, and whether the source may say that each is true."""
    facts = study.engine.facts
    entity = facts.nodes.each("entity", asked["entity"], facts.entities, None)
    property_ = facts.properties.each("property", asked["property"])
    answer = study.implications.about(facts.nodes.table["term"].gather(arrays.distinct(entity)))
    implied = Triples.of(answer, facts.nodes, facts.properties)
    true = facts.stated + facts.implied + implied[np.min([*vars(implied).values()], axis=0) >= 0]

    # A value may be spelled as the source does not. Any node that it could mean counts.
    row, value = facts.nodes.could_mean(asked["value"])
    is_true = np.zeros(len(entity), dtype=bool)
    is_true[row[Triples(entity[row], property_[row], value).among(true)]] = True
    is_true |= atomic.have_paraphrases(facts, entity, property_, asked["value"])
    for_any = asked["value"].is_null().to_numpy()
    is_true |= for_any & Triples(entity, property_, 0 * entity).among(
        replace(true, value=0 * true.value)
    )

    # For its score, a value is the closest match that the property takes, or else a new one.
    values = np.where(for_any, NONE, len(facts.nodes))
    taken = Triples(0 * row, property_[row], value).among(replace(true, entity=0 * true.entity))
    best = arrays.order(row, 1 - taken)
    best = best[arrays.firsts(row[best])]
    values[row[best]] = value[best]
    return Triples(entity, property_, values), is_true
