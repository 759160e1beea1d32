"""Evidence from other links between two nodes, such as the reverse of a symmetric link."""

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Floats, Ints
from kgneg.graph.facts import Triples
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.sampling import Sample

_MOST_LINKS_A_PAIR = 16


class ParallelLinks:
    """A relation is a property, or its inverse, which is numbered after the properties."""

    def __init__(self, profiles: Profiles, sample: Sample) -> None:
        self._nodes, self._properties = profiles.nodes + 1, profiles.properties
        # Most values of a table occur under one property only, and have no parallel link.
        relations = np.bincount(profiles.value, minlength=self._nodes)
        self._has_several = np.append(relations[:-1] + (profiles.held.sizes > 0) > 1, False)
        forward, back = profiles.triples(self._has_several[profiles.value]), profiles.links()
        pair = np.append(
            forward.entity * self._nodes + forward.value, back.value * self._nodes + back.entity
        )
        relation = np.append(forward.property, back.property + self._properties)
        by_pair = arrays.order(pair, np.tile(sample.property_keys, 2)[relation] >> 20)
        self._pair, self._relation = pair[by_pair], relation[by_pair]

        is_first = arrays.firsts(self._pair)
        shared = np.flatnonzero(~(is_first & np.roll(is_first, -1)))
        owners, other = self._relations(self._pair[shared])
        given = self._relation[shared][owners]
        keys = (given * self._properties + other)[(other < self._properties) & (other != given)]
        self._keys, together = arrays.tally(keys)
        given, implied = np.divmod(self._keys, self._properties)
        uses = np.tile(profiles.uses, 2)
        self._rates = np.append(np.minimum((together - 1) / (uses[given] + 1), 0.999), 0)
        self.expected = np.zeros(self._properties)
        """For each property, the greatest share of its links that one other relation parallels."""
        np.maximum.at(self.expected, implied, np.minimum((together - 1) / (uses[implied] + 1), 1))
        self.reversed = np.zeros(self._properties, dtype=np.int64)
        """For each property, how many of its links are also stated the other way round."""
        is_reverse = given == implied + self._properties
        self.reversed[implied[is_reverse]] = together[is_reverse]
        self.links = np.bincount(back.property, minlength=self._properties)
        """For each property, how many of its values have facts, and so could link back."""

    def _relations(self, pairs: Ints) -> tuple[Ints, Ints]:
        first = np.searchsorted(self._pair, pairs)
        count = np.minimum(np.searchsorted(self._pair, pairs, "right") - first, _MOST_LINKS_A_PAIR)
        owners, index = arrays.spans(first, count)
        return owners, self._relation[index]

    def strongest(self, asked: Triples) -> Floats:
        """How often the pair's most telling other link comes with a link of this property."""
        at = np.flatnonzero(self._has_several[asked.value])
        owners, relation = self._relations(asked.entity[at] * self._nodes + asked.value[at])
        keys = relation * self._properties + asked.property[at[owners]]
        strongest = np.zeros(len(asked))
        np.maximum.at(strongest, at[owners], self._rates[arrays.find(self._keys, keys)])
        return strongest
