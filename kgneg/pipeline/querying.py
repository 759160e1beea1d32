"""Asks the graph for its candidates, labels and rules, and numbers the facts in the answers."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kgneg.errors import QueryError, some
from kgneg.graph import atomic
from kgneg.graph.arrays import Ints
from kgneg.graph.facts import Facts
from kgneg.graph.implication import implied_by
from kgneg.graph.memory import TRIPLE, MemoryStore
from kgneg.graph.namespaces import prefixes_under
from kgneg.graph.partitions import PartitionedGraph
from kgneg.graph.queries import Query
from kgneg.graph.terms import Glossary
from kgneg.parallel import Executor
from kgneg.pipeline.settings import UserQueries
from kgneg.sources.loading import Merged, merge
from kgneg.sources.reading import Reading
from kgneg.text.layout import counted

MEMBERSHIP = ("entity", "property?", "group")


@dataclass(frozen=True)
class Queried:
    """A run's graph, and the answers that every run needs."""

    graph: PartitionedGraph
    merged: Merged
    whole: MemoryStore | None
    """One store with everything, if the user has a query. That may join across partitions."""
    glossary: Glossary
    stated: pl.DataFrame
    rules: pl.DataFrame
    descriptions: pl.DataFrame | None
    """With `stated` and `rules`, the answers to candidates.rq, implied.rq and descriptions.rq."""
    groups: pl.DataFrame | None
    """The answer to peers.rq, if it could be asked in the same pass."""
    asked: list[Query]

    def triples_with(self, properties: list[str]) -> pl.DataFrame:
        query = Query.named("facts").bind("property", properties)
        return self.graph.with_properties(properties).select(query, TRIPLE)

    def ask_whole(self, query: Query, variables: tuple[str, ...]) -> pl.DataFrame:
        assert self.whole is not None
        return self.whole.select(query, variables)


def query(
    reading: Reading,
    own: UserQueries,
    executor: Executor,
    statements: str = "candidates",
    peers_of: Callable[[Merged], Query | None] = lambda _: None,
) -> Queried:
    """`statements` names the query for the stated facts. `peers_of` may give one to ask with it."""
    merged = merge(reading.sources, reading.minter, with_labels=bool(own))
    graph = PartitionedGraph.of(
        merged.triples, prefixes_under(reading.minter.base) | reading.prefixes, executor
    )
    stated, implied, labels, prose = map(
        Query.named, (statements, "implied", "labels", "descriptions")
    )
    asked: dict[Query, tuple[str, ...]] = {stated: TRIPLE}
    if merged.has_graph:  # a table has no labels but its names, and no rules
        asked |= {implied: TRIPLE, labels: ("term", "label"), prose: ("term", "text")}
    peers = peers_of(merged)
    merged = replace(merged, triples=graph.triples)  # so that the unsorted copy is freed
    answers = graph.select_all(asked | ({peers: MEMBERSHIP} if peers else {}))

    quads = [source.frames["quads"] for source in reading.sources if "quads" in source.frames]
    return Queried(
        graph,
        merged,
        graph.whole(*quads) if own else None,
        Glossary.of(merged.names, answers.get(labels), graph.prefixes, reading.languages),
        answers[stated],
        answers.get(implied, graph.triples.clear()),
        answers.get(prose),
        answers[peers] if peers else None,
        list(asked),
    )


def number(
    queried: Queried, own_candidates: Query | None, also_true: pl.DataFrame | None = None
) -> tuple[Facts, list[str]]:
    """The stated facts and what follows from them, as integer arrays. With them come notes.

    `also_true` has triples from elsewhere. They count as implied, with all that follows.
    """
    stated, chosen = queried.stated, None
    if own_candidates:
        chosen = queried.ask_whole(own_candidates, TRIPLE)
        if chosen.is_empty():
            raise QueryError(f"{own_candidates.name} selects nothing. Check its IRIs.")
    further = [] if chosen is None else list(chosen["property"].unique())
    elsewhere = [] if also_true is None else [also_true]
    implied = implied_by(
        pl.concat([stated, *elsewhere]), queried.rules, queried.triples_with, further
    )
    facts = with_conventions(queried, pl.concat([implied, *elsewhere]), chosen)

    if len(background := queried.merged.background):
        is_behind = facts.nodes.table["term"].is_in(background.cast(pl.String).implode()).to_numpy()
        facts = replace(facts, entities=facts.entities[~is_behind[facts.entities]])
        count = int(np.count_nonzero(facts.is_entity[facts.stated.entity]))
    else:
        count = len(facts.stated)
    entities = counted(len(facts.entities), "entity", "entities")
    notes = [f"Read {counted(count, 'fact')} about {entities}."]

    unique = (
        facts.identifiers() if queried.merged.has_graph and not own_candidates else np.arange(0)
    )
    facts = replace(facts, descriptions=_descriptions(queried, facts, unique))
    if len(unique):
        names = some(facts.properties.shown.gather(unique).to_list())
        notes.append(f"Left out {names}, where each value is one entity's own text.")
        facts = facts.keeping(
            *(~np.isin(t.property, unique) for t in (facts.stated, facts.counted))
        )
    return facts, notes


def with_conventions(
    queried: Queried, implied: pl.DataFrame, chosen: pl.DataFrame | None = None
) -> Facts:
    """Numbers the answers, with the other readings of cells and the conventions of properties."""
    conventions = queried.graph.about_properties().select(
        Query.named("conventions"), ("property", "no?")
    )
    paraphrased = atomic.paraphrased(queried.glossary, queried.stated)
    implied = pl.concat([implied, queried.merged.possible, paraphrased])
    no_values = conventions.drop_nulls().rename({"no": "value"})
    facts = Facts.of(queried.glossary, queried.stated, implied, chosen, no_values=no_values)
    best_rank = facts.properties.numbers(conventions.filter(pl.col("no").is_null())["property"])
    return replace(facts, best_rank_only=tuple(best_rank[best_rank >= 0].tolist()))


def _descriptions(queried: Queried, facts: Facts, own_texts: Ints) -> pl.DataFrame | None:
    """Prose comes from descriptions.rq, a table's columns, and properties such as a blurb."""
    columns = [column.term for column in queried.merged.columns if column.is_prose]
    properties = np.append(np.flatnonzero(facts.properties.table["term"].is_in(columns)), own_texts)
    stated = facts.stated[
        np.isin(facts.stated.property, properties) if len(properties) else properties
    ]
    found = [
        pl.DataFrame(
            {"node": stated.entity, "text": facts.nodes.table["name"].gather(stated.value)}
        )
    ]
    if (answer := queried.descriptions) is not None:
        texts = queried.glossary.terms(answer["text"])
        text = texts.table["name"].gather(texts.numbers(answer["text"]))
        found.append(pl.DataFrame({"node": facts.nodes.numbers(answer["term"]), "text": text}))
    prose = pl.concat(found).filter(pl.col("node") >= 0, pl.col("text").str.contains(r"\pL"))
    return None if prose.is_empty() else prose.sort(pl.all())
