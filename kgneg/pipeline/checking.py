"""Merges a store's sources, and marks the negations and gaps that they make true."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from kgneg.graph.arrays import Bools
from kgneg.graph.implication import implied_by
from kgneg.graph.namespaces import term
from kgneg.inference.contradiction import contradicted
from kgneg.inference.salience import ranges
from kgneg.parallel import Threads
from kgneg.pipeline import querying
from kgneg.pipeline.querying import Queried
from kgneg.pipeline.settings import UserQueries
from kgneg.sources.reading import Reading
from kgneg.store.tables import Tables
from kgneg.store.verdicts import VerdictLog

_LABEL = term("rdfs:label")


def with_facts(
    tables: Tables, reading: Reading, log: VerdictLog, sure_runs: Sequence[str]
) -> Tables:
    """The tables with these sources' facts and these verdicts. `sure_runs` have just read all."""
    queried = querying.query(reading, UserQueries(), Threads(), statements="facts")
    facts, terms = queried.glossary.spelled_out(queried.stated)
    named = terms.published().join(queried.glossary.labels, on="term", how="anti")
    labels = named.select(entity="term", property=pl.lit(_LABEL), value="literal").drop_nulls()
    facts = pl.concat([facts, labels]).sort(pl.all())  # the stores give triples in no fixed order
    known = pl.concat([terms.published(), tables.found.terms])
    known = known.unique("term", keep="first", maintain_order=True)

    tables = Tables(facts, replace(tables.found, terms=known), tables.gaps).judged(log)
    negations, gaps = tables.found.negations, tables.gaps
    claims = pl.concat([negations, gaps], how="diagonal")
    is_true = np.zeros(claims.height, dtype=bool)
    is_open = ~claims["run"].is_in(sure_runs) | claims["is_added"].fill_null(False)
    if is_open.any():
        is_true[is_open] = _are_true(claims.filter(is_open), tables.found.terms, queried)
    negations = negations.with_columns(is_true=is_true[: negations.height])
    found = replace(tables.found, negations=negations)
    return Tables(facts, found, gaps.with_columns(is_true=is_true[negations.height :]))


def _are_true(claims: pl.DataFrame, terms: pl.DataFrame, queried: Queried) -> Bools:
    triples = queried.stated
    properties = [*claims["property"].unique(), *claims["condition"].drop_nulls().unique()]
    implied = implied_by(triples, queried.rules, queried.triples_with, properties)
    # A label does not describe a value, as conditional negations understand that.
    unclaimed = {_LABEL, term("neg:mayMean"), term("neg:noValue")} - set(properties)
    stated = triples.filter(~pl.col("property").is_in(list(unclaimed)))
    facts = querying.with_conventions(replace(queried, stated=stated), implied)
    is_range = claims["value"].str.ends_with(ranges.DATATYPE).fill_null(False).to_numpy()
    is_true = np.zeros(claims.height, dtype=bool)
    is_true[~is_range] = contradicted(facts, claims.filter(~is_range), terms)
    numbered = claims.with_row_index("row").filter(is_range)
    for (property_, value), rows in numbered.group_by("property", "value"):
        found = np.flatnonzero(facts.properties.table["term"] == property_)
        entity = rows["entity"].replace_strict(
            facts.nodes.table["term"], np.arange(len(facts.nodes)), default=-1
        )
        for number in found.tolist():
            is_true[rows["row"]] = ranges.may_be_inside(
                facts, entity.to_numpy(), number, str(value).split('"')[1]
            )
    return is_true
