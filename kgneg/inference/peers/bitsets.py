"""Exact counts within set differences of groups, with bit sets.

A difference is the members of some groups that are in none of some larger ones. It lies within
one block, so its bit set needs a bit for that block's members only. A block is one large group,
or several small ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from kgneg.graph import arrays
from kgneg.graph.arrays import Ints, Sets

ANYONE = -1
"""In place of a statement: every member of a difference counts."""
Bits: TypeAlias = NDArray[np.uint64]
_MEMBERS_A_BLOCK = 2048
_WORDS_IN_CACHE = 1 << 15
_WORDS_AT_ONCE = 1 << 22


def blocks_of(sizes: Ints) -> Ints:
    """The block of each group, given their sizes from largest to smallest."""
    return np.cumsum(arrays.firsts((np.cumsum(sizes) - sizes) // _MEMBERS_A_BLOCK)) - 1


@dataclass(frozen=True)
class Differences:
    """Each is a run of `groups`. Those in its `block` add members, and earlier ones take them."""

    groups: Ints
    begin: Ints
    end: Ints
    block: Ints
    """In order."""


@dataclass(frozen=True)
class Members:
    groups_of: Sets
    of_group: Sets
    held: Sets
    block_of: Ints

    def count(self, differences: Differences, difference: Ints, statement: Ints) -> Ints:
        """How many members of each difference hold the statement beside it. Pairs are sorted."""
        new = arrays.firsts(difference)
        starts, row = np.append(np.flatnonzero(new), len(difference)), np.cumsum(new) - 1
        counts = np.empty(len(difference), dtype=np.int64)
        for universe, run, bits in self._bit_sets(differences, difference[new]):
            pairs = slice(starts[run.start], starts[run.stop])
            wanted, column = arrays.number(statement[pairs])
            holders = _holders(universe, self.held, wanted)
            counts[pairs] = _overlaps(bits, row[pairs] - run.start, holders, column)
        return counts

    def _bit_sets(
        self, differences: Differences, chosen: Ints
    ) -> Iterator[tuple[Ints, slice, Bits]]:
        """For runs of the chosen differences: the entities that have bits, and the bit sets."""
        blocks, members = differences.block[chosen], self.of_group
        cuts = np.flatnonzero(arrays.firsts(blocks))
        for start, stop in zip(cuts, [*cuts[1:], len(chosen)], strict=False):
            first, after = np.searchsorted(self.block_of, (blocks[start], blocks[start] + 1))
            universe = arrays.distinct(members.items[members.starts[first] : members.starts[after]])
            begin = differences.begin[chosen[start:stop]]
            lengths = differences.end[chosen[start:stop]] - begin
            for batch in arrays.batches(lengths * (len(universe) // 64 + 1), _WORDS_AT_ONCE):
                owners, index = arrays.spans(begin[batch], lengths[batch])
                groups, row = arrays.number(differences.groups[index])
                rows = _holders(universe, self.groups_of, groups)[row]
                is_earlier = (groups < first)[row, None]
                heads = np.flatnonzero(arrays.firsts(owners))
                covered = np.bitwise_or.reduceat(rows * is_earlier, heads)
                bits: Bits = np.bitwise_or.reduceat(rows, heads)
                bits &= ~covered
                yield universe, slice(start + batch.start, start + batch.stop), bits


def _holders(universe: Ints, sets: Sets, wanted: Ints) -> Bits:
    """For each wanted item, a bit for each entity of the universe whose set holds it."""
    words = len(universe) // 64 + 1
    bits = np.zeros((len(wanted), words), dtype=np.uint64)
    if wanted[-1] != ANYONE:
        row_of = np.zeros(sets.width + 1, dtype=np.int32)
        row_of[wanted] = np.arange(1, len(wanted) + 1)
        position, items = sets.expand(universe)
        found = row_of[items]
        position, row = position[found > 0], found[found > 0].astype(np.int64) - 1
        marks = (1 << (position & 63)).view(np.uint64)
        np.add.at(bits.ravel(), row * words + (position >> 6), marks)
    bits[wanted == ANYONE] = ~np.uint64(0)
    return bits


def _overlaps(left: Bits, left_rows: Ints, right: Bits, right_rows: Ints) -> Ints:
    counts = np.empty(len(left_rows), dtype=np.int64)
    step = _WORDS_IN_CACHE // left.shape[1] + 1
    for start in range(0, len(counts), step):
        run = slice(start, start + step)
        both = left.take(left_rows[run], axis=0)
        both &= right.take(right_rows[run], axis=0)
        counts[run] = np.bitwise_count(both).sum(axis=1, dtype=np.uint32)
    return counts
