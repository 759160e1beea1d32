"""A store's verdicts in a run: a refuted negation is a fact, and all teach the confidence."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from kgneg.graph.arrays import Bools, Ints
from kgneg.graph.facts import Facts, Triples
from kgneg.graph.terms import Terms
from kgneg.inference.confidence.model import Coverage
from kgneg.inference.engine import Engine
from kgneg.inference.statements import NONE
from kgneg.outputs.publication import TERMS
from kgneg.pipeline.querying import Queried
from kgneg.store.folder import State, is_store
from kgneg.store.verdicts import VerdictLog, with_consequences
from kgneg.text.layout import counted


def in_stores(*places: object) -> VerdictLog:
    """The verdicts of those that are stores."""
    named = (place.folder if isinstance(place, State) else place for place in places)
    folders = (Path(each).absolute() for each in named if isinstance(each, str | PathLike))
    return VerdictLog.read(*dict.fromkeys(filter(is_store, folders)))


def refuted_triples(log: VerdictLog, queried: Queried) -> pl.DataFrame | None:
    """In terms, so that a graph's rules can add what follows from them."""
    rows = log.standing().filter(pl.col("condition").is_null(), verdict="refuted")
    triples = rows.select(pl.col(TERMS[:3]).cast(queried.graph.term_type)).drop_nulls()
    return triples if triples.height and queried.merged.has_graph else None


def applied(log: VerdictLog, facts: Facts, coverage: Coverage) -> tuple[Facts, Coverage, list[str]]:
    """The refuted statements join the implied facts. With the results come notes."""
    if log.rows.is_empty():
        return facts, coverage, []
    rows = _numbered(log.matched(facts.nodes.table, facts.properties.table), facts.nodes, facts)
    confirmed, refuted = (
        Triples(
            *rows.filter(verdict=verdict, condition=NONE)
            .select(TERMS[:3])
            .to_numpy(writable=True)
            .T
        )
        for verdict in ("confirmed", "refuted")
    )
    facts = replace(facts, implied=facts.implied + refuted[refuted.value != NONE])
    note = f"Took in {counted(log.standing().height, 'verdict')} from the store."
    return facts, replace(coverage, confirmed=confirmed, refuted=refuted), [note]


@dataclass(frozen=True)
class JudgedStatements:
    rows: pl.DataFrame
    """Each `entity` and `statement`, by number, with its `verdict` and when it was `reviewed`."""

    @classmethod
    def of(cls, log: VerdictLog, engine: Engine) -> "JudgedStatements":
        facts = engine.facts
        matched = with_consequences(log.matched(facts.nodes.table, facts.properties.table))
        statements = pl.DataFrame({name: getattr(engine.statements, name) for name in TERMS[1:]})
        statements = statements.cast(pl.Int64).with_columns(statement=pl.int_range(pl.len()))
        rows = _numbered(matched, engine.values, facts).join(statements, on=TERMS[1:])
        return cls(rows.select("entity", "statement", "verdict", "reviewed"))

    def are_unrefuted(self, entities: Ints, statements: Ints) -> Bools:
        refuted = self.rows.filter(verdict="refuted")
        keys = refuted["entity"].to_numpy() << 32 | refuted["statement"].to_numpy()
        return ~np.isin(entities.astype(np.int64) << 32 | statements, keys)


def _numbered(rows: pl.DataFrame, values: Terms, facts: Facts) -> pl.DataFrame:
    """Without the rows that mention a term that the facts lack. A range may have many numbers."""
    none = pl.DataFrame([(None, NONE)], {"term": pl.String, "at": pl.Int64}, orient="row")
    for column, pool in zip(TERMS, [values, facts.properties] * 2, strict=True):
        numbers = pl.concat([none, pool.table.select("term", at=pl.int_range(pl.len()))])
        rows = rows.join(
            numbers, left_on=column, right_on="term", nulls_equal=True, maintain_order="left_right"
        )
        rows = rows.drop(column).rename({"at": column})
    return rows
