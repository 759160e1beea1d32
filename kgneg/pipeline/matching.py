"""Reads a second source's facts in the numbers of the first, by matching their names."""

from dataclasses import replace

import numpy as np

from kgneg.graph.arrays import Sets
from kgneg.graph.facts import Facts, Triples
from kgneg.graph.terms import Terms
from kgneg.parallel import Threads
from kgneg.pipeline import querying
from kgneg.pipeline.settings import UserQueries
from kgneg.sources.reading import Reading, Source, read
from kgneg.sources.settings import SourceSettings


def read_matched(
    sources: "list[Source]", settings: SourceSettings, first: Reading, facts: Facts
) -> tuple[Triples, Reading]:
    """The facts about known entities and properties. A value that `facts` lacks is -1."""
    reading = read(sources, replace(settings, labels=(), where=None, base_iri=first.base_iri))
    queried = querying.query(reading, UserQueries(), Threads())
    second = querying.with_conventions(queried, queried.stated.clear())
    nodes, found = _matches(second.nodes, facts.nodes), second.stated
    for part, same in (
        ("entity", nodes),
        ("property", _matches(second.properties, facts.properties)),
    ):
        owners, numbers = same.expand(getattr(found, part))
        found = replace(found[owners], **{part: numbers})
    owners, values = nodes.expand(found.value)
    unmatched = found[nodes.sizes[found.value] == 0]
    return replace(found[owners], value=values) + replace(
        unmatched, value=np.full(len(unmatched), -1)
    ), reading


def _matches(terms: Terms, others: Terms) -> Sets:
    """For each term, the others that it could mean."""
    return Sets.of(*others.could_mean(terms.table["name"]), len(terms), len(others))
