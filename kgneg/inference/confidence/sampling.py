"""Random choices that depend on the facts alone, not on their order or on any name.

Each property, statement and node gets a key by hashing its place in the graph, as in
Weisfeiler-Leman colour refinement. Samples, folds and draws all go by those keys.
"""

from dataclasses import dataclass

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Floats, Ints
from kgneg.inference.confidence.profiles import Profiles

_MOST_FACTS = 200_000
_KEY_BITS = 30  # so that sums of keys are exact as floats


def hashed(*parts: Ints | int) -> Ints:
    """A pseudo-random key for each combination of integers, by multiplying and shifting."""
    state = np.zeros(1, dtype=np.uint64)
    for part in (*parts, 1):
        state = (state + np.asarray(part).astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(29)
    return (state >> np.uint64(64 - _KEY_BITS)).astype(np.int64)


def uniform(*parts: Ints | int) -> Floats:
    """A pseudo-random number from 0 up to 1 for each combination of integers."""
    return np.asarray(hashed(*parts) / 2**_KEY_BITS)


@dataclass(frozen=True)
class Sample:
    entities: Ints
    """The entities to learn from, in order of key."""
    node_keys: Ints
    """Nodes with the same facts have the same key."""
    statement_keys: Ints
    property_keys: Ints

    @classmethod
    def of(cls, profiles: Profiles) -> "Sample":
        held = profiles.held

        def node_keys(statement_keys: Ints) -> Ints:
            totals = np.append(0, np.cumsum(statement_keys[held.items]))
            return hashed(np.diff(totals[held.starts]), profiles.incoming[:-1])

        counts = hashed(profiles.filled, profiles.uses)[profiles.property]
        first_round = np.repeat(node_keys(hashed(counts, profiles.holders)), held.sizes)
        statements = hashed(arrays.sums(held.items, first_round, held.width), counts)
        properties = hashed(arrays.sums(profiles.property, statements, profiles.properties))
        nodes = node_keys(statements)
        # Taking every nth keeps identical entities in proportion.
        ordered = profiles.entities[arrays.order(nodes[profiles.entities])]
        step = max(profiles.uses.sum() / _MOST_FACTS, 1)
        chosen = np.arange(0, len(ordered), step).astype(np.int64)
        return cls(ordered[chosen], nodes, statements, properties)
