"""The stated facts, counted by statement, by cell and by property.

A statement is a property with a value. A cell is an entity's values for one property.
"""

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Ints, Sets
from kgneg.graph.facts import Facts, Triples


class Profiles:
    def __init__(self, facts: Facts) -> None:
        self.entities, self.is_entity, stated = facts.entities, facts.is_entity, facts.stated
        self.nodes, self.properties = len(facts.nodes), len(facts.properties)
        self.known_empty = facts.cells_of(facts.asserted)
        # Blank nodes get new names on each load, so nothing may depend on their order. As
        # subjects they are left out. As values they are one, numbered after the real ones.
        value, is_named = stated.value, facts.nodes.is_named
        if not is_named.all():
            stated = stated[is_named[stated.entity]]
            value = np.where(is_named[stated.value], stated.value, self.nodes)
        self._keys, statement = arrays.number(stated.property * (self.nodes + 1) + value)
        self.property, self.value = np.divmod(self._keys, self.nodes + 1)
        self.held = held = Sets.of(stated.entity, statement, self.nodes, len(self._keys))
        """The statements of each node."""
        del statement  # as large as the source

        property_ = self.property[held.items]
        is_first = arrays.firsts(property_)
        is_first[held.starts[:-1][held.sizes > 0]] = True
        self._cell_starts = np.flatnonzero(np.append(is_first, True)).astype(np.int32)
        starts = np.searchsorted(self._cell_starts, held.starts.astype(np.int32))
        self.cells = Sets(starts, property_[is_first], self.properties)
        """The properties of each node."""
        self.cell_sizes = np.diff(self._cell_starts)
        """The number of values beside each of `cells.items`."""

        self.filled = self._count(self.cells)
        """For each property, how many entities have a value."""
        self.crowded = self._count(self.cells, self.cell_sizes > 1)
        """For each property, how many entities have several."""
        self.holders = self._count(held)
        self.uses = arrays.sums(self.property, self.holders, self.properties)
        self.incoming = arrays.sums(self.value, self.holders, self.nodes + 1)

    def _count(self, sets: Sets, chosen: Bools | bool = True) -> Ints:
        counted = np.repeat(self.is_entity, sets.sizes) & chosen
        return np.bincount(sets.items if counted.all() else sets.items[counted], None, sets.width)

    def statement(self, properties: Ints, values: Ints) -> Ints:
        """The number of each statement, or -1 if nobody holds it."""
        return arrays.find(self._keys, properties * (self.nodes + 1) + values)

    def holders_of(self, statements: Ints) -> Ints:
        return np.asarray(self.holders[statements] * (statements >= 0))

    def statements(self, entities: Ints, properties: Ints) -> tuple[Ints, Ints]:
        """The statements in each cell, each beside the cell's place in the arguments."""
        starts = self._cell_starts[self.cells.find(entities, properties)].astype(np.int64)
        owners, index = arrays.spans(starts, self.cell_size(entities, properties))
        return owners, self.held.items[index]

    def values(self, entities: Ints, properties: Ints) -> tuple[Ints, Ints]:
        owners, statements = self.statements(entities, properties)
        return owners, self.value[statements]

    def triples(self, chosen: Bools) -> Triples:
        """The facts that state the chosen statements."""
        index = np.flatnonzero(chosen[self.held.items])
        entity = np.searchsorted(self.held.starts, index, "right") - 1
        statement = self.held.items[index]
        return Triples(entity, self.property[statement], self.value[statement])

    def links(self) -> Triples:
        """The facts whose value is another node that has facts."""
        links = self.triples(np.append(self.held.sizes > 0, False)[self.value])
        return links[links.entity != links.value]

    def named_statements(self) -> Sets:
        """`held`, for entities and for values that are not blank nodes."""
        held = self.held
        kept = self.is_entity[held.rows] & (self.value[held.items] < self.nodes)
        return (
            held
            if kept.all()
            else Sets.of(held.rows[kept], held.items[kept], len(held), held.width)
        )

    def have_value(self, nodes: Ints, properties: Ints) -> Bools:
        """Whether each node has a value for the property. Node -1, a blank node, has none."""
        return (nodes >= 0) & self.cells.contains(np.maximum(nodes, 0), properties)

    def cell_size(self, entities: Ints, properties: Ints) -> Ints:
        at = self.cells.find(entities, properties)
        return np.asarray(self.cell_sizes[at] * (at >= 0), dtype=np.int64)
