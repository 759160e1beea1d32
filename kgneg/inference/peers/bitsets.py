"""Exact counts within set differences of groups, with bit sets.

A difference is the members of some groups that are in none of some larger ones. It lies within
one block, so its bit set needs a bit for that block's members only. A block is one large group,
or several small ones.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kgneg.graph import arrays
from kgneg.graph.arrays import Ints, Sets

ANYONE = -1
"""In place of a statement: every member of a difference counts."""
Bits: TypeAlias = NDArray[np.uint64]
_MEMBERS_A_BLOCK = 4096
_DENSE = 64
"""An item that one member in this many has is kept as a bit set, which is then the smaller form."""
_WORDS_IN_CACHE = 1 << 15
_WORDS_AT_ONCE = 1 << 20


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
class _BitIndex:
    """Which of a block's members have each item: a statement, or a group."""

    common: Ints
    bits: Bits
    """A row for each of the `common` items, and a last one of zeros."""
    rare: NDArray[Any]
    """For the other items, item × bits in a row + member, in order."""

    @classmethod
    def of(cls, members: Ints, sets: Sets, below: int) -> "_BitIndex":
        """Of the items `below` a number."""
        words, (member, item) = len(members) // 64 + 1, sets.expand(members)
        keys = np.sort((item * (64 * words) + member)[item < below])
        item, member = np.divmod(keys, 64 * words)
        starts = np.flatnonzero(arrays.firsts(item))
        counts = np.diff(starts, append=len(keys))
        is_common = _DENSE * counts >= len(members)
        row, at = arrays.spans(starts[is_common], counts[is_common])
        bits = np.zeros((np.count_nonzero(is_common) + 1, words), dtype=np.uint64)
        _set(bits, row, member[at])
        rare = np.delete(keys, at).astype(
            np.uint32 if (below + 1) * 64 * words < 2**32 else np.int64
        )
        return cls(item[starts[is_common]], bits, rare)

    def rows(self, items: Ints) -> Bits:
        """For distinct items in order."""
        width, bits = 64 * self.bits.shape[1], self.bits[arrays.find(self.common, items)]
        ends = np.stack([items, items + 1]).clip(0) * width
        first, after = self.rare.searchsorted(ends.astype(self.rare.dtype))
        row, at = arrays.spans(first, after - first)
        _set(bits, row, self.rare[at].astype(np.int64) % width)
        bits[items == ANYONE] = ~np.uint64(0)
        return bits


class Blocks:
    def __init__(self, groups_of: Sets, members: Sets, held: Sets, block_of: Ints) -> None:
        self._first_group = np.searchsorted(block_of, np.arange(block_of.max(initial=-1) + 2))
        self._indexes = []
        for first, after in zip(self._first_group, self._first_group[1:], strict=False):
            own = arrays.distinct(members.items[members.starts[first] : members.starts[after]])
            indexes = _BitIndex.of(own, groups_of, int(after)), _BitIndex.of(own, held, held.width)
            self._indexes.append(indexes)

    def count(self, differences: Differences, chosen: Ints, statement: Ints) -> Ints:
        """How many members of each chosen difference hold the statement. `chosen` is in order."""
        new = arrays.firsts(chosen)
        starts, row = np.append(np.flatnonzero(new), len(chosen)), np.cumsum(new) - 1
        block, begin, end = (
            each[chosen[new]] for each in (differences.block, differences.begin, differences.end)
        )
        words = np.array([groups.bits.shape[1] for groups, _ in self._indexes], dtype=np.int64)
        cost = (end - begin) * words[block]
        cuts = np.flatnonzero(
            arrays.firsts(block) | arrays.firsts((np.cumsum(cost) - cost) // _WORDS_AT_ONCE)
        )

        counts = np.empty(len(chosen), dtype=np.int64)
        for start, stop in zip(cuts, [*cuts[1:], len(block)], strict=False):
            by_group, by_statement = self._indexes[block[start]]
            owners, index = arrays.spans(begin[start:stop], end[start:stop] - begin[start:stop])
            groups, place = arrays.number(differences.groups[index])
            rows = by_group.rows(groups)[place]
            is_earlier = (groups < self._first_group[block[start]])[place, None]
            heads = np.flatnonzero(arrays.firsts(owners))
            bits: Bits = np.bitwise_or.reduceat(rows, heads)
            bits &= ~np.bitwise_or.reduceat(rows * is_earlier, heads)

            pairs = slice(starts[start], starts[stop])
            wanted, column = arrays.number(statement[pairs])
            counts[pairs] = _overlaps(bits, row[pairs] - start, by_statement.rows(wanted), column)
        return counts


def _set(bits: Bits, rows: Ints, members: Ints) -> None:
    """The pairs are distinct, so adding is OR, and NumPy adds faster."""
    np.add.at(
        bits.ravel(), rows * bits.shape[1] + (members >> 6), (1 << (members & 63)).view(np.uint64)
    )


def _overlaps(left: Bits, left_rows: Ints, right: Bits, right_rows: Ints) -> Ints:
    counts = np.empty(len(left_rows), dtype=np.int64)
    step = _WORDS_IN_CACHE // left.shape[1] + 1
    for start in range(0, len(counts), step):
        run = slice(start, start + step)
        both = left.take(left_rows[run], axis=0)
        both &= right.take(right_rows[run], axis=0)
        counts[run] = np.bitwise_count(both).sum(axis=1, dtype=np.uint32)
    return counts
