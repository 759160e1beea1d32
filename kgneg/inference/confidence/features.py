"""What the rest of the source says about a statement or a cell, as numbers for the classifiers.

There are three questions, and a classifier for each.

    another   A cell has values. Does it record this one too?
    which     If the cell is filled, does it record this value?
    filled    Does the cell record any value?

No feature may depend on the answer. So a count over all entities never leaves out the fact in
question: it would be one less for every recorded example, and give the answer away.
"""

from typing import NamedTuple

import numpy as np

from kgneg.graph.arrays import Floats, Ints
from kgneg.graph.facts import Triples
from kgneg.inference.confidence.cooccurrence import Cooccurrence, are_correlated
from kgneg.inference.confidence.logistic import logit
from kgneg.inference.confidence.parallel_links import ParallelLinks
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.sampling import Sample

_LARGEST_COUNT = 64


class Evidence(NamedTuple):
    prior: Floats
    """The log-odds by counts alone."""
    features: dict[str, Floats]


class Features:
    """`hidden` is 1 where the statement asked about is recorded, and must be treated as absent."""

    def __init__(self, profiles: Profiles, sample: Sample) -> None:
        self._profiles = profiles
        correlated = are_correlated(profiles, sample)
        self.cooccurrence = Cooccurrence(profiles, sample) if correlated else None
        self.parallel_links = ParallelLinks(profiles, sample)

        filled, sizes = profiles.filled, profiles.cell_sizes
        in_crowded = profiles.held.items[np.repeat(sizes > 1, sizes)]
        holders = np.append(profiles.holders, 0)  # the last is for a statement that nobody holds
        self._with_others = np.minimum(np.bincount(in_crowded, minlength=len(holders)), holders)
        self.crowding = (profiles.crowded + 0.25) / (filled + 1)
        counted = np.repeat(profiles.is_entity, profiles.cells.sizes)
        self._size_growth = _growth(profiles.cells.items[counted], sizes[counted], len(filled))
        self._degree = profiles.held.sizes + profiles.incoming[:-1]
        self._degree_growth = _growth(0, self._degree[profiles.entities], 1)[0]

    def another(self, asked: Triples, hidden: Ints | int) -> Evidence:
        profiles, property_ = self._profiles, asked.property
        statement = profiles.statement(property_, asked.value)
        holders, filled = profiles.holders_of(statement), profiles.filled[property_]
        share, crowding = (holders + 0.25) / (filled + 1), self.crowding[property_]
        odds = (self._with_others[statement] + 2 * share * crowding) / (filled - holders + 1)
        size, degree = profiles.cell_size(asked.entity, property_), self._degree[asked.entity]
        shown = np.minimum(size - hidden, _LARGEST_COUNT)
        parallel = self.parallel_links.strongest(asked)
        prior = np.log(odds + crowding * parallel / (1 - parallel))
        features = {
            "prior": prior,
            "share": np.log(share),
            "holders": np.log1p(holders),
            "crowding": np.log(crowding),
            "size": np.log1p(shown),
            "inverse size": 1 / (shown + 1),
            "size growth": self._size_growth[property_, shown],
            "degree": np.log1p(degree - size),
            "degree growth": self._degree_growth[np.minimum(degree - hidden, _LARGEST_COUNT)],
        }
        features |= self._context(asked, statement, parallel, share, use_cell=True)
        if self.cooccurrence:  # a feature may count for more or less where the value is likely
            likely = np.tanh(1 + (features["ridge, odds"] + features["share"]) / 2)
            features |= {f"{name}, if likely": likely * each for name, each in features.items()}
        return Evidence(prior, features)

    def which(self, asked: Triples, hidden: Ints | int) -> Evidence:
        profiles = self._profiles
        statement = profiles.statement(asked.property, asked.value)
        share = (profiles.holders_of(statement) + 0.25) / (profiles.filled[asked.property] + 1)
        parallel = self.parallel_links.strongest(asked)
        prior = np.log(share / (1 - share) + parallel / (1 - parallel))
        context = self._context(asked, statement, parallel, share, use_cell=False)
        return Evidence(prior, {"prior": prior} | context)

    def filled(self, asked: Triples, hidden: Ints | int) -> Evidence:
        profiles, entity, property_ = self._profiles, asked.entity, asked.property
        prior = logit((profiles.filled[property_] + 0.5) / (len(profiles.entities) + 1))
        degree = self._degree[entity] - profiles.cell_size(entity, property_)
        features = {"prior": prior, "degree": np.log1p(degree)}
        if self.cooccurrence:
            column = self.cooccurrence.columns.of_property[property_]
            predicted = self.cooccurrence.predict(entity, column)
            features |= _scales("ridge", predicted.from_other_cells, prior, column)
            features["lift outside"] = np.arcsinh(predicted.lift_outside)
        return Evidence(prior, features)

    def _context(
        self, asked: Triples, statement: Ints, parallel: Floats, share: Floats, *, use_cell: bool
    ) -> dict[str, Floats]:
        features: dict[str, Floats] = {}
        if self.parallel_links.expected.any():
            expected = self.parallel_links.expected[asked.property]
            features["parallel link"] = 4 * parallel
            features["parallel link, log"] = np.log(parallel + 0.001)
            features["parallel link, lacking"] = np.log1p(-0.99 * expected) * (parallel == 0)
        if model := self.cooccurrence:
            column = model.columns.of_statement[statement]
            predicted, prior = model.predict(asked.entity, column), logit(share)
            outside = predicted.from_other_cells
            features["lift outside"] = np.arcsinh(predicted.lift_outside)
            if use_cell:
                features |= _scales("ridge", predicted.from_all, prior, column)
                features["lift in cell"] = np.arcsinh(predicted.lift_in_cell)
                features["implied"] = np.log1p(predicted.implied)
            else:
                any_value = model.columns.of_property[asked.property]
                filled = model.predict(asked.entity, any_value).from_other_cells + (any_value == 0)
                outside = outside / np.maximum(filled, 0.1)
            features |= _scales("ridge outside", outside, prior, column)
        return features


def _scales(name: str, predicted: Floats, prior: Floats, column: Ints) -> dict[str, Floats]:
    """A linear prediction on several scales, from which a logistic model can make a curve."""
    is_known = column > 0
    return {
        name: 4 * predicted,
        f"{name}, known": 1.0 * is_known,
        f"{name}, log": np.arcsinh(50 * predicted),
        f"{name}, odds": (logit(predicted, 0.02) - prior) * is_known,
    }


def _growth(rows: Ints | int, counts: Ints, height: int) -> Floats:
    """For each row and count n, the log of how much commoner n + 1 is than n."""
    width = _LARGEST_COUNT + 2
    seen = np.bincount(rows * width + np.minimum(counts, width - 1), minlength=height * width)
    growth = np.diff(np.log(seen.reshape(height, width) + 4.0), axis=1)
    growth[:, -1] = 0
    return np.asarray(growth)
