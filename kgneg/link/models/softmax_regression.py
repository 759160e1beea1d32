"""Softmax regression over each query's candidates (conditional logit), to combine scores."""

import numpy as np

from kgneg.link.core.jit import Array

_STEPS = 8


def fit(features: Array, answers: Array, start: Array, penalty: float) -> Array:
    """The weights that minimise the cross-entropy + penalty / 2 · ‖weights − start‖².

    `features` is (queries, candidates, features), and `answers` has each query's true candidate.
    """
    weights = start.astype(np.float64)
    right = features[np.arange(len(answers)), answers].sum(0, np.float64)

    def loss(trial: Array) -> tuple[float, Array]:
        scores = features @ trial.astype(np.float32)
        top = scores.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(scores - top, -30))
        total = odds.sum(axis=1, keepdims=True)
        value = (top + np.log(total)).sum(dtype=np.float64) - right @ trial
        return value + penalty / 2 * np.square(trial - start).sum(), odds / total

    current, chances = loss(weights)
    for _ in range(_STEPS):
        means = np.einsum("qc,qcf->qf", chances, features)
        centred = ((features - means[:, None]) * np.sqrt(chances)[..., None]).reshape(
            -1, len(start)
        )
        gradient = means.sum(0, np.float64) - right + penalty * (weights - start)
        step = np.linalg.solve(centred.T @ centred + penalty * np.eye(len(start)), gradient)
        if step @ gradient < 0.02:
            break
        for size in 0.5 ** np.arange(10):
            if (tried := loss(weights - size * step))[0] < current:
                weights, (current, chances) = weights - size * step, tried
                break
    return weights.astype(np.float32)
