"""A store's sources as one graph, and the claims that this graph makes true."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from kgneg.graph.arrays import Bools
from kgneg.graph.facts import Facts
from kgneg.graph.implication import Implications
from kgneg.graph.iris import Minter
from kgneg.graph.memory import TRIPLE
from kgneg.graph.namespaces import term
from kgneg.graph.queries import Query
from kgneg.graph.terms import Glossary
from kgneg.inference.contradiction import contradicted
from kgneg.sources.loading import load
from kgneg.sources.parsed import ParsedSource
from kgneg.store.tables import Tables

_LABEL = term("rdfs:label")


class Merged:
    def __init__(
        self, parts: Sequence[ParsedSource], minter: Minter, languages: Sequence[str]
    ) -> None:
        loaded = load(parts, minter, labels=False)
        self._store = store = loaded.store
        labels = store.select(Query.named("labels"), ("term", "label"))
        self._glossary = Glossary.of(loaded.names, labels, store.prefixes, languages)
        self._triples = store.triples()

    def applied_to(self, tables: Tables) -> Tables:
        """The tables with these facts, and with each negation and gap marked if it is now true."""
        facts, terms = self._glossary.spelled_out(self._triples)
        named = terms.published().join(self._glossary.labels, on="term", how="anti")
        made = named.select(entity="term", property=pl.lit(_LABEL), value="literal").drop_nulls()
        # The store gives triples in no fixed order.
        facts = pl.concat([facts, made]).sort(pl.all())
        known = pl.concat([terms.published(), tables.found.terms])
        known = known.unique("term", keep="first", maintain_order=True)

        negations, gaps = tables.found.negations, tables.gaps
        is_true = self._are_true(pl.concat([negations, gaps], how="diagonal"), known)
        negations = negations.with_columns(is_true=is_true[: negations.height])
        found = replace(tables.found, negations=negations, terms=known)
        return Tables(facts, found, gaps.with_columns(is_true=is_true[negations.height :]))

    def _are_true(self, claims: pl.DataFrame, terms: pl.DataFrame) -> Bools:
        if claims.is_empty():
            return np.zeros(0, dtype=bool)
        second_steps = claims.select(property=pl.coalesce("condition", "property"), value="value")
        matter = [*claims["property"].unique(), *claims["condition"].drop_nulls().unique()]
        stated = self._triples["property", "value"].cast(pl.String)
        wanted = pl.concat([second_steps.drop_nulls(), stated]).unique()
        implied = Implications(
            self._triples,
            self._store.select(Query.named("implied"), TRIPLE),
            lambda some: self._triples.clear(),
            matter,
        ).holders(wanted)
        true = pl.concat([self._triples, implied])
        # A label does not describe a value, as conditional negations understand that.
        unclaimed = list({_LABEL, term("neg:mayMean")} - set(matter))
        true = true.filter(~pl.col("property").cast(pl.String).is_in(unclaimed))
        return contradicted(Facts.of(self._glossary, true, true.clear()), claims, terms)
