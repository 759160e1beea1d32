"""What each trait says about each other, fitted to the other folds' entities.

One inverse of the Gram matrix gives the ridge regression of every trait on all the others
(Steck's EASE), and on those of other properties alone.
"""

import numpy as np

from kgneg import parallel
from kgneg.graph.arrays import Floats
from kgneg.inference.confidence.traits import Traits

ON_ALL, ON_OTHER_CELLS, LIFT = range(3)
_LIFT_SMOOTHING = 3


def fit(traits: Traits) -> Floats:
    """Weights indexed by [fold, target, input, kind of weight]."""
    width, sample = len(traits), traits.sample
    folds = [sample[traits.fold[sample] == fold] for fold in range(traits.folds)]
    grams = parallel.run(lambda entities: traits.together(entities, width), folds)
    total = np.sum(grams, axis=0)
    ridge = np.append(1, np.full(width - 1, min(45, 1.5 * len(sample) ** 0.5))).astype(np.float32)
    cells = [np.flatnonzero(traits.property == each) for each in set(traits.property) - {-1}]
    weights = np.zeros((traits.folds, width, width, 3), dtype=np.float32)

    def fit_fold(fold: int) -> None:
        gram, own = total - grams[fold], weights[fold]
        precision = np.linalg.inv(gram + np.diag(ridge))
        own[..., ON_ALL] = precision / -np.diag(precision)[:, None]
        for cell in cells:
            rows = precision[cell]
            own[cell, :, ON_OTHER_CELLS] = -np.linalg.inv(rows[:, cell]) @ rows
        holders = np.diag(gram)
        share = ((holders + 0.5) / (holders[0] + 1))[:, None]
        own[..., LIFT] = np.log((gram / share + _LIFT_SMOOTHING) / (holders + _LIFT_SMOOTHING))

    parallel.run(fit_fold, range(traits.folds))
    return weights
