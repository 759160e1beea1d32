"""Hides facts, infers without them, and counts the negations that they contradict."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from kgneg.errors import UsageError
from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Floats, Ints
from kgneg.graph.facts import Triples
from kgneg.inference.engine import Engine
from kgneg.inference.ranking import Filter, Ranking
from kgneg.inference.statements import GROUNDED, NONE, UNIVERSAL, Statements

BINS = 10


@dataclass(frozen=True)
class Outcome:
    """How one method fared."""

    method: str
    negations: int
    false_negations: int
    false_rate: float
    mean_frequency: float
    per_entity: float


@dataclass(frozen=True)
class Bin:
    """Negations of about the same confidence, and the share that no hidden fact contradicts."""

    confidence: float
    correct: float
    negations: int


@dataclass(frozen=True)
class Metrics:
    entities: int
    hidden_facts: int
    methods: list[Outcome]
    """The original method, partial completeness, and kgneg."""
    auc: float | None
    """The probability that a true negation has more confidence than a false one."""
    calibration_error: float
    calibration: list[Bin]
    """These three are over the original method's negations."""


def hide(
    engine: Engine, unit: Literal["facts", "cells"], fraction: float, seed: int
) -> tuple[Engine, Triples]:
    facts, stated = engine.facts, engine.facts.stated
    _, keys = arrays.number(stated.entity * len(facts.properties) + stated.property)
    if unit == "facts":
        _, keys = arrays.number(keys * len(facts.nodes) + stated.value)
    is_hidden = (np.random.default_rng(seed).random(keys.max() + 1) < fraction)[keys]
    hidden = stated[is_hidden]
    left = facts.keeping(~is_hidden, ~facts.counted.among(hidden))
    memberships = engine.memberships and engine.memberships.without(hidden, left)
    return replace(engine, facts=left, memberships=memberships), hidden


def checkable_by(reference: Triples, engine: Engine) -> Filter:
    """A reference can check a negation if it fills that cell, and uses that value three times."""
    facts, statements = engine.facts, engine.statements
    known = reference[reference.value >= 0]
    found = statements.find(GROUNDED, known.property, NONE, known.value)
    is_used = np.bincount(found[found >= 0], minlength=len(statements)) >= 3
    is_used |= statements.kind != GROUNDED
    cells = facts.cells_of(reference)

    def checkable(entities: Ints, numbers: Ints) -> Bools:
        is_filled = cells.contains(entities, statements.property[numbers])
        return np.asarray((is_filled | (statements.kind[numbers] == UNIVERSAL)) & is_used[numbers])

    return checkable


def measure(
    engine: Engine,
    hidden: Triples,
    entities: Ints,
    k: int,
    min_confidence: float,
    checkable: Filter | None = None,
) -> Metrics:
    """If only some negations are `checkable`, false rates and calibration are over those."""
    truth = Statements.of(
        replace(engine.facts, implied=engine.facts.implied + hidden), engine.kinds
    )

    def contradicted(ranking: Ranking) -> Bools:
        return ~truth.are_absent(ranking.rows.entity, ranking.rows.statement)

    def checked(ranking: Ranking) -> Ranking:
        rows = ranking.rows
        return (
            ranking[np.flatnonzero(checkable(rows.entity, rows.statement))]
            if checkable
            else ranking
        )

    def outcome(method: str, ranking: Ranking) -> Outcome:
        count, judged = len(ranking.rows), checked(ranking)
        false = int(contradicted(judged).sum())
        frequencies = float((ranking.rows.support / ranking.rows.peers).sum())
        some = max(count, 1)
        return Outcome(
            method,
            count,
            false,
            false / max(len(judged.rows), 1),
            frequencies / some,
            count / len(entities),
        )

    original = engine.negations(entities, k, 0)
    if not len(checked(original).rows):
        raise UsageError("There are no negations to evaluate. Give a source with more facts.")
    methods = [
        outcome("original", original),
        outcome("partial completeness", engine.negations(entities, k, 0, engine.have_other_values)),
        outcome("kgneg", engine.negations(entities, k, min_confidence)),
    ]
    original = checked(original)
    correct = ~contradicted(original)
    bins = calibration(original.confidence, correct)
    error = sum(each.negations * abs(each.confidence - each.correct) for each in bins) / len(
        correct
    )
    return Metrics(
        len(entities), len(hidden), methods, auc(original.confidence, correct), error, bins
    )


def auc(scores: Floats, positive: Bools) -> float | None:
    """
    >>> auc(np.array([0.1, 0.5, 0.5, 0.9]), np.array([False, False, True, True]))
    0.875
    """
    negatives, positives = np.sort(scores[~positive]), scores[positive]
    if not len(negatives) or not len(positives):
        return None
    beaten = np.searchsorted(negatives, positives) + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / 2 / len(negatives))


def calibration(confidence: Floats, correct: Bools) -> list[Bin]:
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return [
        Bin(float(confidence[inside].mean()), float(correct[inside].mean()), int(inside.sum()))
        for inside in (bins == number for number in np.unique(bins))
    ]
