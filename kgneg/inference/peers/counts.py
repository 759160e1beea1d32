"""How many members of each group hold each statement."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kgneg.graph import arrays
from kgneg.graph.arrays import Ints, Sets

_PAIRS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Counts:
    """For each group, the statements that its members hold: commonest first, then by number."""

    starts: Ints
    sizes: Ints
    statement: NDArray[np.integer]
    count: NDArray[np.integer]

    @classmethod
    def of(cls, members: Sets, held: Sets, least: int = 1) -> "Counts":
        work = arrays.sums(members.rows, held.sizes[members.items], len(members))
        every, parts = (
            np.arange(len(members)),
            [cls(work[:0], work[:0], *np.zeros((2, 0), np.int32))],
        )
        for batch in arrays.batches(work, _PAIRS_AT_ONCE):
            groups, entities = members.expand(every[batch])
            owners, statements = held.expand(entities)
            keys, count = arrays.tally(groups[owners] * held.width + statements)
            if least > 1:
                keys, count = keys[count >= least], count[count >= least]
            group, statement = np.divmod(keys, max(held.width, 1))
            narrow = statement.astype(np.int32), count.astype(np.int32)  # there can be very many
            parts.append(cls.ranked(group, *narrow, len(every[batch])))
        columns = zip(*((part.sizes, part.statement, part.count) for part in parts), strict=True)
        sizes, statement, count = map(np.concatenate, columns)
        return cls(np.cumsum(sizes) - sizes, sizes, statement, count)

    @classmethod
    def ranked(
        cls, group: Ints, statement: NDArray[np.integer], count: NDArray[np.integer], groups: int
    ) -> "Counts":
        """From rows in which each group's equal counts are in order of statement."""
        best_first, sizes = (
            arrays.order(group, -count),
            np.bincount(group, minlength=groups),
        )
        return cls(np.cumsum(sizes) - sizes, sizes, statement[best_first], count[best_first])

    def top(self, groups: Ints, depth: int) -> tuple[Ints, Ints, Ints]:
        """The place in `groups`, the statement and the count of each group's first `depth`."""
        owners, index = arrays.spans(self.starts[groups], np.minimum(self.sizes[groups], depth))
        return owners, self.statement[index].astype(np.int64), self.count[index].astype(np.int64)

    def after(self, groups: Ints, depth: int) -> tuple[Ints, Ints]:
        """The statement and count that follow each group's first `depth`, or two zeros."""
        statement, count = np.zeros((2, len(groups)), dtype=np.int64)
        more = self.sizes[groups] > depth
        index = self.starts[groups[more]] + depth
        statement[more], count[more] = self.statement[index], self.count[index]
        return statement, count
