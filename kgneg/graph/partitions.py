"""A graph that answers SPARQL one partition at a time.

Many small Oxigraph stores are four times as fast as one large store, and need little memory.

1. Sort the triples by subject, and cut them into partitions between subjects.
2. Load each partition into a store of its own, with the schema: what is said of the properties.
3. Ask each store all the queries, drop it, and concatenate the answers.

That is exact for a query that joins triples only on their subject, or with the schema. Any other
query needs `PartitionedGraph.whole`.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.memory import MemoryStore
from kgneg.graph.queries import Query
from kgneg.parallel import Executor

_TRIPLES_A_SCHEMA_TRIPLE = 8
"""Partitions grow with the schema, so that copying it into each stays cheap."""


@dataclass(frozen=True)
class PartitionedGraph:
    triples: pl.DataFrame
    """N-Triples terms in one dictionary, in order of their subject's code."""
    prefixes: dict[str, str]
    executor: Executor

    @classmethod
    def of(
        cls, triples: pl.DataFrame, prefixes: dict[str, str], executor: Executor
    ) -> "PartitionedGraph":
        return cls(triples[arrays.order(_subjects(triples))], prefixes, executor)

    @property
    def term_type(self) -> pl.DataType:
        return self.triples.dtypes[0]

    @property
    def properties(self) -> pl.Series:
        return self.triples["property"].unique()

    def with_properties(self, terms: Collection[str]) -> "PartitionedGraph":
        return replace(self, triples=self.triples.filter(pl.col("property").is_in(list(terms))))

    def about_properties(self) -> "PartitionedGraph":
        is_property = pl.col("entity").is_in(self.properties.implode())
        return replace(self, triples=self.triples.filter(is_property))

    def whole(self, *further: pl.DataFrame) -> MemoryStore:
        """One store with everything, and with some further triples or quads."""
        return MemoryStore.whole([self.triples, *further], self.prefixes)

    def select(self, query: Query, variables: Sequence[str]) -> pl.DataFrame:
        return self.select_all({query: variables})[query]

    def select_all(self, queries: Mapping[Query, Sequence[str]]) -> dict[Query, pl.DataFrame]:
        """Loads each partition once. Each query's first variable must be the subject."""
        schema = self.about_properties().triples
        schema = schema.filter(~pl.col("value").cast(pl.String).str.starts_with('"'))
        size = max(self.executor.partition_size, _TRIPLES_A_SCHEMA_TRIPLE * schema.height)
        subjects = _subjects(self.triples)
        cuts = np.unique([0, *np.searchsorted(subjects, subjects[size::size])]).tolist()
        partitions = [self.triples[a:b] for a, b in pairwise([*cuts, len(subjects)])]

        ask = partial(_ask, queries, schema, self.prefixes)
        answers = zip(*self.executor.map("Querying", ask, partitions), strict=True)
        return {
            query: _without_repeats(pl.concat(parts), schema["entity"])
            for query, parts in zip(queries, answers, strict=True)
        }


def _subjects(triples: pl.DataFrame) -> np.ndarray:
    return triples["entity"].to_physical().to_numpy()


def _ask(
    queries: Mapping[Query, Sequence[str]],
    schema: pl.DataFrame,
    prefixes: dict[str, str],
    partition: pl.DataFrame,
) -> list[pl.DataFrame]:
    store = MemoryStore.of([partition, schema], prefixes)
    return [store.answer(query, variables) for query, variables in queries.items()]


def _without_repeats(answer: pl.DataFrame, in_schema: pl.Series) -> pl.DataFrame:
    """Every partition gives the rows that are about the schema."""
    if in_schema.is_empty():
        return answer
    is_repeated = pl.first().is_in(in_schema.implode())
    return pl.concat([answer.filter(~is_repeated), answer.filter(is_repeated).unique()])
