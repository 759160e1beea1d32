"""Negations that the source itself states, with Wikibase's `novalue` or a table's no."""

import numpy as np

from kgneg.graph import arrays
from kgneg.graph.arrays import Ints
from kgneg.inference.peers.peering import Candidates
from kgneg.inference.ranking import Ranker, Ranking
from kgneg.inference.salience.score import salience


def with_asserted(ranking: Ranking, entity: Ints, statement: Ints, ranker: Ranker) -> Ranking:
    """Those that peers did not bring up go last, and displace inferred ones to keep within k."""
    if not len(entity):
        return ranking
    peering, k = ranker.peering, ranker.k
    rows, width = ranking.rows, peering.held.width
    asserted, ranked = entity * width + statement, rows.entity * width + rows.statement
    lacking = ~np.isin(asserted, ranked)
    added = peering.counted(entity[lacking], statement[lacking])
    added = added[arrays.order(added.entity, -added.support, added.statement)]

    both = Candidates.joined([rows, added])
    is_inferred = np.append(~np.isin(ranked, asserted), np.zeros(len(added), dtype=bool))
    by_claim = arrays.order(both.entity, is_inferred.astype(np.int64))
    kept = np.sort(by_claim[arrays.places(both.entity[by_claim]) < k])
    kept = kept[arrays.order(both.entity[kept])]
    confidence = np.append(ranking.confidence, np.ones(len(added)))
    score = np.append(ranking.salience, salience(ranker.salience.bound(added), np.ones(len(added))))
    return Ranking.of(both, confidence, score, ranking.withheld)[kept]
