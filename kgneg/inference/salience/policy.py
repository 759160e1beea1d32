"""How to choose among an entity's candidates. The fields are the options of the same names."""

from dataclasses import dataclass

from kgneg.options import Rank

MIN_FREQUENCY = 0.05
"""Below this, a candidate is neither salient nor worth listing. It bounds the search."""


@dataclass(frozen=True)
class RankingPolicy:
    """The defaults are the original method: in order of frequency, with nothing left out."""

    rank: Rank = "frequency"
    drop_trivial: bool = False
    min_support: int = 1

    @property
    def min_frequency(self) -> float:
        return MIN_FREQUENCY if self.drop_trivial or self.rank == "salience" else 0


ORIGINAL = RankingPolicy()
