"""The odds that the source records a statement, given the rest of what it records.

This is the classifier of positive-unlabelled learning (Elkan and Noto, 2008). A recorded fact,
once hidden, looks like an absent one, and a logistic regression learns to tell the two apart.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kgneg.graph.arrays import Floats, Ints
from kgneg.graph.facts import Triples
from kgneg.inference.confidence.examples import Examples
from kgneg.inference.confidence.features import Evidence
from kgneg.inference.confidence.logistic import Logistic

_PENALTY = 10.0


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
        return prior + self.correction(features), features
