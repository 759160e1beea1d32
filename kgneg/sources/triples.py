"""Headerless lists: `head<TAB>relation<TAB>tail`, and `id<TAB>label`."""

import polars as pl

from kgneg.errors import SourceError
from kgneg.sources.inputs import Input

COLUMNS = ("entity", "property", "value")
_HEADERS = (COLUMNS, ("head", "relation", "tail"), ("subject", "predicate", "object"))


def read(source: Input, encoding: str | None, empty_values: bool = False) -> pl.DataFrame:
    """The `entity`, `property` and `value` of each `line`."""
    with source.explained():
        lines = _lines(source.text(encoding))
        first = tuple(cell.lower() for cell in lines["cells"][0])
        lines = lines.slice(1) if first in _HEADERS else lines
        needed = (2, 3) if empty_values else (3,)
        whole = pl.col("cells").list.len().is_in(needed) & ~pl.col("cells").list.contains("")
        for line, cells in lines.filter(~whole).head(1).iter_rows():
            raise SourceError(
                f"line {line} is {' | '.join(cells)[:80]!r}. "
                "Write each line as head, relation and tail, with tabs between them."
            )
    return lines.select("line", **{name: _cell(at) for at, name in enumerate(COLUMNS)})


def read_labels(source: Input, encoding: str | None) -> pl.DataFrame:
    """Each `name` with its `label`."""
    with source.explained():
        labels = _lines(source.text(encoding)).select(name=_cell(0), label=_cell(1)).drop_nulls()
        if labels.is_empty():
            raise SourceError("it has no labels. Write each line as an id, a tab and a label.")
    return labels


def _cell(at: int) -> pl.Expr:
    return pl.col("cells").list.get(at, null_on_oob=True)


def _lines(text: str) -> pl.DataFrame:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    line = pl.col("text").str.strip_chars_end()
    lines = (
        pl.DataFrame({"text": pl.Series([text]).str.split("\n").explode()})
        .with_row_index("line", offset=1)
        .filter(line != "", ~line.str.contains("^#[^\t]*$"))
    )
    if lines.is_empty():
        raise SourceError("it is empty. Give a file with one triple on each line.")
    # Some lists use spaces or commas, which is plain enough where no line has a tab.
    if not lines["text"].str.contains("\t").any():
        mark = "," if lines["text"].str.contains(",").all() else " +"
        line = line.str.strip_chars().str.replace_all(mark, "\t")
    return lines.select(
        "line", cells=line.str.split("\t").list.eval(pl.element().str.strip_chars())
    )
