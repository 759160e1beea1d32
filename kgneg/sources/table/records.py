"""JSON and JSON Lines as tables. A record is a row, and each path to a value is a column."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from types import UnionType
from typing import Any

import polars as pl

from kgneg.errors import SourceError
from kgneg.sources.settings import SourceSettings
from kgneg.sources.table.grid import (
    BLOCK_ROWS,
    EMPTY,
    Grid,
    Sheets,
    chosen_sheets,
    filled,
    require_few_columns,
    texts,
)
from kgneg.sources.table.results import ASK_ANSWER

MAX_DEPTH = 100
_TOO_DEEP = f"it is nested over {MAX_DEPTH} levels deep. Give each entity a flatter record."
_SHAPE = 'Give a list of objects, such as [{"name": "Ann", "job": "poet"}], or one on each line.'
_BETWEEN_DOCUMENTS = re.compile(r"[\s,\x1e]*")
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_NAMING_KEYS = ("name", "title", "label", "id")
_ENVELOPE_KEYS = ("data", "results", "records", "rows")
_SCHEMA = {"row": pl.UInt32, "column": pl.UInt32, "text": pl.String}


def read(text: str, settings: SourceSettings) -> Sheets:
    def blocks(records: Iterable[Any]) -> list[Grid]:
        grid = _grid(records)
        if grid.header is None:
            is_triples = settings.format == "triples" and max(grid.widths.values(), default=0) == 3
            return [replace(grid, header=["entity", "property", "value"]) if is_triples else grid]
        return [_with_names_first(grid) if settings.table.entity_column is None else grid]

    # A list of objects is taken one at a time, to save memory.
    if re.match(r"\s*\[\s*\{", text) and text[-1000:].rstrip().endswith("]"):
        return {None: blocks(_documents(text, _BETWEEN_RECORDS))}
    documents = _documents(text, _BETWEEN_DOCUMENTS)
    first = next(documents)
    for second in documents:
        return {None: blocks(chain([first, second], documents))}
    if not isinstance(first, dict):
        return {None: blocks(first if isinstance(first, list) else [first])}
    if (whole := _whole_table(first)) is not None:
        return {None: blocks(whole)}
    if tables := dict(_tables_within(first)):
        sizes = {path: sum(map(len, rows)) for path, rows in tables.items()}
        return chosen_sheets(sizes, settings.table.sheet, "list", lambda path: blocks(tables[path]))
    return {None: blocks(_by_key(first) if _are(dict | list, first.values()) else [first])}


def _documents(text: str, between: re.Pattern[str]) -> Iterator[Any]:
    decoder = json.JSONDecoder(strict=False, parse_int=str, parse_constant=lambda _: None)
    position = _after(between, text, 0)
    if position == len(text):
        raise SourceError(EMPTY)
    while position < len(text):
        try:
            document, position = decoder.raw_decode(text, position)
        except RecursionError:
            raise SourceError(_TOO_DEEP) from None
        except json.JSONDecodeError as error:
            if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
                raise SourceError("it is cut off before its JSON ends. Get it again.") from error
            raise SourceError(
                f"it is not JSON at line {error.lineno}, column {error.colno}, which reads "
                f"{text[error.pos : error.pos + 30]!r}. Correct it, or give its --format."
            ) from error
        yield document
        position = _after(between, text, position)


def _after(between: re.Pattern[str], text: str, position: int) -> int:
    space = between.match(text, position)
    return space.end() if space else position


def _whole_table(document: Any) -> list[Any] | None:
    """The rows of an object that is one table, in the layouts of SPARQL, pandas and R."""
    match document:
        case {"head": {"vars": [*names]}, "results": {"bindings": [*rows]}} if _are(dict, rows):
            return [{str(name): _term(row.get(str(name))) for name in names} for row in rows]
        case {"head": _, "boolean": _}:
            raise SourceError(ASK_ANSWER)
        case {"columns": [*names], "data": [*rows]} if _are(list, rows):
            index = document.get("index")
            if isinstance(index, list) and not _are_numbers(index):
                names = ["index", *names]
                rows = [[key, *row] for key, row in zip(index, rows, strict=False)]
            return [dict(zip(map(str, names), row, strict=False)) for row in rows]
        case dict() if len(document) < 2 or any(
            isinstance(document.get(key), list | dict) for key in _ENVELOPE_KEYS
        ):
            return None
        case dict() if _are(list, columns := document.values()):
            if len(set(map(len, columns))) == 1 and not all(_are(dict | list, c) for c in columns):
                return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
        case dict() if _are(dict, parts := document.values()):
            if _are_numbers(index := dict.fromkeys(chain.from_iterable(parts))):
                return [{name: cells.get(at) for name, cells in document.items()} for at in index]
            if sum(map(len, parts)) >= 1.5 * len(index):  # they share their keys, as records do
                return _by_key(document)
    return None


def _by_key(document: dict[str, Any]) -> list[Any]:
    """The keys name the records, unless they only count them."""
    rows = [row if isinstance(row, dict) else {"values": row} for row in document.values()]
    if list(document) == list(map(str, range(len(document)))):
        return rows
    return [{"_key": key} | row for key, row in zip(document, rows, strict=True)]


def _term(term: Any) -> Any:
    match term:
        case {"type": "bnode", "value": str(label)}:
            return f"_:{label}"
        case {"value": value}:
            return value
    return term


def _are(kind: type | UnionType, values: Iterable[Any]) -> bool:
    return all(isinstance(value, kind) for value in values)


def _are_numbers(keys: Iterable[Any]) -> bool:
    return all(isinstance(key, str) and key.isdigit() for key in keys)


def _tables_within(document: Any, depth: int = 0) -> Iterator[tuple[str, list[Any]]]:
    """The lists of records in an envelope, such as an API's answer, by their paths."""
    for key, value in document.items() if isinstance(document, dict) and depth < 5 else ():
        if isinstance(value, list) and value and (_are(dict, value) or _are(list, value)):
            yield key, value
        elif inner := [(f"{key}.{path}", rows) for path, rows in _tables_within(value, depth + 1)]:
            yield from inner
        elif isinstance(value, dict) and (rows := _whole_table(value)):
            yield key, rows


def _grid(records: Iterable[Any]) -> Grid:
    records = iter(records)
    first: Any = next(records, {})
    if isinstance(first, list):  # the header is among the rows
        rows = [first, *records]
        if not _are(list, rows):
            raise SourceError(f"it mixes lists with other values. {_SHAPE}")
        return Grid.of_rows([_encodable(texts(row)) for row in rows])
    columns = _Columns()
    for row, record in enumerate(chain([first], records)):
        if type(record) is not dict and record is not None:
            raise SourceError(f"record {row + 1} is not an object. {_SHAPE}")
        columns.add(row, "", record, 0)
        if row % BLOCK_ROWS == BLOCK_ROWS - 1:
            columns.flush()
    grid = columns.grid()
    if grid.cells.is_empty():
        raise SourceError(f"it has no records. {_SHAPE}")
    return grid


class _Columns:
    """Gathers the cells of records. A column is numbered when its path is first seen."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._lists: set[str] = set()
        self._blocks: list[pl.DataFrame] = []
        self._cells: list[Any] = []
        """The row, column and value of each, one after another."""

    def add(self, row: int, path: str, value: Any, depth: int, is_item: bool = False) -> None:
        if depth > MAX_DEPTH:
            raise SourceError(_TOO_DEEP)
        if type(value) is dict:
            for key, inner in value.items():
                self.add(row, f"{path}.{key}" if path else key, inner, depth + 1, is_item)
        elif type(value) is list:
            for item in value:
                self.add(row, path, item, depth + 1, is_item=True)
        elif depth:
            if (column := self._numbers.get(path)) is None:
                column = self._numbers[path] = len(self._numbers)
                require_few_columns(column + 1)
            if is_item:
                self._lists.add(path)
            self._cells += row, column, value

    def flush(self) -> None:
        cells, self._cells = self._cells, []
        columns = cells[::3], cells[1::3], _encodable(texts(cells[2::3]))
        self._blocks.append(filled(pl.LazyFrame(dict(zip(_SCHEMA, columns, strict=True)), _SCHEMA)))

    def grid(self) -> Grid:
        self.flush()
        lists = frozenset(self._numbers[path] for path in self._lists)
        names = _encodable(list(self._numbers))
        return Grid(pl.concat(self._blocks), header=names, list_columns=lists)


def _encodable(strings: list[str]) -> list[str]:
    """JSON can escape half of a surrogate pair, which is no character."""
    try:
        "".join(strings).encode()
    except UnicodeError:
        return [text.encode(errors="replace").decode() for text in strings]
    return strings


def _with_names_first(grid: Grid) -> Grid:
    """Keys often come in an order that nobody chose, so the first may not name the entities."""
    names, cells = grid.header or [], grid.cells
    records = cells["row"].n_unique()

    def distinct(column: int) -> int:
        own = cells.filter(column=column)["text"]
        return own.n_unique() if len(own) == records and column not in grid.list_columns else 0

    naming = [
        (name.count("."), _NAMING_KEYS.index(key), column)
        for column, name in enumerate(names)
        if (key := name.rpartition(".")[2].lower().strip("_")) in _NAMING_KEYS
    ]
    best = max((column for *_, column in sorted(naming)), key=distinct, default=0)
    if not best or names[0] == "_key" or distinct(best) < max(2, distinct(0)):
        return grid
    is_better = names[best].lower() == "name" and distinct(best) > distinct(0)
    if not (is_better or names == sorted(names) or distinct(0) < 2):
        return grid
    order = [best, *(column for column in range(len(names)) if column != best)]
    moved = {old: new for new, old in enumerate(order)}
    return replace(
        grid,
        cells=cells.with_columns(pl.col("column").replace_strict(moved, return_dtype=pl.UInt32)),
        header=[names[column] for column in order],
        list_columns=frozenset(moved[column] for column in grid.list_columns),
        notes=[f"The entities are the values of {names[best]!r} (--entity-column)."],
    )
