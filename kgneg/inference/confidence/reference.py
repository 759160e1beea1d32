"""Learns what the source tends to miss from a second source that covers some of its entities.

1. Where the reference fills a cell, each common value that the source lacks there is an example,
   and a gap if the reference has it.
2. A ridge regression predicts the reference's values from the entity's facts in the source. Each
   property and statement also gets the ratio of its gaps to those expected. For the examples,
   both come from the other folds' entities.
3. A logistic model corrects the probability of a gap with these and with the model's own signs.
4. The reference has gaps too. As in capture-recapture, the share of the source's facts that it
   has shows what share of the source's gaps it finds.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Floats, Ints, Sets
from kgneg.graph.facts import Facts, Triples
from kgneg.inference.confidence.cooccurrence import Columns
from kgneg.inference.confidence.logistic import Logistic, logit, sigmoid, totals
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.sampling import Sample

_MOST_ENTITIES, _MOST_INPUTS, _VALUES_A_PROPERTY, _MOST_EXAMPLES = 5_000, 700, 40, 150_000
_FOLDS, _RIDGE, _PENALTY, _PRIOR_GAPS = 5, 15.0, 5.0, 1.0
_FEWEST_FACTS, _LEAST_RECALL, _LEAST_KEPT = 10, 0.5, 0.4


class Assessment(NamedTuple):
    """What the source alone says of absent statements."""

    gaps: Floats
    """By the odds alone."""
    least: Floats
    """The least that a related value, a mention or a cut-off cell makes each."""
    signs: dict[str, Floats]


class _Tendencies(NamedTuple):
    """What some of the reference's entities show. The last row is for other statements."""

    weights: Floats
    """For each target statement, the ridge weights of the input columns."""
    of_statement: Floats
    of_property: Floats
    """The logs of the ratios of gaps found to gaps expected."""


class ReferenceCorrection:
    def __init__(
        self,
        facts: Facts,
        profiles: Profiles,
        sample: Sample,
        assess: Callable[[Triples], Assessment],
    ) -> None:
        self._profiles, self._columns = profiles, Columns(profiles, _MOST_INPUTS)
        true = facts.reference[profiles.is_entity[facts.reference.entity]]
        cells, valued = facts.cells_of(true), true[true.value >= 0]
        statement = profiles.statement(valued.property, valued.value)
        known = statement >= 0
        held = Sets.of(valued.entity[known], statement[known], profiles.nodes, profiles.held.width)
        self._total = np.bincount(true.property, minlength=profiles.properties)
        is_filled = profiles.cells.contains(cells.rows, cells.items)
        filled, empty = (totals(cells.items, each, cells.width) for each in (is_filled, ~is_filled))
        self.unrecorded_cells = empty / (filled + _FEWEST_FACTS)
        """For each property, the cells that only the reference fills for each that both fill."""
        self._found = arrays.sums(valued.property, valued.among(facts.stated), profiles.properties)

        # The targets are the commonest statements that both sources use.
        uses = np.bincount(held.items, minlength=held.width)
        ranked = arrays.order(profiles.property, -uses * profiles.holders, sample.statement_keys)
        ranked = ranked[arrays.places(profiles.property[ranked]) < _VALUES_A_PROPERTY]
        self._targets = targets = ranked[uses[ranked] > 0]
        self._target = np.full(held.width + 1, -1)
        self._target[targets] = np.arange(len(targets))
        of_property = Sets.of(
            profiles.property[targets], self._target[targets], profiles.properties, len(targets)
        )

        entities = np.flatnonzero(cells.sizes)
        entities = entities[arrays.order(sample.node_keys[entities])][:_MOST_ENTITIES]
        row, property_ = cells.expand(entities)
        cell, target = of_property.expand(property_)
        row, target = row[cell][:_MOST_EXAMPLES], target[:_MOST_EXAMPLES]
        pairs = entities[row], targets[target]
        in_source, in_reference = profiles.held.contains(*pairs), held.contains(*pairs)
        recall = (np.sum(in_source & in_reference) + 1) / (np.sum(in_source) + 1)
        self._log_recall = float(np.log(max(recall, _LEAST_RECALL)))

        absent = np.flatnonzero(~in_source)
        statement, is_gap = targets[target[absent]], in_reference[absent]
        asked = Triples(pairs[0][absent], profiles.property[statement], profiles.value[statement])
        found, inputs = assess(asked), self._columns.matrix(entities)
        offset = logit(found.gaps) + self._log_recall
        expected = np.zeros(len(row))
        expected[absent] = sigmoid(offset)

        def tendencies(used: Bools) -> _Tendencies:
            gaps = (in_reference & ~in_source)[used]
            return self._tendencies(
                inputs, row[used], target[used], in_reference[used], gaps, expected[used]
            )

        fold = sample.node_keys[entities[row]] % _FOLDS
        features: dict[str, Floats] = {}
        for each in range(_FOLDS):
            inside = fold[absent] == each
            for name, part in self._features(asked[inside], tendencies(fold != each)).items():
                features.setdefault(name, np.zeros(len(asked)))[inside] = part
        features |= found.signs | {"gap": offset}
        self._correction = Logistic.fit(features, offset, is_gap, _PENALTY)
        self._learned = tendencies(fold >= 0)

    def _tendencies(
        self, inputs: Floats, row: Ints, target: Ints, is_true: Bools, gaps: Bools, expected: Floats
    ) -> _Tendencies:
        count, width = len(self._targets) + 1, inputs.shape[1]
        properties = self._profiles.property[self._targets]
        truth, weights = np.zeros((len(inputs), count), np.float32), np.zeros((count, width))
        truth[row, target] = is_true
        for property_ in np.unique(properties):
            own = np.flatnonzero(properties == property_)
            rows = arrays.distinct(row[properties[target] == property_])
            weights[own] = _ridge(inputs[rows], truth[rows][:, own]).T

        def ratio(groups: Ints, expected: Floats, size: int) -> Floats:
            found, total = (np.bincount(groups, each, size) for each in (gaps, expected))
            return np.asarray(np.log((found + _PRIOR_GAPS) / (total + _PRIOR_GAPS)))

        of_property = ratio(properties[target], expected, self._profiles.properties)
        of_statement = ratio(target, expected * np.exp(of_property[properties[target]]), count)
        return _Tendencies(weights, of_statement, of_property)

    def _features(self, asked: Triples, learned: _Tendencies) -> dict[str, Floats]:
        target = self._target[self._profiles.statement(asked.property, asked.value)]
        entities, row = arrays.number(asked.entity)
        owner, column = self._columns.rows(entities).expand(row)
        predicted = np.bincount(owner, learned.weights[target[owner], column], len(asked))
        return {
            "property": learned.of_property[asked.property],
            "statement": learned.of_statement[target],
            "ridge": 4.0 * predicted,
            "ridge, log": np.arcsinh(30 * predicted),
        }

    def __call__(self, asked: Triples, found: Assessment) -> Floats:
        """The corrected probabilities. The reference says nothing of properties that it lacks."""
        offset = logit(found.gaps) + self._log_recall
        features = self._features(asked, self._learned) | found.signs | {"gap": offset}
        corrected = sigmoid(offset + self._correction(features) - self._log_recall)
        weight = self._total[asked.property] / (self._total[asked.property] + _FEWEST_FACTS)
        corrected = np.maximum(corrected, _LEAST_KEPT * found.least)
        return np.asarray(weight * corrected + (1 - weight) * np.maximum(found.gaps, found.least))

    def overlaps(self) -> Iterator[tuple[int, int, int]]:
        """Each well-covered property, its facts in both sources, and its facts in the reference."""
        for at in np.flatnonzero(self._total >= _FEWEST_FACTS):
            yield int(at), self._found[at], self._total[at]


def _ridge(inputs: Floats, outputs: Floats) -> Floats:
    """Solves for the weights in the smaller of the two dimensions. Column 0 is the constant."""
    scale = np.append(10, np.ones(inputs.shape[1] - 1))  # so that the constant is hardly penalised
    inputs = inputs * scale
    rows, width = inputs.shape
    if rows < width:
        weights = inputs.T @ np.linalg.solve(inputs @ inputs.T + _RIDGE * np.eye(rows), outputs)
    else:
        weights = np.linalg.solve(inputs.T @ inputs + _RIDGE * np.eye(width), inputs.T @ outputs)
    return np.asarray(weights * scale[:, None])
