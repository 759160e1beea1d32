"""Whole answers from an endpoint that may cut them without a word.

Each query also counts its own solutions. An answer is taken only if it holds that many. Otherwise
its batch is split. A batch of one is paged by a hash of each row, which needs no ORDER BY and no
OFFSET, and the pages must add up to the count.
"""

import math
import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import polars as pl

from kgneg import progress
from kgneg.graph.iris import string_literal
from kgneg.graph.namespaces import iri
from kgneg.sources.endpoint.client import Client
from kgneg.sources.service import TooMuchError

_TOTAL = "kgnegTotal"
_HASHES = 16**4
_TRIES_OF_ONE = 2


class TooManyError(Exception):
    """An answer has more rows than its caller can use."""


class _Term(msgspec.Struct, gc=False):
    type: str
    value: str | dict[str, Any]
    language: str | None = msgspec.field(default=None, name="xml:lang")
    datatype: str | None = None


class _Head(msgspec.Struct):
    vars: list[str]


class _Bindings(msgspec.Struct):
    bindings: list[dict[str, _Term]]


class _Results(msgspec.Struct):
    head: _Head
    results: _Bindings


@dataclass(frozen=True)
class _Answer:
    rows: pl.DataFrame
    total: int | None

    @property
    def is_whole(self) -> bool:
        return self.total == self.rows.height

    @property
    def pieces(self) -> int:
        """How many requests it will take, with room for uneven ones."""
        return max(2, math.ceil(1.3 * (self.total or 0) / max(self.rows.height, 1)))


class Endpoint:
    def __init__(self, client: Client) -> None:
        self.client = client

    def select(self, pattern: str, most: int | None = None, prologue: str = "") -> pl.DataFrame:
        """All solutions of a pattern, in N-Triples terms."""
        for tries_left in reversed(range(_TRIES_OF_ONE)):
            try:
                return self._paged(pattern, most, prologue)
            except TooMuchError as error:
                if not tries_left:
                    raise self.client.failure(
                        f"{error}, even for the smallest query. No part of an answer is used. "
                        "Narrow the peers, try later, or read a dump."
                    ) from None
        raise AssertionError

    def in_batches(
        self, pattern: Callable[[Sequence[str]], str], items: Sequence[str], size: int
    ) -> list[pl.DataFrame]:
        """The solutions for all items. A batch that fails makes this one and later ones smaller."""
        found, done = [], 0
        with progress.step("Fetching", "items", len(items)) as advance:
            while batch := items[done : done + size]:
                if len(batch) == 1:
                    found.append(self.select(pattern(batch)))
                else:
                    try:
                        answer = self._counted(pattern(batch))
                    except TooMuchError:
                        size = len(batch) // 2
                        continue
                    if not answer.is_whole:
                        size = max(len(batch) // answer.pieces, 1)
                        continue
                    found.append(answer.rows)
                done += len(batch)
                advance(len(batch))
        return found

    def _paged(self, pattern: str, most: int | None, prologue: str) -> pl.DataFrame:
        first = self._counted(pattern, prologue)
        if most is not None and (first.total or 0) > most:
            raise TooManyError
        if first.is_whole:
            return first.rows
        total = first.total
        if total is None:  # the count was among the rows that were cut
            total = self._ask(f"{prologue} {_counting(pattern)}").total
        if total is None or first.rows.is_empty() or total < first.rows.height:
            raise TooMuchError("its answer does not match its own count")
        if most is not None and total > most:
            raise TooManyError

        texts = ", ".join(f'COALESCE(STR(?{name}), "")' for name in first.rows.columns)
        key = f'SUBSTR(MD5(CONCAT({texts}, "")), 1, 4)'
        pages, start, width = [], 0, max(_HASHES // _Answer(first.rows, total).pieces, 1)
        while start < _HASHES:
            last = min(start + width, _HASHES) - 1
            within = f'FILTER ({key} >= "{start:04x}" && {key} <= "{last:04x}")'
            page = self._counted(f"{{ {pattern} }} {within}", prologue)
            if page.is_whole:
                pages.append(page.rows)
                start = last + 1
            elif (width := width // 2) < 1:
                raise TooMuchError("it cuts its answers short")
        if sum(page.height for page in pages) != total:
            raise TooMuchError("the pages of its answer do not add up")
        return pl.concat(pages, how="diagonal")

    def _counted(self, pattern: str, prologue: str = "") -> _Answer:
        return self._ask(
            f"{prologue} SELECT * {{ {{ {_counting(pattern)} }} UNION {{ {pattern} }} }}"
        )

    def _ask(self, query: str) -> _Answer:
        return self.client.ask(query.strip(), self._parsed)

    def _parsed(self, body: bytes) -> _Answer:
        try:
            results = msgspec.json.decode(body, type=_Results)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            if body.lstrip()[:1] not in (b"{", b"") or isinstance(error, msgspec.ValidationError):
                raise self.client.failure(
                    "its answer is not SPARQL results in JSON. Give the URL of an endpoint; "
                    "download a file first."
                ) from None
            raise TooMuchError("its answer breaks off") from None
        rows = [row for row in results.results.bindings if _TOTAL not in row]
        counts = [str(row[_TOTAL].value) for row in results.results.bindings if _TOTAL in row]
        names = sorted(set(results.head.vars) - {_TOTAL})
        scope = secrets.token_hex(4)  # a blank node means nothing outside its answer
        columns = {name: _terms([row.get(name) for row in rows], scope) for name in names}
        total = int(counts[0]) if counts and re.fullmatch("[0-9]{1,18}", counts[0]) else None
        return _Answer(pl.DataFrame(columns), total)


def _counting(pattern: str) -> str:
    return f"SELECT (COUNT(*) AS ?{_TOTAL}) {{ {pattern} }}"


def _terms(terms: list[_Term | None], scope: str) -> pl.Series:
    columns = {
        "type": [term and term.type for term in terms],
        "text": [term and str(term.value) for term in terms],
        "language": [term and term.language for term in terms],
        "datatype": [term and term.datatype for term in terms],
    }
    kind, text, language, datatype = map(pl.col, columns)
    padded = text.str.replace("^-([0-9]{3}-)", "-0$1")  # Virtuoso writes the year -43 as -043
    text = pl.when(datatype.str.starts_with(iri("xsd:date"))).then(padded).otherwise(text)
    ending = pl.coalesce(
        "@" + language, "^^<" + datatype.replace(iri("xsd:string"), None) + ">", pl.lit("")
    )
    written = (
        pl.when(kind == "uri").then("<" + text.str.replace_all(r'[\x00- <>"{}|^`\\]', " ") + ">")
        .when(kind.str.ends_with("literal")).then(string_literal(text) + ending)
        .when(kind.is_not_null()).then(f"_:{scope}" + text.hash().cast(pl.String))
    )  # fmt: skip
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String)).select(written).to_series()
