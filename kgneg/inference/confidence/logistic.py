"""Logistic regression by Newton's method. SciPy would take longer to import than this to fit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kgneg.graph.arrays import Bools, Floats, Ints

_MOST_STEPS, _TOLERANCE = 25, 1e-4


def totals(groups: Ints, amounts: Floats | Bools, count: int) -> Floats:
    return np.asarray(np.bincount(groups, amounts, count), dtype=np.float64)


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds))


def either(*probabilities: Floats | float) -> Floats:
    """The probability that at least one of independent events happens."""
    return np.asarray(1 - math.prod(1 - np.asarray(each) for each in probabilities))


def logit(probability: Floats | float, margin: float = 1e-6) -> Floats:
    probability = np.clip(probability, margin, 1 - margin)
    return np.asarray(np.log(probability / (1 - probability)))


@dataclass(frozen=True)
class Logistic:
    """A correction to given log-odds. With few examples, the penalty keeps it small."""

    weights: dict[str, float]
    bias: float

    @classmethod
    def fit(
        cls,
        features: Mapping[str, Floats],
        offset: Floats,
        labels: Bools,
        penalty: float,
        *,
        centred: bool = True,
    ) -> "Logistic":
        inputs = np.array([*features.values(), np.ones(len(labels))], dtype=np.float64)
        centre = np.append(inputs[:-1].sum(axis=1) / max(len(labels), 1), 0) * centred
        inputs -= centre[:, None]

        def loss(weights: Floats) -> float:
            errors = np.logaddexp(0, (offset + weights @ inputs) * (1 - 2 * labels))
            return float(errors.sum() + penalty * weights @ weights / 2)

        weights = np.zeros(len(inputs))
        best = loss(weights)
        for _ in range(_MOST_STEPS):
            predicted = sigmoid(offset + weights @ inputs)
            scaled = inputs * np.sqrt(predicted * (1 - predicted))
            hessian = scaled @ scaled.T + penalty * np.eye(len(inputs))
            step = np.linalg.solve(hessian, inputs @ (labels - predicted) - penalty * weights)
            while (new := loss(weights + step)) > best and step.any():
                step /= 2
            weights, gain, best = weights + step, best - new, new
            if gain <= _TOLERANCE * best:
                break
        return cls(dict(zip(features, weights, strict=False)), weights[-1] - weights @ centre)

    def __call__(self, features: Mapping[str, Floats]) -> Floats:
        """A feature that is left out counts as 0."""
        # Not a matrix product, whose rounding would depend on the size of the batch.
        terms = (w * features[name] for name, w in self.weights.items() if name in features)
        return np.asarray(sum(terms, self.bias))
