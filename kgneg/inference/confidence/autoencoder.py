"""Restores the commonest traits from the others, which catches how traits combine."""

from collections.abc import Sequence

import numpy as np

from kgneg import parallel
from kgneg.graph.arrays import Bools, Floats, Ints
from kgneg.inference.confidence.adam import descend, sigmoid
from kgneg.inference.confidence.traits import Traits

_INPUTS, TARGETS = 512, 256
_HIDDEN = 64
_BATCH = 256
_EPOCHS, _MOST_STEPS = 30, 400
_HIDE = 0.4
_RATE, _PRIOR_STRENGTH = 0.02, 6.0


class Autoencoder:
    """One denoising network for each fold. With too few entities, it predicts nothing."""

    def __init__(self, traits: Traits) -> None:
        rows, folds = traits.matrix(traits.sample, _INPUTS), traits.fold[traits.sample]
        self._layers = parallel.run(
            lambda fold: _fit(rows[folds != fold], np.random.default_rng(fold)),
            range(traits.folds) if len(rows) >= _BATCH else (),
        )

    def log_odds(self, folds: Ints, rows: Ints, columns: Ints, targets: Ints) -> Floats:
        """Row i shows the columns beside i in `rows`. `targets` has a line of traits to predict."""
        predicted = np.zeros(targets.shape, dtype=np.float32)
        shown = np.zeros((len(folds), _INPUTS), dtype=np.float32)
        shown[rows[columns < _INPUTS], columns[columns < _INPUTS]] = 1
        for fold, (encoder, decoder, bias) in enumerate(self._layers):
            hidden = np.maximum(shown[folds == fold, : len(encoder)] @ encoder, 0)
            asked = np.minimum(targets[:, folds == fold], len(bias) - 1)
            predicted[:, folds == fold] = (hidden * decoder.T[asked]).sum(axis=2) + bias[asked]
        return predicted * (targets < TARGETS)


def _fit(rows: Bools, rng: np.random.Generator) -> list[Floats]:
    count, width = rows.shape
    masks = rng.random((4 * _BATCH, width)) > _HIDE
    masks[:, 0] = True

    def gradients(layers: Sequence[Floats]) -> list[Floats]:
        encoder, decoder, bias = layers
        whole, start = rows[rng.integers(count, size=_BATCH)], rng.integers(3 * _BATCH)
        shown = whole & masks[start : start + _BATCH]
        inputs = shown.astype(np.float32)
        hidden = np.maximum(inputs @ encoder, 0)
        error = (sigmoid(hidden @ decoder + bias) - whole[:, :TARGETS]) * ~shown[:, :TARGETS]
        error /= _BATCH
        return [
            inputs.T @ ((error @ decoder.T) * (hidden > 0)),
            hidden.T @ error,
            error.sum(axis=0),
        ]

    share = (rows[:, :TARGETS].sum(axis=0) + 0.5) / (count + 1)
    start = [
        rng.normal(0, 0.05, (width, _HIDDEN)),
        rng.normal(0, 0.02, (_HIDDEN, len(share))),
        np.log(_HIDE * share / (1 - share)),
    ]
    steps = min(_MOST_STEPS, _EPOCHS * count // _BATCH)
    return descend(start, gradients, steps, _RATE, _PRIOR_STRENGTH / count)
