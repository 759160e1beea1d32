"""Corrects a model of gaps with a curator's verdicts.

A verdict settles its own statement. A logistic regression then shifts the log-odds of the others:
a little everywhere, and more within the properties and statements that have verdicts. Curators may
choose what to check by the model's confidence, since the regression starts from that.
"""

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.arrays import Floats, Ints, Sets
from kgneg.graph.facts import Triples
from kgneg.inference.confidence.logistic import Logistic, logit, sigmoid
from kgneg.inference.confidence.model import Coverage, GapModel, GapProbabilities

_PENALTY, _SLOPE_SCALE, _GROUP_SCALE = 8.0, 0.4, 2.0
"""A weight's prior standard deviation is its scale over the root of the penalty."""
_MOST_GROUPS = 300


class ReviewedGapModel(GapModel):
    def __init__(self, base: GapModel, coverage: Coverage) -> None:
        super().__init__(base.profiles, coverage)
        self.base, judged = base, coverage.refuted + coverage.confirmed
        is_refuted = np.arange(len(judged)) < len(coverage.refuted)
        gaps = base.gaps(judged.entity, judged.property, judged.value).statement
        teaches = gaps > 0  # the rest are of complete properties, or of cells filled since
        judged, offset = judged[teaches], logit(gaps[teaches], 0.01)

        groups = self._groups(judged.property, judged.value)
        keys, counts = arrays.tally(groups.ravel())
        self._keys = np.sort(keys[arrays.order(-counts)[:_MOST_GROUPS]])
        features = {str(key): _GROUP_SCALE * (groups == key).any(axis=0) for key in self._keys}
        features["slope"] = _SLOPE_SCALE * offset
        fitted = Logistic.fit(features, offset, is_refuted[teaches], _PENALTY, centred=False)
        *shifts, slope = fitted.weights.values()
        self._shifts = _GROUP_SCALE * np.append(shifts, 0)
        self._bias, self._slope = fitted.bias, 1 + _SLOPE_SCALE * slope

    def _groups(self, properties: Ints, values: Ints) -> Ints:
        """Two rows of keys: for the statement, and for its property's values or empty cells."""
        first = properties * (self.profiles.nodes + 4)
        return np.stack([first + values + 3, first + (values < 0)])

    def _corrected(self, asked: Triples, gaps: Floats) -> Floats:
        groups = self._groups(asked.property, asked.value)
        shift = sum(self._shifts[arrays.find(self._keys, keys)] for keys in groups)
        corrected = sigmoid(self._bias + self._slope * logit(gaps) + shift) * (gaps > 0)
        corrected[asked.among(self.coverage.refuted) & (gaps > 0)] = 1
        corrected[asked.among(self.coverage.confirmed)] = 0
        return np.asarray(corrected)

    def gaps(
        self, entities: Ints, properties: Ints, values: Ints, cell: Floats | None = None
    ) -> GapProbabilities:
        cell = self.cell_gaps(entities, properties) if cell is None else cell
        gaps = self.base.gaps(entities, properties, values, cell).statement
        corrected = self._corrected(Triples(entities, properties, values), gaps)
        return GapProbabilities(np.where(values < 0, cell, corrected), cell)

    def cell_gaps(self, entities: Ints, properties: Ints) -> Floats:
        asked = Triples(entities, properties, np.full(len(entities), -1))
        return self._corrected(asked, self.base.cell_gaps(entities, properties))

    def gaps_of_any(
        self, entities: Ints, properties: Ints, values: Sets, scale: Floats, cell: Floats
    ) -> Floats:
        return self.base.gaps_of_any(entities, properties, values, scale, cell)

    def completeness(self) -> pl.DataFrame:
        return self.base.completeness()
