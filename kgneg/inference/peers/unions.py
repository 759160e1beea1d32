"""Unions of overlapping groups, split into disjoint set differences that can be counted apart.

With groups G1, G2, G3 from largest to smallest, their union is G1, then G2 less G1, then G3 less
both. Large groups start many unions and so have few distinct differences, each counted once.
"""

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Ints, Sets
from kgneg.inference.peers.bitsets import ANYONE, Blocks, Differences, blocks_of
from kgneg.inference.peers.groups import Groups


class Unions:
    """The distinct unions of the groups that each entity is in."""

    of_entity: Ints
    """The number of each entity's union, or -1. Unions that start alike are numbered together."""
    groups: Sets
    """The groups in each union."""

    def __init__(self, groups: Groups, held: Sets) -> None:
        groups_of, block_of = groups.of_entity, blocks_of(groups.sizes)
        self._blocks = Blocks(groups_of, groups.members, held, block_of)
        in_some = np.flatnonzero(groups_of.sizes)
        prefixes = _number_prefixes(groups_of)
        whole = prefixes[groups_of.starts[in_some + 1] - 1]
        _, examples, numbers = np.unique(whole, return_index=True, return_inverse=True)
        examples = in_some[examples]
        by_start = arrays.order(groups_of.items[groups_of.starts[examples]])
        examples = examples[by_start]
        self.of_entity = np.full(len(groups_of), -1)
        self.of_entity[in_some] = np.argsort(by_start)[numbers]

        union, index = arrays.spans(groups_of.starts[examples], groups_of.sizes[examples])
        starts = np.append(0, np.cumsum(groups_of.sizes[examples]))
        self.groups = Sets(starts, groups_of.items[index], len(block_of))

        # A difference is a union's groups in one block. The prefix that ends there identifies it.
        block = block_of[self.groups.items]
        last = np.flatnonzero(np.roll(arrays.firsts(union * len(block_of) + block), -1))
        keys, difference = arrays.number(block[last] * len(prefixes) + prefixes[index[last]])
        self._differences_of = Sets.of(union[last], difference, len(examples), len(keys))
        begin, end = np.zeros((2, len(keys)), dtype=np.int64)
        begin[difference], end[difference] = starts[union[last]], last + 1
        self._differences = Differences(
            self.groups.items, begin, end, keys // max(len(prefixes), 1)
        )

    def __len__(self) -> int:
        return len(self.groups)

    def count(self, unions: Ints, statements: Ints) -> Ints:
        """How many entities in each union hold the statement beside it, or `ANYONE`."""
        owners, differences = self._differences_of.expand(unions)
        width = int(statements.max(initial=0)) + 2
        keys, pair = arrays.number(differences * width + statements[owners] - ANYONE)
        counts = self._blocks.count(self._differences, keys // width, keys % width + ANYONE)
        return arrays.sums(owners, counts[pair], len(unions))


def _number_prefixes(sets: Sets) -> Ints:
    """Beside each item, a number for its row's items up to there. Equal prefixes share one."""
    prefixes = np.empty(len(sets.items), dtype=np.int64)
    rows, place, used = np.flatnonzero(sets.sizes), 0, 0
    while len(rows):
        index = sets.starts[rows] + place
        parent = prefixes[index - 1] if place else 0
        keys, numbers = arrays.number(parent * sets.width + sets.items[index])
        prefixes[index] = used + numbers
        place, used = place + 1, used + len(keys)
        rows = rows[sets.sizes[rows] > place]
    return prefixes
