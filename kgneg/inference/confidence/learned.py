"""The probability that an absent statement is a gap, by positive-unlabelled learning.

Classifiers give the odds that the source records a statement for an entity like this one. They
become a probability by the likeliest of four causes.

1. Chance. If a share c of true facts is recorded, there are (1 − c)/c unrecorded ones for each
   recorded one, so P(gap) = odds · (1 − c)/c.
2. Omission. Editors leave out what the entity's other values imply, more so in a sparse property.
   Such gaps follow the odds only loosely. This applies where completeness is not declared.
3. Meaning. The entity has a broader or narrower value, or its description mentions this one.
4. A limit. The cell was cut off, or shows only the best-ranked values.

An empty cell is first judged as a whole, and then shares that probability among the values.
"""

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Floats, Ints, Sets
from kgneg.graph.facts import Facts, Triples
from kgneg.inference.confidence.completeness import PropertyEstimates
from kgneg.inference.confidence.linked import LinkCorrection, Links
from kgneg.inference.confidence.logistic import Logistic, either, logit, sigmoid, totals
from kgneg.inference.confidence.meaning import Meaning, Relatives
from kgneg.inference.confidence.model import Coverage, GapModel, GapProbabilities
from kgneg.inference.confidence.odds import RecordingOdds
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.reference import Assessment, ReferenceCorrection
from kgneg.inference.confidence.sampling import Sample

_BY_CHANCE = 1 / 9
"""Unless completeness is declared, at most a tenth of the facts are taken to be lost by chance."""
OMISSION = Logistic(
    {
        "log odds": 0.35, "implied": 0.85, "share": -0.15,
        "broader": 1.65, "broader elsewhere": 0.65, "siblings": -0.35,
    },
    bias=-0.9,
)  # fmt: skip
"""The logistic model of cause 2. docs/confidence.md says what it was fitted to."""
_BROADER, _BROADER_ELSEWHERE, _NARROWER, _MENTIONED, _OUTRANKED = 0.55, 0.3, 0.25, 0.7, 0.05
"""The least probability of a gap that each sign of causes 3 and 4 gives."""
_ASKED_AT_ONCE = 50_000


class LearnedGapModel(GapModel):
    def __init__(
        self, facts: Facts, profiles: Profiles, coverage: Coverage, links: Links | None = None
    ) -> None:
        super().__init__(profiles, coverage)
        sample = Sample.of(profiles)
        self.odds = odds = RecordingOdds(profiles, sample)
        self.meaning = Meaning(facts, profiles)
        self.estimate = PropertyEstimates.of(profiles, odds.fill_rate, odds.features.parallel_links)
        self.is_best_rank_only = np.isin(np.arange(profiles.properties), facts.best_rank_only)

        # These have an element for each property, and count unrecorded facts per recorded one.
        self._is_estimated = np.isnan(self.declared)
        recorded = np.where(self._is_estimated, self.estimate.of_values, self.declared)
        self._unrecorded = self._unrecorded_cells = (1 - recorded) / recorded
        self._by_chance = np.where(self._is_estimated, _BY_CHANCE, self._unrecorded)
        self._doubt = np.where(self._is_estimated, 1, np.minimum(4 * self._unrecorded, 1))
        """How much causes 3 and 4 count: not at all in a property that is declared complete."""

        self._links = LinkCorrection(profiles, links, self._chance_gaps) if links else None
        self._reference: ReferenceCorrection | None = None
        if len(facts.reference):
            self._reference = ReferenceCorrection(facts, profiles, sample, self._assessed)
            self._unrecorded_cells = np.maximum(self._unrecorded, self._reference.unrecorded_cells)

    def gaps(
        self, entities: Ints, properties: Ints, values: Ints, cell: Floats | None = None
    ) -> GapProbabilities:
        cell = self.cell_gaps(entities, properties) if cell is None else cell
        statement, some = cell.copy(), np.flatnonzero(values >= 0)
        for start in range(0, len(some), _ASKED_AT_ONCE):
            at = some[start : start + _ASKED_AT_ONCE]
            asked = Triples(entities[at], properties[at], values[at])
            found = self._assessed(asked, cell[at])
            gaps = np.maximum(found.gaps, found.least)
            if self._reference:
                estimated = self._is_estimated[asked.property]
                gaps[estimated] = self._reference(asked, found)[estimated]
            if self._links:
                gaps[self._links.states(asked)] = 1
            statement[at] = gaps
        return GapProbabilities(statement, cell)

    def cell_gaps(self, entities: Ints, properties: Ints) -> Floats:
        profiles, estimate = self.profiles, self.estimate
        empty = np.flatnonzero(profiles.cell_size(entities, properties) == 0)
        keys, at = arrays.number(entities[empty] * profiles.properties + properties[empty])
        entity, property_ = np.divmod(keys, profiles.properties)
        odds = np.exp(self.odds.of_cells(entity, property_))

        # A cell of several values goes missing as a whole half as often as a single fact.
        by_chance = self._by_chance * (1 - self.odds.features.crowding / 2)
        omitted = 2 * odds**0.7 * self._unrecorded_cells[property_]
        # Every entity has an attribute, if it is of a kind for which that is recorded at all.
        of_kind = (8 * odds / (1 + odds) / estimate.fill_rate[property_]) ** 3
        attribute = 0.9 * estimate.exclusivity[property_] * of_kind / (1 + of_kind)
        mentioned = self.meaning.mentioned_cells.contains(entity, property_)
        found = either(
            _saturated(odds * by_chance[property_]),
            np.maximum(omitted / (1 + omitted), attribute) * self._is_estimated[property_],
            mentioned * _MENTIONED * self._doubt[property_],
        )
        # One fact says little of an entity's kind, and so of whether a rare property applies.
        is_rare = (
            np.maximum(1 - 2 * profiles.filled / len(profiles.entities), 0) * self._is_estimated
        )
        found *= 1 - is_rare[property_] * 0.55 ** np.maximum(profiles.cells.sizes[entity], 1)
        gaps = np.zeros(len(entities))
        gaps[empty] = (found * ~profiles.known_empty.contains(entity, property_))[at]
        return gaps

    def gaps_of_any(
        self, entities: Ints, properties: Ints, values: Sets, scale: Floats, cell: Floats
    ) -> Floats:
        owner = values.rows
        asked = Triples(entities[owner], properties[owner], values.items)
        is_empty = self.profiles.cell_size(entities, properties) == 0
        log_odds = self.odds.of_values(asked, is_empty[owner])[0]
        # Odds add up in a filled cell, and shares in an empty one.
        each = np.where(is_empty[owner], sigmoid(log_odds), np.exp(log_odds))
        total = totals(owner, each, len(entities)) * scale + 1e-9
        total = np.where(is_empty, logit(total, 0.01), np.log(total))
        gaps = self._gaps_by_odds(entities, properties, is_empty, cell, total, {})
        likeliest = np.lexsort((-log_odds, owner))[arrays.firsts(owner)]
        at = owner[likeliest]
        alone = self.gaps(entities[at], properties[at], values.items[likeliest], cell[at]).statement
        gaps[at] = np.maximum(gaps[at], alone)
        return gaps

    def completeness(self) -> pl.DataFrame:
        shares, evidence = self.estimate.described(self.profiles)
        for at, both, total in self._reference.overlaps() if self._reference else ():
            shares[at] = both / total
            evidence[at] = f"It has {both:,} of the {total:,} facts that the reference gives."
        declared, estimated = super().completeness(), pl.Series(self._is_estimated)
        return declared.with_columns(
            completeness=np.where(self._is_estimated, shares, self.declared),
            evidence=pl.when(estimated).then(pl.Series(evidence)).otherwise("evidence"),
        )

    def _assessed(self, asked: Triples, cell: Floats | None = None) -> Assessment:
        cell = self.cell_gaps(asked.entity, asked.property) if cell is None else cell
        size = self.profiles.cell_size(asked.entity, asked.property)
        is_empty, relatives = size == 0, self.meaning.relatives(asked)
        log_odds, signs = self.odds.of_values(asked, is_empty)
        if self._links:
            log_odds += self._links(asked, _by_chance(log_odds, is_empty, cell, _BY_CHANCE))
        signs["broader"], signs["broader elsewhere"] = relatives[:2]
        signs["siblings"] = np.log1p(relatives.siblings)
        gaps = self._gaps_by_odds(asked.entity, asked.property, is_empty, cell, log_odds, signs)
        by_meaning = self._gaps_by_meaning(asked, relatives, is_empty, cell)
        least = np.maximum(by_meaning, self._gaps_past_limit(asked, size))
        del signs["ridge"]
        signs |= {"log odds": log_odds, "empty": 1.0 * is_empty}
        return Assessment(gaps, least * self._doubt[asked.property], signs)

    def _chance_gaps(self, asked: Triples, hidden: int) -> Floats:
        """Cause 1 alone, if a tenth of the facts are lost."""
        is_empty = self.profiles.cell_size(asked.entity, asked.property) == hidden
        cell = _saturated(np.exp(self.odds.of_cells(asked.entity, asked.property)) * _BY_CHANCE)
        log_odds = self.odds.of_values(asked, is_empty, hidden)[0]
        return _by_chance(log_odds, is_empty, cell, _BY_CHANCE)

    def _gaps_by_odds(
        self,
        entities: Ints,
        properties: Ints,
        is_empty: Bools,
        cell: Floats,
        log_odds: Floats,
        signs: dict[str, Floats],
    ) -> Floats:
        """Causes 1 and 2."""
        estimated, unrecorded = self._is_estimated[properties], self._unrecorded[properties]
        is_symmetric = (self.estimate.reversed_share > 0)[properties]
        # Completeness varies within a property, so go only half-way to a high estimate.
        halfway = np.minimum(np.sqrt(unrecorded * _BY_CHANCE), _BY_CHANCE / 2)
        shown = self.odds.shown_completeness(entities, properties)
        at = np.flatnonzero(estimated & ~is_symmetric & (shown > 0.9))
        for each in (unrecorded, halfway):
            each[at] = np.minimum(each[at], 1 / shown[at] - 1)
        by_chance = _by_chance(log_odds, is_empty, cell, np.where(estimated, halfway, unrecorded))

        if "ridge" in signs and is_symmetric.any():
            # A link is left out in both directions, so its lacking reverse is no comfort.
            either_way = logit(np.maximum(signs["ridge"] / 4, np.exp(signs["share"]) / 2), 0.01)
            log_odds = np.where(
                is_symmetric & ~is_empty, np.maximum(either_way, log_odds), log_odds
            )
        omitted = unrecorded * np.exp(OMISSION(signs | {"log odds": log_odds}))
        omitted /= 1 + omitted
        # Nothing is known of an empty cell, so even a rare value keeps some doubt.
        share = sigmoid(log_odds[is_empty])
        omitted[is_empty] = cell[is_empty] * np.maximum(share, np.minimum(np.sqrt(share), 0.5))
        return np.asarray(np.maximum(by_chance, omitted * estimated))

    def _gaps_by_meaning(
        self, asked: Triples, relatives: Relatives, is_empty: Bools, cell: Floats
    ) -> Floats | float:
        if not self.meaning.relations and not len(self.meaning.mentioned.items):
            return 0
        within = np.maximum(_BROADER * relatives.broader, _NARROWER * relatives.narrower)
        # The values of a symmetric property are names: Guinea is no kind of Papua New Guinea.
        within *= (self.estimate.reversed_share == 0)[asked.property]
        mentioned = self.meaning.mentioned.contains(asked.entity, asked.value)
        outside = either(_BROADER_ELSEWHERE * relatives.broader_elsewhere, _MENTIONED * mentioned)
        # The property may not apply to the entity, or its one value may be there already.
        has_room = 1 - 0.3 * self.estimate.exclusivity[asked.property]
        outside *= np.where(is_empty, np.minimum(3 * cell, 1), has_room)
        return np.asarray(np.maximum(within, outside))

    def _gaps_past_limit(self, asked: Triples, size: Ints) -> Floats:
        is_full = size == self.estimate.limit[asked.property]
        is_ranked = self.is_best_rank_only[asked.property]
        at, gaps = np.flatnonzero((size > 0) & (is_full | is_ranked)), np.zeros(len(asked))
        if len(at):
            share = sigmoid(self.odds.of_values(asked[at], at >= 0)[0])
            gaps[at] = np.where(is_full[at], np.sqrt(share), either(share / 4, _OUTRANKED))
        return gaps


def _by_chance(log_odds: Floats, is_empty: Bools, cell: Floats, lost: Floats | float) -> Floats:
    odds = np.exp(np.minimum(log_odds, 30))
    return np.where(is_empty, cell * odds / (1 + odds), _saturated(odds * lost))


def _saturated(expected: Floats) -> Floats:
    """About `expected`, but below 1. The limit is rounded so that sure gaps keep an order."""
    power = np.square(np.square(np.square(expected)))  # several times faster than **
    return np.asarray(0.999 * expected / np.sqrt(np.sqrt(np.sqrt(1 + power))))
