"""Gaps where each cell is a few draws of free text, as in a commonsense graph.

The general model asks whether one wording is missing, which is seldom likely. What matters is
whether its meaning is. The share of the most similar entities that have the value or a paraphrase
gives the odds of that.
"""

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Floats, Ints
from kgneg.graph.facts import Facts
from kgneg.inference.confidence.learned import LearnedGapModel
from kgneg.inference.confidence.model import Coverage, GapProbabilities
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.peers.similar import Similar

_NEIGHBOURS, _QUESTIONS_AT_ONCE = 30, 100_000


class SampledGapModel(LearnedGapModel):
    def __init__(self, facts: Facts, profiles: Profiles, coverage: Coverage) -> None:
        super().__init__(facts, profiles, coverage)
        true = facts.stated + facts.implied
        statement = profiles.statement(true.property, true.value)
        self._meant = arrays.Sets.of(
            true.entity[statement >= 0],
            statement[statement >= 0],
            profiles.nodes,
            profiles.held.width,
        )
        self._similar = Similar(
            profiles.entities, profiles.held, profiles.named_statements(), _NEIGHBOURS
        )

    def gaps(
        self, entities: Ints, properties: Ints, values: Ints, cell: Floats | None = None
    ) -> GapProbabilities:
        found = super().gaps(entities, properties, values, cell)
        at = np.flatnonzero((values >= 0) & self.profiles.is_entity[entities])
        share = self._shares(entities[at], self.profiles.statement(properties[at], values[at]))
        # Some true meanings are drawn far more often than others, so certainty comes slowly.
        odds = self._unrecorded[properties[at]] * share / (1 - share)
        found.statement[at] = np.maximum(found.statement[at], odds / (1 + odds))
        return found

    def _shares(self, entities: Ints, statements: Ints) -> Floats:
        shares = np.empty(len(entities))
        for start in range(0, len(entities), _QUESTIONS_AT_ONCE):
            part = slice(start, start + _QUESTIONS_AT_ONCE)
            distinct, row = arrays.number(entities[part])
            near, asked = self._similar.neighbours(distinct)[row], statements[part, None]
            holds = self._meant.contains(near.clip(0), asked.clip(0)) & (near >= 0) & (asked >= 0)
            shares[part] = (holds.sum(axis=1) + 0.1) / ((near >= 0).sum(axis=1) + 2)
        return shares
