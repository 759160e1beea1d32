"""`predict`: the likeliest heads, tails or relations that the model was not given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import cast

import numpy as np
import polars as pl

from kgneg import checks
from kgneg.errors import SourceError, UsageError
from kgneg.graph import arrays
from kgneg.link import explanation, ranking
from kgneg.link.core.jit import Array
from kgneg.link.model import LinkModel, load
from kgneg.options import DEFAULT_ANSWERS, File
from kgneg.outputs.rows import Rows
from kgneg.sources import triples
from kgneg.sources.inputs import Input
from kgneg.text.layout import aligned

PARTS = ("head", "relation", "tail")
MISSING = -1
_ROWS_SHOWN = 100


@dataclass(frozen=True, slots=True)
class Prediction:
    head: str
    relation: str
    tail: str
    rank: int
    score: float
    """Higher is likelier. Only one query's scores compare."""
    query: int | None = None
    """With several queries: its line or place, from 1."""
    head_label: str | None = None
    relation_label: str | None = None
    tail_label: str | None = None
    paths: str | None = None
    """The paths that support it, with `; ` between them."""


class Predictions(Rows[Prediction]):
    row_type = Prediction

    def __repr__(self) -> str:
        blocks = []
        for row in self[:_ROWS_SHOWN]:
            triple = " · ".join(
                getattr(row, f"{part}_label") or getattr(row, part) for part in PARTS
            )
            blocks.append([f"{row.score:.2f}", f"{row.rank}. {triple}"])
            blocks += [["", f"     {path}"] for path in (row.paths or "").split("; ") if path]
        more = f"\n… and {len(self) - _ROWS_SHOWN:,} more" * (len(self) > _ROWS_SHOWN)
        return aligned([["score", ""], *blocks], [1]) + more if blocks else "No predictions."


def predict(
    model: File | LinkModel,
    head: str | None = None,
    relation: str | None = None,
    tail: str | None = None,
    *,
    queries: File | Iterable[Sequence[str | None]] | None = None,
    k: int = DEFAULT_ANSWERS,
    paths: bool | None = None,
) -> Predictions:
    """Give two of `head`, `relation` and `tail`, or `queries`: triples with one `?` or None.

    `paths` adds the paths that support each answer. It is on by default for a single query.
    """
    checks.count("-k", k)
    given = [head, relation, tail]
    if sum(part not in (None, "?") for part in given) != (2 if queries is None else 0):
        raise UsageError("Give two of --head, --relation and --tail, or else --queries alone.")
    file = Input.at(queries) if isinstance(queries, str | PathLike) else None
    parsed = _parse_queries(
        file or ([given] if queries is None else cast("Iterable[Sequence[str | None]]", queries))
    )
    model = load(model)
    vocabulary = model.vocabulary
    lookups = [(vocabulary.entity_terms, "entity"), (vocabulary.relation_terms, "relation")]
    numbered = np.full((parsed.height, 3), MISSING)
    for at, column in enumerate(parsed.select(PARTS)):
        terms, what = lookups[at % 2]
        numbered[column.is_not_null().to_numpy(), at] = terms.each(what, column.drop_nulls())

    query, found, rank, score = _top_answers(model, numbered, k)
    tables = dict(
        zip(PARTS, (vocabulary.entities, vocabulary.relations, vocabulary.entities), strict=True)
    )
    frame = pl.DataFrame(
        {part: tables[part]["name"].gather(found[:, at]) for at, part in enumerate(PARTS)}
    )
    frame = frame.with_columns(rank=rank, score=score.astype(np.float64).round(5))
    if queries is not None:
        frame = frame.with_columns(query=parsed["line"].gather(query))
    if vocabulary.has_labels:
        frame = frame.with_columns(
            tables[p]["label"].gather(found[:, at]).alias(f"{p}_label")
            for at, p in enumerate(PARTS)
        )
    if queries is None if paths is None else paths:
        lines = explanation.supporting_paths(model.graph, vocabulary, found)
        frame = frame.with_columns(
            paths=pl.Series(["; ".join(each) or None for each in lines], dtype=pl.String)
        )
    return Predictions(frame, inputs=[path for path in (model.path, file and file.path) if path])


def _parse_queries(given: Input | Iterable[Sequence[str | None]]) -> pl.DataFrame:
    if isinstance(given, Input):
        rows = triples.read(given, None).rename(dict(zip(triples.COLUMNS, PARTS, strict=True)))
    else:
        listed = [[None if part is None else str(part) for part in row] for row in given]
        if any(len(row) != 3 for row in listed):
            raise UsageError("Give each query as (head, relation, tail), with None in one place.")
        rows = pl.DataFrame(listed, dict.fromkeys(PARTS, pl.String), orient="row").with_row_index(
            "line", 1
        )
    rows = rows.with_columns(pl.col(PARTS).replace("?", None))
    for line, *_ in rows.filter(pl.sum_horizontal(pl.col(PARTS).is_null()) != 1).head(1).rows():
        error = SourceError if isinstance(given, Input) else UsageError
        raise error(f"Query {line} must have ? in exactly one place, as in: head, relation, ?")
    return rows


def _top_answers(model: LinkModel, queries: Array, k: int) -> tuple[Array, Array, Array, Array]:
    """Four arrays, with a row for each answer: its query's index, the triple, rank and score."""
    graph, scorer, place = model.graph, model.scorer, queries.argmin(axis=1)
    known = model.known
    start = np.where(place == 0, queries[:, 2], queries[:, 0])
    relation = queries[:, 1] + (place == 0) * graph.relations

    def entities(at: Array) -> tuple[Array, Array, Array]:
        scores = scorer.score_tails(start[at], relation[at])[:, :-1]
        return _top_k(at, scores, known.answers(start[at], relation[at]), k)

    def relations(at: Array) -> tuple[Array, Array, Array]:
        tails = np.ascontiguousarray(queries[at, 2])
        row, other = known.relations_between(start[at], tails)
        is_forward = other < graph.relations
        scores = scorer.score_relations(start[at], tails)
        return _top_k(at, scores, (row[is_forward], other[is_forward]), k)

    parts = [(np.arange(0), np.arange(0), np.zeros(0))]
    for work, chosen in (
        (entities, np.flatnonzero(place != 1)),
        (relations, np.flatnonzero(place == 1)),
    ):
        parts += ranking.in_batches(scorer, relation[chosen], lambda at: work(chosen[at]))  # noqa: B023
    query, answer, score = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((answer, -score, query))
    query, found = query[order], queries[query[order]]
    found[np.arange(len(query)), place[query]] = answer[order]
    return query, found, arrays.places(query) + 1, score[order]


def _top_k(
    queries: Array, scores: Array, known: tuple[Array, Array], k: int
) -> tuple[Array, Array, Array]:
    scores[known] = -np.inf
    best = np.argpartition(-scores, min(k, scores.shape[1]) - 1)[:, :k]
    row, at = np.nonzero(np.isfinite(top := np.take_along_axis(scores, best, 1)))
    return queries[row], best[row, at], top[row, at]
