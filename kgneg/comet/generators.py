"""Retrieval baselines, with no neural model: the nearest events' tails, or frequent ones."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Protocol, TypeAlias

import numpy as np

from kgneg.options import RELATIONS
from kgneg.sources.atomic import Event
from kgneg.text import japanese

GenerationQuery: TypeAlias = tuple[str, str]
"""An event and a relation."""
ScoredTails: TypeAlias = list[tuple[str, float]]
"""Tails with their scores, the best first."""

_NEIGHBOURS, _CANDIDATE_NEIGHBOURS, _RIDGE = 60, 30, 0.8
_MAX_NGRAM, _BREAK_EVEN, _EXACT_MATCH_WEIGHT, _FREQUENCY_PENALTY = 4, 0.45, 2, 0.12


class Generator(Protocol):
    def answer(self, queries: Sequence[GenerationQuery], k: int) -> list[ScoredTails]: ...


def without_paraphrases(answers: Iterable[tuple[str, float]], k: int) -> ScoredTails:
    """The first k tails, leaving out any that has the same content words as an earlier one."""
    kept: dict[japanese.Gist, tuple[str, float]] = {}
    for tail, score in answers:
        if len(kept) == k:
            break
        if tail:
            kept.setdefault(japanese.gist(tail), (tail, score))
    return list(kept.values())


class MostFrequent:
    """Gives every event the relation's most frequent tails."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.counts = {
            r: Counter(tail for event in events for tail in event.tails(r)) for r in RELATIONS
        }

    def answer(self, queries: Sequence[GenerationQuery], k: int) -> list[ScoredTails]:
        best = {
            r: without_paraphrases(counts.most_common(), k) for r, counts in self.counts.items()
        }
        return [best[relation] for _, relation in queries]


class NearestVote:
    """The 10 nearest events vote for their tails, each with the weight of its cosine."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._events = events
        postings: defaultdict[str, list[int]] = defaultdict(list)
        for at, event in enumerate(events):
            for ngram in _character_ngrams(event.text):
                postings[ngram].append(at)
        self._postings = postings
        squares = {ngram: self._squared_idf(ngram) for ngram in postings}
        self._norms = np.sqrt(
            [sum(map(squares.__getitem__, _character_ngrams(event.text))) for event in events]
        )

    def _squared_idf(self, ngram: str) -> float:
        return (
            1 + math.log((1 + len(self._events)) / (1 + len(self._postings.get(ngram, ()))))
        ) ** 2

    def nearest(self, text: str, count: int) -> list[tuple[Event, float]]:
        """By the cosine of TF-IDF vectors of character 1- to 3-grams."""
        products, squares = np.zeros(len(self._events)), 0.0
        for ngram in _character_ngrams(text):
            squares += (weight := self._squared_idf(ngram))
            products[self._postings.get(ngram, [])] += weight
        cosines = products / self._norms / math.sqrt(squares or 1)
        best = np.argsort(-cosines, kind="stable")[:count]
        return [(self._events[at], cosines[at]) for at in best if cosines[at]]

    def answer(self, queries: Sequence[GenerationQuery], k: int) -> list[ScoredTails]:
        return [without_paraphrases(self._ranked(*query), k) for query in queries]

    def _ranked(self, text: str, relation: str) -> Sequence[tuple[str, float]]:
        votes: defaultdict[str, float] = defaultdict(float)
        for event, cosine in self.nearest(text, 10):
            for tail in event.tails(relation):
                votes[tail] += cosine
        return sorted(votes.items(), key=lambda each: -each[1])


class NearestConsensus(NearestVote):
    """Ranks the nearest events' tails by their word n-grams, as minimum Bayes risk decoding does.

    A plain vote is split between paraphrases, whereas they share n-grams.

    1. Weight the nearest events by kernel ridge regression.
    2. The weights of the events that have an n-gram add up to P(it is in a true tail).
    3. A tail scores Σ (P − a break-even value) over its n-grams, plus a bonus for an exact
       match, minus a penalty on its log frequency in the whole graph.
    """

    def __init__(self, events: Sequence[Event]) -> None:
        super().__init__(events)
        self._frequencies = MostFrequent(events).counts
        self._is_segmented = are_segmented(events)
        self._cached_neighbours = lru_cache(1)(self._weighted_neighbours)

    def _weighted_neighbours(self, text: str) -> list[tuple[Event, float]]:
        if not (near := self.nearest(text, _NEIGHBOURS)):
            return []
        events, cosines = [event for event, _ in near], np.array([cosine for _, cosine in near])
        ngrams = dict.fromkeys(g for event in events for g in _character_ngrams(event.text))
        column = {ngram: at for at, ngram in enumerate(ngrams)}
        vectors = np.zeros((len(events), len(column)))
        for row, event in zip(vectors, events, strict=True):
            row[[column[ngram] for ngram in _character_ngrams(event.text)]] = 1
        vectors *= np.sqrt(list(map(self._squared_idf, column)))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        weights = np.linalg.solve(vectors @ vectors.T + _RIDGE * np.eye(len(events)), cosines)
        weights += (1 - weights.sum()) * cosines / cosines.sum()
        return list(zip(events, weights.tolist(), strict=True))

    def _ranked(self, text: str, relation: str) -> ScoredTails:
        near = [(event.tails(relation), weight) for event, weight in self._cached_neighbours(text)]
        probability: defaultdict[object, float] = defaultdict(float)
        for tails, weight in near:
            for feature in {
                *tails,
                *(ngram for tail in tails for ngram in _word_ngrams(tail, self._is_segmented)),
            }:
                probability[feature] += weight

        def score(tail: str) -> float:
            ngram_score = sum(
                probability[ngram] - _BREAK_EVEN for ngram in _word_ngrams(tail, self._is_segmented)
            )
            penalty = _FREQUENCY_PENALTY * math.log(self._frequencies[relation][tail])
            return ngram_score + _EXACT_MATCH_WEIGHT * probability[tail] - penalty

        candidates = dict.fromkeys(
            tail for tails, _ in near[:_CANDIDATE_NEIGHBOURS] for tail in tails
        )
        return sorted(((tail, score(tail)) for tail in candidates), key=lambda each: -each[1])


def are_segmented(events: Sequence[Event]) -> bool:
    return sum(japanese.is_segmented(event.text) for event in events) > len(events) / 2


@lru_cache(1 << 16)
def _character_ngrams(text: str) -> tuple[str, ...]:
    text = japanese.joined(text).casefold()
    ngrams = (text[at : at + size] for size in (1, 2, 3) for at in range(len(text) - size + 1))
    return tuple(dict.fromkeys(ngrams))


@lru_cache(1 << 16)
def _word_ngrams(tail: str, is_segmented: bool) -> tuple[tuple[str, ...], ...]:
    words = japanese.normal(tail).split() if is_segmented else japanese.words(tail)
    return tuple(
        tuple(words[at : at + size])
        for size in range(1, _MAX_NGRAM + 1)
        for at in range(len(words) - size + 1)
    )
