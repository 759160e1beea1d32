"""What one source says, once it has been read. A store keeps these, and joins them anew."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from kgneg.graph.provenance import Origin
from kgneg.graph.queries import Query
from kgneg.options import Column, PeerMode


@dataclass(frozen=True)
class Focus:
    """What a run is about. An endpoint or a filtered dump gives only what that needs."""

    entities: Sequence[str] = ()
    select: Query | None = None
    peer_by: Sequence[Column] = ()
    peer_mode: PeerMode = "similar"
    describes_values: bool = False
    """Conditional negations need the facts of the entities' values."""
    needs_everyone: bool = False


@dataclass(frozen=True)
class ParsedSource:
    origin: Origin
    kind: Literal["table", "triples", "labels", "rdf", "excerpt", "atomic"]
    """An excerpt is RDF that was filtered or fetched, and lacks the facts of its values."""
    frames: dict[str, pl.DataFrame]
    """A table's frames, or `rows`: triples of names, labels of names, or triples of terms.

    A `background` has further triples, about things that are neither described nor peers.
    """
    wikibase: str | None = None
    """The base of the Wikibase that it is from, or that its ids refer to."""
    notes: Sequence[str] = ()
    """How it was read. A store does not keep these."""
