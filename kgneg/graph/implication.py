"""What follows from the facts, with every rule combined with every other. Cycles are safe."""

from collections.abc import Callable, Collection

import polars as pl

from kgneg.graph import wikibase
from kgneg.graph.memory import TRIPLE
from kgneg.graph.rules import CLASS_LINKS, MAY_MEAN, SAME_AS, PropertyRules

_STATEMENT = ["property", "value"]


def _chains(rules: PropertyRules, properties: Collection[str]) -> set[str]:
    return {*CLASS_LINKS, *filter(wikibase.is_chain, (*properties, *rules.implied))}


class Implications:
    def __init__(
        self,
        stated: pl.DataFrame,
        links: pl.DataFrame,
        triples_with: Callable[[list[str]], pl.DataFrame],
        also: Collection[str] = (),
    ) -> None:
        """`stated` and `links` are the answers to candidates.rq and implied.rq.

        `triples_with` fetches all triples of some properties. `also` are properties that matter,
        beside those of the `stated` triples.
        """
        self.links, self._stated, self._rules = links, stated, PropertyRules(links)
        have = set(stated["property"].unique())
        self._properties = have | set(also)
        self._chains = _chains(self._rules, have)

        sources = {name for name, _ in self._rules.sources(self._properties | self._chains)}
        self._further = self.links
        if lacking := sorted(name for name in sources - have - {*CLASS_LINKS} if name[0] == "<"):
            rest = triples_with(lacking)
            self._further = pl.concat([self.links, rest])

    def holders(self, statements: pl.DataFrame) -> pl.DataFrame:
        """The implied triples. Of the many that chains give, only those of these statements."""
        wanted = statements.select(_STATEMENT).cast(self._stated["value"].dtype)
        return self._closed(wanted, None)

    def about(self, entities: pl.Series) -> pl.DataFrame:
        """All implied triples of some entities."""
        chosen = entities.cast(self._stated["entity"].dtype).implode()
        return self._closed(None, chosen)

    def _closed(self, wanted: pl.DataFrame | None, entities: pl.Series | None) -> pl.DataFrame:
        if self._further.is_empty() and not self._chains & self._properties:
            return self._further
        known = pl.concat([self._stated, self._further])
        readings = self.links.filter(property=MAY_MEAN)
        readings = readings.select(value="entity", next="value")
        known = pl.concat([known, _moved(known, "value", readings)])
        rewrites = self._rewrites()
        reversible = rewrites.filter("is_reversed")["property"].unique().implode()
        can_reverse = pl.col("property").is_in(reversible)

        new = known
        while True:
            while not new.is_empty():
                twins = known.filter(property=SAME_AS)
                twins = twins.select("entity", next="value")
                found = [_rewritten(new, rewrites), _moved(known, "entity", twins)]
                new = pl.concat(found).unique().join(known, on=TRIPLE, how="anti")
                known = pl.concat([known, new])
            facts = known.filter(pl.col("property").is_in(list(self._properties)) | can_reverse)
            facts = facts.filter(~pl.col("property").is_in(CLASS_LINKS))
            steps = known.filter(pl.col("property").is_in(list(self._chains)))
            onward = _reach(facts["value"].unique(), steps.select(value="entity", next="value"))
            # A reversed triple is about another entity, so no chain of those may be skipped.
            new = _moved(facts.filter(can_reverse), "value", onward)
            new = new.unique().join(known, on=TRIPLE, how="anti")
            if new.is_empty():
                break
            known = pl.concat([known, new])

        if entities is not None:
            facts = facts.filter(pl.col("entity").is_in(entities))
        wider = facts.select(_STATEMENT).unique().join(onward, on="value")
        if wanted is not None:
            wider = wider.join(
                wanted.rename({"value": "next"}), on=["property", "next"], how="semi"
            )
        widened = facts.join(wider, on=_STATEMENT).select("entity", "property", value="next")
        return pl.concat([known.slice(self._stated.height), widened.unique()])

    def _rewrites(self) -> pl.DataFrame:
        rows = [
            (source, target, is_reversed)
            for target in self._properties | self._chains
            for source, is_reversed in self._rules.sources([target]) - {(target, False)}
        ]
        terms = self._stated["property"].dtype
        schema = {"property": terms, "next": terms, "is_reversed": pl.Boolean()}
        return pl.DataFrame(rows, schema, orient="row")


def _moved(triples: pl.DataFrame, end: str, steps: pl.DataFrame) -> pl.DataFrame:
    """The triples with one end replaced by each `next` term for it."""
    return triples.join(steps, on=end).with_columns(pl.col("next").alias(end)).select(TRIPLE)


def _rewritten(triples: pl.DataFrame, rewrites: pl.DataFrame) -> pl.DataFrame:
    return triples.join(rewrites, on="property").select(
        entity=pl.when("is_reversed").then("value").otherwise("entity"),
        property="next",
        value=pl.when("is_reversed").then("entity").otherwise("value"),
    )


def _reach(values: pl.Series, steps: pl.DataFrame) -> pl.DataFrame:
    """Each `value`, beside every `next` term that one or more steps lead to."""
    new = reached = steps.filter(pl.col("value").is_in(values.implode())).unique()
    onward = steps.select(next="value", further="next")
    while not new.is_empty():
        new = new.join(onward, on="next").select("value", next="further").unique()
        new = new.join(reached, on=["value", "next"], how="anti")
        reached = pl.concat([reached, new])
    return reached
