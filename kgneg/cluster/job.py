"""What every task of a run knows."""

from dataclasses import dataclass
from typing import Literal

from kgneg.cluster.scratch import BUCKETS, Scratch
from kgneg.errors import UsageError
from kgneg.graph import wikibase
from kgneg.graph.iris import Minter
from kgneg.graph.provenance import Origin
from kgneg.options import DEFAULT_BASE_IRI, InferOptions, Kind, listed
from kgneg.sources.wikibase.wanted import Wanted
from kgneg.sources.wikibase.where import Where


@dataclass(frozen=True)
class Job:
    scratch: Scratch
    options: InferOptions
    kinds: list[Kind]
    k: int
    min_confidence: float
    drop_trivial: bool
    part_size: int
    """In facts."""
    fewest_parts: int

    @property
    def minter(self) -> Minter:
        return Minter.under(self.options.get("base_iri") or DEFAULT_BASE_IRI)

    def wanted(self, notes: list[str]) -> Wanted:
        options = self.options
        return Wanted(
            wikibase.base_of(options.get("wikibase")),
            self.minter.base,
            listed(options.get("language")) or ["en"],
            Where.parse(text) if (text := options.get("where")) else None,
            also=(),
            describes_values=False,
            notes=notes,
        )

    def parts_for(self, facts: int) -> int:
        return min(max(-(-facts // self.part_size), self.fewest_parts), BUCKETS)


@dataclass(frozen=True)
class Dealt:
    """Sources that have been dealt out by entity, as `rows` in the scratch folder."""

    kind: Literal["table", "rdf", "wikibase", "excerpt"]
    parts: int
    origins: list[Origin]
    notes: list[str]


def refusal(what: str) -> UsageError:
    return UsageError(f"--dask does not cover {what}. Do without that, or run on one machine.")
