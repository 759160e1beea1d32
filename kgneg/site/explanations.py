"""What only inference knows about a stored statement: its reasons, and who it may be true of.

A store keeps neither, so each run's engine is made again from today's facts when first needed.
"""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from kgneg.graph.arrays import Bools, Ints
from kgneg.graph.provenance import Run
from kgneg.graph.terms import Terms
from kgneg.inference.engine import Engine
from kgneg.inference.explanation import Explainer
from kgneg.inference.salience import ranges
from kgneg.inference.statements import KINDS, NONE
from kgneg.site.catalogue import Catalogue, Row

EngineOf: TypeAlias = Callable[[Run], Engine]
_CACHED_RUNS = 8


class Explanations:
    """Its methods take a row of the catalogue: a negation, a gap or a statement."""

    def __init__(self, catalogue: Catalogue, engine_of: EngineOf) -> None:
        runs = {run.id: run for run in catalogue.published.runs}
        self._catalogue, self._turn = catalogue, threading.Lock()
        self._of_run = lru_cache(_CACHED_RUNS)(
            lambda run: _RunEngine(catalogue, engine_of(runs[run]))
        )

    def reasons(self, row: Row) -> list[str]:
        """Why the statement has its confidence, in the words of `explain`."""
        catalogue, entity = self._catalogue, row["entity"].number
        if catalogue.is_range(row):
            own = catalogue.stated[catalogue.facts_by_entity[entity]]
            values = catalogue.things(own.value[own.property == row["property"].number])
            return [f"Under {row['property'].text} it has {', '.join(v.text for v in values)}."]
        with self._turn:
            run = self._of_run(row["run"])
            entity, statement = int(run.nodes[entity]), run.statement(row)
            return [] if NONE in (entity, statement) else run.explainer.reasons(entity, statement)

    def are_absent(self, row: Row, entities: Ints) -> Bools:
        """Whether the facts neither state nor imply the statement of each entity."""
        with self._turn:
            return self._of_run(row["run"]).are_absent(row, entities, self._catalogue.is_range(row))


class _RunEngine:
    """An engine, with its number for each of the catalogue's terms."""

    def __init__(self, catalogue: Catalogue, engine: Engine) -> None:
        def numbers(terms: Terms) -> Ints:
            found = np.full(catalogue.terms.height + 1, NONE)
            found[catalogue.numbers(terms.table["term"])] = np.arange(len(terms))
            return found

        self._engine, self.explainer = engine, Explainer(engine)
        self.nodes, self._properties = numbers(engine.facts.nodes), numbers(engine.facts.properties)

    def statement(self, row: Row) -> int:
        """NONE if no entity holds it any more."""
        pools = {"property": self._properties, "condition": self._properties, "value": self.nodes}
        parts = {name: pool[[row[name].number]] for name, pool in pools.items() if row[name]}
        if any(part[0] == NONE for part in parts.values()):
            return NONE
        further = (parts.get(name, NONE) for name in ("condition", "value"))
        kind = KINDS.index(row["kind"])
        return int(self._engine.statements.find(kind, parts["property"], *further)[0])

    def are_absent(self, row: Row, entities: Ints, is_range: bool) -> Bools:
        facts, nodes = self._engine.facts, self.nodes[entities]
        property_ = int(self._properties[row["property"].number])
        absent: Bools = np.append(facts.is_entity, False)[nodes]
        absent &= ~np.isin(nodes, facts.unknown.entity[facts.unknown.property == property_])
        if is_range:  # without a value, an entity may be in any range
            absent &= np.isin(nodes, facts.stated.entity[facts.stated.property == property_])
            absent &= ~ranges.may_be_inside(facts, nodes, property_, row["value"].text)
        elif (statement := self.statement(row)) != NONE:
            asked = nodes[absent]
            absent[absent] = self._engine.statements.are_absent(asked, 0 * asked + statement)
        return absent
