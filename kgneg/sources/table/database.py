"""The tables of an SQLite database."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

from kgneg.errors import SourceError
from kgneg.sources.inputs import Input
from kgneg.sources.table.grid import BLOCK_ROWS, Grid, Sheets, chosen_sheets


def read(file: Input, wanted: Sequence[str]) -> Sheets:
    """Views and virtual tables are read only when they are asked for."""
    listing = (
        "SELECT name, rootpage FROM sqlite_master "
        "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    )
    with _connection(file) as database:
        sizes = {
            name: _size(database, name) if is_stored and not wanted else 0
            for name, is_stored in database.execute(listing).fetchall()
        }
    return chosen_sheets(sizes, wanted, "table", lambda name: _blocks(file, name))


def _size(database: sqlite3.Connection, table: str) -> int:
    (rows,) = database.execute(f"SELECT count(*) FROM {_quoted(table)}").fetchone()
    return int(rows) * len(database.execute(f"SELECT * FROM {_quoted(table)} LIMIT 0").description)


def _blocks(file: Input, table: str) -> Iterator[Grid]:
    with _connection(file) as database:
        cursor = database.execute(f"SELECT * FROM {_quoted(table)}")
        names = [column[0] for column in cursor.description]
        for start in count(0, BLOCK_ROWS):
            rows = cursor.fetchmany(BLOCK_ROWS)
            yield replace(Grid.of_rows(rows, start), header=names)
            if len(rows) < BLOCK_ROWS:
                break


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def _connection(file: Input) -> Iterator[sqlite3.Connection]:
    address = ":memory:"
    if file.path and file.is_plain:
        # An immutable database needs no files beside it, but lacks what is in its journal.
        is_in_use = any(Path(f"{file.path}-{end}").exists() for end in ("wal", "journal"))
        address = f"{file.path.resolve().as_uri()}?{'mode=ro' if is_in_use else 'immutable=1'}"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            if not file.is_plain:
                data = bytearray(file.read().ljust(100))
                data[18:20] = 1, 1  # no write-ahead log, which a database in memory cannot have
                database.deserialize(data)
            database.text_factory = lambda text: text.decode(errors="replace")
            yield database
    except (sqlite3.Error, UnicodeError) as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            raise SourceError("another program is writing to it. Try again later.") from error
        raise SourceError(
            "it is not a readable SQLite database: it is cut off, damaged or encrypted, or the "
            "table needs an extension. Export the table as CSV."
        ) from error
