"""The interface of every link prediction model."""

from abc import ABC, abstractmethod
from typing import ClassVar, TypeAlias

import numpy as np

from kgneg.link.core.graph import Graph
from kgneg.link.core.jit import Array

Arrays: TypeAlias = dict[str, Array]


class LinkScorer(ABC):
    """A higher score is a likelier answer. A head query (?, r, t) is asked as (t, r⁻¹, ?)."""

    graph: Graph

    @abstractmethod
    def score_tails(self, heads: Array, relations: Array) -> Array:
        """For the queries (h, r, ?): a new float32 array, (queries, nodes)."""

    @abstractmethod
    def score_relations(self, heads: Array, tails: Array) -> Array:
        """For the queries (h, ?, t): a new float32 array, (queries, relations)."""

    def vectors(self) -> Array | None:
        """The entity embeddings, (nodes, dimensions), if the model has any."""
        return None

    def validate(self) -> None:  # noqa: B027
        """Raises ValueError if arrays that were read from a file do not fit the graph."""


class TrainableModel(LinkScorer):
    """`arrays` is its whole state, as model files store it. Training changes only `weights`."""

    time_share: ClassVar[float] = 1
    """Its relative share of the time budget, when several models train together."""
    edges_per_round: ClassVar[int] = 40_000
    """About a second's work, after which the time budget is checked."""

    def __init__(self, graph: Graph, arrays: Arrays) -> None:
        self.graph, self.arrays, self.weights = graph, arrays, arrays["weights"]

    @classmethod
    @abstractmethod
    def initial_arrays(cls, graph: Graph, rng: np.random.Generator) -> Arrays: ...

    @abstractmethod
    def train_on(self, edges: Array, second_moment: Array, rng: np.random.Generator) -> None:
        """One pass over these rows of `graph.edges`, which updates the weights in place.

        `second_moment` is Adagrad's sum of squared gradients, one for each row of the weights.
        """

    def tune(self, valid: Array, known: Graph) -> Arrays:
        """The hyperparameters that are chosen on valid after training, to update `arrays` with."""
        return {}

    def epoch_size(self) -> int:
        """An epoch covers this many rows from the start of `graph.edges`."""
        return len(self.graph.edges)

    def validate(self) -> None:
        is_native = self.weights.dtype == np.float32 and self.weights.flags.c_contiguous
        if not (is_native and self._is_valid_shape(*self.weights.shape)):
            raise ValueError("the weights have the wrong shape")

    @abstractmethod
    def _is_valid_shape(self, rows: int, width: int) -> bool: ...
