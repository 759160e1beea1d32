"""A store's verdicts: a log beside its states, which only grows.

Appending a line makes a verdict durable without a new state. Readers of the tables apply what
their state lacks, and the next write puts it into the database. A line holds all the verdicts that
were given together, so a crash keeps all of them or none. The latest on a statement counts.
"""

import json
import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from kgneg.errors import StoreError
from kgneg.graph.terms import IS_MADE_FROM_NAME, Terms
from kgneg.outputs.publication import TERMS
from kgneg.store.folder import VERDICTS, appending

COUNTS = {"frequency": pl.Float64, "support": pl.Int64, "peers": pl.Int64}
_ROWS = pl.Schema(dict.fromkeys((*TERMS, "verdict", "reviewed", "note"), pl.String) | COUNTS)
_TERMS = pl.Schema(dict.fromkeys(("term", "name", "label", "literal"), pl.String))
KIND = (
    pl.when(pl.col("value").is_null()).then(pl.lit("universal"))
    .when(pl.col("condition").is_null()).then(pl.lit("grounded"))
    .otherwise(pl.lit("conditional")).alias("kind")
)  # fmt: skip


@dataclass(frozen=True)
class VerdictLog:
    rows: pl.DataFrame
    """Oldest first: a statement in terms, its `verdict`, when it was `reviewed`, a `note`, and
    the counts that the reviewer saw. A null verdict takes an earlier one back."""
    terms: pl.DataFrame
    """The names of those terms, which the sources may have dropped since."""
    size: int = 0
    """How many bytes of the file it was read from."""

    @classmethod
    def of(cls, rows: pl.DataFrame, terms: pl.DataFrame) -> "VerdictLog":
        """New verdicts. Those without a date get the present time."""
        rows = pl.concat([_ROWS.to_frame(), rows], how="diagonal_relaxed").select(_ROWS.names())
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        used = pl.concat(rows[TERMS]).implode()
        return cls(
            rows.with_columns(pl.col("reviewed").fill_null(now)),
            terms.select(_TERMS.names()).filter(pl.col("term").is_in(used)),
        )

    @classmethod
    def read(cls, *folders: Path) -> "VerdictLog":
        rows, terms, size = [], [], 0
        for path in (folder / VERDICTS for folder in folders):
            try:
                data = path.read_bytes() if path.exists() else b""
                for line in map(json.loads, data.split(b"\n")[:-1]):  # a crash may cut the last
                    rows += line["verdicts"]
                    terms += line["terms"]
            except (OSError, ValueError, KeyError, TypeError) as error:
                raise StoreError(f"Cannot read {path}: {error}. Mend or restore it.") from error
            size += data.rfind(b"\n") + 1
        names = pl.DataFrame(terms, _TERMS, orient="row")
        return cls(
            pl.DataFrame(rows, _ROWS), names.unique("term", keep="last", maintain_order=True), size
        )

    def append_to(self, folder: Path) -> None:
        """Returns once the verdicts are on the disk."""
        whole = {"verdicts": self.rows.to_dicts(), "terms": self.terms.rows()}
        with appending(folder) as file:
            file.write(json.dumps(whole).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def standing(self) -> pl.DataFrame:
        """The verdict that counts on each statement."""
        return _latest(self.rows)

    def matched(self, nodes: pl.DataFrame, properties: pl.DataFrame) -> pl.DataFrame:
        """The standing verdicts, each with a `number`, under their own terms and today's.

        A table that is read again may spell a name in a new way. `nodes` and `properties` are the
        terms that the facts use now.
        """
        rows, renamed = self.rows.with_row_index("number"), []
        for column, pool in zip(TERMS, [nodes, properties] * 2, strict=True):
            lost = self.terms.filter(
                pl.col("term").is_in(rows[column].implode()), IS_MADE_FROM_NAME
            )
            lost = lost.join(pool, on="term", how="anti")
            if lost.height:
                at, meant = (each[::-1] for each in Terms(pool, {}).could_mean(lost["name"]))
                today = dict(zip(lost["term"].gather(at), pool["term"].gather(meant), strict=True))
                renamed.append(pl.col(column).replace(today))
        return _latest(
            pl.concat([rows, rows.with_columns(renamed)]).sort("number", maintain_order=True)
        )


def with_consequences(verdicts: pl.DataFrame) -> pl.DataFrame:
    """Whoever has some value for a property refutes "has none"."""
    refuted = verdicts.filter(pl.col("value").is_not_null(), verdict="refuted")
    universal = refuted.with_columns(pl.lit(None, pl.String).alias(name) for name in TERMS[2:])
    return _latest(pl.concat([verdicts, universal]))


def _latest(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.unique(TERMS, keep="last", maintain_order=True).drop_nulls("verdict")
