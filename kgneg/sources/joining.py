"""Joins tables and triple lists to a KB: ids and IRIs in them become the KB's terms."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import polars as pl

from kgneg.errors import SourceError, UsageError
from kgneg.graph import wikibase
from kgneg.graph.iris import is_iri
from kgneg.graph.namespaces import NAMESPACES, term
from kgneg.sources.inputs import Input
from kgneg.sources.parsed import ParsedSource
from kgneg.sources.table import columns
from kgneg.text.spelling import fold

_IRI = r'^https?://[^\s<>"{}|^`\\]+$'
_PAGE = rf"^https?://(?:www\.|m\.)?wikidata\.org/(?:wiki|entity)/(?:Property:)?({wikibase.ID})$"


def terms_of(names: pl.Series, base: str, are_properties: bool = False) -> pl.Series:
    """The term that each name is an id or an IRI of, or null.

    >>> names = pl.Series(["q42", "https://www.wikidata.org/wiki/Q5", "wd:Q1", "Q 1"])
    >>> [term and term[:11] for term in terms_of(names, "x/")]
    ['<x/entity/Q', '<http://www', '<http://www', None]
    """
    name = pl.col("name").str.strip_chars("<> ")
    namespace = name.str.extract(r"^([a-z]+):[\w-]+$").replace_strict(NAMESPACES, default=None)
    item = wikibase.entities(base, name.str.to_uppercase().str.extract(f"^({wikibase.ID})$"))
    found = "<" + pl.coalesce(
        item.str.strip_chars("<>"),
        f"{wikibase.WIKIDATA}entity/" + name.str.extract(_PAGE),
        namespace + name.str.extract(":(.*)"),
        pl.when(name.str.contains(_IRI)).then(name),
    ) + ">"  # fmt: skip
    if are_properties:
        found = wikibase.as_direct(found)
        found = pl.when(~found.str.contains(wikibase.ENTITY)).then(found)
    terms = names.to_frame("name").select(found).to_series()
    invalid = [
        each
        for each in terms.drop_nulls()
        .filter(~terms.drop_nulls().str.contains(wikibase.ENTITY))
        .unique()
        if not is_iri(each)
    ]
    return terms.replace(dict.fromkeys(invalid)) if invalid else terms


def entities_of(sources: Sequence[ParsedSource], base: str) -> list[str]:
    names = [
        source.frames["entities" if source.kind == "table" else "rows"]["entity"]
        for source in sources
        if source.kind in ("table", "triples")
    ]
    return terms_of(pl.concat(names).unique(), base).drop_nulls().sort().to_list() if names else []


def read_mapping(file: Input, encoding: str | None, base: str) -> dict[str, str]:
    """Each column's name, and the term of its property."""
    mapping = {}
    with file.explained():
        lines = enumerate(file.text(encoding).removeprefix("\ufeff").splitlines(), 1)
        for number, line in lines:
            text = line.strip(" \t,;")
            if not text or text.startswith("#"):
                continue
            found = re.fullmatch(r"(.+?)\s*(?:[\t,;=]|:\s|->|\s)\s*([^\s,;]+)", text)
            column, name = (each.strip("\"' ") for each in found.groups()) if found else ("", "")
            if property_ := terms_of(pl.Series([name]), base, are_properties=True)[0]:
                mapping[column] = property_
            elif mapping or re.search(r"\d", name):  # else a title or a header
                raise SourceError(
                    f"line {number} is {line[:80]!r}. Write a column, a tab, and a property "
                    "such as P106, schema:award or an IRI."
                )
        if not mapping:
            raise SourceError(
                "it maps no column. Write each line as a column, a tab and a property."
            )
    return mapping


def mapped(sources: Sequence[ParsedSource], mapping: dict[str, str]) -> list[ParsedSource]:
    """The sources, where each table's `columns` has the `term` that the mapping gives each."""
    tables = [source.frames["columns"] for source in sources if source.kind == "table"]
    if not tables:
        raise UsageError("--mapping is for tables. Give one with it.")
    every = pl.concat(tables)
    headers = [*every["header"], *every["property"].fill_null("")]
    terms = {
        number % every.height: property_
        for name, property_ in mapping.items()
        for number in columns.find(name, headers)
    }
    numbers = count()

    def with_terms(source: ParsedSource) -> ParsedSource:
        own = source.frames["columns"]
        term = pl.Series([terms.get(next(numbers)) for _ in range(own.height)], dtype=pl.String)
        return replace(source, frames=source.frames | {"columns": own.with_columns(term=term)})

    return [with_terms(source) if source.kind == "table" else source for source in sources]


def labelled(sources: Sequence[ParsedSource]) -> pl.DataFrame:
    """Each `term` in the graphs among the sources, beside the folded `key` of its label."""
    frames = [
        rows
        for source in sources
        if source.kind in ("rdf", "excerpt")
        for rows in source.frames.values()
    ]
    labels = pl.concat(
        [pl.DataFrame(schema=dict.fromkeys(("entity", "property", "value"), pl.String)), *frames]
    )
    labels = labels.filter(property=term("rdfs:label"))
    return labels.select(term="entity", key=fold(pl.col("value").str.extract('^"(.*)"'))).unique()
