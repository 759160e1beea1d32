"""The confidence in negating numbered statements of any kind."""

import numpy as np

from kgneg.graph.arrays import Bools, Floats, Ints
from kgneg.graph.facts import Facts, Triples
from kgneg.inference.confidence.conditional import ConditionalGaps
from kgneg.inference.confidence.model import GapModel
from kgneg.inference.ranking import Judge
from kgneg.inference.statements import CONDITIONAL, Statements

PLACES = 4
"""Confidences are rounded before any comparison, so a threshold means what a file shows."""


def confidence(gap: Floats) -> Floats:
    return np.round(1 - gap, PLACES)


class Scorer:
    def __init__(self, model: GapModel, facts: Facts, statements: Statements) -> None:
        self._model, self._statements = model, statements
        has_paths = (statements.kind == CONDITIONAL).any()
        self._conditional = ConditionalGaps(model, facts, statements) if has_paths else None

    def judge(self, min_confidence: float) -> Judge:
        def judge(entities: Ints, numbers: Ints) -> tuple[Floats, Bools]:
            # "Not born on 1 May" is probably true of someone whose birth date is missing, but it
            # is no finding. An empty cell that is probably a gap withholds all its values.
            properties = self._statements.property[numbers]
            gaps = self._model.cell_gaps(entities, properties)
            is_open = (gaps <= 0.5) | (confidence(gaps) >= min_confidence)
            if len(confirmed := self._model.coverage.confirmed):
                asked = Triples(entities, properties, self._statements.value[numbers])
                is_open |= asked.among(confirmed) & (self._statements.kind[numbers] != CONDITIONAL)
            at = np.flatnonzero(is_open)
            gaps[at] = self._gaps(entities[at], numbers[at], gaps[at])
            return (found := confidence(gaps)), found >= min_confidence

        return judge

    def _gaps(self, entities: Ints, numbers: Ints, cell: Floats) -> Floats:
        statements, gaps = self._statements, np.zeros(len(entities))
        is_path = statements.kind[numbers] == CONDITIONAL
        direct = numbers[~is_path]
        asked = entities[~is_path], statements.property[direct], statements.value[direct]
        gaps[~is_path] = self._model.gaps(*asked, cell[~is_path]).statement
        if self._conditional:
            gaps[is_path] = self._conditional.gaps(
                entities[is_path], numbers[is_path], cell[is_path]
            )
        return gaps
