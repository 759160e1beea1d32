"""Evidence from what values mean: their words, their hierarchy, and the entity's description."""

from typing import NamedTuple

import numpy as np
import polars as pl

from kgneg.graph import arrays, wikibase
from kgneg.graph.arrays import Floats, Ints, Sets
from kgneg.graph.facts import Facts, Triples
from kgneg.inference.confidence.logistic import totals
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.confidence.words import words_and_mentions

_HIERARCHY = "|".join(["subclass.?of", "broader", *wikibase.CHAINS, *wikibase.CHAINS.values()])
_MOST_LEVELS, _MOST = 4, 0.6


class Relatives(NamedTuple):
    """How fully each value asked about is related to the entity's own values, from 0 to 1."""

    broader: Floats
    """It is within one value of the same cell, or is made up of several."""
    broader_elsewhere: Floats
    """It is within a value of another property."""
    narrower: Floats
    """It is a kind of a value in the cell, and no other value there is named like it."""
    siblings: Floats
    """How many other values in the cell share a lesser part of it, as `film director` does."""


class SharedWords:
    """One value is broader than another if its words are among the other's, as `actor` is in
    `film actor` and `physics` in `physicist`. A word of many values, such as `film`, counts less.
    """

    def __init__(self, profiles: Profiles, words: Sets) -> None:
        self._profiles, self._words = profiles, words
        values = np.bincount(words.items, minlength=words.width)
        self._weight = np.maximum(values, 1) ** -0.5
        self._total = totals(words.rows, self._weight[words.items], len(words))
        self._is_shared = values > 1
        self._can_match = arrays.sums(words.rows, self._is_shared[words.items], len(words)) > 0
        facts = profiles.triples(self._can_match[profiles.value])
        fact, word = self._shared_words(facts.value)
        keys = facts.entity[fact] * words.width + word
        by_key = arrays.order(keys)
        self._keys, self._facts = keys[by_key], facts[fact[by_key]]

    def _shared_words(self, values: Ints) -> tuple[Ints, Ints]:
        at, word = self._words.expand(values)
        return at[self._is_shared[word]], word[self._is_shared[word]]

    def matches(self, asked: Triples) -> tuple[Ints, Triples, Floats]:
        """The entity's facts that share a word with each value, and the weight shared."""
        some = np.flatnonzero(self._can_match[asked.value])
        at, word = self._shared_words(asked.value[some])
        keys = asked.entity[some[at]] * self._words.width + word
        first = np.searchsorted(self._keys, keys)
        owner, index = arrays.spans(first, np.searchsorted(self._keys, keys, "right") - first)
        at, own = some[at[owner]], self._facts[index]
        other = np.flatnonzero(own.value != asked.value[at])
        keys = (at * self._profiles.properties + own.property) * len(self._words) + own.value
        pairs, pair = arrays.number(keys[other])
        one = np.empty(len(pairs), dtype=np.int64)
        one[pair] = other
        return at[one], own[one], totals(pair, self._weight[word[owner[other]]], len(pairs))

    def __call__(self, asked: Triples) -> Relatives:
        at, own, shared = self.matches(asked)
        total, in_cell = self._total[asked.value], own.property == asked.property[at]
        is_part = in_cell & (shared > 0.99 * self._total[own.value])
        here, elsewhere = np.zeros((2, len(asked)))
        np.maximum.at(here, at[in_cell], shared[in_cell])
        np.maximum.at(elsewhere, at[~in_cell], shared[~in_cell])
        parts = totals(at, shared * is_part, len(asked))
        siblings = totals(at, in_cell & ~is_part & (shared < _MOST * total[at]), len(asked))
        return Relatives(
            _contained(np.maximum(here, parts), total),
            _contained(elsewhere, total),
            1.0 * ((parts > 0) & (siblings == 0)),
            siblings,
        )


def _contained(shared: Floats, total: Floats) -> Floats:
    """1 if all that is not shared is a word of 25 values or more, and 0 if it is one of 6."""
    return np.asarray(np.clip(2 - 5 * (total - shared), 0, 1) * (shared > _MOST * total))


class Ancestors:
    """One value is broader than another if it is a few levels above it in a hierarchy."""

    def __init__(self, profiles: Profiles, links: Triples) -> None:
        count = profiles.nodes + 1
        parents = above = Sets.of(links.entity, links.value, count, count)
        for _ in range(_MOST_LEVELS - 1):
            at, parent = parents.expand(above.items)
            rows = np.append(above.rows, above.rows[at])
            above = Sets.of(rows, np.append(above.items, parent), count, count)
        self._profiles, self._above = profiles, above
        self._is_linked = np.bincount(np.append(links.entity, links.value), minlength=count) > 0

    def matches(self, asked: Triples) -> tuple[Ints, Triples, Floats]:
        """The entity's facts whose value is below each value (1), or above it in its cell (0)."""
        profiles, some = self._profiles, np.flatnonzero(self._is_linked[asked.value])
        at, statement = profiles.held.expand(asked.entity[some])
        at = some[at]
        own = Triples(asked.entity[at], profiles.property[statement], profiles.value[statement])
        below = self._above.contains(own.value, asked.value[at])
        above = self._above.contains(asked.value[at], own.value)
        kept = below | (above & (own.property == asked.property[at]))
        return at[kept], own[kept], 1.0 * below[kept]

    def __call__(self, asked: Triples) -> Relatives:
        at, own, below = self.matches(asked)
        in_cell, found = own.property == asked.property[at], np.zeros((4, len(asked)))
        found[np.where(below, np.where(in_cell, 0, 1), 2), at] = 1
        return Relatives(*found)


class Meaning:
    def __init__(self, facts: Facts, profiles: Profiles) -> None:
        words, self.mentioned = words_and_mentions(facts, profiles)
        self.relations: list[SharedWords | Ancestors] = []
        if len(arrays.distinct(words.items)) < len(words.items):
            self.relations.append(SharedWords(profiles, words))
        if len(links := facts.broader + _stated_hierarchy(facts, profiles)):
            self.relations.append(Ancestors(profiles, links))

        commonest = arrays.order(profiles.value, -profiles.holders)
        commonest = commonest[arrays.firsts(profiles.value[commonest])]
        usual = commonest[arrays.find(profiles.value[commonest], self.mentioned.items)]
        under = Triples(self.mentioned.rows, profiles.property[usual], usual)
        self.mentioned_cells = facts.cells_of(under[profiles.holders[usual] > 1])
        """For each node, the properties that the values it mentions are usually under."""

    def relatives(self, asked: Triples) -> Relatives:
        found = [relation(asked) for relation in self.relations]
        return Relatives(*(np.max(found, axis=0) if found else np.zeros((4, len(asked)))))


def _stated_hierarchy(facts: Facts, profiles: Profiles) -> Triples:
    """A table or a triple list shows a hierarchy only by the name of a property."""
    named = pl.col("name", "label").str.contains(f"(?i)(?:^|[/#:])(?:{_HIERARCHY})$")
    is_link = facts.properties.table.select(pl.any_horizontal(named).fill_null(False)).to_series()
    return profiles.triples(
        is_link.to_numpy()[profiles.property] & (profiles.value < profiles.nodes)
    )
