"""The entities nearest in a number or a date."""

import numpy as np

from kgneg.graph.arrays import Bools, Ints, Sets
from kgneg.inference.peers.neighbours import Neighbours
from kgneg.inference.peers.peering import MIN_GROUP
from kgneg.inference.peers.scale import Scale


class Nearest(Neighbours):
    """On equal distance, the one closer in the scale's order wins, then the earlier one."""

    def __init__(self, entities: Ints, held: Sets, scale: Scale, count: int) -> None:
        super().__init__(entities, held)
        self._scale, self._count_wanted = scale, min(count, len(scale.entities) - 1)
        self.description = f"the # nearest in {scale.name}"

    def _have_groups(self, entities: Ints) -> Bools:
        return (self._scale.place[entities] >= 0) & (self._count_wanted + 1 >= MIN_GROUP)

    def neighbours(self, entities: Ints) -> Ints:
        scale, steps = self._scale, np.arange(1, self._count_wanted + 1)
        place = scale.place[entities][:, None]
        around = place + np.column_stack([-steps, steps]).ravel()
        inside = np.clip(around, 0, len(scale.entities) - 1)
        distance = np.abs(scale.positions[inside] - scale.positions[place])
        distance[inside != around] = np.inf
        nearest = np.argsort(distance, axis=1, kind="stable")[:, : self._count_wanted]
        return np.asarray(scale.entities[np.take_along_axis(inside, nearest, axis=1)])
