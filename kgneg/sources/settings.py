"""How to read the sources. The fields are the options of the same names in `ReadOptions`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kgneg.options import (
    DEFAULT_MAX_ENTITIES,
    Column,
    DateOrder,
    DecimalMark,
    File,
    UnnamedRows,
    settings_from,
)


@dataclass(frozen=True)
class TableSettings:
    delimiter: str | None = None
    sheet: tuple[str, ...] = ()
    header_row: int | None = None
    entity_column: Column | None = None
    unnamed_rows: UnnamedRows | None = None
    list_separator: str | None = None
    missing: tuple[str, ...] | None = None
    """None stands for the default marks."""
    ignore: tuple[Column, ...] = ()
    split: tuple[Column, ...] = ()
    keep_whole: tuple[Column, ...] = ()
    merge: Mapping[str, list[Column]] = field(default_factory=dict)
    keep_case: bool = False
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None


@dataclass(frozen=True)
class SourceSettings:
    table: TableSettings = TableSettings()
    format: str | None = None
    encoding: str | None = None
    labels: tuple[File, ...] = ()
    base_iri: str | None = None
    language: tuple[str, ...] = ()
    where: str | None = None
    wikibase: str | None = None
    mapping: File | None = None
    cache: File | None = None
    max_entities: int = DEFAULT_MAX_ENTITIES

    @classmethod
    def of(cls, options: Mapping[str, object]) -> "SourceSettings":
        return settings_from(cls, options, table=settings_from(TableSettings, options))
