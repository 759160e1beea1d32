"""Finds what the names in a user's options mean: properties, classes and entities."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgneg.errors import QueryError, UsageError
from kgneg.graph import arrays, namespaces
from kgneg.graph.arrays import Ints
from kgneg.graph.facts import Facts, Triples
from kgneg.inference.statements import GROUNDED, NONE, are_true
from kgneg.options import Column
from kgneg.pipeline.querying import Queried
from kgneg.pipeline.settings import Settings
from kgneg.sources.loading import TableColumn
from kgneg.sources.reading import Reading
from kgneg.sources.table import columns
from kgneg.text.spelling import fold

_IS_A = ["type", "class", "instance of", "is a", "isa", "p31"]


@dataclass(frozen=True)
class NamedProperty:
    term: str
    tag: str
    """For file names: a column's number, or the end of a property's IRI."""
    value: str | None = None
    """With PROPERTY=VALUE, the only value that counts."""


def properties(wanted: Column, queried: Queried) -> list[NamedProperty]:
    """A table's columns come first, and then a graph's properties."""
    if queried.merged.columns:
        try:
            return columns_named(wanted, queried.merged.columns)
        except UsageError:
            if not queried.merged.has_graph:
                raise
    known = queried.glossary.terms(queried.graph.properties)
    term = known.table["term"][known.one("property", str(wanted))]
    return [NamedProperty(term, re.findall(r"[\w-]+", term)[-1][:60])]


def property_numbers(wanted: list[NamedProperty], facts: Facts) -> Ints:
    return np.flatnonzero(facts.properties.table["term"].is_in([each.term for each in wanted]))


def columns_named(wanted: Column, known: list[TableColumn]) -> list[NamedProperty]:
    headers, names, terms, _ = map(list, zip(*known, strict=True))
    merged = [name for name in dict.fromkeys(names) if name and name not in headers]
    found = []
    for number in columns.find_all(wanted, headers + merged):
        name = names[number] if number < len(headers) else merged[number - len(headers)]
        if name is None:
            raise UsageError(
                f"Column {headers[number]!r} names the entities or is ignored. "
                "Choose another. To compare with everyone, peer by -1."
            )
        found.append(NamedProperty(terms[first := names.index(name)], str(first)))
    return list(dict.fromkeys(found))


def instances(name: str, facts: Facts) -> Ints:
    """The entities that the facts state or imply to be of a class."""
    says_is_a = (
        (pl.col("term") == namespaces.term("rdf:type"))
        | pl.col("term").str.ends_with("/P31>")
        | fold(pl.coalesce("label", "name")).str.replace_all("_", " ").is_in(_IS_A)
    )
    is_a = np.flatnonzero(facts.properties.table.select(says_is_a).to_series())
    typed = facts.stated + facts.implied
    classes = arrays.distinct(typed.value[np.isin(typed.property, is_a)])
    entity, property_ = (each.ravel() for each in np.meshgrid(facts.entities, is_a))
    of, none = (
        np.full(len(entity), n) for n in (facts.nodes.one("class", name, classes, None), NONE)
    )
    kind = np.full(len(entity), GROUNDED)
    return arrays.distinct(entity[are_true(facts, kind, none, Triples(entity, property_, of))])


def entities(settings: Settings, reading: Reading, queried: Queried, facts: Facts) -> Ints:
    """The entities to describe, in order of name."""
    names, select = settings.scope.entities, settings.queries.selection
    if not names and not select:
        return facts.entities
    chosen = facts.nodes.each("entity", pl.Series(names, dtype=pl.String), facts.entities)
    if select:
        if reading.selected is not None:
            selected = np.flatnonzero(facts.nodes.table["term"].is_in(reading.selected))
        else:
            selected = facts.nodes.numbers(queried.ask_whole(select, ("entity",))["entity"])
        if not len(described := np.intersect1d(selected, facts.entities)):
            raise QueryError(f"{select.name} selects no entity with facts. Check its IRIs.")
        chosen = np.append(chosen, described)
    return arrays.distinct(chosen)
