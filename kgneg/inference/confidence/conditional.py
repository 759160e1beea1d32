"""The probability that "no value of p has v for q" is wrong.

It is wrong if the entity has an unrecorded value that meets the condition, or if one of its
recorded values meets it without the data saying so.
"""

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Floats, Ints
from kgneg.graph.facts import Facts, Triples
from kgneg.inference.confidence.model import GapModel
from kgneg.inference.statements import CONDITIONAL, Statements, described_as, paths

_WITNESSES_ASKED = 3


class ConditionalGaps:
    def __init__(self, model: GapModel, facts: Facts, statements: Statements) -> None:
        self._model, self._statements, self._described_as = model, statements, described_as(facts)
        self._may_lack = model.declared != 1
        profiles, width = model.profiles, len(facts.properties)

        # A witness is a statement (p, o) whose o meets the condition.
        held = np.flatnonzero((profiles.holders > 0) & (profiles.value < profiles.nodes))
        witness, onward = paths(
            Triples(held, profiles.property[held], profiles.value[held]), facts.stated, facts
        )
        number = statements.find(CONDITIONAL, witness.property, onward.property, onward.value)
        witness, onward, number = witness[number >= 0], onward[number >= 0], number[number >= 0]
        holders = profiles.holders[witness.entity]
        best = arrays.order(number, -holders)
        best = best[arrays.places(number[best]) < _WITNESSES_ASKED]
        self._witnesses = arrays.Sets.of(
            number[best], witness.entity[best], len(statements), len(profiles.holders)
        )
        weight = np.bincount(number, holders, len(statements))
        self._unasked = weight / np.maximum(
            np.bincount(number[best], holders[best], len(statements)), 1
        )

        # Among the uses of values that have some q, the share that have v.
        asked, condition = np.divmod(
            arrays.distinct(witness.entity * width + onward.property), width
        )
        routes, route = arrays.number(profiles.property[asked] * width + condition)
        with_any = np.append(np.bincount(route, profiles.holders[asked]), 0)
        own_route = arrays.find(routes, statements.property * width + statements.condition)
        self._share = weight / (with_any[own_route] + 1)

    def gaps(self, entities: Ints, numbers: Ints, cell: Floats) -> Floats:
        model, profiles, statements = self._model, self._model.profiles, self._statements
        properties = statements.property[numbers]
        at, witness = self._witnesses.expand(numbers)
        witnesses = arrays.Sets.of(at, profiles.value[witness], len(entities), profiles.nodes)
        unrecorded_value = model.gaps_of_any(
            entities, properties, witnesses, self._unasked[numbers], cell
        )

        at, value = profiles.values(entities, properties)
        condition = statements.condition[numbers[at]]
        doubt = self._share[numbers[at]] * self._may_lack[condition]
        value = np.append(self._described_as, -1)[value]
        known = profiles.have_value(value, condition)
        # Entities share values, so most of these questions come again.
        keys, again = arrays.number(value[known] * len(statements) + numbers[at[known]])
        node, number = np.divmod(keys, len(statements))
        asked = node, statements.condition[number], statements.value[number]
        doubt[known] = model.gaps(*asked).statement[again]
        values_fail = np.exp(np.bincount(at, np.log1p(-np.minimum(doubt, 0.999)), len(entities)))
        return np.asarray(1 - (1 - unrecorded_value) * values_fail)
