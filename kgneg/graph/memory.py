"""An in-memory Oxigraph store, loaded from a frame and queried into frames."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
import pyoxigraph as ox

from kgneg import memory, parallel, progress
from kgneg.errors import QueryError
from kgneg.graph import bulk
from kgneg.graph.queries import Query

TRIPLE = ("entity", "property", "value")
_TRIPLES_A_LOAD = 30_000


def new_term_type() -> pl.DataType:
    """A dictionary of terms. Columns that share one can be compared by their integer codes."""
    return pl.Categorical(pl.Categories.random())


@dataclass(frozen=True)
class MemoryStore:
    oxigraph: ox.Store
    prefixes: dict[str, str]
    term_type: pl.DataType

    @classmethod
    def of(cls, frames: Sequence[pl.DataFrame], prefixes: dict[str, str]) -> "MemoryStore":
        """Each frame has N-Triples terms, as triples or quads. The first sets the term type."""
        store = ox.Store()
        for frame in frames:
            for rows in frame.iter_slices(_TRIPLES_A_LOAD):
                lines = io.BytesIO()
                rows.write_csv(
                    lines, include_header=False, separator=" ", line_terminator=" .\n",
                    quote_style="never",
                )  # fmt: skip
                bulk.insert(store, lines.getvalue())
        return cls(store, prefixes, frames[0].dtypes[0])

    @classmethod
    def whole(cls, frames: Sequence[pl.DataFrame], prefixes: dict[str, str]) -> "MemoryStore":
        """Like `of`, for a graph of any size: it refuses one that would not fit in memory."""
        memory.require(sum(map(len, frames)), in_one_store=True)
        with progress.step("Loading"):
            return cls.of(frames, prefixes)

    def select(self, query: Query, variables: Sequence[str]) -> pl.DataFrame:
        """Like `answer`, for a query that may take long."""
        with progress.step(f"{query.name} is running"):
            return parallel.outcome(parallel.in_background(lambda: self.answer(query, variables)))

    def answer(self, query: Query, variables: Sequence[str]) -> pl.DataFrame:
        """The solutions of a SELECT, as a column of terms for each variable.

        A variable that ends in `?` is optional. Rows that leave another unbound are dropped.
        """
        wanted = [name.rstrip("?") for name in variables]
        required = [name for name in variables if not name.endswith("?")]
        text = self._as_tsv(query)
        header = text[: max(text.find(b"\n"), 0)]
        selected = header.decode().replace("?", "").split("\t")
        if len(selected) == len(wanted) == 1 and header:
            selected = wanted  # a lone variable may have any name
        if not set(required) <= set(selected):
            needed = " ".join(f"?{name}" for name in required)
            raise QueryError(f"{query.name} must be a SELECT of {needed}.")
        if len(text) == len(header) + 1:
            return pl.DataFrame(schema=dict.fromkeys(wanted, self.term_type))
        schema = dict.fromkeys(selected, self.term_type)
        found = pl.read_csv(text, separator="\t", quote_char=None, schema=schema, has_header=False)
        unselected = {name: pl.lit(None, self.term_type) for name in wanted if name not in selected}
        return found.slice(1).with_columns(**unselected).select(wanted).drop_nulls(required)

    def _as_tsv(self, query: Query) -> bytes:
        """Text avoids a Python object for each term. It is empty for anything but a SELECT."""
        try:
            solutions = self.oxigraph.query(query.text, prefixes=self.prefixes)
            if not isinstance(solutions, ox.QuerySolutions):
                return b""
            return solutions.serialize(format=ox.QueryResultsFormat.TSV) or b""
        except (SyntaxError, OSError, RuntimeError) as error:
            cause = " ".join(str(error).split())[:200]
            raise QueryError(f"{query.name} failed: {cause}") from None

    def in_order(self) -> list[ox.Triple]:
        return sorted((quad.triple for quad in self.oxigraph), key=str)
