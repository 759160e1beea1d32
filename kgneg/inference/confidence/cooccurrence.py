"""Predicts each common statement from an entity's other statements.

1. An entity is a row of 0s and 1s. A column is a common statement, or having any value for a
   property. Column 0 is a constant.
2. One inverse of the Gram matrix gives the ridge regression of every column on all the others
   (EASE; Steck, 2019), and on those of other properties alone.
3. The entities are split into folds, and each is predicted by weights fitted without its fold.
"""

from typing import NamedTuple

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Floats, Ints, Sets
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.sampling import Sample

_MOST_COLUMNS, _MOST_WEIGHTS, _FOLDS = 700, 2_000_000, (4, 32)
_RIDGE, _SMOOTHING, _TELLING = 70, 4, 0.05
_COMPANIONS = 3
_TERMS_AT_ONCE = 30_000
_COLUMNS_TESTED, _SIGNIFICANT, _FEWEST_TO_TEST = 128, 6.0, 1_000


class Columns:
    """Numbers the commonest properties and statements from 1. The others have column 0."""

    def __init__(self, profiles: Profiles, most: int) -> None:
        count = profiles.properties
        holders = np.append(profiles.filled, profiles.holders)
        holders[holders == len(profiles.entities)] = 0  # the constant stands for these
        too_few = np.sort(holders)[-most - 1] if len(holders) > most else 0
        chosen = np.flatnonzero(holders > max(too_few, 2))
        column = np.zeros(len(holders) + 1, dtype=np.int64)
        column[chosen] = np.arange(1, len(chosen) + 1)
        self.of_property, self.of_statement = np.split(column, [count])
        self.property = np.append(-1, np.append(np.arange(count), profiles.property)[chosen])
        self.statement = np.append(-1, np.maximum(chosen - count, -1))
        """What each column is about, or -1."""
        self._profiles = profiles

    def __len__(self) -> int:
        return len(self.property)

    def rows(self, nodes: Ints) -> Sets:
        """The columns in which each node has a 1."""
        with_property, property_ = self._profiles.cells.expand(nodes)
        with_statement, statement = self._profiles.held.expand(nodes)
        owners = np.concatenate([np.arange(len(nodes)), with_property, with_statement])
        columns = [0 * nodes, self.of_property[property_], self.of_statement[statement]]
        return Sets.of(owners, np.concatenate(columns), len(nodes), len(self))

    def matrix(self, nodes: Ints) -> Floats:
        rows, dense = self.rows(nodes), np.zeros((len(nodes), len(self)), dtype=np.float32)
        dense[rows.rows, rows.items] = 1
        return dense

    def gram(self, nodes: Ints) -> Floats:
        """How many of the nodes have each pair of columns."""
        dense = self.matrix(nodes)
        return dense.T @ dense


def are_correlated(profiles: Profiles, sample: Sample) -> bool:
    """False if there is data enough to show that the common statements are independent."""
    if len(sample.entities) < _FEWEST_TO_TEST:
        return True
    columns = Columns(profiles, _COLUMNS_TESTED)
    seen, property_ = columns.gram(sample.entities), columns.property
    holders = np.diag(seen)
    filled = holders[columns.of_property[property_] * (property_ >= 0)]
    among = np.where(property_[:, None] == property_, filled, holders[0])
    expected = np.outer(holders, holders) / np.maximum(among, 1)
    excess = 2 * (np.sqrt(seen + 1) - np.sqrt(expected + 1))  # in standard deviations
    return bool(np.triu(excess, 1).max() > _SIGNIFICANT)


class Association(NamedTuple):
    """What an entity's other columns say about a target column."""

    from_all: Floats
    from_other_cells: Floats
    """The two regressions' estimates of the target."""
    lift_in_cell: Floats
    lift_outside: Floats
    """Summed logs of how much commoner the target is among each statement's holders."""
    implied: Floats
    """The statements that come with the target, each by its nearness to the surest one."""


class Cooccurrence:
    def __init__(self, profiles: Profiles, sample: Sample) -> None:
        self.columns = columns = Columns(profiles, _MOST_COLUMNS)
        self._rows, width = columns.rows(np.arange(profiles.nodes)), len(columns)
        folds = int(np.clip(_MOST_WEIGHTS // width**2, *_FOLDS))
        self._fold = arrays.number(sample.node_keys)[1] % folds

        # Of identical entities only one is held out, or a common row would never be seen.
        is_first = arrays.firsts(sample.node_keys[sample.entities])
        fold = np.where(is_first, self._fold[sample.entities], folds)
        grams = [columns.gram(sample.entities[fold == each]) for each in range(folds + 1)]
        gram = np.sum(grams, axis=0)
        self._weights = np.stack([_weights(gram - held_out, columns) for held_out in grams[:-1]])
        """Indexed by fold, target, input, and field of `Association`."""

        beside = gram * (columns.property == columns.property[:, None]) * (columns.statement >= 0)
        np.fill_diagonal(beside, 0)
        surest = np.sort(beside, axis=1)[:, -_COMPANIONS:].sum(axis=1)
        self.companion_share: Floats = surest / (_COMPANIONS * np.diag(gram) + 1)
        """For each column, how fully its holders have the values most often beside it in a cell."""

    def predict(self, entities: Ints, targets: Ints) -> Association:
        """A target is never among its own inputs. Column 0 gets zeros."""
        width, fields = self._weights.shape[2:]
        first = (self._fold[entities] * width + targets) * width
        sizes, sums = self._rows.sizes[entities], np.empty((len(entities), fields), np.float32)
        for part in arrays.batches(sizes, _TERMS_AT_ONCE):
            owner, column = self._rows.expand(entities[part])
            terms = self._weights.reshape(-1, fields).take(first[part][owner] + column, axis=0)
            sums[part] = np.add.reduceat(terms, np.flatnonzero(column == 0))
        return Association(*np.ascontiguousarray(sums.T))

    def strongest_inputs(self, entity: int, statement: int) -> Ints:
        """The entity's statements that speak most for this one, and most against it."""
        own = self._rows[entity][self.columns.statement[self._rows[entity]] >= 0]
        weights = self._weights[self._fold[entity], self.columns.of_statement[statement], own, 0]
        ranked = np.argsort(-weights)
        extremes = np.unique(np.append(ranked[:1], ranked[-1:]))
        return np.asarray(self.columns.statement[own[extremes[abs(weights[extremes]) > _TELLING]]])


def _weights(gram: Floats, columns: Columns) -> Floats:
    holders, width = np.diag(gram), len(columns)
    ridge = np.append(1, np.full(width - 1, min(_RIDGE, 1.5 * holders[0] ** 0.5 + 1)))
    precision = np.linalg.inv(gram + np.diag(ridge).astype(np.float32))
    on_other_cells = np.zeros_like(precision)
    for property_ in np.unique(columns.property[1:]):
        cell = np.flatnonzero(columns.property == property_)
        on_other_cells[cell] = -np.linalg.inv(precision[cell][:, cell]) @ precision[cell]

    share = ((holders + 0.5) / (holders[0] + 1))[:, None]
    lift = np.log((gram / share + _SMOOTHING) / (holders + _SMOOTHING)) * (columns.statement >= 0)
    # Editors may record a statement for only half of its surest holders, so that half counts as 1.
    shares = gram / (holders + _SMOOTHING) * (columns.statement >= 0) * ~np.eye(width, dtype=bool)
    implies = (shares / (shares.max(axis=1, keepdims=True) + 0.05)) ** 4 * (lift > 0.5)
    inside = columns.property == columns.property[:, None]
    on_all = precision / -np.diag(precision)[:, None]
    fields = on_all, on_other_cells * ~inside, lift * inside, lift * ~inside, implies
    weights = np.stack(fields, axis=2, dtype=np.float32)
    weights[0] = weights[np.diag_indices(width)] = 0
    return weights
