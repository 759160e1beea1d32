"""Exact counts over unions of overlapping groups, with bit sets.

With groups G1, G2, G3 from largest to smallest, their union is G1, then G2 less G1, then G3 less
both. Each part lies within one group, so its bit set needs a bit for that group's members only.
Large groups start many unions and so have few distinct parts, each counted once. Small groups are
packed into blocks that share one set of bit positions.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from kgneg.graph import arrays
from kgneg.graph.arrays import Ints, Sets

Bits: TypeAlias = NDArray[np.uint64]
_MEMBERS_A_BLOCK = 2048
_WORDS_IN_CACHE = 1 << 15
_WORDS_AT_ONCE = 1 << 22


class Unions:
    """The distinct unions of the groups that each entity is in."""

    of_entity: Ints
    """The number of each entity's union, or -1. Unions that start alike are numbered together."""
    groups: Sets
    """The groups in each union."""
    sizes: Ints
    """The number of entities in each union."""

    def __init__(self, groups_of: Sets, members: Sets) -> None:
        """Groups must be numbered from largest to smallest."""
        self._groups_of, self._members = groups_of, members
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
        self.groups = Sets(starts, groups_of.items[index], len(members))

        # A part is a union's groups in one block. The prefix that ends there identifies it.
        before = np.cumsum(members.sizes) - members.sizes
        self._block_of = np.cumsum(arrays.firsts(before // _MEMBERS_A_BLOCK)) - 1
        block = self._block_of[self.groups.items]
        last = np.flatnonzero(np.roll(arrays.firsts(union * len(members) + block), -1))
        keys, part = arrays.number(block[last] * len(prefixes) + prefixes[index[last]])
        self._parts = Sets.of(union[last], part, len(examples), len(keys))
        self._block = keys // max(len(prefixes), 1)
        self._begin, self._end = np.zeros((2, len(keys)), dtype=np.int64)
        self._begin[part], self._end[part] = starts[union[last]], last + 1

        part_sizes = np.zeros(len(keys), dtype=np.int64)
        for _, run, bits in self._bit_sets(np.arange(len(keys))):
            part_sizes[run] = np.bitwise_count(bits).sum(axis=1)
        self.sizes = arrays.sums(self._parts.rows, part_sizes[self._parts.items], len(examples))

    def count(self, unions: Ints, statements: Ints, held: Sets) -> Ints:
        """How many entities in each union hold the statement beside it."""
        owners, parts = self._parts.expand(unions)
        keys, asked = arrays.number(parts * held.width + statements[owners])
        part, statement = np.divmod(keys, held.width)
        new = arrays.firsts(part)
        starts, row = np.append(np.flatnonzero(new), len(keys)), np.cumsum(new) - 1

        counts = np.empty(len(keys), dtype=np.int64)
        for universe, run, bits in self._bit_sets(part[new]):
            pairs = slice(starts[run.start], starts[run.stop])
            wanted, column = arrays.number(statement[pairs])
            holders = _holders(universe, held, wanted)
            counts[pairs] = _overlaps(bits, row[pairs] - run.start, holders, column)
        return arrays.sums(owners, counts[asked], len(unions))

    def _bit_sets(self, parts: Ints) -> Iterator[tuple[Ints, slice, Bits]]:
        """For runs of the ordered parts: the entities that have bits, and each part's bit set."""
        blocks = self._block[parts]
        cuts = np.flatnonzero(arrays.firsts(blocks))
        for start, stop in zip(cuts, [*cuts[1:], len(parts)], strict=False):
            block = blocks[start]
            first, after = np.searchsorted(self._block_of, (block, block + 1))
            members = self._members
            universe = arrays.distinct(members.items[members.starts[first] : members.starts[after]])
            lengths = self._end[parts[start:stop]] - self._begin[parts[start:stop]]
            for batch in arrays.batches(lengths * (len(universe) // 64 + 1), _WORDS_AT_ONCE):
                begin = self._begin[parts[start:stop][batch]]
                owners, index = arrays.spans(begin, lengths[batch])
                groups, row = arrays.number(self.groups.items[index])
                rows = _holders(universe, self._groups_of, groups)[row]
                is_earlier = (groups < first)[row, None]
                heads = np.flatnonzero(arrays.firsts(owners))
                covered = np.bitwise_or.reduceat(rows * is_earlier, heads)
                bits: Bits = np.bitwise_or.reduceat(rows, heads)
                bits &= ~covered
                yield universe, slice(start + batch.start, start + batch.stop), bits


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


def _holders(universe: Ints, sets: Sets, wanted: Ints) -> Bits:
    """For each wanted item, a bit for each entity of the universe whose set holds it."""
    row_of = np.zeros(sets.width, dtype=np.int32)
    row_of[wanted] = np.arange(1, len(wanted) + 1)
    position, items = sets.expand(universe)
    found = row_of[items]
    position, row = position[found > 0], found[found > 0].astype(np.int64) - 1
    words = len(universe) // 64 + 1
    bits = np.zeros(len(wanted) * words, dtype=np.uint64)
    np.add.at(bits, row * words + (position >> 6), (1 << (position & 63)).view(np.uint64))
    return bits.reshape(-1, words)


def _overlaps(left: Bits, left_rows: Ints, right: Bits, right_rows: Ints) -> Ints:
    counts = np.empty(len(left_rows), dtype=np.int64)
    step = _WORDS_IN_CACHE // left.shape[1] + 1
    for start in range(0, len(counts), step):
        run = slice(start, start + step)
        both = left.take(left_rows[run], axis=0)
        both &= right.take(right_rows[run], axis=0)
        counts[run] = np.bitwise_count(both).sum(axis=1, dtype=np.uint32)
    return counts
