"""From one table's cells to its entities and the values that each has.

1. Reduce each block of rows to its distinct texts, so that memory follows those.
2. Drop the marks that mean no value (`missing`).
3. Decide from a sample of each column whether it holds lists, and take those apart (`lists`).
4. Give each value the key that its spellings share (`meanings`).
5. Unless the user chose the column of names, find the labels and links (`naming`).
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import polars as pl

from kgneg.errors import SourceError, UsageError, some
from kgneg.options import listed
from kgneg.sources.settings import TableSettings
from kgneg.sources.table import columns, lists, meanings, missing, naming
from kgneg.sources.table.grid import Grid
from kgneg.sources.table.lists import Splitting

_CELLS_SAMPLED, _CHARACTERS_SAMPLED = 1_000, 1_000


@dataclass(frozen=True)
class Table:
    columns: pl.DataFrame
    """Each `header`, and the `property` that it gives. Names and ignored columns give none.

    A mapping file gives a property its `term`.
    """
    entities: pl.DataFrame
    """The `entity` named in each `row`, as typed. An id may have a `label`."""
    values: pl.DataFrame
    """Each `property`'s `text`, with its `key`, `rows`, `count` and `keep_case`."""
    links: pl.DataFrame = field(default_factory=naming.NO_LINKS.clone)
    """The `entity` that a `property`'s `key` refers to."""


def read(grids: Iterable[Grid], settings: TableSettings) -> tuple[Table, list[str]]:
    """`grids` are consecutive blocks of rows, numbered on. Their cells are all data."""
    grids = iter(grids)
    first = next(grids)
    names, delimiter = first.header or [], first.delimiter
    chosen, name_notes = _name_columns(first, settings)
    entity_column = chosen.entity
    properties = _properties(names, chosen, settings)
    told = _told(names, first.list_columns, settings)
    used = [column for column, name in enumerate(properties) if name is not None]

    named, labels, blocks = [], [], []
    copied = pl.col("text") + ""  # or else the texts would keep their whole block in memory
    for grid in chain([first], grids):
        named.append(grid.cells.filter(column=entity_column).select("row", entity=copied))
        if chosen.label is not None:
            labels.append(grid.cells.filter(column=chosen.label).select("row", label=copied))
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
    if labels:
        first_labels = pl.concat(labels).unique("row", keep="first")
        entities = entities.join(first_labels, on="row", how="left", maintain_order="left")
    values, key_notes = meanings.add_keys(items, settings, names)

    notes = [*name_notes, *mark_notes, *_list_notes(samples, splittings, divided, names)]
    notes += [*key_notes, *([] if settings.merge else _suggested_merges(values, names))]
    values = values.with_columns(
        property=pl.lit(pl.Series(properties, dtype=pl.String)).gather("column"),
        count=pl.col("rows").list.len(),
        keep_case=settings.keep_case,
    )
    links = naming.NO_LINKS
    if settings.entity_column is None:
        links, link_notes = naming.links(values, entities, samples, names)
        notes += link_notes
    headers = pl.DataFrame({"header": names, "property": properties, "term": None})
    return Table(headers.cast(pl.String), entities, values.drop("column"), links), notes


def _name_columns(first: Grid, settings: TableSettings) -> tuple[naming.NameColumns, list[str]]:
    names = first.header or []
    if settings.entity_column is not None:
        return naming.NameColumns(columns.find(settings.entity_column, names)[0]), []
    merged = chain.from_iterable((settings.merge or {}).values())
    taken = columns.find_all([*settings.ignore, *settings.split, *merged], names)
    return naming.choose(first, {*taken, *first.list_columns})


def _properties(
    names: list[str], chosen: naming.NameColumns, settings: TableSettings
) -> list[str | None]:
    properties: list[str | None] = list(names)
    for merged, parts in (settings.merge or {}).items():
        for column in columns.find_all(parts, names):
            properties[column] = merged
    for column in (chosen.entity, *listed(chosen.label), *columns.find_all(settings.ignore, names)):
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


def _suggested_merges(values: pl.DataFrame, names: list[str]) -> list[str]:
    notes = []
    for stem, family in columns.numbered(names).items():
        keys = values.filter(pl.col("column").is_in(columns.find_all(family, names)))
        spread = keys.group_by("key").agg(pl.col("column").n_unique())["column"]
        if len(spread) > 2 and 2 * (spread > 1).sum() > len(spread):
            merge = f"{stem}={','.join(family)}"
            notes.append(f"If {some(family)} are one property, add --merge {merge!r}.")
    return notes
