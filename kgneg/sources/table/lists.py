"""Whether a column's cells are lists, and where their items end."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean as mean

import polars as pl

from kgneg.text import dates, numbers, quantities

_SEPARATORS = "|;\n、，；｜،؛•"
_FURTHER_SEPARATORS = ["/", "\\", "+", "&", " and ", " - ", " – ", ": ", "·", "・", "／"]
"""These also stand within names, so they separate only where the pieces are values too."""
_BULLET = r"(?:[-*+•‣▪◦●–]|[0-9]{1,2}[.)]) +"

# A list as a program writes it: ['a', 'b'], {a,b}, ("a", "b") or c("a", "b").
_QUOTED = r"""u?'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ELEMENT = rf"""{_QUOTED}|[^\s,;'"\[\]{{}}][^,;"\[\]{{}}]*"""
_ELEMENTS = rf"\s*(?:(?:(?:{_ELEMENT})\s*[,;]\s*)*(?:{_ELEMENT})?|(?:(?:{_QUOTED})\s*)+)\s*"
_ARRAY = rf"""^(?:\[{_ELEMENTS}\]|\{{{_ELEMENTS}\}}|c?\((?:\s*(?:{_QUOTED})\s*,?)+\))$"""

# Commas inside these are part of one value.
WORDED_DATE = (
    rf"\b(?:{dates.WEEKDAY}, *)?(?:{dates.MONTH} +[0-9]{{1,2}}{dates.ORDINAL}|"
    rf"[0-9]{{1,2}}{dates.ORDINAL} +{dates.MONTH}),? *[0-9]{{4}}\b"
)
_BRACKETED = r"\([^(),]*,[^()]*\)"
_NAME_SUFFIX = r", +(?:jr|sr|inc|ltd|llc)\b"
_LAST_COMMA = ", (?:and|&) "
_THOUSANDS = r"\b[1-9][0-9]{0,2}(?:,[0-9]{3})+\b"
_PRICE = rf"^{numbers.CURRENCY} ?{_THOUSANDS}(?:\.[0-9]+)?$"

_PLACE_CODE = re.compile(r"[A-Z]\.?[A-Z]\.?(?: \d{5})?")
_SENTENCE_WORD = re.compile(
    r"\b(?:is|are|was|were|has|had|his|her|their|its|it|he|she|they|we|which|who|that|but|with)\b"
)


@dataclass(frozen=True)
class Splitting:
    separator: str | None
    """None keeps each cell whole."""
    numeric: bool = False
    """Whether the items are numbers, so that a comma between digits separates them."""
    doubt: str | None = None
    """A cell that could be read the other way."""
    arrays: bool = False
    """Whether a cell in brackets is a list."""
    spared: frozenset[str] = frozenset()
    """Cells kept whole among lists of numbers: 3,5 where another cell is 3.5."""
    also: str | None = None
    """A second separator, in a column that mixes two."""

    def splits(self, cell: str) -> bool:
        if self.arrays:
            return True
        if self.separator == ",":
            return len(_items(cell, self)) > 1
        return self.separator is not None and self.separator in cell


def choose(cells: list[str], delimiter: str | None, separator: str | None = None) -> Splitting:
    """Decides from a sample of a column's distinct cells.

    >>> choose(["poet, painter", "painter"], ",").separator
    ','
    >>> choose(["Boston, MA", "Paris"], ",").separator, choose(["3,5", "12,25"], ";").separator
    (None, None)
    """
    if separator:
        return Splitting(separator)
    if not (bracketed := [cell for cell in cells if cell[-1] in "]})"]):
        return _by_marks(cells, delimiter)
    arrays = set(
        pl.Series(bracketed).to_frame("cell").filter(pl.col("cell").str.contains(_ARRAY))["cell"]
    )
    if 2 * len(arrays) > len(cells) or any(re.search("[,'\"]", cell) for cell in arrays):
        others = [cell for cell in cells if cell not in arrays]
        return replace(_by_marks(others, delimiter), arrays=True)
    return _by_marks(cells, delimiter)


def _by_marks(cells: list[str], delimiter: str | None) -> Splitting:
    lines = [line for cell in cells if "\n" in cell for line in cell.split("\n")]
    if 2 * sum(bool(re.match(_BULLET, line.strip())) for line in lines) > len(lines):
        return Splitting("\n")
    for mark in _SEPARATORS:
        lists = [cell.split(mark) for cell in cells if mark in cell]
        if not lists:
            continue
        alone = [[item] for cell in cells if mark not in cell for item in (cell, *cell.split(","))]
        if not _items_recur(lists, alone):
            continue
        pieces = [piece.strip() for cell in cells for piece in cell.split(mark)]
        commas = _by_commas(pieces, delimiter)
        if not commas.doubt and any(map(commas.splits, pieces)):
            return replace(commas, also=mark)
        if 2 * len(lists) >= sum("," in cell for cell in cells):
            return Splitting(mark)
    return _by_commas(cells, delimiter)


def _by_commas(cells: list[str], delimiter: str | None) -> Splitting:
    with_commas = [cell for cell in cells if "," in cell]
    numeric = [cell for cell in with_commas if re.fullmatch(r"[-+0-9.,]+", cell)]
    if 2 * len(numeric) > len(with_commas):
        amounts = {numbers.read(cell, ".") for cell in cells if "," not in cell}
        spared = frozenset(c for c in numeric if amounts.intersection(numbers.readings(c).values()))
        return replace(_for_numbers(numeric, delimiter), spared=spared)
    return _for_text([_items(cell, Splitting(",")) for cell in cells])


def _for_numbers(cells: list[str], delimiter: str | None) -> Splitting:
    marks = [set(numbers.readings(cell)) for cell in cells]
    # A cell such as 1,2,3 shows that 3,5 is a list too. Among thousands it may be a slip.
    if set() in marks and ({","} in marks or 5 * marks.count(set()) >= len(cells)):
        return Splitting(",", numeric=True)
    if {"."} in marks and {","} in marks:  # no one way of writing numbers fits them all
        return Splitting(",", numeric=True, doubt=cells[0])
    could_be_pairs = {","} in marks and delimiter != ";"
    return Splitting(None, doubt=cells[0] if could_be_pairs else None)


def _for_text(cells: list[list[str]]) -> Splitting:
    lists = [items for items in cells if len(items) > 1]
    if not lists:
        return Splitting(",")
    tails = [item for items in lists for item in items[1:]]
    if mean(item.startswith(" ") for item in tails) < 0.5:
        return Splitting(",")  # people put a space after a comma; exports of lists do not

    recur = _items_recur(lists, cells)
    example = ",".join(lists[0])
    sentences = mean(bool(_SENTENCE_WORD.search(",".join(items))) for items in lists) > 0.3
    long_winded = mean(len(",".join(items).split()) / len(items) for items in lists) >= 4
    if not recur and (sentences or (long_winded and len(lists) > 2)):
        return Splitting(None, doubt=None if sentences else example)

    # "Boston, MA" and "Curie, Marie": what follows the comma never leads.
    heads, ends = {items[0] for items in lists}, {items[-1].strip() for items in lists}
    placed = all(_PLACE_CODE.fullmatch(end) for end in ends) and not any(map(str.isupper, heads))
    addresses = all(re.match(r"\d+\w? \D|.*\D \d+\w?$", head) for head in heads)
    plenty = len(lists) >= 8 and len(heads) >= len(ends)
    rare = len(cells) >= 20 and 5 * len(lists) <= len(cells)
    if not recur and (placed or addresses or plenty or rare):
        return Splitting(None, doubt=example)
    return Splitting(",", doubt=None if recur else example)


def _items_recur(lists: list[list[str]], others: list[list[str]]) -> bool:
    """In real lists, the last item also turns up first, alone or mid-list."""
    leading = {
        item.strip().casefold() for items in (*lists, *others) for item in items[:-1] or items
    }
    last = [item for items in lists if (item := items[-1].strip().casefold().removeprefix("and "))]
    return bool(last) and mean(item in leading for item in last) >= 0.25


def split(blocks: Iterable[pl.DataFrame], splittings: dict[int, Splitting]) -> pl.DataFrame:
    """From blocks of each `column`'s `text` and its `rows`, the same for each distinct item."""
    alike: dict[Splitting, list[int]] = {Splitting(None): []}
    for column, way in splittings.items():
        alike.setdefault(replace(way, doubt=None), []).append(column)
    items = pl.concat(
        _merged(_taken_apart(block.filter(pl.col("column").is_in(columns)), way))
        for block in blocks
        for way, columns in alike.items()
    )
    # Trimmed only now, when few texts are left.
    text = pl.col("text").str.strip_chars()
    lines = [column for column, way in splittings.items() if way.separator == "\n"]
    unbulleted = text.str.replace(f"^{_BULLET}", "")
    text = pl.when(pl.col("column").is_in(lines)).then(unbulleted).otherwise(text)
    return _merged(items.with_columns(text=text).filter(pl.col("text") != ""))


def split_further(items: pl.DataFrame, columns: list[int]) -> tuple[pl.DataFrame, set[int]]:
    """Divides US/UK where most such pieces are values too. Also returns the columns changed."""
    text, is_known = pl.col("text"), pl.col("is_known")
    name = pl.struct("column", text.str.to_lowercase()).hash()
    changed: set[int] = set()
    may_be_list = pl.col("column").is_in(columns) & text.str.contains_any(_FURTHER_SEPARATORS)
    for mark in _FURTHER_SEPARATORS if items.select(may_be_list.any()).item() else ():
        numbered = items.with_row_index("at")
        pieces = (
            numbered.filter(pl.col("column").is_in(columns), text.str.contains(mark, literal=True))
            .filter(text.str.contains(r"\p{L}"), ~text.str.contains("://", literal=True))
            .with_columns(text.str.split(mark))
            .explode("text")
            .with_columns(text.str.strip_chars())
            .filter((text != "").all().over("at"))
        )
        if pieces.is_empty():
            continue
        known = items.filter(pl.col("column").is_in(pieces["column"].unique().implode()))
        pieces = pieces.with_columns(is_known=name.is_in(known.select(name).to_series().implode()))
        # One "Serbia and Montenegro" does not make a column of lists.
        is_plain = (is_known.mean() >= 0.6) & (pl.col("at").n_unique() > (mark == " and "))
        pieces = pieces.filter(is_plain.over("column"), is_known.any().over("at"))
        changed.update(pieces["column"].unique())
        items = pl.concat(
            [numbered.join(pieces, on="at", how="anti"), pieces.drop("is_known")]
        ).drop("at")
    return _merged(items).sort("column", "text"), changed


def _merged(items: pl.DataFrame) -> pl.DataFrame:
    return items.group_by("column", "text").agg(pl.col("rows").explode())


def _taken_apart(cells: pl.DataFrame, way: Splitting) -> pl.DataFrame:
    text = pl.col("text")
    if way.arrays:
        is_array = text.str.contains(_ARRAY)
        others = _taken_apart(cells.filter(~is_array), replace(way, arrays=False))
        return pl.concat([_elements(cells.filter(is_array)), others])
    if way.separator is None:
        return cells
    if way.also:
        cells = cells.with_columns(text.str.replace_all(way.also, ", ", literal=True))
    if way.separator != ",":
        return cells.with_columns(text.str.split(way.separator)).explode("text")
    is_price = cells["text"].str.contains(_PRICE)
    prices, cells = cells.filter(is_price), cells.filter(~is_price)
    is_delicate = cells["text"].str.contains(_DELICATE)
    delicate, simple = cells.filter(is_delicate), cells.filter(~is_delicate)
    items = pl.Series([_items(cell, way) for cell in delicate["text"]], dtype=pl.List(pl.String))
    lists = [simple.with_columns(text.str.split(",")), delicate.with_columns(text=items)]
    return pl.concat([pl.concat(lists).explode("text"), prices])


def _elements(arrays: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("text")
    inside = text.str.replace_all(r"^c?.|.$", "")
    elements = arrays.with_columns(inside.str.extract_all(_ELEMENT)).explode("text")
    elements = _merged(
        elements.filter(~text.str.strip_chars().is_in(["NULL", "null", "None", "nan"]))
    )
    return elements.with_columns(text=pl.Series(map(_unquoted, elements["text"]), dtype=pl.String))


def _unquoted(element: str) -> str:
    if not re.fullmatch(_QUOTED, element):
        return element
    inside = element.removeprefix("u")[1:-1].replace("\\'", "'")
    with suppress(ValueError):  # an escape that JSON lacks
        return str(json.loads(f'"{inside}"')).encode().decode()
    return inside


_DELICATE = rf"(?i), *[0-9]|{dates.WEEKDAY},|{_BRACKETED}|{_NAME_SUFFIX}|{_LAST_COMMA}"
"""Part of every cell in which a comma may not separate: a quick filter."""
_ITEM = re.compile(
    rf"(?:{WORDED_DATE}|{_BRACKETED}|{_NAME_SUFFIX}|{_THOUSANDS}|[^,])+", re.IGNORECASE
)


def _items(cell: str, way: Splitting) -> list[str]:
    """
    >>> _items("March 3, 2020,Top 1,000,Ann Lee, Jr.,tea (green, black)", Splitting(","))
    ['March 3, 2020', 'Top 1,000', 'Ann Lee, Jr.', 'tea (green, black)']
    """
    if cell in way.spared:
        return [cell]
    if way.numeric or "," not in cell or not re.search(_DELICATE, cell):
        return cell.split(",")
    if quantities.keys(cell.lower())[0] or dates.readings(re.sub(", +", ",", cell)):
        return [cell]
    return _ITEM.findall(re.sub(_LAST_COMMA, ", ", cell))
