"""Applies the verdicts to a store's negations and gaps.

1. Match the verdicts with today's terms.
2. Mark each negation and gap with its verdict.
3. Add the confirmed negations that no run has, such as those that were taken for gaps.
"""

from dataclasses import replace

import polars as pl

from kgneg.outputs.publication import TERMS, Publication, negation_ids
from kgneg.store.verdicts import COUNTS, KIND, VerdictLog, with_consequences


def judged(
    facts: pl.DataFrame, found: Publication, gaps: pl.DataFrame, log: VerdictLog
) -> tuple[Publication, pl.DataFrame]:
    nodes, properties = (
        found.terms.filter(pl.col("term").is_in(pl.concat(facts[columns]).unique().implode()))
        for columns in (["entity", "value"], ["property"])
    )
    verdicts = with_consequences(log.matched(nodes, properties))

    def marked(claims: pl.DataFrame) -> pl.DataFrame:
        marks = verdicts.select(*TERMS, "verdict", "reviewed", "number")
        return claims.drop("verdict", "reviewed").join(
            marks, on=TERMS, how="left", nulls_equal=True, maintain_order="left"
        )

    negations, marked_gaps = marked(found.negations), marked(gaps)
    negations = negations.filter(pl.col("is_added").is_null() | (pl.col("verdict") == "confirmed"))
    missing = verdicts.unique("number", keep="last", maintain_order=True).filter(
        ~pl.col("number").is_in(negations["number"].drop_nulls().implode()),
        pl.col("entity").is_in(nodes["term"].implode()),
        verdict="confirmed",
    )
    terms = pl.concat([found.terms, log.terms.join(found.terms, on="term", how="anti")])
    found = replace(found, negations=negations.select(found.negations.columns), terms=terms)
    if missing.height and found.runs:
        found = _with_confirmed(found, missing, gaps)
    return found, marked_gaps.select(gaps.columns)


def _with_confirmed(found: Publication, confirmed: pl.DataFrame, gaps: pl.DataFrame) -> Publication:
    """They join the latest run, each after its entity's negations, and with their peers.

    `is_true` is null for one that was no gap either. That hides it until the facts are checked.
    """
    run, old = found.runs[-1], found.negations.with_row_index("place")
    own = old.filter(pl.col("entity").is_in(confirmed["entity"].implode()), run=run.id)
    known = gaps.unique(TERMS, keep="last").select(*TERMS, "is_true")
    rows = confirmed.select(*TERMS, "verdict", "reviewed", pl.col(COUNTS).fill_null(0))
    for other, on in (
        (known, TERMS),
        (own.group_by("entity").agg(pl.max("place", "rank")), ["entity"]),
        (own.group_by("entity", "peers").agg(pl.first("group")), ["entity", "peers"]),
    ):
        rows = rows.join(other, on=on, how="left", nulls_equal=True, maintain_order="left")
    numbers = pl.int_range(rows.height, eager=True)
    rows = rows.with_columns(
        KIND.cast(old["kind"].dtype),
        run=pl.lit(run.id),
        id=negation_ids(rows, numbers, numbers, run),
        rank=pl.col("rank").fill_null(0) + pl.int_range(1, pl.len() + 1).over("entity"),
        group=pl.col("group").fill_null(pl.format(f"{run.id}-unlisted-{{}}", "peers")),
        confidence=1.0,
        asserted=False,
        is_added=True,
    )
    unlisted = rows.select("run", "group", "peers", label=pl.format("{} peers", "peers"))
    unlisted = unlisted.unique(maintain_order=True).join(found.groups, on="group", how="anti")
    both = pl.concat([old, rows], how="diagonal").sort(
        "place", nulls_last=True, maintain_order=True
    )
    return replace(found, negations=both.drop("place"), groups=pl.concat([found.groups, unlisted]))
