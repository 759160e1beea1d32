"""What a store asks a reviewer, and the answers that it keeps."""

from dataclasses import dataclass
from typing import Literal

from kgneg.options import Kind
from kgneg.outputs import preview
from kgneg.outputs.rows import Rows, labelled
from kgneg.pipeline import reviewing
from kgneg.store.folder import State
from kgneg.store.inputs import source_files
from kgneg.store.tables import Tables
from kgneg.store.verdicts import VerdictLog


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    entity: str
    property: str
    value: str | None
    verdict: Literal["confirmed", "refuted"] | None
    """`confirmed` says that the negation holds, and `refuted` that the statement is true."""
    note: str | None
    reviewed: str | None = None
    """When, in ISO 8601 and UTC."""
    kind: Kind
    condition: str | None = None
    entity_label: str | None = None
    property_label: str | None = None
    value_label: str | None = None
    condition_label: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewCandidate(Verdict):
    """A negation or a gap whose verdict is still open."""

    negation: str
    """As a sentence."""
    support: int
    peers: int
    confidence: float


class Verdicts(Rows[Verdict]):
    row_type = Verdict

    @classmethod
    def of(cls, state: State) -> "Verdicts":
        log = VerdictLog.read(state.folder)
        return cls(reviewing.named(log.standing(), log.terms), inputs=source_files(state))

    def __repr__(self) -> str:
        return preview.table(labelled(self._frame).drop("kind")) if self else "No verdicts."


class Worksheet(Rows[ReviewCandidate]):
    """Written as a spreadsheet and filled in, it goes to `Store.add_verdicts`."""

    row_type = ReviewCandidate

    @classmethod
    def of(cls, state: State) -> "Worksheet":
        return cls(reviewing.worksheet(Tables.read(state)), inputs=source_files(state))

    def __repr__(self) -> str:
        return preview.table(self._frame["negation", "support", "peers", "confidence"])
