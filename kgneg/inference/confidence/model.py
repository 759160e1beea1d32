"""What every model of gaps offers, and what it is told about the source."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from kgneg.graph.arrays import Floats, Ints, Sets
from kgneg.graph.facts import NO_TRIPLES, Triples
from kgneg.inference.confidence.profiles import Profiles


class GapProbabilities(NamedTuple):
    statement: Floats
    """The probability that each statement is true although absent."""
    cell: Floats
    """The same for "has some value", where the cell is empty. 0 elsewhere."""


@dataclass(frozen=True)
class Coverage:
    """How much of the truth the facts hold."""

    completeness: float | None = None
    """The share of true facts that are recorded. None estimates it for each property."""
    by_property: Mapping[int, float] = field(default_factory=dict)
    """What the user knows of single properties. It wins over `completeness`."""
    has_sampled_cells: bool = False
    """Each cell is a few draws from its true values, in free text."""
    confirmed: Triples = NO_TRIPLES
    """Negations that a curator found right. A value of -1 stands for any value."""
    refuted: Triples = NO_TRIPLES
    """Negations that a curator found wrong: the statement is true."""

    def declared(self, properties: int) -> Floats:
        """The completeness given for each property, or NaN."""
        given = [self.by_property.get(each, self.completeness) for each in range(properties)]
        return np.array(given, dtype=np.float64)


class GapModel:
    """The model of a complete source, which has no gaps. The other models refine it."""

    def __init__(self, profiles: Profiles, coverage: Coverage) -> None:
        self.profiles, self.coverage = profiles, coverage
        self.declared = coverage.declared(profiles.properties)

    def gaps(
        self, entities: Ints, properties: Ints, values: Ints, cell: Floats | None = None
    ) -> GapProbabilities:
        """For absent statements. A value of -1 asks for any value.

        Give `cell` if the answer of `cell_gaps` is at hand.
        """
        return GapProbabilities(np.zeros(len(entities)), np.zeros(len(entities)))

    def gaps_of_any(
        self, entities: Ints, properties: Ints, values: Sets, scale: Floats, cell: Floats
    ) -> Floats:
        """That each cell lacks one of a row of values, which stand for `scale` times as many."""
        return np.zeros(len(entities))

    def cell_gaps(self, entities: Ints, properties: Ints) -> Floats:
        """The probability that each cell is empty only in the source. 0 if it is filled."""
        return np.zeros(len(entities))

    def completeness(self) -> pl.DataFrame:
        """Each `property`, its `completeness`, how many have it `filled`, and the `evidence`."""
        return pl.DataFrame(
            {"property": np.arange(self.profiles.properties), "filled": self.profiles.filled}
        ).select("property", completeness=1.0, filled="filled", evidence=pl.lit("As declared."))
