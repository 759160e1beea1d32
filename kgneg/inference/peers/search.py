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
    holder_span: NDArray[np.int32],
) -> None:
    """Fills each query's row of `found`, best first.

    Beside each holder lie its norm, the OR of its statements' bits, and its span in `statements`:
    to look them up would cost a cache miss.
    """
    last = found.shape[1] - 1
    my_weight = np.zeros(len(weight), dtype=np.int64)
    for a in queries:
        own = statements[starts[a] : starts[a + 1]]
        own_bit, own_weight = bit[own], weight[own]
        best, scores = np.full(last + 1, -1), np.zeros(last + 1)
        my_weight[own] = own_weight
        left = own_weight.sum()
        for at in range(len(own)):
            if np.sqrt(left) * (1 + 1e-12) < scores[last]:
                break
            low, high = holder_starts[own[at]], holder_starts[own[at] + 1]
            peak = low + np.searchsorted(holder_norm[low:high], np.sqrt(left))
            for start, stop, step in ((peak, high, 1), (peak - 1, low - 1, -1)):
                for entry in range(start, stop, step):
                    b, norm, worst = holders[entry], holder_norm[entry], scores[last]
                    bound = left / norm if step == 1 else norm * (1 + 1e-12)
                    if bound < worst or (bound == worst and step == 1 and b > best[last]):
                        break

                    # The sketch rules most out without a look at b's statements.
                    sketch, at_most = holder_sketch[entry], own_weight[at]
                    for later in range(at + 1, len(own)):
                        at_most += own_weight[later] * (sketch & own_bit[later] != 0)
                    if at_most / norm < worst or b == a:
                        continue

                    shared, met_before = 0, False
                    for index in range(holder_span[entry, 0], holder_span[entry, 1]):
                        other = statements[index]
                        shared += my_weight[other]
                        met_before |= (other < own[at]) & (my_weight[other] > 0)
                    score = shared / norm
                    if met_before or score < worst or (score == worst and b > best[last]):
                        continue

                    place = last
                    while place and scores[place - 1] <= score:
                        if scores[place - 1] == score and best[place - 1] < b:
                            break
                        scores[place], best[place] = scores[place - 1], best[place - 1]
                        place -= 1
                    scores[place], best[place] = score, b
            left -= own_weight[at]
        found[a] = best
        my_weight[own] = 0
