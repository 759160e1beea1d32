"""Exact nearest neighbours by cosine, through an inverted index. Plain loops, for numba.

For a fixed entity a, the score of b is (the weight they share) / |b|.

1. Take a's statements from rarest to commonest. An entity first met at one statement shares at
   most the weight that is left, so its score is at most min(left / |b|, |b|).
2. Holders are listed by norm. So the scan starts where that bound peaks, and stops in each
   direction where it falls below the worst score kept.
3. A sketch, with a bit for each of a holder's statements, gives a tighter bound. Only the holders
   that pass it are compared in full.

Holders are taken in blocks, so that the processor bounds several at once and overlaps the cache
misses of those that pass.
"""

import numpy as np
from numpy.typing import NDArray

from kgneg.graph.arrays import Floats, Ints

_BLOCK = 64
_ROUNDING = 1 + 1e-12


def search(
    queries: Ints,
    found: NDArray[np.int32],
    starts: Ints,
    statements: NDArray[np.int32],
    weight: NDArray[np.int32],
    bit: Ints,
    holder_starts: Ints,
    holders: NDArray[np.int32],
    holder_norm: Floats,
    holder_sketch: Ints,
    holder_span: NDArray[np.int32],
) -> None:
    """Fills each query's row of `found`, best first.

    Beside each holder lie its norm, its sketch, and its span in `statements`: to look them up
    would cost a cache miss.
    """
    last = found.shape[1] - 1
    my_weight = np.zeros(len(weight), dtype=np.int32)
    best, scores = np.empty(last + 1, np.int64), np.empty(last + 1)
    at_most, passed, rarest = (
        np.empty(_BLOCK),
        np.empty(_BLOCK, np.int64),
        np.empty(_BLOCK, np.int64),
    )
    for a in queries:
        own, left = statements[starts[a] : starts[a + 1]], 0
        best[:], scores[:] = -1, 0
        for statement in own:
            my_weight[statement] = weight[statement]
            left += int(weight[statement])
        for at, statement in enumerate(own):
            if np.sqrt(left) * _ROUNDING < scores[last]:
                break
            low, high = holder_starts[statement], holder_starts[statement + 1]
            peak = low + np.searchsorted(holder_norm[low:high], np.sqrt(left))
            for nearest, end, step in ((peak, high, _BLOCK), (peak - 1, low - 1, -_BLOCK)):
                for first in range(nearest, end, step):
                    worst, norm = scores[last], holder_norm[first]
                    bound = left / norm if step > 0 else norm * _ROUNDING
                    if bound < worst or (
                        bound == worst and step > 0 and holders[first] > best[last]
                    ):
                        break
                    start = first if step > 0 else max(first + step + 1, low)
                    stop = min(first + step, high) if step > 0 else first + 1

                    sketches, norms = holder_sketch[start:stop], holder_norm[start:stop]
                    at_most[:] = weight[statement]
                    for later in range(at + 1, len(own)):
                        its_bit, its_weight = bit[own[later]], float(weight[own[later]])
                        for i in range(len(sketches)):
                            at_most[i] += its_weight if sketches[i] & its_bit else 0.0
                    count = 0
                    for i in range(len(norms)):
                        passed[count] = start + i
                        count += at_most[i] * _ROUNDING >= worst * norms[i]
                    for i in range(count):  # this also brings their statements into the cache
                        rarest[i] = statements[holder_span[passed[i], 0]]

                    for i in range(count):
                        entry, shared, met_before = passed[i], 0, False
                        for other in statements[holder_span[entry, 0] : holder_span[entry, 1]]:
                            shared += int(my_weight[other])
                            met_before |= (other < statement) & (my_weight[other] > 0)
                        b, score = holders[entry], shared / holder_norm[entry]
                        if b == a or (rarest[i] < statement and met_before):
                            continue
                        place = last + 1
                        while place and scores[place - 1] <= score:
                            if scores[place - 1] == score and best[place - 1] < b:
                                break
                            if place <= last:
                                scores[place], best[place] = scores[place - 1], best[place - 1]
                            place -= 1
                        if place <= last:
                            scores[place], best[place] = score, b
            left -= int(weight[statement])
        found[a] = best
        my_weight[own] = 0
