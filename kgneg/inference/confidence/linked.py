"""Adds a link model's evidence to the probability of a gap.

The link model has memorised its training facts, so hiding those would teach nothing. Its held-out
facts are a fair sample of random gaps. A logistic model learns to tell them from absent statements
that are drawn at known rates, and that gives a calibrated correction to the odds without links.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from kgneg.graph.arrays import Bools, Floats, Ints
from kgneg.graph.facts import Triples
from kgneg.inference.confidence.logistic import Logistic
from kgneg.inference.confidence.profiles import Profiles

FEWEST_HELD_OUT = 20
_MOST_HELD_OUT, _CELLS, _VALUES_A_CELL, _PENALTY = 6_000, range(500, 4_001), 10, 3.0
_FROM_ANY_ENTITY = 0.25
"""This share of the cells are drawn from all entities, so that some are empty."""


class Links(Protocol):
    """A link model, in the numbers of `Facts`."""

    held_out: Triples
    """True triples that it was not trained on."""

    def covers(self, triples: Triples) -> Bools:
        """Whether it knows all three names."""

    def states(self, triples: Triples) -> Bools:
        """Whether it was given the triple as a fact."""

    def log_probabilities(self, triples: Triples) -> Floats:
        """Two columns: log P(value | entity, property) and log P(entity | property, value)."""

    def draw(self, entities: Ints, properties: Ints, count: int) -> Ints:
        """A row of values for each cell, by the first of those. -1 is a value unknown here."""

    def vectors(self) -> Floats:
        """A row for each node, of zeros if it has no embedding."""


class LinkCorrection:
    def __init__(
        self, profiles: Profiles, links: Links, random_gaps: Callable[[Triples, int], Floats]
    ) -> None:
        """`random_gaps` are those if a tenth of the facts are lost. A 1 hides a stated fact."""
        self.profiles, self._links, rng = profiles, links, np.random.default_rng(0)
        entity, statement = profiles.held.rows, profiles.held.items
        facts = Triples(entity, profiles.property[statement], profiles.value[statement])
        self._facts = facts = facts[links.covers(facts) & profiles.is_entity[entity]]
        self._entities, self._uses = (
            np.unique(facts.entity),
            np.bincount(facts.property, None, profiles.properties),
        )
        true = links.held_out[
            profiles.is_entity[links.held_out.entity] & (self._uses[links.held_out.property] > 0)
        ]
        true = true[rng.permutation(len(true))[:_MOST_HELD_OUT]]
        cells = int(np.clip(2 * len(true), _CELLS.start, _CELLS.stop))
        false = self._drawn(cells, rng)
        false = false[(false.value >= 0) & ~false.among(facts + links.held_out)]
        false = false[~links.states(false)]

        asked, is_held = true + false, np.append(true.among(facts), np.zeros(len(false), bool))
        gap = np.empty(len(asked))
        gap[is_held] = random_gaps(asked[is_held], 1)
        gap[~is_held] = random_gaps(asked[~is_held], 0)
        log_probabilities = links.log_probabilities(asked)
        share_held_out = len(true) / max(len(facts) / 9, 1)
        draws = (
            cells
            * _VALUES_A_CELL
            * self._draw_rate(asked, np.exp(log_probabilities[:, 0]), is_held)
        )
        offset = np.log(np.maximum(gap, 1e-9) * share_held_out / draws)
        features = self._features(asked, gap, log_probabilities, is_held)
        self._correction = Logistic.fit(
            features, offset, np.arange(len(asked)) < len(true), _PENALTY
        )

    def __call__(self, asked: Triples, random_gaps: Floats) -> Floats:
        """What to add to the log-odds of each absent statement."""
        at, correction = np.flatnonzero(self._links.covers(asked)), np.zeros(len(asked))
        gap, asked = random_gaps[at], asked[at]
        features = self._features(asked, gap, self._links.log_probabilities(asked), at < 0)
        correction[at] = self._correction(features)
        return correction

    def states(self, asked: Triples) -> Bools:
        return self._links.covers(asked) & self._links.states(asked)

    def _drawn(self, cells: int, rng: np.random.Generator) -> Triples:
        """For each cell, values as the link model would choose them, and as often as they occur."""
        facts = self._facts
        seen = facts[rng.integers(len(facts), size=cells)]
        entity = np.where(
            rng.random(cells) < _FROM_ANY_ENTITY,
            rng.choice(self._entities, cells),
            seen.entity,
        )
        first = (np.cumsum(self._uses) - self._uses)[seen.property, None]
        uses = first + rng.integers(self._uses[seen.property, None], size=(cells, _VALUES_A_CELL))
        common = facts.value[np.argsort(facts.property, kind="stable")][uses]
        values = np.hstack([self._links.draw(entity, seen.property, _VALUES_A_CELL), common])
        cell = np.repeat(np.arange(cells), values.shape[1])
        return Triples(entity[cell], seen.property[cell], values.ravel())

    def _draw_rate(self, asked: Triples, by_links: Floats, is_held: Bools) -> Floats:
        size, holders = self._counts(asked, is_held)
        uses = self._uses[asked.property]
        of_cell = (
            (1 - _FROM_ANY_ENTITY) * size + _FROM_ANY_ENTITY * uses / len(self._entities)
        ) / len(self._facts)
        return np.asarray(of_cell * (by_links + holders / uses))

    def _counts(self, asked: Triples, is_held: Bools) -> tuple[Ints, Ints]:
        """The cell's other values, and the statement's other holders."""
        statement = self.profiles.statement(asked.property, asked.value)
        holders = self.profiles.holders[statement] * (statement >= 0)
        return self.profiles.cell_size(asked.entity, asked.property) - is_held, holders - is_held

    def _features(
        self, asked: Triples, gap: Floats, log_probabilities: Floats, is_held: Bools
    ) -> dict[str, Floats]:
        size, holders = self._counts(asked, is_held)
        log_gap = np.log(np.maximum(gap, 1e-9))
        features = {
            "gap": log_gap,
            "size": np.log1p(size),
            "holders": np.log1p(holders),
            "uses": np.log1p(self._uses[asked.property]),
            "empty": 1.0 * (size == 0),
        }
        # A statement with many holders has many gaps, so each has a smaller share of them.
        for name, by_links in zip(("size", "holders"), log_probabilities.T, strict=True):
            expected = by_links + features[name]
            features[f"links by {name}"] = np.maximum(expected, -12)
            features[f"links by {name}, high"] = np.maximum(expected, -3)
            features[f"links by {name}, above the gap"] = np.maximum(expected - log_gap, 0)
        return features
