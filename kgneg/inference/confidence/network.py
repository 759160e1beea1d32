"""A small neural network that corrects a prior's log-odds. With little data it corrects little."""

from collections.abc import Sequence

import numpy as np

from kgneg import parallel
from kgneg.graph.arrays import Bools, Floats
from kgneg.inference.confidence.adam import descend, sigmoid

_HIDDEN = 48
_BATCH = 512
_EPOCHS = 12
_RATE = 0.01
_STANDARDISED_ON = 20_000


class Networks:
    """A few networks from different starts, averaged. With no examples, they correct nothing."""

    def __init__(
        self, features: Floats, prior: Floats, labels: Bools, most_steps: int, count: int
    ) -> None:
        self._members: list[list[Floats]] = []
        if len(labels) < _BATCH:
            return
        sample = features[:: len(labels) // _STANDARDISED_ON + 1]
        self._mean, self._scale = sample.mean(axis=0), 1 / np.maximum(sample.std(axis=0), 0.5)
        shuffled = np.random.default_rng(0).permutation(len(labels))
        inputs = features[shuffled]
        inputs -= self._mean
        inputs *= self._scale
        data = inputs, prior[shuffled].astype(np.float32), labels[shuffled]
        self._members = parallel.run(lambda seed: _fit(*data, most_steps, seed), range(count))

    def correction(self, features: Floats) -> Floats:
        if not self._members:
            return np.zeros(len(features))
        inputs = (features - self._mean) * self._scale
        mean: Floats = np.mean([_forward(layers, inputs)[2] for layers in self._members], axis=0)
        return mean


def _fit(inputs: Floats, prior: Floats, labels: Bools, most_steps: int, seed: int) -> list[Floats]:
    rng, (count, width) = np.random.default_rng(seed), inputs.shape

    def gradients(layers: Sequence[Floats]) -> list[Floats]:
        batch = slice(start := rng.integers(count - _BATCH + 1), start + _BATCH)
        first, second, output = _forward(layers, inputs[batch])
        error = (sigmoid(prior[batch] + output) - labels[batch]) / _BATCH
        at_second = np.outer(error, layers[4]) * (second > 0)
        at_first = (at_second @ layers[2].T) * (first > 0)
        return [
            inputs[batch].T @ at_first, at_first.sum(axis=0),
            first.T @ at_second, at_second.sum(axis=0),
            error @ second, error.sum(keepdims=True),
        ]  # fmt: skip

    start = [
        rng.normal(0, width**-0.5, (width, _HIDDEN)), np.zeros(_HIDDEN),
        rng.normal(0, _HIDDEN**-0.5, (_HIDDEN, _HIDDEN)), np.zeros(_HIDDEN),
        np.zeros(_HIDDEN), np.zeros(1),
    ]  # fmt: skip
    steps = min(most_steps, _EPOCHS * count // _BATCH)
    penalty = min(50, 4e6 / count) / count  # it rules on a small table and fades on a large one
    return descend(start, gradients, steps, _RATE, penalty)


def _forward(layers: Sequence[Floats], inputs: Floats) -> tuple[Floats, Floats, Floats]:
    w1, b1, w2, b2, w3, b3 = layers
    first = np.maximum(inputs @ w1 + b1, 0)
    second = np.maximum(first @ w2 + b2, 0)
    return first, second, second @ w3 + b3
