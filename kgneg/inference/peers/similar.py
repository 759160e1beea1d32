"""The most similar entities: by cosine over the statements they hold, weighted by rarity (IDF)."""

from collections.abc import Callable
from functools import cache

import numpy as np
import polars as pl

from kgneg import parallel
from kgneg.graph import arrays
from kgneg.graph.arrays import Ints, Sets
from kgneg.inference.peers.neighbours import Neighbours
from kgneg.inference.peers.search import search

_WEIGHT_UNITS = 1 << 16  # whole-number weights add up exactly, so equal scores tie exactly
_WORTH_COMPILING = 150_000
"""Below this many pairs, Python finishes the search before numba has started."""
_ENTITIES_A_TASK = 250
_OWN_BITS = 16
"""In a sketch, this many of the commonest statements have a bit each. The rest share."""


class Similar(Neighbours):
    """On equal cosine, the entity with the smaller norm wins, then the first by name."""

    def __init__(self, entities: Ints, held: Sets, profiles: Sets, count: int) -> None:
        super().__init__(entities, held)
        holders = np.bincount(profiles.items, minlength=profiles.width)
        idf = np.log(len(entities) / np.maximum(holders, 1))
        weight = np.round(idf**2 * _WEIGHT_UNITS).astype(np.int64) + 1
        squared_norm = arrays.sums(profiles.rows, weight[profiles.items], len(profiles))

        # The search wants entities numbered by norm, and statements from rarest to commonest.
        self._by_norm = entities[arrays.order(squared_norm[entities])]
        self._number = np.zeros(len(profiles), dtype=np.int64)
        self._number[self._by_norm] = np.arange(len(entities))
        by_rarity = arrays.order(holders)[np.count_nonzero(holders < 2) :]
        rank = np.full(profiles.width, -1)
        rank[by_rarity] = np.arange(len(by_rarity))
        rows, items = self._number[profiles.rows], rank[profiles.items]
        own = Sets.of(rows[items >= 0], items[items >= 0], len(entities), len(by_rarity))
        del rows, items
        postings = own.transposed()

        commonness = np.arange(len(by_rarity))[::-1]
        shared_bit = _OWN_BITS + commonness % (63 - _OWN_BITS)
        bit = 1 << np.where(commonness < _OWN_BITS, commonness, shared_bit)
        sketch = np.zeros(len(entities), dtype=np.int64)
        np.bitwise_or.at(sketch, own.rows, bit[own.items])
        norm = np.sqrt(squared_norm[self._by_norm])
        span = np.column_stack([own.starts[:-1], own.starts[1:]]).astype(np.int32)
        self._index = (
            own.starts, own.items.astype(np.int32), weight[by_rarity].astype(np.int32), bit,
            postings.starts, postings.items.astype(np.int32), norm[postings.items],
            sketch[postings.items], span[postings.items],
        )  # fmt: skip
        self._work = arrays.sums(own.rows, postings.sizes[own.items], len(entities))
        self._rarest = np.append(own.items, 0)[own.starts[:-1]]
        self._found = np.full((len(entities), min(count, len(entities))), -1, dtype=np.int32)
        self._searched = np.zeros(len(entities), dtype=bool)

    def batch_order(self, entities: Ints) -> Ints:
        return entities[arrays.order(self._rarest[self._number[entities]])]

    def neighbours(self, entities: Ints) -> Ints:
        numbers = self._number[entities]
        self._search(numbers[~self._searched[numbers]])
        found = self._found[numbers]
        return np.where(found >= 0, self._by_norm[found], -1)

    def _describe(self, groups: Ints) -> pl.Series:
        return pl.repeat("the # most similar", len(groups), eager=True)

    def _search(self, numbers: Ints) -> None:
        if not len(numbers):
            return
        run = _compiled() if self._work[numbers].sum() > _WORTH_COMPILING else search
        tasks = np.array_split(numbers, len(numbers) // _ENTITIES_A_TASK + 1)
        parallel.run(lambda task: run(task, self._found, *self._index), tasks)
        self._searched[numbers] = True


@cache
def _compiled() -> Callable[..., None]:
    import numba

    compiled: Callable[..., None] = numba.njit(search, cache=True, nogil=True, error_model="numpy")
    return compiled
