"""What a refresh did to a store's negations."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from kgneg.api.negations import Negation
from kgneg.outputs.publication import Publication
from kgneg.outputs.rows import Rows, labelled
from kgneg.pipeline import refreshing
from kgneg.text.layout import aligned
from kgneg.text.wording import sentences

_SHOWN = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Change(Negation):
    """A negation as it is now or, if it was withdrawn, as it was. A changed one has old scores."""

    old_rank: int | None = None
    old_support: int | None = None
    old_peers: int | None = None
    old_confidence: float | None = None


class ChangedRows(Rows[Change]):
    row_type = Change

    @classmethod
    def of(cls, rows: pl.DataFrame, published: Publication) -> "ChangedRows":
        old = rows.select(pl.col("^old_.*$"))
        return cls(lambda: replace(published, negations=rows).ranked().with_columns(old))


@dataclass(frozen=True)
class Changes:
    added: ChangedRows
    withdrawn: ChangedRows
    changed: ChangedRows
    """Those with another rank or other counts, or whose confidence has moved by 0.05 or more."""
    notes: list[str]

    @classmethod
    def between(cls, before: Publication, after: Publication, notes: list[str]) -> "Changes":
        found = zip(refreshing.differences(before, after), (after, before, after), strict=True)
        added, withdrawn, changed = (ChangedRows.of(*each) for each in found)
        return cls(added, withdrawn, changed, notes)

    @property
    def counts(self) -> dict[str, int]:
        return {name: len(rows) for name, rows in self._lists.items()}

    def to_dict(self) -> dict[str, Any]:
        lists = {name: rows.to_polars().to_dicts() for name, rows in self._lists.items()}
        return lists | {"notes": self.notes}

    def __repr__(self) -> str:
        parts = []
        for name, rows in self._lists.items():
            first = labelled(rows.to_polars().head(_SHOWN))
            words = zip(sentences.statements(first), first.iter_rows(named=True), strict=True)
            lines = [[f"{name.capitalize()}: {len(rows):,}"]]
            lines += [[f"  {sentence}", _moves(row)] for sentence, row in words] if rows else []
            lines += [[f"  … and {len(rows) - _SHOWN:,} more"]] * (len(rows) > _SHOWN)
            parts.append(aligned([[*line, ""][:2] for line in lines], (0, 1), widest=80))
        return "\n".join(parts)

    @property
    def _lists(self) -> dict[str, ChangedRows]:
        return {"added": self.added, "withdrawn": self.withdrawn, "changed": self.changed}


def _moves(row: dict[str, Any]) -> str:
    pairs = {
        name: (round(row[f"old_{name}"], 2), round(row[name], 2))
        for name in refreshing.SCORES
        if f"old_{name}" in row
    }
    return ", ".join(f"{name} {old} → {new}" for name, (old, new) in pairs.items() if old != new)
