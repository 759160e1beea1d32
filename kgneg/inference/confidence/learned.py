"""The probability that an absent statement is a gap, by positive-unlabelled learning.

Classifiers give the odds that the source records a statement for an entity like this one. An
absent statement is a gap if any of these causes holds.

1. It went missing at random. If a share c of true facts is recorded, there are (1 − c)/c
   unrecorded ones for each recorded one, so P(gap) = odds · (1 − c)/c.
2. Editors tend to leave it out. Such gaps follow the odds only loosely, and grow where the property
   is sparse and the entity has narrower values. This applies where completeness is not declared.
3. The entity has a related value, or its description mentions this one.
4. The cell was cut off at a limit, or shows only the best-ranked values.

An empty cell is first judged as a whole, and then shares that probability among the values.
"""

import numpy as np
import polars as pl

from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Floats, Ints, Sets
from kgneg.graph.facts import Facts, Triples
from kgneg.inference.confidence.classifier import Classifier
from kgneg.inference.confidence.completeness import Completeness
from kgneg.inference.confidence.examples import cell_examples, value_examples
from kgneg.inference.confidence.features import Features
from kgneg.inference.confidence.linked import LinkCorrection, Links
from kgneg.inference.confidence.logistic import logit, sigmoid
from kgneg.inference.confidence.meaning import Meaning, Relatives
from kgneg.inference.confidence.model import Coverage, GapModel, GapProbabilities
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.reference import Assessment, ReferenceCorrection
from kgneg.inference.confidence.sampling import Sample

_AT_RANDOM = 1 / 9
"""Unless completeness is declared, at most a tenth of the facts are taken to be lost at random."""
OMISSION = {
    "bias": -1.5, "log odds": 0.4, "implied": 0.8, "share": -0.2,
    "broader": 1.6, "broader elsewhere": 0.6, "siblings": -0.35,
}  # fmt: skip
"""The logistic model of cause 2. docs/confidence.md says what it was fitted to."""
MEANING = {"broader": 0.6, "broader elsewhere": 0.3, "narrower": 0.25, "mentioned": 0.7}
"""The least probability of a gap that each sign of cause 3 gives."""
_OUTRANKED, _LEAST_ROOM, _COMPANION_POWER = 0.05, 0.75, 10
_ASKED_AT_ONCE = 50_000


class LearnedGapModel(GapModel):
    def __init__(
        self, facts: Facts, profiles: Profiles, coverage: Coverage, links: Links | None = None
    ) -> None:
        super().__init__(profiles, coverage)
        sample = Sample.of(profiles)
        self.features = features = Features(profiles, sample)
        self.meaning = Meaning(facts, profiles)
        self._another, self._which = (
            Classifier.fit(evidence, value_examples(profiles, sample, beside_others=beside))
            for evidence, beside in ((features.another, True), (features.which, False))
        )
        cells = cell_examples(profiles, sample)
        self._filled = Classifier.fit(features.filled, cells)
        filled = cells.triples[cells.recorded]
        self.estimate = Completeness.estimate(
            profiles, filled.property, sigmoid(self._filled(filled)[0]), features.parallel_links
        )

        self._is_estimated = np.isnan(self.declared)
        recorded = np.where(self._is_estimated, self.estimate.of_values, self.declared)
        self._unrecorded = (1 - recorded) / recorded
        self._lost_at_random = np.where(self._is_estimated, _AT_RANDOM, self._unrecorded)
        self._doubt = np.where(self._is_estimated, 1, np.minimum(4 * self._unrecorded, 1))
        """How much causes 3 and 4 count."""
        self.is_best_rank_only = np.isin(np.arange(profiles.properties), facts.best_rank_only)

        self._links: LinkCorrection | None = None
        self.reference: ReferenceCorrection | None = None
        if links:
            self._links = LinkCorrection(profiles, links, self._random_gaps)
        if len(facts.reference):
            self.reference = ReferenceCorrection(facts, profiles, sample, self._assessed)

    def gaps(self, entities: Ints, properties: Ints, values: Ints) -> GapProbabilities:
        cell = self.cell_gaps(entities, properties)
        statement, some = cell.copy(), np.flatnonzero(values >= 0)
        for start in range(0, len(some), _ASKED_AT_ONCE):
            at = some[start : start + _ASKED_AT_ONCE]
            asked = Triples(entities[at], properties[at], values[at])
            found = self._assessed(asked, cell[at])
            gaps = found.gaps
            if self.reference:
                gaps = np.where(
                    self._is_estimated[asked.property], self.reference(asked, found), gaps
                )
            statement[at] = np.maximum(gaps, found.least)
            if self._links:
                statement[at[self._links.states(asked)]] = 1
        return GapProbabilities(statement, cell)

    def gaps_of_any(self, entities: Ints, properties: Ints, values: Sets, scale: Floats) -> Floats:
        owner, cell = values.rows, self.cell_gaps(entities, properties)
        asked = Triples(entities[owner], properties[owner], values.items)
        is_empty = self.profiles.cell_size(entities, properties) == 0
        log_odds = self._log_odds(asked, is_empty[owner])[0]
        # Odds add up in a filled cell, and shares in an empty one.
        each = np.where(is_empty[owner], sigmoid(log_odds), np.exp(np.minimum(log_odds, 20)))
        total = np.bincount(owner, each, len(entities)) * scale + 1e-9
        total = np.where(is_empty, logit(total, 0.01), np.log(total))
        gaps = self._gaps_by_odds(properties, is_empty, cell, total, 0, 0)
        likeliest = np.lexsort((-log_odds, owner))[arrays.firsts(owner)]
        alone = self.gaps(*vars(asked[likeliest]).values()).statement
        np.maximum.at(gaps, owner[likeliest], alone)
        return gaps

    def _assessed(self, asked: Triples, cell: Floats | None = None) -> Assessment:
        if cell is None:
            cell = self.cell_gaps(asked.entity, asked.property)
        size = self.profiles.cell_size(asked.entity, asked.property)
        is_empty, relatives = size == 0, self.meaning.relatives(asked)
        log_odds, signs = self._log_odds(asked, is_empty)
        if self._links:
            log_odds += self._links(asked, _at_random(log_odds, is_empty, cell, _AT_RANDOM))
        companions = signs.pop("companions")
        signs["broader"], signs["broader elsewhere"] = relatives[:2]
        signs["siblings"] = np.log1p(relatives.siblings)
        omission = sum(OMISSION[name] * sign for name, sign in signs.items())
        gaps = self._gaps_by_odds(asked.property, is_empty, cell, log_odds, omission, companions)
        by_meaning = self._gaps_by_meaning(asked, relatives, is_empty, cell)
        least = np.maximum(by_meaning, self._gaps_past_limit(asked, size))
        signs |= {"log odds": log_odds, "empty": 1.0 * is_empty}
        return Assessment(gaps, least * self._doubt[asked.property], signs)

    def _log_odds(
        self, asked: Triples, is_empty: Bools, hidden: int = 0
    ) -> tuple[Floats, dict[str, Floats]]:
        """That the cell records the value, if it is filled; and the features that cause 2 uses."""
        log_odds, is_filled = np.zeros(len(asked)), ~is_empty
        if is_empty.any():
            log_odds[is_empty] = self._which(asked[is_empty], hidden)[0]
        log_odds[is_filled], features = self._another(asked[is_filled], hidden)
        signs: dict[str, Floats] = {
            name: np.zeros(len(asked)) for name in ("implied", "share", "companions")
        }
        for name in signs.keys() & features.keys():
            signs[name][is_filled] = features[name]
        return log_odds, signs

    def _random_gaps(self, asked: Triples, hidden: int) -> Floats:
        """Cause 1 alone, where a tenth of the facts are lost, for each ninth of those recorded."""
        is_empty = self.profiles.cell_size(asked.entity, asked.property) == hidden
        cell = _saturated(np.exp(np.minimum(self._filled(asked)[0], 20)) * _AT_RANDOM)
        return _at_random(self._log_odds(asked, is_empty, hidden)[0], is_empty, cell, _AT_RANDOM)

    def _gaps_by_odds(
        self,
        properties: Ints,
        is_empty: Bools,
        cell: Floats,
        log_odds: Floats,
        omission: Floats | int,
        companions: Floats | int,
    ) -> Floats:
        """Causes 1 and 2."""
        estimated, declared = self._is_estimated[properties], self._lost_at_random[properties]
        # If a tenth of memberships were missing, a tenth of the EU's members would lack the UN.
        shown = (1 - companions) / (companions + 1e-9) ** _COMPANION_POWER
        unrecorded = np.minimum(self._unrecorded[properties], shown)
        # Completeness varies within a property, so go only half-way to a high estimate.
        halfway = np.minimum(np.sqrt(unrecorded * _AT_RANDOM), _AT_RANDOM)
        gaps = _at_random(log_odds, is_empty, cell, np.where(estimated, halfway, declared))
        omitted = unrecorded * np.exp(OMISSION["bias"] + OMISSION["log odds"] * log_odds + omission)
        omitted /= 1 + omitted
        # Nothing is known of an empty cell, so even a rare value keeps some doubt.
        share = sigmoid(log_odds[is_empty])
        omitted[is_empty] = cell[is_empty] * either(share, np.sqrt(share) / 2)
        return np.asarray(np.maximum(gaps, omitted * estimated))

    def _gaps_by_meaning(
        self, asked: Triples, relatives: Relatives, is_empty: Bools, cell: Floats
    ) -> Floats | float:
        if not self.meaning.related and not len(self.meaning.mentioned.items):
            return 0
        broader, elsewhere, narrower, _ = relatives
        mentioned = self.meaning.mentioned.contains(asked.entity, asked.value)
        within = np.maximum(MEANING["broader"] * broader, MEANING["narrower"] * narrower)
        outside = either(MEANING["broader elsewhere"] * elsewhere, MEANING["mentioned"] * mentioned)
        has_room = np.clip(5 * self.features.crowding[asked.property], _LEAST_ROOM, 1)
        outside *= np.where(is_empty, np.minimum(3 * cell, 1), has_room)
        # The values of a symmetric property are names: Guinea is no kind of Papua New Guinea.
        within *= (self.estimate.reversed_share == 0)[asked.property]
        return np.asarray(np.maximum(within, outside))

    def _gaps_past_limit(self, asked: Triples, size: Ints) -> Floats:
        is_full = size == self.estimate.limit[asked.property]
        is_ranked = self.is_best_rank_only[asked.property]
        at, gaps = np.flatnonzero((size > 0) & (is_full | is_ranked)), np.zeros(len(asked))
        if len(at):
            share = sigmoid(self._which(asked[at])[0])
            gaps[at] = np.where(is_full[at], np.sqrt(share), either(share / 4, _OUTRANKED))
        return gaps

    def cell_gaps(self, entities: Ints, properties: Ints) -> Floats:
        profiles = self.profiles
        empty = np.flatnonzero(profiles.cell_size(entities, properties) == 0)
        keys, at = arrays.number(entities[empty] * profiles.properties + properties[empty])
        entity, property_ = np.divmod(keys, profiles.properties)
        log_odds = self._filled(Triples(entity, property_, np.full(len(keys), -1)))[0]
        odds, filled = np.exp(np.minimum(log_odds, 20)), sigmoid(log_odds)

        omitted = odds * self._unrecorded[property_]
        # Every entity has an attribute, if it is of a kind for which that is recorded at all.
        is_of_kind = filled**3 / (filled**3 + (self.estimate.fill_rate[property_] / 8) ** 3)
        as_attribute = 0.9 * self.estimate.exclusivity[property_] * is_of_kind
        # A cell of several values goes missing as a whole half as often as a single fact.
        lost = self._lost_at_random * (1 - self.features.crowding / 2)
        found = either(
            _saturated(odds * lost[property_]),
            np.maximum(omitted / (1 + omitted), as_attribute) * self._is_estimated[property_],
            self.meaning.mentioned_cells.contains(entity, property_)
            * (MEANING["mentioned"] * self._doubt[property_]),
        )
        gaps = np.zeros(len(entities))
        gaps[empty] = (found * ~profiles.known_empty.contains(entity, property_))[at]
        return gaps

    def completeness(self) -> pl.DataFrame:
        shares, evidence = self.estimate.described(self.profiles)
        estimated = pl.Series(self._is_estimated)
        for at, found, total in self.reference.overlaps() if self.reference else ():
            shares[at] = found / total
            evidence[at] = (
                f"It has {found:,} of the reference's {total:,} facts about its entities."
            )
        return (
            super()
            .completeness()
            .with_columns(
                completeness=np.where(self._is_estimated, shares, self.declared),
                evidence=pl.when(estimated).then(pl.Series(evidence)).otherwise("evidence"),
            )
        )


def either(*probabilities: Floats | float) -> Floats:
    """The probability that at least one of independent events happens."""
    none: Floats | float = 1.0
    for probability in probabilities:
        none = none * (1 - probability)
    return np.asarray(1 - none)


def _at_random(log_odds: Floats, is_empty: Bools, cell: Floats, lost: Floats | float) -> Floats:
    odds = np.exp(np.minimum(log_odds, 20))
    return np.where(is_empty, cell * odds / (1 + odds), _saturated(odds * lost))


def _saturated(expected: Floats) -> Floats:
    """About `expected`, but below 1. The limit is rounded so that sure gaps keep an order."""
    power = np.square(np.square(np.square(expected)))  # several times faster than **
    return np.asarray(0.999 * expected / np.sqrt(np.sqrt(np.sqrt(1 + power))))
