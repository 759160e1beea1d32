"""Short text for a terminal."""

import unicodedata

import polars as pl

from kgneg.text.terminal import printable

_ENTITIES_SHOWN, _NEGATIONS_SHOWN, _ROWS_SHOWN = 5, 5, 15
_WIDEST = 66


def negations(rows: pl.DataFrame, claim: pl.Expr) -> str:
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
    for row in rows.with_columns(claim=claim).iter_rows(named=True):
        if row["rank"] == 1:
            lines.append([row["entity"]])
        share, peers = f"{row['frequency']:.2f}", f"{row['support']:,} of {row['peers']:,}"
        lines.append([f"  {row['rank']}. {row['claim']}", share, peers, f"{row['confidence']:.2f}"])
    return aligned(lines, texts=1) + _more(best.height - len(chosen), "entities")


def table(rows: pl.DataFrame) -> str:
    shown = [[_cell(cell) for cell in row] for row in rows.head(_ROWS_SHOWN).iter_rows()]
    texts = sum(dtype == pl.String for dtype in rows.dtypes)
    return aligned([rows.columns, *shown], texts) + _more(rows.height - len(shown), "rows")


def aligned(lines: list[list[str]], texts: int) -> str:
    """The first `texts` columns are set left, the others right."""
    lines = [[_clipped(printable(cell)) for cell in line] for line in lines]
    widths = [
        max(_width(line[at]) for line in lines if len(line) > at) for at in range(len(lines[0]))
    ]

    def padded(cell: str, at: int) -> str:
        space = " " * (widths[at] - _width(cell))
        return cell + space if at < texts else space + cell

    return "\n".join("  ".join(map(padded, line, range(len(line)))).rstrip() for line in lines)


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def _clipped(text: str) -> str:
    return text if len(text) <= _WIDEST else text[: _WIDEST - 1] + "…"


def _width(text: str) -> int:
    visible = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)


def _more(count: int, what: str) -> str:
    return f"\n… and {count:,} more {what}" if count else ""
