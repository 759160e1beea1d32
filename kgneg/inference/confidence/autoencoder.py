"""Restores the commonest traits from the others, which catches how traits combine."""

from collections.abc import Sequence

import numpy as np

from kgneg import parallel
from kgneg.graph.arrays import Bools, Floats
from kgneg.inference.confidence.adam import descend, sigmoid
from kgneg.inference.confidence.traits import FOLDS, Traits

INPUTS, TARGETS = 512, 256
_HIDDEN = 64
_BATCH = 256
_EPOCHS, _MOST_STEPS = 40, 400
_HIDE = 0.3
_RATE, _PRIOR_STRENGTH = 0.02, 6.0


def fit(traits: Traits) -> tuple[Floats, Floats, Floats]:
    """Encoders [fold, input], decoders [fold, target] and biases. Rarer traits, and -1, get zeros."""
    rows, folds = traits.matrix(traits.sample, INPUTS), traits.fold[traits.sample]
    encoders, decoders = np.zeros((2, FOLDS, len(traits) + 1, _HIDDEN), dtype=np.float32)
    biases = np.zeros((FOLDS, len(traits) + 1), dtype=np.float32)

    def fit_fold(fold: int) -> None:
        encoder, decoder, bias = _fit(rows[folds != fold], np.random.default_rng(fold))
        encoders[fold, : len(encoder)] = encoder
        decoders[fold, : len(bias)], biases[fold, : len(bias)] = decoder.T, bias

    if len(rows) >= _BATCH:
        parallel.run(fit_fold, range(FOLDS))
    return encoders, decoders, biases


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
