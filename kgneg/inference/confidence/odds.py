"""The odds that the source records a statement, given the rest of what it records.

These are the classifiers of positive-unlabelled learning (Elkan and Noto, 2008). A recorded fact,
once hidden, looks like an absent one, and a logistic regression learns to tell the two apart. There
is one for each question in `features`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kgneg.graph.arrays import Bools, Floats, Ints
from kgneg.graph.facts import Triples
from kgneg.inference.confidence.examples import Examples, cell_examples, value_examples
from kgneg.inference.confidence.features import Evidence, Features
from kgneg.inference.confidence.logistic import Logistic, sigmoid, totals
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.sampling import Sample

_PENALTY, _MOST_LOG_ODDS = 10.0, 20


@dataclass(frozen=True)
class Classifier:
    evidence: Callable[[Triples, Ints | int], Evidence]
    correction: Logistic

    @classmethod
    def fit(
        cls, evidence: Callable[[Triples, Ints | int], Evidence], examples: Examples
    ) -> "Classifier":
        prior, features = evidence(examples.triples, examples.recorded.astype(np.int64))
        offset = prior - np.log(examples.draws)
        return cls(evidence, Logistic.fit(features, offset, examples.recorded, _PENALTY))

    def __call__(self, asked: Triples, hidden: int = 0) -> tuple[Floats, dict[str, Floats]]:
        """The log-odds, and the features behind them."""
        prior, features = self.evidence(asked, hidden)
        return np.minimum(prior + self.correction(features), _MOST_LOG_ODDS), features


class RecordingOdds:
    def __init__(self, profiles: Profiles, sample: Sample) -> None:
        self.features = features = Features(profiles, sample)
        self._another, self._which = (
            Classifier.fit(evidence, value_examples(profiles, sample, beside_others=beside))
            for evidence, beside in ((features.another, True), (features.which, False))
        )
        cells = cell_examples(profiles, sample)
        self._filled = Classifier.fit(features.filled, cells)

        filled, count = cells.triples[cells.recorded], profiles.properties
        predicted = totals(filled.property, sigmoid(self._filled(filled)[0]), count)
        overall = (profiles.filled + 0.5) / (len(profiles.entities) + 1)
        self.fill_rate = (predicted + overall) / (np.bincount(filled.property, None, count) + 1)
        """How often each property is filled, among entities like those that have it."""

        self._profiles, self._shown = profiles, _shown_completeness(profiles, features)

    def shown_completeness(self, entities: Ints, properties: Ints) -> Floats:
        """A lower bound for cells like each: how fully its values' usual companions are recorded.

        If a tenth of memberships were missing, a tenth of NATO's members would lack the UN.
        """
        if not len(self._shown):
            return np.zeros(len(entities))
        at = self._profiles.cells.find(entities, properties)
        return np.asarray(self._shown[at] * (at >= 0))

    def of_cells(self, entities: Ints, properties: Ints) -> Floats:
        """The log-odds that each cell is filled, judged by the other cells."""
        return self._filled(Triples(entities, properties, np.full(len(entities), -1)))[0]

    def of_values(
        self, asked: Triples, ignore_cell: Bools, hidden: int = 0
    ) -> tuple[Floats, dict[str, Floats]]:
        """The log-odds that a filled cell records each value, and some features behind them.

        Where `ignore_cell`, the cell's known values play no part, and the features are 0.
        """
        log_odds, use_cell = np.zeros(len(asked)), ~ignore_cell
        if ignore_cell.any():
            log_odds[ignore_cell] = self._which(asked[ignore_cell], hidden)[0]
        log_odds[use_cell], features = self._another(asked[use_cell], hidden)
        shown: dict[str, Floats] = {}
        for name in ("implied", "share", "ridge"):
            shown[name] = np.zeros(len(asked))
            shown[name][use_cell] = features.get(name, 0)
        return log_odds, shown


def _shown_completeness(profiles: Profiles, features: Features) -> Floats:
    """For each filled cell, the mean companion share of its common values."""
    if not (model := features.cooccurrence):
        return np.zeros(0)
    count, column = len(profiles.cell_sizes), model.columns.of_statement[profiles.held.items]
    cell = np.repeat(np.arange(count), profiles.cell_sizes)[column > 0]
    shares = totals(cell, model.companion_share[column[column > 0]], count)
    return np.asarray(shares / np.maximum(np.bincount(cell, minlength=count), 1))
