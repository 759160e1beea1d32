"""Gradient descent by Adam, for the two small networks."""

from collections.abc import Callable, Sequence

import numpy as np

from kgneg.graph.arrays import Floats


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds))


def descend(
    layers: Sequence[Floats],
    gradients: Callable[[Sequence[Floats]], Sequence[Floats]],
    steps: int,
    rate: float,
    penalty: float,
) -> list[Floats]:
    """Returns the fitted layers. The rate falls to zero; `penalty` pulls weights towards zero."""
    weights = np.concatenate([layer.ravel() for layer in layers], dtype=np.float32)
    parts = np.split(weights, np.cumsum([layer.size for layer in layers])[:-1])
    views = [part.reshape(layer.shape) for part, layer in zip(parts, layers, strict=True)]
    momentum, energy = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(1, steps + 1):
        gradient = np.concatenate([part.ravel() for part in gradients(views)], dtype=np.float32)
        gradient += penalty * weights + 1e-9  # without the offset, unused weights turn subnormal
        momentum += 0.1 * (gradient - momentum)
        energy += 0.01 * (gradient * gradient - energy)
        pace = rate * (1 - step / steps) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        weights -= pace * momentum / (np.sqrt(energy) + 1e-6)
    return views
