"""What to take from a Wikibase or an endpoint, and the part that comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from kgneg.graph import wikibase
from kgneg.graph.provenance import Origin
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.wikibase import statements
from kgneg.sources.wikibase.validity import repaired
from kgneg.sources.wikibase.where import Where


@dataclass(frozen=True)
class Wanted:
    base: str
    """The Wikibase's, for ids."""
    base_iri: str
    """For relative IRIs."""
    languages: Sequence[str]
    where: Where | None
    also: Sequence[str]
    """The entities of joined tables. Their facts are needed whether they match or not."""
    describes_values: bool
    """Conditional negations need the facts of each value."""

    def part(
        self, origin: Origin, facts: pl.DataFrame, rest: pl.DataFrame, is_excerpt: bool
    ) -> ParsedSource:
        """`rest` is an excerpt's background, or else all that was read with these facts."""
        frames = {"rows": statements.only_candidates(facts, rest)}
        if is_excerpt:
            frames["background"] = statements.only_candidates(rest, rest).join(
                facts, on=facts.columns, how="anti"
            )
        notes = []
        for name, rows in frames.items():
            frames[name], found = repaired(rows, origin.name)
            notes += found
        bases = facts["property"].unique().str.extract(wikibase.DIRECT).drop_nulls()
        kind: Literal["excerpt", "rdf"] = (
            "excerpt" if is_excerpt and not self.describes_values else "rdf"
        )
        return ParsedSource(origin, kind, frames, wikibase=min(bases, default=None), notes=notes)
