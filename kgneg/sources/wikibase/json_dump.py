"""One pass over Wikibase JSON, into a buffer.

Decoding into structs skips references, sitelinks and other languages without building them, and
leaves each property's statements as bytes. An entity that is not selected gives only its label and
its links by a few properties.
"""

from collections.abc import Collection
from typing import IO, Any

import msgspec
import polars as pl
from msgspec import Raw

from kgneg.errors import SourceError
from kgneg.graph import wikibase
from kgneg.graph.iris import string_literal
from kgneg.graph.memory import TRIPLE
from kgneg.sources.wikibase import json_claims, json_simplified
from kgneg.sources.wikibase.buffer import TripleBuffer
from kgneg.sources.wikibase.json_claims import value_ids
from kgneg.sources.wikibase.json_layout import documents
from kgneg.sources.wikibase.selection import Selection
from kgneg.sources.wikibase.statements import LABEL, triples

_TERMS_AT_ONCE = 150_000


class _Label(msgspec.Struct, gc=False):
    value: str


class JsonReader:
    def __init__(
        self,
        selection: Selection,
        buffer: TripleBuffer,
        followed: Collection[str] | None,
        links_only: bool = False,
    ) -> None:
        """`followed` are the properties whose links every entity gives. None is all."""
        self._base, self._where, self._buffer = selection.base, selection.where, buffer
        self._joined_ids = {term[:-1].rpartition("/")[2] for term in selection.joined_entities}
        self._followed, self._links_only = None if followed is None else set(followed), links_only
        codes = () if links_only else dict.fromkeys([*selection.languages, "mul"])
        self._languages = {f"in{number}": code for number, code in enumerate(codes)}
        fields = [(name, _Label | str | None, None) for name in self._languages]
        labels = msgspec.defstruct("Labels", fields, rename=self._languages, gc=False)
        entity = [
            ("id", str, ""),
            ("labels", labels | list[None] | None, None),  # PHP writes {} as []
            ("claims", dict[str, Raw] | list[None] | None, None),
            ("statements", dict[str, Raw] | list[None] | None, None),  # MediaInfo's claims
            ("entities", dict[str, Raw] | list[Raw] | None, None),
        ]
        self._decode = msgspec.json.Decoder(msgspec.defstruct("Entity", entity, gc=False)).decode
        # Each list holds its rows one after another, three texts to a row.
        self._links: list[str] = []
        self._labels: list[str] = []
        self._triples: list[str] = []
        self._facts = 0
        self._has_met_claims = self._is_simplified = False
        self.matched: list[str] = []
        """The terms of the entities that were read in full."""

    def read(self, stream: IO[bytes]) -> None:
        for number, text in documents(stream):
            try:
                self._take(text)
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
                place = f"line {number} is" if number else "it is"
                raise SourceError(
                    f"{place} not Wikibase JSON ({error}). If it is cut off, download it again."
                ) from error
            if len(self._links) + len(self._labels) + len(self._triples) > _TERMS_AT_ONCE:
                self._flush()
        self._flush()

    def _take(self, text: bytes | Raw) -> None:
        entity: Any = self._decode(text)
        if (inner := entity.entities) is not None:
            for each in inner.values() if isinstance(inner, dict) else inner:
                self._take(each)
            return
        if not (own := entity.id.removeprefix("wd:")):
            raise ValueError("an entity has no id")

        for name, language in self._languages.items():
            if label := getattr(entity.labels, name, None):
                self._labels += own, getattr(label, "value", label), language
                break
        claims, where = entity.claims or entity.statements or {}, self._where
        if claims and not self._has_met_claims:  # one file has one form
            self._has_met_claims = True
            self._is_simplified = not any(b'"mainsnak"' in bytes(raw) for raw in claims.values())
            self._buffer.has_all_ranks = not self._is_simplified
        if self._is_simplified:
            claims = json_simplified.in_full(claims)
        if not self._links_only:
            is_match = (
                not where
                or own in self._joined_ids
                or where.matches(lambda p: value_ids(claims.get(p)))
            )
            if is_match:
                self.matched.append(wikibase.entity(self._base, own))
            if is_match or own[0] == "P":
                for triple in json_claims.triples(self._base, own, claims):
                    self._triples += triple
                return
        for property_ in claims if self._followed is None else self._followed.intersection(claims):
            for value in filter(None, value_ids(claims[property_])):
                self._links += own, property_, value

    def _flush(self) -> None:
        def rows(texts: list[str]) -> pl.DataFrame:
            column = pl.Series(texts, dtype=pl.String)
            texts.clear()
            return pl.DataFrame(
                {name: column.gather_every(3, at) for at, name in enumerate(TRIPLE)}
            )

        entity, value = (wikibase.entities(self._base, pl.col(end)) for end in ("entity", "value"))
        link = triples(entity, f"<{self._base}prop/direct/" + pl.col("property") + ">", value)
        label = string_literal(pl.col("property"))
        self._buffer.add(rows(self._links).select(link))
        self._buffer.add(
            rows(self._labels).select(triples(entity, LABEL, label + "@" + pl.col("value")))
        )
        self._facts += len(self._triples) // 3
        self._buffer.add(rows(self._triples))
        self._buffer.require_memory(self._facts)
