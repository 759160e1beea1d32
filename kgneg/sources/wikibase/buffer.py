"""A dump's triples, kept on disk while it is read, so that only the selected ones need memory."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import polars as pl

from kgneg import memory
from kgneg.errors import SourceError
from kgneg.files import scratch_folder
from kgneg.graph import rules, wikibase
from kgneg.graph.memory import TRIPLE
from kgneg.sources.wikibase import statements
from kgneg.sources.wikibase.excerpt import IS_AXIOM

NO_TRIPLES = pl.DataFrame(schema=dict.fromkeys(TRIPLE, pl.String))
_ROWS_A_FILE = 200_000
_ROWS_A_FACT = 2
"""A row of text takes about half the memory that `memory.require` allows for a fact."""


class TripleBuffer:
    def __init__(self, languages: Sequence[str]) -> None:
        self.languages = languages
        self.has_all_ranks = False
        """False for a truthy or simplified dump, which leaves out the outranked statements."""
        self._scratch = ExitStack()
        self._files: list[Path] = []
        self._held = NO_TRIPLES
        self.followed: set[str] | None = None
        """If only some properties' links were kept for all entities: their ids."""
        self.follow: Callable[[Collection[str] | None], None] = lambda _: None
        """Adds the links of further properties, or of all."""

    def add(self, rows: pl.DataFrame) -> None:
        self._held = pl.concat([self._held, rows])
        if self._held.height >= _ROWS_A_FILE:
            try:
                self._files.append(self._folder / f"{len(self._files)}.parquet")
                self._held.write_parquet(self._files[-1], compression="lz4", statistics=False)
            except (OSError, pl.exceptions.PolarsError) as error:
                raise SourceError(f"{error}. Set TMPDIR to a folder with more room.") from error
            self._held = NO_TRIPLES

    def require_memory(self, rows: int) -> None:
        """Fails early if this many rows would not fit in memory."""
        memory.require(rows / _ROWS_A_FACT)

    def close(self) -> None:
        self._scratch.close()

    @cached_property
    def _folder(self) -> Path:
        return self._scratch.enter_context(scratch_folder())

    def scan(self) -> pl.LazyFrame:
        parts = [pl.scan_parquet(self._files, glob=False)] if self._files else []
        return pl.concat([*parts, self._held.lazy()])

    def where(self, condition: pl.Expr) -> pl.DataFrame:
        found = self.scan().filter(condition)
        most = memory.most_facts() * _ROWS_A_FACT
        # A filtered string column points into its whole file's text. Copying it frees that.
        rows = found.head(most + 1).select(pl.all() + "").collect(engine="streaming")
        self.require_memory(rows.height)
        return rows


class BufferedDumps:
    """The buffers of several files, as one `excerpt.KnowledgeBase`."""

    def __init__(self, buffers: Sequence[TripleBuffer]) -> None:
        self._buffers = buffers

    def around(
        self, terms: pl.Series, outgoing: Collection[str] | None, incoming: Collection[str] = ()
    ) -> pl.DataFrame:
        entity, property_, value = map(pl.col, TRIPLE)
        self._follow(None if outgoing is None else [*outgoing, *incoming])
        wanted = terms.implode()
        found = entity.is_in(wanted)
        if outgoing is not None:
            found = property_.is_in([*outgoing, *wikibase.forms(list(outgoing), "prop")]) & found
        if incoming:
            forms = [*incoming, *wikibase.forms(list(incoming), "prop/statement")]
            found |= property_.is_in(forms) & value.is_in(wanted)
        return self.select(found)

    def pointing_to(self, terms: pl.Series, properties: Collection[str]) -> pl.DataFrame:
        return self.around(terms, (), properties)

    def declarations(self) -> pl.DataFrame:
        of_property = pl.col("entity").str.contains("/entity/P", literal=True)
        return self.select(of_property | IS_AXIOM | (pl.col("value") == statements.ANNOTATION))

    def select(self, condition: pl.Expr | None, only: TripleBuffer | None = None) -> pl.DataFrame:
        """The normalised triples that meet a condition, in all buffers or in `only` one.

        A statement's rank, value and qualifiers are separate triples, which any buffer may hold.
        """
        wanted = pl.lit(True) if condition is None else condition
        raw = only.where(wanted) if only else self._where(wanted)
        is_whole = condition is None and len(self._buffers) == 1
        if not is_whole and not (nodes := statements.statement_nodes(raw)).is_empty():
            touches = pl.any_horizontal(pl.col("entity", "value").is_in(nodes.implode()))
            raw = pl.concat([raw, self._where(touches)])
            to_values = raw.filter(pl.col("property").str.contains(statements.VALUE_NODE))
            if to_values.height:
                of_values = pl.col("entity").is_in(to_values["value"].implode())
                raw = pl.concat([raw, self._where(of_values)])
            raw = raw.unique(maintain_order=True)
        return statements.normalised(raw, self._buffers[0].languages)

    def _follow(self, properties: list[str] | None) -> None:
        """Reads a JSON dump again if the first pass skipped the links of these properties."""
        for buffer in self._buffers:
            if buffer.followed is None:
                continue
            if properties is None:
                buffer.follow(None)
                buffer.followed = None
            elif not buffer.followed >= _ids(properties):
                # One more pass should be the last, so it takes all that any rule can ask for.
                implying = rules.PropertyRules(self.declarations())
                asked = [*properties, *(name for name, _ in implying.sources(implying.implied))]
                buffer.follow(further := _ids(asked) - buffer.followed)
                buffer.followed |= further

    def _where(self, condition: pl.Expr) -> pl.DataFrame:
        return pl.concat([buffer.where(condition) for buffer in self._buffers])


def _ids(properties: list[str]) -> set[str]:
    return {found[2] for name in properties if (found := re.match(wikibase.DIRECT, name))}
