"""A run's options, checked and sorted by the step that uses them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from kgneg import checks
from kgneg.graph.queries import Query
from kgneg.inference.peers.settings import PeerSettings
from kgneg.inference.salience.policy import RankingPolicy
from kgneg.options import (
    COMMONSENSE_MIN_CONFIDENCE,
    DEFAULT_MIN_CONFIDENCE,
    DEFAULT_MIN_SUPPORT,
    File,
    InferOptions,
    Kind,
    LinkEvidence,
    Rank,
    listed,
    settings_from,
)
from kgneg.sources.parsed import Focus
from kgneg.sources.settings import SourceSettings


@dataclass(frozen=True)
class Scope:
    """What a run describes."""

    kinds: tuple[Kind, ...] = ("grounded",)
    entities: tuple[str, ...] = ()
    entity_class: str | None = None
    properties: tuple[str, ...] = ()


@dataclass(frozen=True)
class UserQueries:
    peers: Query | None = None
    candidates: Query | None = None
    selection: Query | None = None

    def __bool__(self) -> bool:
        return any(vars(self).values())


@dataclass(frozen=True)
class ConfidenceSettings:
    completeness: float | None = None
    by_property: tuple[tuple[str, float], ...] = ()
    reference: tuple[Any, ...] = ()
    link_model: LinkEvidence | None = None


@dataclass(frozen=True)
class RankSettings:
    k: int
    min_confidence: float | None = None
    drop_trivial: bool | None = None
    rank: Rank | None = None
    min_support: int | None = None
    top: int | None = None

    def __post_init__(self) -> None:
        checks.count("-k", self.k)
        checks.probability("--min-confidence", self.min_confidence or 0)
        checks.choice("rank", self.rank or "salience", get_args(Rank))
        for flag, given in (("--min-support", self.min_support), ("--top", self.top)):
            checks.count(flag, 1 if given is None else given)

    def threshold(self, has_sampled_cells: bool) -> float:
        """Where each cell is a small sample of its true values, hardly any negation is sure."""
        default = COMMONSENSE_MIN_CONFIDENCE if has_sampled_cells else DEFAULT_MIN_CONFIDENCE
        return float(default if self.min_confidence is None else self.min_confidence)

    def policy(self, peers: PeerSettings) -> RankingPolicy:
        """Settles the defaults. A `min_confidence` of 0 alone is the original method."""
        is_original = self.min_confidence == 0 and not self.top
        drop_trivial = not is_original if self.drop_trivial is None else self.drop_trivial
        is_by_salience = bool(self.top) or (
            not is_original and peers.peer_mode in ("similar", "embedding")
        )
        return RankingPolicy(
            self.rank or ("salience" if is_by_salience else "frequency"),
            drop_trivial,
            self.min_support or (DEFAULT_MIN_SUPPORT if drop_trivial else 1),
        )


@dataclass(frozen=True)
class Settings:
    sources: SourceSettings
    scope: Scope
    queries: UserQueries
    peers: PeerSettings
    confidence: ConfidenceSettings
    given: Mapping[str, Any]
    """The options that were set, for the run's provenance."""

    @classmethod
    def of(
        cls,
        options: InferOptions,
        kind: Kind | Sequence[Kind] = "grounded",
        entities: str | Sequence[str] | None = None,
        select: File | None = None,
        properties: str | Sequence[str] | None = None,
    ) -> "Settings":
        """Reads a user's query files now, so that a mistyped name does not cost a long load."""
        given = checks.options(options)
        scope = Scope(
            tuple(checks.kinds(kind)),
            tuple(map(str, listed(entities))),
            given.get("entity_class"),
            tuple(map(str, listed(properties))),
        )
        files = {"peers": given.get("peers_query"), "candidates": given.get("candidates_query")}
        files["selection"] = select
        queries = {role: Query.given(file, role) for role, file in files.items() if file}
        shares = checks.completeness(given.get("completeness"))
        overall = shares.pop(None, None)
        return cls(
            SourceSettings.of(given),
            scope,
            UserQueries(**queries),
            settings_from(PeerSettings, given),
            settings_from(
                ConfidenceSettings, given, completeness=overall, by_property=tuple(shares.items())
            ),
            given,
        )

    @property
    def focus(self) -> Focus:
        return Focus(
            self.scope.entities,
            self.queries.selection,
            self.peers.peer_by,
            self.peers.peer_mode,
            describes_values="conditional" in self.scope.kinds,
            needs_everyone=bool(self.queries.peers or self.queries.candidates),
        )
