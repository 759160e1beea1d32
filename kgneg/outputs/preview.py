"""Short text for a terminal."""

import polars as pl

from kgneg.text.layout import aligned
from kgneg.text.wording import sentences

_ENTITIES_SHOWN, _NEGATIONS_SHOWN, _ROWS_SHOWN = 5, 5, 15
_WIDEST = 66


def negations(rows: pl.DataFrame) -> str:
    """The entities with the most surprising negations. `place` numbers the entities."""
    if rows.is_empty():
        return "No negations."
    best = rows.filter(rank=1)
    surprise = pl.col("frequency") * pl.col("confidence")
    chosen = best.top_k(_ENTITIES_SHOWN, by=[surprise, -pl.col("place").cast(pl.Int64)])["place"]
    rows = rows.filter(pl.col("place").is_in(chosen.implode()))
    if best.height > 1:
        rows = rows.filter(pl.col("rank") <= _NEGATIONS_SHOWN)
    lines = [["", "frequency", "peers", "confidence"]]
    for row in rows.with_columns(sentences.claims(rows)).iter_rows(named=True):
        if row["rank"] == 1:
            lines.append([row["entity"]])
        share, peers = f"{row['frequency']:.2f}", f"{row['support']:,} of {row['peers']:,}"
        mark = " (asserted)" if row.get("asserted") else ""
        lines.append(
            [f"  {row['rank']}. {row['claim']}{mark}", share, peers, f"{row['confidence']:.2f}"]
        )
    return aligned(lines, [0], _WIDEST) + _more(best.height - len(chosen), "entities")


def table(rows: pl.DataFrame) -> str:
    shown = [[_cell(cell) for cell in row] for row in rows.head(_ROWS_SHOWN).iter_rows()]
    texts = [at for at, dtype in enumerate(rows.dtypes) if dtype == pl.String]
    return aligned([rows.columns, *shown], texts, _WIDEST) + _more(rows.height - len(shown), "rows")


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def _more(count: int, what: str) -> str:
    return f"\n… and {count:,} more {what}" if count else ""
