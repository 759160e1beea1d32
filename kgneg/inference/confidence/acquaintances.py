"""Evidence from the entities that an entity is linked with: poets are influenced by poets."""

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Floats, Ints, Sets
from kgneg.inference.confidence.profiles import Profiles

_MOST_LINKS = 16


class Acquaintances:
    def __init__(self, profiles: Profiles) -> None:
        self._profiles = profiles
        entity, property_, value = profiles.links()
        # Links in either direction, by way of the rarest properties first.
        node, other = np.append(entity, value), np.append(value, entity)
        by_rarity = arrays.order(node, np.tile(profiles.uses[property_], 2))
        kept = by_rarity[arrays.places(node[by_rarity]) < _MOST_LINKS]
        self._links = Sets.of(node[kept], np.arange(len(kept)), profiles.nodes, len(kept))
        self._other, self._property = other[kept], np.tile(property_, 2)[kept]

    def features(self, entities: Ints, properties: Ints, statements: Ints) -> list[Floats]:
        """How many of them hold the statement, and how many have only other values."""
        at, link = self._links.expand(entities)
        # A link by the property asked about could be the hidden fact itself.
        usable = (self._property[link] != properties[at]) & (statements[at] >= 0)
        at, other = at[usable], self._other[link[usable]]
        holds = self._profiles.held.contains(other, statements[at])
        differs = self._profiles.cells.contains(other, properties[at]) & ~holds
        return [np.log1p(np.bincount(at, counted, len(entities))) for counted in (holds, differs)]
