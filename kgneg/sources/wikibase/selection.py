"""What to take from a Wikibase or an endpoint, and how its triples become a parsed source."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from kgneg.graph import wikibase
from kgneg.graph.provenance import Origin
from kgneg.graph.rules import TYPE
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.wikibase import statements
from kgneg.sources.wikibase.validity import repaired
from kgneg.sources.wikibase.where import Where


@dataclass(frozen=True)
class Selection:
    base: str
    """The Wikibase's base, which turns an id into an IRI."""
    base_iri: str
    """It resolves relative IRIs."""
    languages: Sequence[str]
    where: Where | None
    joined_entities: Sequence[str]
    """The entities of tables in the same run. They are read whether or not they match `where`."""
    describes_values: bool
    """Conditional negations need the facts of each value."""

    def parsed(
        self,
        origin: Origin,
        facts: pl.DataFrame,
        context: pl.DataFrame,
        *,
        is_excerpt: bool,
        has_all_ranks: bool,
    ) -> ParsedSource:
        """`context` is an excerpt's background, or else the triples of every file in the run."""
        frames, notes = {"rows": statements.only_candidates(facts, context)}, []
        if is_excerpt:
            background = statements.only_candidates(context, context)
            frames["background"] = background.join(facts, on=facts.columns, how="anti")
        for name, rows in frames.items():
            frames[name], found = repaired(rows, origin.name)
            notes += found

        direct = frames["rows"].select(pl.col("property").unique().sort())
        direct = direct.filter(pl.col("property").str.contains(wikibase.DIRECT))
        if direct.height and not has_all_ranks:
            marks = statements.triples(pl.col("property"), TYPE, wikibase.BEST_RANK_PROPERTY)
            frames["rows"] = pl.concat([frames["rows"], direct.select(marks)])
            notes.append(
                f"{origin.name} has only the best-ranked statements, so it cannot show that a "
                "property has no further value. A full dump gives surer negations."
            )
        bases = facts["property"].unique().str.extract(wikibase.DIRECT).drop_nulls()
        kind: Literal["excerpt", "rdf"] = (
            "excerpt" if is_excerpt and not self.describes_values else "rdf"
        )
        return ParsedSource(origin, kind, frames, wikibase=min(bases, default=None), notes=notes)
