"""Who lacks a statement, whether or not that is among an entity's own top negations.

1. The typical properties are those that most holders of the statement have.
2. An entity is comparable if it has half of them. So no person is said to be outside the EU.
3. It lacks the statement if the facts neither state nor imply that.
"""

from functools import cached_property, lru_cache

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Ints, Sets
from kgneg.site.catalogue import Catalogue, Row
from kgneg.site.explanations import Explanations
from kgneg.site.peers import PeerIndex

_SAMPLED_HOLDERS, _CACHED_SORTS = 200, 64


class LackingIndex:
    """Its methods take a row of the catalogue's statements."""

    def __init__(self, catalogue: Catalogue, peers: PeerIndex, explanations: Explanations) -> None:
        self._catalogue, self._peers, self._explanations = catalogue, peers, explanations
        self._comparable = lru_cache(_CACHED_SORTS)(self._with_half_of)
        self._counts: dict[str, int] = {}

    def entities(self, statement: Row) -> Ints:
        """In order of name."""
        holders = self._peers.holders(statement)
        _, theirs = self._properties.expand(holders[:: len(holders) // _SAMPLED_HOLDERS + 1])
        properties, counts = arrays.tally(theirs)
        typical = properties[2 * counts > counts.max(initial=0)]
        comparable = self._comparable(tuple(typical.tolist()))

        lacks = np.zeros(self._catalogue.terms.height, dtype=bool)
        lacks[comparable] = self._explanations.are_absent(statement, comparable)
        lacks[holders] = False
        lacks[self._catalogue.negations["entity"].to_numpy()[statement["rows"]]] = True
        return np.flatnonzero(lacks)

    def count(self, statement: Row) -> int:
        if (key := statement["statement"]) not in self._counts:
            self._counts[key] = len(self.entities(statement))
        return self._counts[key]

    def _with_half_of(self, properties: tuple[int, ...]) -> Ints:
        own, entities = self._properties, self._catalogue.entities
        shared = np.bincount(own.rows[np.isin(own.items, properties)], minlength=len(own))
        return entities[2 * shared[entities] >= len(properties)]

    @cached_property
    def _properties(self) -> Sets:
        stated, count = self._catalogue.stated, self._catalogue.terms.height
        return Sets.of(stated.entity, stated.property, count, count)
