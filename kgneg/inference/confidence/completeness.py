"""Lets a property show that it is more complete than assumed.

If a tenth of a property's facts were missing, even the surest statement would be absent a tenth
of the time. Where the surest ones are nearly always there, less than that can be missing.
"""

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Floats, Ints


def shown_odds(
    properties: Ints, log_odds: Floats, held: Bools, draws: Floats, count: int
) -> Floats:
    """For each property, odds of being recorded that its surest examples safely support."""
    surest = np.lexsort((-log_odds, properties))
    properties, held = properties[surest], held[surest]
    log_odds, draws = log_odds[surest], draws[surest]
    first = np.arange(len(properties)) - arrays.places(properties)

    def so_far(amounts: Floats) -> Floats:
        totals = np.cumsum(amounts)
        return np.asarray(totals - (totals - amounts)[first])

    # An absent statement can be drawn many times, and is still one piece of evidence.
    repeats = np.maximum(draws, 1)
    chances, misses = so_far(held * draws / repeats), so_far(~held / repeats)
    observed = chances / (misses + 3 * np.sqrt(misses + 1) + 3)  # a generous upper bound
    odds = np.zeros(count)
    np.maximum.at(odds, properties, np.minimum(observed, np.exp(np.minimum(log_odds, 20))))
    return odds
