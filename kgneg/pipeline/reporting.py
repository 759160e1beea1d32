"""Chooses what a preview and a report show of a run. Only those rows are put into words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.arrays import Ints
from kgneg.options import DEFAULT_K, DEFAULT_MIN_PROBABILITY
from kgneg.outputs import preview
from kgneg.outputs.report import Report
from kgneg.pipeline.results import Inferred

TOP_PREVIEWED, _ENTITIES_PREVIEWED, _MOST_PREVIEWED = 10, 3, 100
_TOP_REPORTED, _ENTITIES_REPORTED, _GAPS_REPORTED = 20, 2_000, 100


def previewed(inferred: Inferred) -> str:
    if inferred.is_in_top_order:
        shown = inferred[:_MOST_PREVIEWED]
        return preview.findings(shown.worded(), len(inferred.ranking) - len(shown.ranking))
    listed, unlisted = _most_salient(inferred, _ENTITIES_PREVIEWED)
    lists = preview.negations(listed.worded(), unlisted)
    if len(inferred.entities) == 1 or not len(inferred.ranking):
        return lists
    return f"{preview.findings(inferred.best(TOP_PREVIEWED).worded(), 0)}\n\n{lists}"


def report(
    inferred: Inferred, entities: Ints, counts: dict[str, int], notes: Sequence[str]
) -> Report:
    """`entities` are all those that the run describes, even if it kept only its top rows."""
    listed, unlisted = _most_salient(inferred, _ENTITIES_REPORTED)
    top = inferred if inferred.is_in_top_order else inferred.best(_TOP_REPORTED)
    searched = entities
    if len(entities) > _ENTITIES_REPORTED:  # the search takes as long as the run's own ranking
        others = np.setdiff1d(entities, listed.entities, assume_unique=True)
        searched = np.union1d(listed.entities, others[: _ENTITIES_REPORTED - len(listed.entities)])
    gaps = _gaps(inferred, searched)
    return Report(
        inferred.run,
        counts,
        notes,
        top.worded(),
        (listed[:0] if inferred.is_in_top_order else listed)
        .worded()
        .sort(pl.col("entity").str.to_lowercase(), "place", "rank"),
        unlisted,
        gaps[:_GAPS_REPORTED].worded().with_columns(value=_probable_value()),
        len(gaps.ranking),
        len(searched),
    )


def _most_salient(inferred: Inferred, count: int) -> tuple[Inferred, int]:
    """The rows of so many entities, and how many other entities have rows."""
    entity = inferred.ranking.narrow.entity
    have_rows = np.flatnonzero(np.bincount(entity))
    total = np.bincount(entity, inferred.ranking.scores[:, 1])[have_rows]
    chosen = np.sort(have_rows[np.argsort(-total, kind="stable")[:count]])
    listed = inferred[np.flatnonzero(np.isin(entity, chosen))]
    return replace(listed, entities=chosen), len(have_rows) - len(chosen)


def _gaps(inferred: Inferred, entities: Ints) -> Inferred:
    """The likeliest first. What a low --min-confidence let through as a negation is left out."""
    engine = inferred.engine
    found = engine.gaps(entities, DEFAULT_K, DEFAULT_MIN_PROBABILITY)
    negated = inferred.ranking[np.flatnonzero(np.isin(inferred.ranking.narrow.entity, entities))]
    gap, negation = (
        each.rows.entity * len(engine.statements) + each.rows.statement for each in (found, negated)
    )
    found = found[np.flatnonzero(arrays.find(np.sort(negation), gap) < 0)]
    ranks = np.zeros(len(found), np.int32)
    return replace(inferred, entities=entities, ranking=found, ranks=ranks, is_in_top_order=False)


def _probable_value() -> pl.Expr:
    conditional = pl.format("one with {} {}", "condition", "value")
    yes = pl.when("is_flag").then(pl.lit("yes"))
    return pl.coalesce(conditional, yes, "value", pl.lit("some value"))
