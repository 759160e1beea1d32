"""Evidence from other links between the same two things.

If B borders A, then A probably borders B. Someone born in Rome may well have died there.
"""

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Floats, Ints
from kgneg.inference.confidence.profiles import Profiles

_LINKS_SAMPLED = 200_000
_MOST_LINKS_A_PAIR = 8


class Echoes:
    def __init__(self, profiles: Profiles) -> None:
        self._nodes, self._properties = profiles.nodes + 1, profiles.properties

        # A relation is a property, or a property read backwards. Only a value that takes part
        # in two relations can echo.
        back_value, back_property, back_entity = profiles.links()
        relations = np.bincount(profiles.value, minlength=self._nodes)
        relations[:-1] += profiles.held.sizes > 0
        relations[-1] = 0
        can_echo = (relations[profiles.value] > 1)[profiles.held.items]
        entity, statement = profiles.held.rows[can_echo], profiles.held.items[can_echo]
        value = np.append(profiles.value[statement], back_value)
        pair = np.append(entity, back_entity) * self._nodes + value
        relation = np.append(profiles.property[statement], back_property + self._properties)
        by_pair = arrays.order(pair)
        self._pair, self._relation = pair[by_pair], relation[by_pair]

        # How often does a link of one relation come with a link of some property?
        sample = np.arange(0, len(pair), len(pair) // _LINKS_SAMPLED + 1)
        owners, other = self._links(self._pair[sample])
        given = self._relation[sample][owners]
        echo = (other < self._properties) & (other != given)
        self._keys, together = arrays.tally(given[echo] * self._properties + other[echo])
        chances = np.bincount(self._relation[sample], minlength=2 * self._properties)
        rates = (together - 1) / (chances[self._keys // self._properties] + 1)
        self._rates = np.append(rates, 0)
        self.expected = np.zeros(self._properties)
        """For each property, the share of its links that its strongest echo accompanies."""
        echoed = self._keys % self._properties
        np.maximum.at(self.expected, echoed, (together - 1) / (chances[echoed] + 1))

    def _links(self, pairs: Ints) -> tuple[Ints, Ints]:
        first = np.searchsorted(self._pair, pairs)
        count = np.minimum(np.searchsorted(self._pair, pairs, "right") - first, _MOST_LINKS_A_PAIR)
        owners, index = arrays.spans(first, count)
        return owners, self._relation[index]

    def strongest(self, entities: Ints, properties: Ints, values: Ints) -> Floats:
        """How often the pair's most telling other link comes with a link of this property."""
        owners, relation = self._links(entities * self._nodes + values)
        rates = self._rates[
            arrays.find(self._keys, relation * self._properties + properties[owners])
        ]
        strongest = np.zeros(len(entities))
        np.maximum.at(strongest, owners, rates)
        return strongest
