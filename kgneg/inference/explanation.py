"""The peers behind a negation, and why it is trusted as much as it is."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.arrays import Ints
from kgneg.graph.facts import Triples
from kgneg.inference.confidence.learned import LearnedGapModel
from kgneg.inference.confidence.reviewed import ReviewedGapModel
from kgneg.inference.engine import Engine
from kgneg.inference.peers.peering import Candidates
from kgneg.inference.statements import CONDITIONAL, GROUNDED, described_as

_EXAMPLES = 3
_TELLING_RATE = 0.2


def distinct_groups(engine: Engine, rows: Candidates) -> tuple[Ints, Ints, Ints]:
    """The distinct groups in order, their sizes, and the place of each row's among them."""
    size = engine.peering.population + 1
    keys, numbers = arrays.number((rows.group + 1) * size + rows.peers)
    return keys // size - 1, keys % size, numbers


class Explainer:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._profiles = engine, engine.profiles
        self._nodes, self._properties = engine.facts.nodes.shown, engine.facts.properties.shown

    @cached_property
    def _holders(self) -> arrays.Sets:
        return self._profiles.held.transposed()

    @cached_property
    def _completeness(self) -> pl.DataFrame:
        return self._engine.model.completeness()["completeness", "evidence"]

    @cached_property
    def _described_as(self) -> Ints:
        return np.append(described_as(self._engine.facts), -1)

    def examples(self, entity: int, statement: int, group: int, peers: int) -> list[str]:
        """The peers that hold the statement and have the most in common with the entity."""
        members = self._engine.peering.members(group, peers)
        held = self._engine.statements.held
        holders = members[held.contains(members, np.full(len(members), statement))]
        at, theirs = self._profiles.held.expand(holders)
        common = arrays.sums(at, np.isin(theirs, self._profiles.held[entity]), len(holders))
        return self._nodes.gather(holders[arrays.order(-common)[:_EXAMPLES]]).to_list()

    def reasons(self, entity: int, statement: int) -> list[str]:
        statements = self._engine.statements
        property_, value = int(statements.property[statement]), int(statements.value[statement])
        _, own = self._profiles.values(np.array([entity]), np.array([property_]))
        reasons, model = [self._cell(entity, property_, own)], self._engine.model
        model = model.base if isinstance(model, ReviewedGapModel) else model
        if statements.kind[statement] == CONDITIONAL:
            reasons += self._undescribed(own, int(statements.condition[statement]))
        if isinstance(model, LearnedGapModel) and model.declared[property_] != 1:
            if statements.kind[statement] == GROUNDED:
                asked = Triples(*np.array([[entity], [property_], [value]]))
                reasons += [*self._meaning(model, asked), *self._associations(model, asked)]
            reasons += self._cut_off(model, property_, len(own))
        share, evidence = self._completeness.row(property_)
        name = self._properties[property_]
        return [*reasons, f"The source is taken to be {share:.0%} complete for {name}. {evidence}"]

    def _cell(self, entity: int, property_: int, own: Ints) -> str:
        profiles, name = self._profiles, self._properties[property_]
        filled, crowded = profiles.filled[property_], profiles.crowded[property_]
        if len(own):
            several = f"{crowded:,} of {filled:,} entities list" if crowded else "no entity lists"
            return f"Under {name} it has {self._listed(own)}; {several} more than one."
        if profiles.known_empty.contains(np.array([entity]), np.array([property_]))[0]:
            return f"The source states that it has no {name}."
        (gap,) = self._engine.model.cell_gaps(np.array([entity]), np.array([property_]))
        return (
            f"Under {name} it has nothing. {filled:,} of {len(profiles.entities):,} entities have "
            f"a value, and the probability that this is only a gap is {gap:.0%}."
        )

    def _meaning(self, model: LearnedGapModel, asked: Triples) -> Iterator[str]:
        name = self._nodes[int(asked.value[0])]
        if model.meaning.mentioned.contains(asked.entity, asked.value)[0]:
            yield f"Its description mentions {name}."
        for related in model.meaning.relations:
            broader, elsewhere, narrower, _ = related(asked)
            if broader[0] or elsewhere[0] or narrower[0]:
                _, own, shared = related.matches(asked)
                closest = own[np.argsort(-shared)[:1]]
                (statement,) = self._profiles.statement(closest.property, closest.value)
                yield f"It has {self._named(statement)}, which is related to {name}."
                break

    def _associations(self, model: LearnedGapModel, asked: Triples) -> Iterator[str]:
        profiles, cooccurrence = self._profiles, model.odds.features.cooccurrence
        (entity,), (statement,) = asked.entity, profiles.statement(asked.property, asked.value)
        for hint in cooccurrence.strongest_inputs(entity, statement) if cooccurrence else ():
            alike = self._holders[hint][self._holders[hint] != entity]
            hold = profiles.held.contains(alike, np.full(len(alike), statement)).sum()
            yield (
                f"{hold:,} of the {len(alike):,} others with {self._named(hint)} "
                f"{'has' if hold == 1 else 'have'} {self._named(statement)}."
            )
        (rate,) = model.odds.features.parallel_links.strongest(asked)
        if rate >= _TELLING_RATE:
            yield (
                f"It is linked with {self._nodes[int(asked.value[0])]} in another way, which "
                f"comes with {self._properties[int(asked.property[0])]} {rate:.0%} of the time."
            )

    def _cut_off(self, model: LearnedGapModel, property_: int, size: int) -> Iterator[str]:
        if size and size == model.estimate.limit[property_]:
            yield f"The column stops at {size} values, so this cell may be cut off."
        if size and model.is_best_rank_only[property_]:
            yield "The source shows only the best-ranked values, and may hide this one."

    def _undescribed(self, own: Ints, condition: int) -> list[str]:
        described = self._profiles.have_value(self._described_as[own], np.full(len(own), condition))
        silent = own[~described]
        name = self._properties[condition]
        if len(silent):
            return [f"No {name} is recorded for {self._listed(silent)}, so this is doubtful."]
        return [f"The {name} of each of these is recorded."] if len(own) else []

    def _named(self, statement: int) -> str:
        name = self._properties[int(self._profiles.property[statement])]
        return f"{name} {self._listed(self._profiles.value[[statement]])}"

    def _listed(self, values: Ints) -> str:
        names = [
            self._nodes[int(v)] if v < len(self._nodes) else "an unnamed value"
            for v in values[:_EXAMPLES]
        ]
        return ", ".join(names) + (
            f" and {len(values) - len(names)} more" if len(values) > len(names) else ""
        )
