"""Salience: how much a negation is worth reading, from 0 to 1. It is the product of

- surprise: the lower Wilson bound of the frequency, so that 3 of 4 counts less than 30 of 40;
- contrast: lift / (1 + lift), where lift is the frequency over the share among all entities;
- prominence: the log degree of the entity and of the value, each beside the highest;
- the weight of the entity's cell, which is lower if it is empty or holds a long list;
- the fourth power of the confidence, since a false row is worse than a dull one.
"""

from dataclasses import dataclass

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Floats, Ints
from kgneg.graph.terms import Terms
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.peers.peering import Candidates
from kgneg.inference.statements import GROUNDED, NONE, Statements

PLACES = 4
_Z = 1.96
_LONG_LIST, _OF_AN_EMPTY_CELL = 6, 0.4
_ID, _OF_A_BARE_ID = r"(?:^|/)[A-Za-z]?[0-9]+$", 0.5
_OF_A_RANGE = 0.5
"""A range is a weaker finding than a named thing, however many entities are in it."""


@dataclass(frozen=True)
class Salience:
    statements: Statements
    profiles: Profiles
    base_rate: Floats
    entity_prominence: Floats
    value_prominence: Floats
    """For each statement, each node and each statement."""

    @classmethod
    def of(
        cls, statements: Statements, profiles: Profiles, holders: Ints, nodes: Terms
    ) -> "Salience":
        degree = np.log1p(profiles.held.sizes + profiles.incoming[:-1])
        if nodes.table["label"].count():  # an id with no label is obscure, and hard to read
            is_bare = nodes.table["label"].is_null() & nodes.table["name"].str.contains(_ID)
            degree[is_bare] *= _OF_A_BARE_ID
        is_node = (statements.value != NONE) & (statements.value < profiles.nodes)
        of_value = np.where(is_node, degree[statements.value * is_node], np.log1p(holders))
        of_value = np.sqrt(of_value / of_value.max(initial=1))
        of_value[statements.value >= profiles.nodes] *= _OF_A_RANGE
        of_entity = degree / degree[profiles.entities].max(initial=1)
        return cls(
            statements,
            profiles,
            np.maximum(holders, 1) / len(profiles.entities),
            of_entity,
            of_value,
        )

    def bound(self, rows: Candidates) -> Floats:
        """The salience at a confidence of 1."""
        frequency, spread = rows.support / rows.peers, _Z**2 / rows.peers
        margin = np.sqrt(spread * (frequency * (1 - frequency) + spread / 4))
        surprise = np.maximum(frequency + spread / 2 - margin, 0) / (1 + spread)
        contrast = frequency / (frequency + self.base_rate[rows.statement])
        prominence = self.entity_prominence[rows.entity] * self.value_prominence[rows.statement]
        return np.asarray(surprise * contrast * prominence * self._cell_weight(rows))

    def _cell_weight(self, rows: Candidates) -> Floats:
        """Of an empty cell, "has none" is the finding. A long list is not expected to be whole."""
        cells = rows.entity, self.statements.property[rows.statement]
        size = self.profiles.cell_size(*cells)
        weight = np.sqrt(_LONG_LIST / np.maximum(size, _LONG_LIST))
        is_open = (size == 0) & ~self.profiles.known_empty.contains(*cells)
        return np.where(
            is_open & (self.statements.kind[rows.statement] == GROUNDED), _OF_AN_EMPTY_CELL, weight
        )


def salience(bound: Floats, confidence: Floats) -> Floats:
    return np.round(bound * confidence**4, PLACES)


def descending(entities: Ints, scores: Floats) -> Ints:
    """The stable order by entity, and then from the highest score down."""
    return arrays.order(entities, -np.rint(scores * 10**PLACES).astype(np.int64))
