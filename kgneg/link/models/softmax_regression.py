"""Softmax regression over each query's candidates (conditional logit), to combine scores."""

import numpy as np

from kgneg.link.core.jit import Array


def fit(features: Array, answers: Array, start: Array, penalty: float) -> Array:
    """The weights that minimise the cross-entropy + penalty / 2 · ‖weights − start‖².

    `features` is (queries, candidates, features), and `answers` has each query's true candidate.
    """
    from scipy.optimize import minimize

    observed = features[np.arange(len(answers)), answers].sum(0, np.float64)

    def loss_and_gradient(weights: Array) -> tuple[float, Array]:
        scores = features @ weights.astype(np.float32)
        top = scores.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(scores - top, -30))  # subnormal numbers are slow
        total = odds.sum(axis=1, keepdims=True)
        loss = (top + np.log(total)).sum(dtype=np.float64) - observed @ weights
        expected = np.einsum("qc,qcf->qf", odds / total, features).sum(0, np.float64)
        shift = weights - start
        return loss + penalty / 2 * shift @ shift, expected - observed + penalty * shift

    found = minimize(
        loss_and_gradient, start.astype(np.float64), method="L-BFGS-B", jac=True, tol=1e-7
    )
    return np.asarray(found.x, np.float32)
