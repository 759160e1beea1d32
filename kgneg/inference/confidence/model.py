"""Learns how likely an absent fact is to be a gap.

Hide a known fact, and it looks like an absent one. A classifier that tells the two apart gives
the odds that an entity with this profile holds the statement. If each true fact is recorded with
probability c, then for every recorded one there are (1 − c)/c unrecorded ones, so

    P(true | absent) = odds · (1 − c)/c.

A filled cell may lack one value. An empty cell may be missing as a whole, and then holds some
values and not others. These are the three kinds of question in `evidence`.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from kgneg import parallel
from kgneg.graph import arrays
from kgneg.graph.arrays import Floats, Ints
from kgneg.inference.confidence.adam import sigmoid
from kgneg.inference.confidence.company import Company
from kgneg.inference.confidence.evidence import ANOTHER, ANY, WHICH, Evidence, Questions
from kgneg.inference.confidence.examples import Examples
from kgneg.inference.confidence.network import Network
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.traits import Traits

Result = TypeVar("Result")
_QUESTIONS_AT_ONCE = 10_000
_TOO_FEW_TO_TEST = 1_000


class _Effort(NamedTuple):
    facts: int
    steps: int
    networks: int


_FULL, _LIGHT = _Effort(200_000, 2_500, 2), _Effort(30_000, 300, 1)


class Gaps(NamedTuple):
    statement: Floats
    """The probability that each statement is true although absent."""
    cell: Floats
    """The same for "has some value", where the cell is empty. 0 elsewhere."""


class GapModel:
    def __init__(self, profiles: Profiles, completeness: float) -> None:
        self.profiles, self._unrecorded = profiles, (1 - completeness) / completeness
        # Where traits say nothing about each other, counts are all there is to learn from.
        traits = Traits(profiles)
        related = len(profiles.entities) < _TOO_FEW_TO_TEST or traits.are_related()
        self.evidence = Evidence(profiles, Company(traits) if related else None)
        effort = _FULL if related else _LIGHT

        examples = Examples(profiles, effort.facts)
        weighed = _in_batches(self.evidence.weigh, examples.questions)
        self._networks = []
        if weighed:
            features, prior = map(np.concatenate, zip(*weighed, strict=True))
            data = features, prior - np.log(examples.draws), examples.questions.answer
            seeds = range(effort.networks)
            self._networks = parallel.run(lambda seed: Network(*data, effort.steps, seed), seeds)

    def gaps(self, entities: Ints, properties: Ints, values: Ints) -> Gaps:
        """For absent statements. A value of -1 asks for any value."""
        empty = self.profiles.cell_size(entities, properties) == 0
        cell = self.cell_gaps(entities, properties)
        log_odds = self._log_odds(np.where(empty, WHICH, ANOTHER), entities, properties, values)
        statement = np.where(empty, cell * sigmoid(log_odds), self._gap(log_odds))
        return Gaps(np.where(values < 0, cell, statement), cell)

    def cell_gaps(self, entities: Ints, properties: Ints) -> Floats:
        empty, width = self.profiles.cell_size(entities, properties) == 0, self.profiles.properties
        cells, cell = arrays.number(entities[empty] * width + properties[empty])
        log_odds = self._log_odds(np.full(len(cells), ANY), *np.divmod(cells, width), 0 * cells)
        gaps = np.zeros(len(entities))
        gaps[empty] = self._gap(log_odds)[cell]
        return gaps

    def _gap(self, log_odds: Floats) -> Floats:
        # Past 1, the column is more complete than assumed, and the gap is all but sure.
        expected = self._unrecorded * np.exp(np.minimum(log_odds, 20))
        gap: Floats = expected / np.cbrt(1 + expected**3)
        return gap

    def _log_odds(self, kind: Ints, entities: Ints, properties: Ints, values: Ints) -> Floats:
        def answer(asked: Questions) -> Floats:
            features, prior = self.evidence.weigh(asked)
            corrections = [network.correction(features) for network in self._networks]
            return prior + sum(corrections) / max(len(corrections), 1)

        asked = Questions(kind, entities, properties, values, 0 * kind, kind < 0)
        return np.concatenate([np.zeros(0), *_in_batches(answer, asked)])


def _in_batches(work: Callable[[Questions], Result], asked: Questions) -> list[Result]:
    starts = range(0, len(asked.kind), _QUESTIONS_AT_ONCE)
    return parallel.run(lambda start: work(asked[start : start + _QUESTIONS_AT_ONCE]), starts)
