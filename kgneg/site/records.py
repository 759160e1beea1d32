"""An entity's page as plain data: its negations, its probable gaps and its facts."""

import io
from codecs import BOM_UTF8
from typing import Any

import polars as pl

from kgneg.outputs import tabular
from kgneg.outputs.publication import TERMS
from kgneg.site.catalogue import Row
from kgneg.site.paging import Page

_TEXTS = ("kind", "verdict", "sentence")
_NUMBERS = {"frequency": pl.Float64, "support": pl.Int64, "peers": pl.Int64}
_COLUMNS = (
    dict.fromkeys(("status", *TERMS, *_TEXTS), pl.String)
    | {"rank": pl.Int64, **_NUMBERS, "confidence": pl.Float64}
    | {f"{name}_iri": pl.String for name in TERMS}
)


def as_json(page: Page) -> dict[str, Any]:
    shown, entity = page.shown, page.shown["thing"]
    facts = [
        {"entity": entity, "property": property_, "value": value}
        for property_, values in shown["facts"]
        for value in values
    ]
    lists = {"negations": shown["negations"], "gaps": shown["gaps"], "facts": facts}
    records = {name: list(map(_record, rows)) for name, rows in lists.items()}
    return {"iri": entity.iri, "label": entity.text, **records}


def as_csv(page: Page) -> bytes:
    """One table, whose `status` tells the three apart. The byte order mark is for Excel."""
    data = as_json(page)
    rows = [
        record | {"status": status}
        for status in ("negation", "gap", "fact")
        for record in data[f"{status}s"]
    ]
    tabular.write(pl.DataFrame(rows, _COLUMNS), "csv", file := io.BytesIO())
    return BOM_UTF8 + file.getvalue()


def _record(row: Row) -> dict[str, Any]:
    terms = {name: row[name] for name in TERMS if row.get(name)}
    found = row | {name: term.text for name, term in terms.items()}
    found |= {f"{name}_iri": term.iri for name, term in terms.items()}
    return {name: found[name] for name in _COLUMNS if name in found}
