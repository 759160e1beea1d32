"""Reads tables that are given as dictionaries of columns."""

import polars as pl

from kgneg.sources.settings import TableSettings
from kgneg.sources.table import frames, reader, unify


def named(*tables, **settings):
    grids = [frames.read_polars(pl.DataFrame(table)) for table in tables]
    return unify.unify([reader.read([grid], TableSettings(**settings))[0] for grid in grids])


def side_by_side(columns):
    """One table of many cases, which is quicker to read. Entities are named by their rows."""
    height = max(map(len, columns))
    padded = {
        f"case {1000 + at}": [*c, *[None] * (height - len(c))] for at, c in enumerate(columns)
    }
    return {"name": list(map(str, range(height)))} | padded


def values(columns, **settings):
    """The values of each cell of each column."""
    found = [[[] for _ in cells] for cells in columns]
    for entity, name, value in sorted(named(side_by_side(columns), **settings).facts.rows()):
        found[int(name[-4:]) - 1000][int(entity)].append(value)
    return found


def lacking(found, entity):
    """Each property and value that could be negated for the entity."""
    facts = found.facts.rows()
    held = {(p, v) for e, p, v in (*facts, *found.possible.rows()) if e == entity}
    return {(p, v) for _, p, v in facts} - held - set(found.no_values.rows())
