"""Exact nearest neighbours by cosine, through an inverted index. Plain loops, for numba.

For a fixed entity a, the score of b is (the weight they share) / |b|. Take a's statements from
rarest to commonest. An entity first met at one statement shares at most the weight that is left,
so its score is at most min(left / |b|, |b|). Holders are listed by norm, so the scan starts where
that bound peaks and stops, in each direction, where it falls below the worst score kept.
"""

import numpy as np
from numpy.typing import NDArray

from kgneg.graph.arrays import Floats, Ints


def search(
    queries: Ints,
    found: NDArray[np.int32],
    starts: Ints,
    statements: NDArray[np.int32],
    weight: Ints,
    bit: Ints,
    holder_starts: Ints,
    holders: Ints,
    holder_norm: Floats,
    holder_sketch: Ints,
) -> None:
    """Fills each query's row of `found`, best first. A sketch ORs the bits of its statements."""
    last = found.shape[1] - 1
    mine = np.zeros(len(weight), dtype=np.bool_)
    for a in queries:
        own, best, scores = statements[starts[a] : starts[a + 1]], found[a], np.zeros(last + 1)
        own_bit, own_weight = bit[own], weight[own]
        mine[own] = True
        left = own_weight.sum()
        for at in range(len(own)):
            statement = own[at]
            low, high = holder_starts[statement], holder_starts[statement + 1]
            peak = low + np.searchsorted(holder_norm[low:high], np.sqrt(left))
            for start, stop, step in ((peak, high, 1), (peak - 1, low - 1, -1)):
                for entry in range(start, stop, step):
                    b, norm, worst = holders[entry], holder_norm[entry], scores[last]
                    if step == 1:
                        if left / norm < worst or (left / norm == worst and b > best[last]):
                            break
                    elif norm * (1 + 1e-12) < worst:
                        break

                    # The sketch rules most out without a look at b's statements.
                    sketch, at_most = holder_sketch[entry], own_weight[at]
                    for later in range(at + 1, len(own)):
                        at_most += own_weight[later] * (sketch & own_bit[later] != 0)
                    if at_most / norm < worst or b == a:
                        continue

                    shared = 0
                    for other in statements[starts[b] : starts[b + 1]]:
                        if mine[other]:
                            if other < statement:  # b was met at that rarer statement
                                break
                            shared += weight[other]
                    score, place = shared / norm, last + 1
                    while (
                        shared
                        and place
                        and (
                            score > scores[place - 1]
                            or (score == scores[place - 1] and b < best[place - 1])
                        )
                    ):
                        place -= 1
                        if place < last:
                            scores[place + 1], best[place + 1] = scores[place], best[place]
                    if place <= last:
                        scores[place], best[place] = score, b
            left -= own_weight[at]
        mine[own] = False
