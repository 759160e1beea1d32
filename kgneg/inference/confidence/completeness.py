"""Estimates how much of each property the source records.

1. A property's fill rate is how often it is filled among entities like those that have it.
2. A property is an attribute, such as a birthplace, if its values exclude each other. Every such
   entity has one, so the fill rate is its completeness.
3. The attributes' completeness is that of the source. The other properties start from it, and go
   down if they are seldom filled and up if they nearly always are.
4. A symmetric property is no more complete than the share of links that have their reverse.
5. A column that stops at some number of values is cut off, and lacks the rest.
"""

from dataclasses import dataclass

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Floats, Ints
from kgneg.inference.confidence.logistic import logit, sigmoid
from kgneg.inference.confidence.parallel_links import ParallelLinks
from kgneg.inference.confidence.profiles import Profiles

_WITHOUT_ATTRIBUTES, _PLAUSIBLE = 0.7, (0.6, 0.97)
"""The source's completeness where nothing shows it, and the range that attributes can set it in."""
_USUAL_FILL_RATE, _FILL_RATE_WEIGHT = 0.85, 0.35
_FEWEST_LINKS, _FEWEST_FULL_CELLS, _SMALLEST_LIMIT = 10, 5, 3


@dataclass(frozen=True)
class PropertyEstimates:
    """Each field but the first has an element for each property."""

    of_source: float
    fill_rate: Floats
    exclusivity: Floats
    """1 for an attribute, and 0 where the values occur together as if independent."""
    reversed_share: Floats
    """For a symmetric property, the share of links that have their reverse. Otherwise 0."""
    limit: Ints
    """How many values a cut-off column stops at. Otherwise 0."""
    of_values: Floats
    """The share of values that are recorded, where the cell is filled."""

    @classmethod
    def of(cls, profiles: Profiles, fill_rate: Floats, links: ParallelLinks) -> "PropertyEstimates":
        exclusivity = _exclusivity(profiles, fill_rate)
        weights = exclusivity * profiles.filled
        shown = (weights @ fill_rate + _WITHOUT_ATTRIBUTES) / (weights.sum() + 1)
        of_source = float(shown)

        unusual = logit(np.clip(fill_rate, 0.1, 0.99)) - logit(_USUAL_FILL_RATE)
        of_values = sigmoid(logit(np.clip(of_source, *_PLAUSIBLE)) + _FILL_RATE_WEIGHT * unusual)
        is_symmetric = (2 * links.reversed > links.links) & (links.links >= _FEWEST_LINKS)
        reversed_share = is_symmetric * links.reversed / (links.links + 1)
        # Editors add both directions at once, so reverse links can show only what is missing.
        of_values = np.where(is_symmetric, np.minimum(reversed_share, of_values), of_values)
        limit = _limits(profiles) * ~is_symmetric  # a family of siblings has cells of one size
        return cls(of_source, fill_rate, exclusivity, reversed_share, limit, of_values)

    def described(self, profiles: Profiles) -> tuple[Floats, list[str]]:
        """Each property's completeness, with empty and cut-off cells, and a sentence on why."""
        shares, sentences = [], []
        for at, (rate, share) in enumerate(zip(self.fill_rate, self.of_values, strict=True)):
            why = f"Filled for {rate:.0%} of similar entities"
            if self.limit[at]:
                full = np.mean(profiles.cell_sizes[profiles.cells.items == at] == self.limit[at])
                share *= 1 - full / 2
                why = f"Cut off at {self.limit[at]} values, which {full:.0%} of cells reach"
            elif self.reversed_share[at]:
                why += f"; {self.reversed_share[at]:.0%} of links go both ways"
            elif self.exclusivity[at] > 0.5:
                share, why = rate, why + ", though each should have one value" * bool(rate < 0.995)
            else:
                why += f", in a source about {self.of_source:.0%} complete"
            shares.append(share)
            sentences.append(why + ".")
        return np.array(shares), sentences


def _exclusivity(profiles: Profiles, fill_rate: Floats) -> Floats:
    """Compares the pairs of values in a cell with the number that independence would give."""
    count, sizes = profiles.properties, profiles.cell_sizes
    pairs = np.bincount(profiles.cells.items, sizes * (sizes - 1.0), count)
    same = np.bincount(profiles.property, profiles.holders**2.0, count)
    expected = (profiles.uses**2.0 - same) * fill_rate / np.maximum(profiles.filled, 1)
    return np.asarray(np.clip(2 - 3.5 * (pairs + 1) / (expected + 1), 0, 1))


def _limits(profiles: Profiles) -> Ints:
    """Cell sizes tail off. Where they pile up at the largest, the column was cut there."""
    count, property_, sizes = profiles.properties, profiles.cells.items, profiles.cell_sizes
    largest = np.zeros(count, dtype=sizes.dtype)
    np.maximum.at(largest, property_, sizes)
    full, below = (arrays.sums(property_, sizes == largest[property_] - n, count) for n in (0, 1))
    piles_up: Bools = (
        (full >= _FEWEST_FULL_CELLS) & (2 * full >= below) & (10 * full >= profiles.filled)
    )
    could_be_more = np.bincount(profiles.property, minlength=count) > 2 * largest
    return np.asarray(largest * (piles_up & could_be_more & (largest >= _SMALLEST_LIMIT)))
