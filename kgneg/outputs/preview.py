"""The start of a result, as text for a terminal and as a table for a notebook."""

from collections.abc import Sequence
from html import escape

import polars as pl

from kgneg.text.layout import aligned, counted
from kgneg.text.terminal import printable
from kgneg.text.wording import sentences

_ROWS_SHOWN, _WIDEST = 15, 76
NOTEBOOK_ROWS = 25


def findings(rows: pl.DataFrame, more: int) -> str:
    """The top rows as numbered sentences."""
    if rows.is_empty():
        return "No negations."
    said = enumerate(rows.with_columns(sentences.sentences(rows)).iter_rows(named=True), 1)
    lines = [
        f"{number:>3}. {printable(row['sentence'])}{' (confirmed)' if row.get('verdict') else ''}."
        for number, row in said
    ]
    return "\n".join(["Top findings", *lines]) + _more(more, "negation")


def negations(rows: pl.DataFrame, more: int) -> str:
    """Each entity's list. `place` numbers the entities, and `more` of them are not shown."""
    if rows.is_empty():
        return "No negations."
    if rows["place"].n_unique() > 1:
        rows = rows.filter(pl.col("rank") <= 5)
    lines = [["", "frequency", "peers", "confidence"]]
    for row in rows.with_columns(sentences.claims(rows)).iter_rows(named=True):
        if row["rank"] == 1:
            lines.append([row["entity"]])
        share, peers = f"{row['frequency']:.2f}", f"{row['support']:,} of {row['peers']:,}"
        mark = " (confirmed)" if row.get("verdict") else " (asserted)" * bool(row.get("asserted"))
        lines.append(
            [f"  {row['rank']}. {row['claim']}{mark}", share, peers, f"{row['confidence']:.2f}"]
        )
    return aligned(lines, [0], _WIDEST) + _more(more, "entity", "entities")


def table(rows: pl.DataFrame) -> str:
    shown = [[_cell(cell) for cell in row] for row in rows.head(_ROWS_SHOWN).iter_rows()]
    texts = [at for at, dtype in enumerate(rows.dtypes) if dtype == pl.String]
    return aligned([rows.columns, *shown], texts, _WIDEST) + _more(rows.height - len(shown), "row")


def html_table(rows: pl.DataFrame, height: int) -> str:
    """The first rows of a result that has `height`. Notebooks would read $…$ as mathematics."""
    sides = ["right" if dtype.is_numeric() else "left" for dtype in rows.dtypes]

    def line(tag: str, cells: Sequence[object]) -> str:
        texts = (escape(printable(_cell(cell))) for cell in cells)
        each = zip(sides, texts, strict=True)
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align:{s}">{t}</{tag}>' for s, t in each)
            + "</tr>"
        )

    shown = rows.head(NOTEBOOK_ROWS)
    body = "".join(line("td", row) for row in shown.iter_rows())
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><thead>{line("th", rows.columns)}</thead>'
        f"<tbody>{body}</tbody></table>{_more(height - shown.height, 'row')}"
    )


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def _more(count: int, singular: str, plural: str | None = None) -> str:
    words = counted(count, f"more {singular}", plural and f"more {plural}")
    return f"\n… and {words}" if count else ""
