"""From one table's cells to its entities and the values that each has.

1. Reduce each block of rows to its distinct texts, so that memory follows those.
2. Drop the marks that mean no value (`missing`).
3. Decide from a sample of each column whether it holds lists, and take those apart (`lists`).
4. Give each value the key that its spellings share (`meanings`).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from kgneg.errors import SourceError, UsageError, some
from kgneg.sources.settings import TableSettings
from kgneg.sources.table import columns, lists, meanings, missing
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
    """Each `property`'s `text`, with its `key`, `rows`, `count` and `keep_case`."""


def read(grids: Iterable[Grid], settings: TableSettings) -> tuple[Table, list[str]]:
    """`grids` are consecutive blocks of rows, numbered on. Their cells are all data."""
    grids = iter(grids)
    first = next(grids)
    names, delimiter = first.header or [], first.delimiter
    entity_column = columns.find(settings.entity_column or 0, names)[0]
    properties = _properties(names, entity_column, settings)
    told = _told(names, first.list_columns, settings)
    used = [column for column, name in enumerate(properties) if name is not None]

    named, blocks = [], []
    copied = pl.col("text") + ""  # or else the texts would keep their whole block in memory
    for grid in chain([first], grids):
        named.append(grid.cells.filter(column=entity_column).select("row", entity=copied))
        cells = grid.cells.filter(pl.col("column").is_in(used))
        blocks.append(cells.group_by("column", "text").agg(rows="row").with_columns(copied))
    if not any(map(len, (*named, *blocks))):
        raise SourceError("it has no rows below its header. Add a row for each entity.")

    marks, mark_notes = missing.found(pl.concat(blocks, rechunk=False), settings.missing, names)
    samples = _samples(blocks, marks)
    splittings = {
        column: told.get(column) or lists.choose(sample, delimiter, settings.list_separator)
        for column, sample in samples.items()
    }
    items = lists.split((_without(marks, blocks.pop()) for _ in range(len(blocks))), splittings)
    if items.is_empty():
        raise SourceError(
            f"it has no values beside the names in {names[entity_column]!r}. "
            "Check --entity-column, --ignore and --missing."
        )
    guessed = [] if settings.list_separator else [c for c in splittings if c not in told]
    items, divided = lists.split_further(items, guessed)
    entities = _entities(pl.concat(named), items, names[entity_column], settings)
    values, key_notes = meanings.add_keys(items, settings, names)

    notes = [*mark_notes, *_list_notes(samples, splittings, divided, names)]
    if settings.entity_column is None:
        notes += _suggested_names(entities["entity"], names)
    notes += [*key_notes, *([] if settings.merge else _suggested_merges(values, names))]
    values = values.with_columns(
        property=pl.lit(pl.Series(properties, dtype=pl.String)).gather("column"),
        count=pl.col("rows").list.len(),
        keep_case=settings.keep_case,
    )
    headers = pl.DataFrame({"header": names, "property": properties, "term": None})
    return Table(headers.cast(pl.String), entities, values.drop("column")), notes


def _properties(names: list[str], entity_column: int, settings: TableSettings) -> list[str | None]:
    properties: list[str | None] = list(names)
    for merged, parts in (settings.merge or {}).items():
        for column in columns.find_all(parts, names):
            properties[column] = merged
    for column in (entity_column, *columns.find_all(settings.ignore, names)):
        properties[column] = None
    return properties


def _told(
    names: list[str], list_columns: frozenset[int], settings: TableSettings
) -> dict[int, Splitting]:
    separator = settings.list_separator
    if separator == "":
        raise UsageError("--list-separator is empty. To keep cells whole, use --keep-whole.")
    told = dict.fromkeys(columns.find_all(settings.split, names), Splitting(separator or ",", True))
    for column in (*columns.find_all(settings.keep_whole, names), *list_columns):
        told[column] = Splitting(None)
    return told


def _without(marks: pl.DataFrame, block: pl.DataFrame) -> pl.DataFrame:
    return block if marks.is_empty() else block.join(marks, on=["column", "text"], how="anti")


def _samples(blocks: list[pl.DataFrame], marks: pl.DataFrame) -> dict[int, list[str]]:
    """Some of each column's distinct texts, whatever their order and their blocks."""
    text = pl.col("text")
    lowest = text.bottom_k_by(text.hash(), _CELLS_SAMPLED)
    of_blocks = pl.concat(block.group_by("column").agg(lowest).explode("text") for block in blocks)
    texts = of_blocks.unique().group_by("column").agg(lowest).explode("text")
    samples = _without(marks, texts).group_by("column")
    return dict(sorted(samples.agg(text.str.head(_CHARACTERS_SAMPLED).sort()).iter_rows()))


def _entities(
    named: pl.DataFrame, items: pl.DataFrame, header: str, settings: TableSettings
) -> pl.DataFrame:
    """The `entity` of each `row` that has values."""
    rows = items["rows"].explode().to_numpy()
    has_values = np.zeros(rows.max() + 1, dtype=bool)
    has_values[rows] = True
    filled = pl.DataFrame({"row": np.flatnonzero(has_values).astype(np.uint32)})
    entities = filled.join_asof(named.with_columns(named_in="row"), on="row")
    is_named = pl.col("row").eq_missing(pl.col("named_in"))
    if settings.unnamed_rows is None:
        # Such a row may continue the one above. To drop it would be to negate what it says.
        for row in entities.filter(~is_named)["row"].head(1):
            raise SourceError(
                f"row {row + 1} has values but no name in {header!r}. Fill it in, choose "
                "another --entity-column, or say what such rows mean: --unnamed-rows skip|above."
            )
    kept = entities.filter(is_named) if settings.unnamed_rows == "skip" else entities.drop_nulls()
    return kept.drop("named_in")


def _list_notes(
    samples: dict[int, list[str]],
    splittings: dict[int, Splitting],
    divided: set[int],
    names: list[str],
) -> list[str]:
    split = [
        names[column]
        for column, way in splittings.items()
        if column in divided or (not way.doubt and any(map(way.splits, samples[column])))
    ]
    notes = [f"Read as lists: {some(split, 8)} (--keep-whole)."] if split else []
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
    return notes


def _suggested_names(entities: pl.Series, names: list[str]) -> list[str]:
    better = [name for name in names[1:] if name.casefold() in _NAME_HEADERS]
    if not better or "name" in names[0].casefold():
        return []
    if not (entities.str.contains("^[-0-9.]+$").all() or entities.is_duplicated().any()):
        return []
    flag = f"--entity-column {better[0]!r}"
    return [f"The entities are the values of {names[0]!r}. For names, add {flag}."]


def _suggested_merges(values: pl.DataFrame, names: list[str]) -> list[str]:
    notes = []
    for stem, family in columns.numbered(names).items():
        keys = values.filter(pl.col("column").is_in(columns.find_all(family, names)))
        spread = keys.group_by("key").agg(pl.col("column").n_unique())["column"]
        if len(spread) > 2 and 2 * (spread > 1).sum() > len(spread):
            merge = f"{stem}={','.join(family)}"
            notes.append(f"If {some(family)} are one property, add --merge {merge!r}.")
    return notes
