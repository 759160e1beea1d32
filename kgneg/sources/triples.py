"""Lists of `head<TAB>relation<TAB>tail`, and of `id<TAB>label`."""

from collections.abc import Iterable, Iterator
from itertools import chain

import polars as pl

from kgneg.errors import SourceError
from kgneg.sources.inputs import Input
from kgneg.sources.table import edges
from kgneg.sources.table.grid import Grid

COLUMNS = ("entity", "property", "value")
_LONGEST_LINE = 32 << 20


def read(source: Input, encoding: str | None, empty_values: bool = False) -> pl.DataFrame:
    """The `entity`, `property` and `value` of each `line`."""
    with source.explained():
        return of_lines(lines(source.texts(encoding)), empty_values)


def of_lines(rows: pl.DataFrame, empty_values: bool = False) -> pl.DataFrame:
    """A header may name the columns, as in an edge table."""
    names = rows["cells"][0].to_list()
    # Single letters are as likely to be data.
    if (roles := edges.roles(names)) and (
        max(map(len, names)) > 1 or "".join(names) in ("spo", "hrt")
    ):
        for line in rows.filter(pl.col("cells").list.len() > len(names))["line"].head(1):
            raise SourceError(f"line {line} has more cells than the header. Correct it.")
        cells = rows.slice(1).select(
            row=pl.col("line") - 1,
            column=pl.int_ranges(pl.col("cells").list.len(), dtype=pl.UInt32),
            text="cells",
        )
        cells = cells.explode("column", "text").filter(pl.col("text") != "")
        found = edges.read([Grid(cells, header=names)], roles)[0]
        return found if empty_values else found.drop_nulls()
    needed = (2, 3) if empty_values else (3,)
    whole = pl.col("cells").list.len().is_in(needed) & ~pl.col("cells").list.contains("")
    for line, texts in rows.filter(~whole).head(1).iter_rows():
        raise SourceError(
            f"line {line} is {' | '.join(texts)[:80]!r}. "
            "Write each line as head, relation and tail, with tabs between them."
        )
    return rows.select("line", **{name: _cell(at) for at, name in enumerate(COLUMNS)})


def read_labels(source: Input, encoding: str | None) -> pl.DataFrame:
    """Each `name` with its `label`."""
    with source.explained():
        labels = lines(source.texts(encoding)).select(name=_cell(0), label=_cell(1)).drop_nulls()
        if labels.is_empty():
            raise SourceError("it has no labels. Write each line as an id, a tab and a label.")
    return labels


def _cell(at: int) -> pl.Expr:
    return pl.col("cells").list.get(at, null_on_oob=True)


def lines(texts: Iterable[str]) -> pl.DataFrame:
    """The `cells` of each `line` that holds any."""
    rows = pl.concat(_filled_lines(texts))
    if rows.is_empty():
        raise SourceError("it is empty. Give a file with one triple on each line.")
    if not rows["text"].str.contains("\t").any():
        rows = rows.with_columns(text=_with_tabs(rows["text"]))
    line, cell = _without_full_stops(rows["text"]), pl.element().str.strip_chars()
    # A spreadsheet may quote every cell. Elsewhere a quote is part of a name.
    if line.str.contains(r'^"[^\t]*"(?:\t"[^\t]*")+$').all():
        cell = cell.str.slice(1).str.head(-1).str.replace_all('""', '"')
    return rows.select("line", cells=line.str.split("\t").list.eval(cell))


def _filled_lines(texts: Iterable[str]) -> Iterator[pl.DataFrame]:
    rest, before = "", 0
    for piece in chain(texts, ["\n"]):
        text = rest + piece
        cut = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
        text, rest = text[:cut].replace("\r\n", "\n").replace("\r", "\n"), text[cut:]
        if len(rest) > _LONGEST_LINE:
            raise SourceError(f"a line is over {_LONGEST_LINE >> 20} MiB long. Check --format.")
        found = pl.Series([text.rstrip()]).str.split("\n").explode().str.strip_chars_end()
        rows = found.to_frame("text").with_row_index("line", before + 1)
        yield rows.filter(~pl.col("text").str.contains("^(?:#[^\t]*|[,;]*)$"))
        before += text.count("\n")


def _with_tabs(texts: pl.Series) -> pl.Series:
    """Some lists use commas, semicolons, bars or spaces."""
    texts = texts.str.strip_chars()
    uncounted = texts.filter(~texts.str.contains("^[0-9]+$"))
    mark = next((mark for mark in ",;|" if uncounted.str.contains(mark, literal=True).all()), None)
    if not mark:
        return texts.str.extract_all(r'"[^"]*"\S*|\S+').list.join("\t")
    cells = f' *"(?:[^"]|"")*" *[{mark}]|[^{mark}]*[{mark}]'
    cell = pl.element().str.head(-1).str.strip_chars()
    unquoted = cell.str.extract('^"(.*)"$').str.replace_all('""', '"').fill_null(cell)
    return (texts + mark).str.extract_all(cells).list.eval(unquoted).list.join("\t")


def _without_full_stops(texts: pl.Series) -> pl.Series:
    """A triple may end as in N-Triples. A full stop that ends a name or a sentence stays."""
    if not texts.str.contains(r'\."?$').any():
        return texts
    if texts.str.contains(r"\t[^\t]*\t(?:[^\t]*\S +|\S*[^\s.])\.$").all():
        return texts.str.head(-1)
    return texts.str.replace(r'^((?:[^\t]*\t){2}[^\t]*)\t *(?:\.|"\.")$', "$1")
