"""From one table's grid to its entities and the values that each has."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from kgneg.errors import SourceError, UsageError, some
from kgneg.options import listed
from kgneg.sources.settings import TableSettings
from kgneg.sources.table import columns, layout, lists, meanings, missing
from kgneg.sources.table.grid import Grid
from kgneg.sources.table.lists import Splitting

_CELLS_SAMPLED, _CHARACTERS_SAMPLED = 1_000, 1_000
_NAME_HEADERS = {"name", "full_name", "full name", "title", "label"}


@dataclass(frozen=True)
class Table:
    columns: pl.DataFrame
    """Each `header`, and the `property` that it gives. Names and ignored columns give none.

    A mapping file gives a property its `term`.
    """
    entities: pl.DataFrame
    """The `entity` named in each `row`, as typed."""
    values: pl.DataFrame
    """`property`, `text`, `key`, `readings`, `count`, `rows`, `surely_whole`, `keep_case`."""


def read(grids: Iterable[Grid], settings: TableSettings) -> tuple[Table, list[str]]:
    """`grids` are consecutive blocks of rows, numbered on. The first holds the header."""
    notes: list[str] = []
    blocks = iter(grids)
    grid = next(blocks)
    reader, reduced = Reader(grid, settings, notes), []
    for following in blocks:
        reduced.append(reader.spellings(grid.cells, notes, is_end=False))
        grid = following
    reduced.append(reader.spellings(grid.cells, notes))
    named, spellings = (pl.concat(frames) for frames in zip(*reduced, strict=True))
    spellings = spellings.group_by("column", "text").agg(
        pl.col("rows").explode(), pl.col("count").sum()
    )
    conventions = reader.conventions(reader.survey(spellings), named.height, notes)
    entities, items = reader.items(named, spellings, conventions, notes)
    values = reader.values(items, conventions, notes).drop("column")
    return Table(reader.columns, entities, values), list(dict.fromkeys(notes))


@dataclass(frozen=True)
class Conventions:
    marks: pl.DataFrame
    """Each `text` that means no value in a `column`."""
    splittings: dict[int, Splitting]


class Reader:
    """The steps of reading. A table can go through them in blocks of rows, with the same result."""

    def __init__(self, start: Grid, settings: TableSettings, notes: list[str]) -> None:
        self._header = layout.header(start, settings.header_row, notes)
        self._names, self._settings = self._header.names, settings
        self._delimiter, self._list_columns = start.delimiter, start.list_columns
        self._entity_column = columns.find(settings.entity_column or 0, self._names)[0]
        self._properties = _properties(self._names, self._entity_column, settings)
        marks = settings.missing
        self._marks = None if marks is None else listed(marks)

    @property
    def columns(self) -> pl.DataFrame:
        found = {"header": self._names, "property": self._properties, "term": None}
        return pl.DataFrame(found).cast(pl.String)

    def spellings(
        self, cells: pl.DataFrame, notes: list[str], is_end: bool = True
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The `entity` in each `row`, and each `column`'s `text` with its `rows` and `count`."""
        cells = layout.data(cells, self._header, notes, is_end)
        used = [column for column, name in enumerate(self._properties) if name is not None]
        return (
            cells.filter(column=self._entity_column).select("row", entity="text"),
            cells.filter(pl.col("column").is_in(used))
            .group_by("column", "text")
            .agg(rows="row", count=pl.len()),
        )

    def survey(self, spellings: pl.DataFrame) -> pl.DataFrame:
        """All that `conventions` reads. A survey of surveys is the survey of their blocks."""
        matters = spellings.with_columns(matters=missing.may_matter(self._marks))
        place = pl.col("text").hash().rank("ordinal").over("column", "matters")
        kept = matters.filter(pl.col("matters") | (place <= _CELLS_SAMPLED))
        return kept.select("column", "text", "count")

    def conventions(self, survey: pl.DataFrame, rows: int, notes: list[str]) -> Conventions:
        if not rows and survey.is_empty():
            raise SourceError("it has no rows below its header. Add a row for each entity.")
        names, settings = self._names, self._settings
        marks = missing.found(survey, self._marks, names, notes)["column", "text"]
        survey = survey.join(marks, on=marks.columns, how="anti")
        if survey.is_empty():
            raise SourceError(
                f"it has no values beside the names in {names[self._entity_column]!r}. "
                "Check --entity-column, --ignore and --missing."
            )
        told = _told(names, self._list_columns, settings)
        return Conventions(
            marks, _splittings(survey, told, self._delimiter, names, settings, notes)
        )

    def items(
        self,
        named: pl.DataFrame,
        spellings: pl.DataFrame,
        conventions: Conventions,
        notes: list[str],
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The `entity` of each `row` with data, and the spellings with their lists taken apart."""
        if not conventions.marks.is_empty():
            spellings = spellings.join(conventions.marks, on=["column", "text"], how="anti")
        entities = _entities(named, spellings, self._names[self._entity_column], self._settings)
        if self._settings.entity_column is None:
            _suggest_names(entities["entity"], self._names, notes)
        return entities, lists.split(spellings, conventions.splittings)

    def values(
        self, items: pl.DataFrame, conventions: Conventions, notes: list[str]
    ) -> pl.DataFrame:
        """A table's `values`, with each one's `column`."""
        values = meanings.add_keys(items, self._settings, self._names, notes)
        if not self._settings.merge:
            _suggest_merges(values, self._names, notes)
        whole = [column for column, way in conventions.splittings.items() if way.surely_whole]
        properties = dict(enumerate(self._properties))
        return values.with_columns(
            property=pl.col("column").replace_strict(properties, return_dtype=pl.String),
            surely_whole=pl.col("column").is_in(whole),
            keep_case=bool(self._settings.keep_case),
        )


def _properties(names: list[str], entity_column: int, settings: TableSettings) -> list[str | None]:
    properties: list[str | None] = list(names)
    for merged, parts in (settings.merge or {}).items():
        for column in columns.find_all(parts, names):
            properties[column] = merged
    for column in (entity_column, *columns.find_all(settings.ignore, names)):
        properties[column] = None
    return properties


def _entities(
    named: pl.DataFrame, spellings: pl.DataFrame, header: str, settings: TableSettings
) -> pl.DataFrame:
    with_data = spellings.select(row=pl.col("rows").explode().unique().sort())
    entities = with_data.join(named, on="row", how="left", maintain_order="left")
    match settings.unnamed_rows:
        case "above":
            return with_data.join_asof(named, on="row").drop_nulls()
        case "skip":
            return entities.drop_nulls()
    # Such a row may continue the one above. To drop it would be to negate what it says.
    for row in entities.filter(pl.col("entity").is_null())["row"].head(1):
        raise SourceError(
            f"row {row + 1} has values but no name in {header!r}. Fill it in, choose "
            "another --entity-column, or say what such rows mean: --unnamed-rows skip|above."
        )
    return entities


def _told(
    names: list[str], list_columns: frozenset[int], settings: TableSettings
) -> dict[int, Splitting]:
    separator = settings.list_separator
    if separator == "":
        raise UsageError("--list-separator is empty. To keep cells whole, use --keep-whole.")
    told = dict.fromkeys(columns.find_all(settings.split, names), Splitting(separator or ",", True))
    for column in (*columns.find_all(settings.keep_whole, names), *list_columns):
        told[column] = Splitting(None, surely_whole=True)
    return told


def _splittings(
    spellings: pl.DataFrame,
    told: dict[int, Splitting],
    delimiter: str | None,
    names: list[str],
    settings: TableSettings,
    notes: list[str],
) -> dict[int, Splitting]:
    separator = settings.list_separator
    # A sample that depends on the cells alone, and not on their order.
    samples = spellings.group_by("column").agg(
        pl.col("text")
        .bottom_k_by(pl.col("text").hash(), _CELLS_SAMPLED)
        .str.head(_CHARACTERS_SAMPLED)
        .sort()
    )
    splittings, split = {}, []
    for column, cells in sorted(samples.iter_rows()):
        way = splittings[column] = told.get(column) or (
            Splitting(separator) if separator else lists.choose(cells, delimiter)
        )
        if not way.doubt and any(map(way.splits, cells)):
            split.append(names[column])
    if split:
        notes.append(f"Read as lists: {some(split, 8)} (--keep-whole).")
    for is_list, read_as, flag in ((True, "a list", "keep-whole"), (False, "one value", "split")):
        doubts = {
            names[c]: way.doubt
            for c, way in splittings.items()
            if way.doubt and bool(way.separator) == is_list
        }
        if doubts:
            notes.append(
                f"Ambiguous: in {some(list(doubts))}, a cell such as "
                f"{some([*doubts.values()][:1])} is read as {read_as} (--{flag})."
            )
    return splittings


def _suggest_names(entities: pl.Series, names: list[str], notes: list[str]) -> None:
    better = [name for name in names[1:] if name.casefold() in _NAME_HEADERS]
    if not better or "name" in names[0].casefold():
        return
    if entities.is_duplicated().any() or entities.str.contains("^[-0-9.]+$").all():
        notes.append(
            f"The entities are the values of {names[0]!r}. "
            f"For names, add --entity-column {better[0]!r}."
        )


def _suggest_merges(values: pl.DataFrame, names: list[str], notes: list[str]) -> None:
    for stem, family in columns.numbered_families(names).items():
        keys = values.filter(pl.col("column").is_in(columns.find_all(family, names)))
        spread = keys.group_by("key").agg(pl.col("column").n_unique())["column"]
        if 2 * (spread > 1).sum() > len(spread):
            merge = f"{stem}={','.join(family)}"
            notes.append(f"If {some(family)} are one property, add --merge {merge!r}.")
