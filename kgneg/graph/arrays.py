"""Integer-array tools: the sets and sorts that counting is built from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.floating[Any]]
_DENSE_ENOUGH = 4  # cells to an item, at which a table beats a binary search


def spans(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Every index in the ranges, each beside the number of its range.

    >>> spans(np.array([10, 20]), np.array([2, 1]))
    (array([0, 0, 1]), array([10, 11, 20]))
    """
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)


def firsts(ordered: Ints) -> Bools:
    """Marks the first of each run of equal values."""
    marks = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=marks[1:])
    return marks


def places(ordered: Ints) -> Ints:
    """Each element's place in its run of equal values.

    >>> places(np.array([4, 4, 4, 7]))
    array([0, 1, 2, 0])
    """
    index = np.arange(len(ordered))
    return index - np.maximum.accumulate(np.where(firsts(ordered), index, 0))


def distinct(keys: Ints) -> Ints:
    keys = np.sort(keys)
    return keys[firsts(keys)]


def tally(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys, and how often each occurs."""
    keys = np.sort(keys)
    starts = np.flatnonzero(firsts(keys))
    return keys[starts], np.diff(starts, append=len(keys))


def order(*keys: NDArray[np.integer]) -> Ints:
    """The stable order by the first key, then the second, and so on.

    >>> order(np.array([1, 0, 1]), -np.array([5, 0, 7]))
    array([1, 2, 0])
    """
    count = len(keys[0])
    if not count:
        return np.arange(0)
    # NumPy sorts plain integers several times faster than it sorts indices.
    packed, bits = np.arange(count), count.bit_length()
    for key in reversed(keys):
        low = int(key.min())
        width = (int(key.max()) - low).bit_length()
        if bits + width > 63:
            return np.lexsort(keys[::-1])
        packed |= (key.astype(np.int64, copy=False) - low) << bits
        bits += width
    packed.sort()
    return packed & ((1 << count.bit_length()) - 1)


def number(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and the place of each key among them."""
    by_key = order(keys)
    ordered = keys[by_key]
    new = firsts(ordered)
    numbers = np.empty(len(keys), dtype=np.int64)
    numbers[by_key] = np.cumsum(new) - 1
    return ordered[new], numbers


def find(ordered: Ints, keys: Ints) -> Ints:
    """The place of each key among distinct ordered keys, or -1."""
    if not len(ordered):
        return np.full(len(keys), -1)
    at = np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)
    return np.where(ordered[at] == keys, at, -1)


def sums(owners: Ints, values: NDArray[Any], count: int) -> Ints:
    return np.bincount(owners, values, count).astype(np.int64)


def batches(costs: Ints, budget: int) -> Iterator[slice]:
    """Consecutive slices that each cost about `budget`, to bound temporary arrays."""
    cuts = np.flatnonzero(firsts((np.cumsum(costs) - costs) // budget))
    return (slice(start, stop) for start, stop in pairwise([*cuts.tolist(), len(costs)]))


@dataclass(frozen=True)
class Sets:
    """A sorted set of integers below `width` for each row: a sparse Boolean matrix."""

    starts: Ints
    items: Ints
    width: int

    @classmethod
    def of(cls, rows: Ints, items: Ints, height: int, width: int) -> "Sets":
        """
        >>> Sets.of(np.array([1, 1, 1]), np.array([5, 2, 5]), 2, 9)[1]
        array([2, 5])
        """
        rows, items = np.divmod(distinct(rows * width + items), max(width, 1))
        return cls(np.append(0, np.cumsum(np.bincount(rows, minlength=height))), items, width)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> Ints:
        return self.items[self.starts[row] : self.starts[row + 1]]

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    @property
    def rows(self) -> Ints:
        """The row of each of `items`."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def _dense_index(self) -> NDArray[np.int32]:
        index = np.full((len(self), self.width), -1, dtype=np.int32)
        index[self.rows, self.items] = np.arange(len(self.items), dtype=np.int32)
        return index.ravel()

    def expand(self, rows: Ints) -> tuple[Ints, Ints]:
        """Every item of the given rows, each beside its row's place in `rows`."""
        owners, index = spans(self.starts[rows], self.sizes[rows])
        return owners, self.items[index]

    def find(self, rows: Ints, items: Ints) -> Ints:
        """The index in `items` of each pair, or -1.

        >>> sets = Sets.of(np.array([0, 0, 2]), np.array([5, 2, 7]), 3, 9)
        >>> sets.find(np.arange(3), np.array([5, 5, 2]))
        array([ 1, -1, -1])
        """
        if not len(self.items):
            return np.full(len(rows), -1)
        if len(self) * self.width <= _DENSE_ENOUGH * len(self.items):
            return np.asarray(self._dense_index[rows * self.width + items], dtype=np.int64)
        # A binary search within every row at once, which needs no index.
        at, last = self.starts[rows], self.starts[rows + 1] - 1
        for power in reversed(range(int((last - at).max(initial=0)).bit_length())):
            probe = np.minimum(at + (1 << power), last)
            at = np.where(self.items.take(probe) <= items, probe, at)
        is_found = (self.items.take(at, mode="clip") == items) & (self.starts[rows] <= last)
        return np.where(is_found, at, -1)

    def contains(self, rows: Ints, items: Ints) -> Bools:
        return self.find(rows, items) >= 0

    def transposed(self) -> "Sets":
        return Sets.of(self.items, self.rows, self.width, len(self))
