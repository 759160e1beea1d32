"""Reads a second source, and matches its entities, properties and values with the first's.

A term matches by its name or IRI, else by the id at the end of its IRI, else by its label, and
else by any of those without accents and punctuation.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kgneg.errors import UsageError
from kgneg.graph.arrays import Ints, Sets
from kgneg.graph.facts import Facts, Triples
from kgneg.graph.memory import TRIPLE
from kgneg.graph.terms import IS_MADE_FROM_NAME, Terms
from kgneg.options import listed
from kgneg.parallel import Threads
from kgneg.pipeline import querying
from kgneg.pipeline.settings import UserQueries
from kgneg.sources.reading import Reading, Source, read
from kgneg.sources.settings import SourceSettings, TableSettings
from kgneg.text.layout import counted
from kgneg.text.spelling import fold

UNMATCHED = -1
_UNMATCHED_TERM = "_:unmatched"


@dataclass(frozen=True)
class Matched:
    """A second source's facts about the first's entities and properties, in the first's numbers."""

    stated: Triples
    implied: Triples
    """In both, a value that the first source lacks is `UNMATCHED`."""
    reading: Reading


def read_matched(
    sources: Sequence[Source], settings: SourceSettings, first: Reading, facts: Facts
) -> Matched:
    """The options for the first source apply to the second, where they fit it."""
    is_list = all(source.kind in ("triples", "labels") for source in first.sources)
    settings = replace(
        settings,
        labels=(),
        where=None,
        base_iri=first.base_iri,
        format=settings.format or ("triples" if is_list and all(map(_is_text, sources)) else None),
    )
    try:
        reading = read(sources, settings)
    except UsageError:  # a column or a sheet that only the first has
        reading = read(sources, replace(settings, table=TableSettings(), mapping=None))
    second, _ = querying.number(querying.query(reading, UserQueries(), Threads()), None)
    nodes, properties = (
        _matches(second.nodes, facts.nodes),
        _matches(second.properties, facts.properties),
    )

    def renumbered(found: Triples) -> Triples:
        for part, same in (("entity", nodes), ("property", properties)):
            owners, numbers = same.expand(getattr(found, part))
            found = replace(found[owners], **{part: numbers})
        found = found[facts.is_entity[found.entity]]
        (owners, values), unmatched = (
            nodes.expand(found.value),
            found[nodes.sizes[found.value] == 0],
        )
        return replace(found[owners], value=values) + replace(
            unmatched, value=np.full(len(unmatched), UNMATCHED)
        )

    matched = Matched(renumbered(second.stated), renumbered(second.implied), reading)
    if not len(matched.stated):
        raise UsageError(
            f"No fact in {reading.origins[0].name} is about the source's entities and properties. "
            "Give one that names them as the source does."
        )
    return matched


def with_reference(
    reference: Matched,
    facts: Facts,
    queried: querying.Queried,
    own: UserQueries,
    refuted: pl.DataFrame | None,
) -> tuple[Facts, str]:
    """Numbers the facts again, so that the reference's, and what follows from them, may be true."""
    stated, implied = (
        _in_terms(each, facts, queried) for each in (reference.stated, reference.implied)
    )
    facts, _ = querying.number(
        queried, own.candidates, pl.concat([stated, implied, *listed(refuted)])
    )
    found = Triples.of(stated, facts.nodes, facts.properties)
    found = replace(
        found, value=np.where(facts.nodes.is_named[found.value], found.value, UNMATCHED)
    )
    entities = counted(len(np.unique(found.entity)), "entity", "entities")
    note = f"The reference has {counted(len(found), 'fact')} about {entities} of the source."
    return replace(facts, reference=found), note


def _in_terms(triples: Triples, facts: Facts, queried: querying.Queried) -> pl.DataFrame:
    """An unmatched value becomes a blank node, which still shows that the cell is not empty."""
    term_type = queried.graph.term_type
    unmatched = pl.Series([_UNMATCHED_TERM]).cast(term_type)
    nodes = facts.nodes.table["code"].cat.to(term_type).append(unmatched)
    terms = (nodes, facts.properties.table["code"].cat.to(term_type), nodes)
    return pl.DataFrame(
        {n: t.gather(getattr(triples, n)) for n, t in zip(TRIPLE, terms, strict=True)}
    )


def _is_text(source: object) -> bool:
    return str(source).lower().removesuffix(".gz").endswith((".tsv", ".txt"))


def _matches(terms: Terms, others: Terms) -> Sets:
    """For each term, the others that it could mean, by the first way that finds any."""
    is_iri = pl.col("term").str.contains("^<[^<]") & ~IS_MADE_FROM_NAME
    identifier = pl.when(is_iri).then(pl.col("name").str.extract("([^/#:]+)$"))
    waiting = terms.table.with_row_index("number").filter(terms.is_named)
    rows, items = [], []
    for way in (pl.col("name"), identifier, pl.col("label"), None):
        if way is None:
            place, other = _loosely(waiting, others.table)
        else:
            place, other = others.could_mean(waiting.select(way).to_series())
        rows.append(waiting["number"].cast(pl.Int64).to_numpy()[place])
        items.append(other)
        waiting = waiting.filter(~np.isin(np.arange(waiting.height), place))
    return Sets.of(np.concatenate(rows), np.concatenate(items), len(terms), len(others))


def _loosely(terms: pl.DataFrame, others: pl.DataFrame) -> tuple[Ints, Ints]:
    letters = (
        fold(pl.coalesce("label", "name"))
        .str.normalize("NFKD")
        .str.replace_all(r"[\p{Mn} ._'-]", "")
    )
    keyed = [
        t.select(key=letters, at=pl.int_range(pl.len())).filter(pl.col("key").str.contains(r"\pL"))
        for t in (terms, others)
    ]
    both = keyed[0].join(keyed[1], on="key")
    return both["at"].to_numpy(), both["at_right"].to_numpy()
