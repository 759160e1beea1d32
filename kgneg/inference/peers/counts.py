"""How many members of each group hold each statement."""

from dataclasses import dataclass

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Ints, Sets

_PAIRS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Counts:
    """For each group, the statements that its members hold: commonest first, then by number."""

    starts: Ints
    sizes: Ints
    statement: Ints
    count: Ints

    @classmethod
    def of(cls, members: Sets, held: Sets) -> "Counts":
        work = arrays.sums(members.rows, held.sizes[members.items], len(members))
        every, parts = np.arange(len(members)), [(work[:0],) * 3]
        for batch in arrays.batches(work, _PAIRS_AT_ONCE):
            groups, entities = members.expand(every[batch])
            owners, statements = held.expand(entities)
            keys, count = arrays.tally(groups[owners] * held.width + statements)
            group, statement = np.divmod(keys, max(held.width, 1))
            best_first = arrays.order(group, -count)
            sizes = np.bincount(group, minlength=len(every[batch]))
            parts.append((sizes, statement[best_first], count[best_first]))
        sizes, statement, count = map(np.concatenate, zip(*parts, strict=True))
        return cls(np.cumsum(sizes) - sizes, sizes, statement, count)

    def top(self, groups: Ints, depth: int) -> tuple[Ints, Ints, Ints]:
        """The place in `groups`, the statement and the count of each group's first `depth`."""
        owners, index = arrays.spans(self.starts[groups], np.minimum(self.sizes[groups], depth))
        return owners, self.statement[index], self.count[index]

    def after(self, groups: Ints, depth: int) -> tuple[Ints, Ints]:
        """The statement and count that follow each group's first `depth`, or two zeros."""
        statement, count = np.zeros((2, len(groups)), dtype=np.int64)
        more = self.sizes[groups] > depth
        index = self.starts[groups[more]] + depth
        statement[more], count[more] = self.statement[index], self.count[index]
        return statement, count
