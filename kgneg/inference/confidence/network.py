"""A small neural network that corrects a prior's log-odds. With little data it corrects little."""

from collections.abc import Sequence

import numpy as np

from kgneg.graph.arrays import Bools, Floats
from kgneg.inference.confidence.adam import descend, sigmoid

_HIDDEN = 48
_BATCH = 512
_EPOCHS = 20
_RATE = 0.01
_PRIOR_STRENGTH = 10.0
"""The weight penalty, in examples: it rules on a small table and fades on a large one."""


class Network:
    def __init__(
        self, features: Floats, prior: Floats, labels: Bools, most_steps: int, seed: int
    ) -> None:
        rng = np.random.default_rng(seed)
        count, width = features.shape
        self._layers: Sequence[Floats] = []
        if count < _BATCH:
            return
        self._mean, self._scale = features.mean(axis=0), 1 / np.maximum(features.std(axis=0), 0.5)
        shuffled = rng.permutation(count)
        inputs = ((features - self._mean) * self._scale)[shuffled]
        prior, labels = prior[shuffled].astype(np.float32), labels[shuffled]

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
        self._layers = descend(start, gradients, steps, _RATE, _PRIOR_STRENGTH / count)

    def correction(self, features: Floats) -> Floats:
        if not self._layers:
            return np.zeros(len(features))
        return _forward(self._layers, (features - self._mean) * self._scale)[2]


def _forward(layers: Sequence[Floats], inputs: Floats) -> tuple[Floats, Floats, Floats]:
    w1, b1, w2, b2, w3, b3 = layers
    first = np.maximum(inputs @ w1 + b1, 0)
    second = np.maximum(first @ w2 + b2, 0)
    return first, second, second @ w3 + b3
