"""Training examples that need no labels: recorded facts, beside absent statements."""

from dataclasses import dataclass

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Floats, Ints
from kgneg.graph.facts import Triples
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.sampling import Sample, uniform

_DRAWS, _MOST_CELLS_DRAWN = (2, 12), 100_000
_MOST_EXAMPLES = 40_000


@dataclass(frozen=True)
class Examples:
    triples: Triples
    """A value of -1 stands for any value."""
    recorded: Bools
    draws: Floats
    """How often each would be drawn if it were absent. The fitted odds must allow for that."""


def value_examples(profiles: Profiles, sample: Sample, *, beside_others: bool) -> Examples:
    """The values of filled cells, and absent values drawn in proportion to their holders.

    With `beside_others`, a recorded value counts only if its cell has another.
    """
    row, property_ = profiles.cells.expand(sample.entities)
    entity, seed = sample.entities[row], row + sample.property_keys[property_]
    size = profiles.cell_size(entity, property_)
    per_value = int(np.clip(_MOST_CELLS_DRAWN // max(size.sum(), 1), *_DRAWS))
    with_held, held = profiles.statements(entity, property_)
    if beside_others:
        with_held, held = with_held[size[with_held] > 1], held[size[with_held] > 1]

    # A cell that shows n values gets draws for n + 1, as it would with a hidden value.
    draws = per_value * (size + 1 if beside_others else np.ones_like(size))
    with_drawn, number = arrays.spans(0 * draws, draws)
    by_key = arrays.order(profiles.property, sample.statement_keys)
    first_use, uses = np.cumsum(profiles.uses) - profiles.uses, profiles.uses[property_]
    use = first_use[property_[with_drawn]] + uniform(seed[with_drawn], number) * uses[with_drawn]
    drawn = by_key[np.searchsorted(np.cumsum(profiles.holders[by_key]), use, "right")]
    lacked = ~profiles.held.contains(entity[with_drawn], drawn)

    cell, statement = np.append(with_held, with_drawn[lacked]), np.append(held, drawn[lacked])
    recorded, holders = np.arange(len(cell)) < len(held), profiles.holders[statement]
    # Negations are mostly of common statements, so most of the examples are too. A statement
    # with one holder is left out: nobody else could have suggested it.
    focus = np.minimum(4 * holders / profiles.holders.max(), 1) ** 0.5 * (holders > 1)
    number = np.append(0 * held, number[lacked] + 1)
    kept = _thinned(focus, uniform(seed[cell], sample.statement_keys[statement], number))
    cell, statement, recorded = cell[kept], statement[kept], recorded[kept]
    expected = (draws[cell] - per_value * (recorded & beside_others)) * holders[kept] / uses[cell]
    triples = Triples(entity[cell], property_[cell], profiles.value[statement])
    return Examples(triples, recorded, expected)


def cell_examples(profiles: Profiles, sample: Sample) -> Examples:
    """Filled cells, and empty ones drawn in proportion to how many are filled."""
    count = len(sample.entities)
    draws = np.minimum(count, 4 * count * profiles.filled // len(profiles.entities) + 1)
    drawn, number = arrays.spans(0 * draws, draws)
    start = uniform(sample.property_keys)[drawn]
    rows = ((number + start) * count / draws[drawn]).astype(np.int64)
    empty = ~profiles.cells.contains(sample.entities[rows], drawn)
    filled_rows, filled = profiles.cells.expand(sample.entities)

    row, property_ = np.append(filled_rows, rows[empty]), np.append(filled, drawn[empty])
    kept = _thinned(np.ones(len(row)), uniform(row, sample.property_keys[property_]))
    triples = Triples(sample.entities[row], property_, np.full(len(row), -1))
    return Examples(triples[kept], kept < len(filled), draws[property_[kept]] / count)


def _thinned(rates: Floats, random: Floats) -> Ints:
    """The examples to keep, at these rates, or at lower ones if there would be too many."""
    return np.flatnonzero(random < rates * min(1, _MOST_EXAMPLES / max(rates.sum(), 1)))
