"""The entities that came before: "unlike the previous 17".

If f of the m latest predecessors hold a statement, it scores α·f/m + (1 − α)·log f. Each
statement takes its best m, the smallest on a tie. Its support is f and its peers are m.
"""

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Ints, Sets
from kgneg.inference.peers.neighbours import Neighbours
from kgneg.inference.peers.peering import EVERYONE, Candidates
from kgneg.inference.peers.scale import Scale

ALPHA = 0.5


class Previous(Neighbours):
    """Entities at the same position do not precede each other. The first has no negations."""

    def __init__(self, entities: Ints, held: Sets, scale: Scale, count: int) -> None:
        super().__init__(entities, held)
        self._scale, self._steps = scale, np.arange(1, min(count, len(scale.entities)) + 1)
        # Every possible score, as its rank: integers sort faster and tie exactly.
        f, m = self._steps[:, None], self._steps[None, :]
        scores = np.round(ALPHA * f / m + (1 - ALPHA) * np.log10(f), 12)
        self._worse = np.unique(-scores, return_inverse=True)[1].reshape(scores.shape)

    def have_groups(self, entities: Ints) -> Bools:
        return self._scale.place[entities] >= 0

    def neighbours(self, entities: Ints) -> Ints:
        first = self._scale.first_at_position(self._scale.place[entities])[:, None]
        return self._scale.at(first - self._steps, first)

    def exhausted(self, rare: Candidates, min_frequency: float) -> Ints:
        return np.asarray(rare.entity[rare.group == EVERYONE])

    def _describe(self, groups: Ints) -> pl.Series:
        return self._scale.describe("the previous # by ", groups)

    def _count(self, entities: Ints, depth: int) -> tuple[Candidates, Bools]:
        rows, most = self.neighbours(entities), len(self._steps)
        owner, back = np.nonzero(rows >= 0)
        at, statement = self.held.expand(rows[owner, back])
        width = max(self.held.width, 1)
        pair, back = np.divmod(np.sort((owner[at] * width + statement) * most + back[at]), most)

        # The best prefix ends at a holder, so only those ends need a score.
        earlier_holders = arrays.places(pair)
        packed = (self._worse[earlier_holders, back] * most + back) * most + earlier_holders
        starts = np.flatnonzero(earlier_holders == 0)
        rest, earlier_holders = np.divmod(np.minimum.reduceat(packed, starts), most)
        worse, back = np.divmod(rest, most)
        owner, statement = np.divmod(pair[starts], width)

        best = arrays.order(owner, worse)[arrays.places(owner) < depth]
        entity = entities[owner[best]]
        found = Candidates(
            entity, statement[best], earlier_holders[best] + 1, back[best] + 1, entity
        )
        return found, np.bincount(owner, minlength=len(entities)) > depth

    def _lists(self, entities: Ints) -> Ints:
        return self.neighbours(entities)
