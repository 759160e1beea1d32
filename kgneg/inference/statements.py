"""The statements that can be negated, numbered, with who holds each.

    grounded     (p, o)      e has o for p
    universal    (p)         e has some value for p
    conditional  (p, q, v)   e has a value for p that itself has v for q

Statements are numbered by kind, then by the names of property, condition and value. Equal
frequencies rank in this order.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import polars as pl

from kgneg.errors import UsageError
from kgneg.graph import arrays, literals
from kgneg.graph.arrays import Bools, Ints, Sets
from kgneg.graph.facts import NO_TRIPLES, Facts, Triples
from kgneg.graph.hierarchy import Ranges
from kgneg.graph.terms import IS_MADE_FROM_NAME
from kgneg.inference.measures import Measures
from kgneg.options import Kind
from kgneg.text.spelling import fold

KINDS: tuple[Kind, ...] = get_args(Kind)
GROUNDED, UNIVERSAL, CONDITIONAL = range(3)
NONE = -1
MAX_PATHS = 200_000_000
"""The most two-step paths that conditional negations may follow."""
_AT_ONCE = 500_000
"""Triples or paths. It bounds the temporary arrays."""


@dataclass(frozen=True)
class Statements:
    kind: Ints
    property: Ints
    condition: Ints
    value: Ints
    held: Sets
    """For each entity, the statements that it adds support to."""
    _known: "_Known"
    _code: "_Code"
    _keys: Ints

    def __len__(self) -> int:
        return len(self.kind)

    def find(self, kind: int, property_: Ints, condition: Ints | int, value: Ints | int) -> Ints:
        """The number of each statement, or -1 if no entity holds it."""
        return arrays.find(self._keys, self._code.keys(kind, property_, condition, value))

    def are_absent(self, entities: Ints, statements: Ints) -> Bools:
        """Whether the facts neither state nor imply each statement of each entity."""
        return ~(self.held.contains(entities, statements) | self._known.hold(entities, statements))

    @classmethod
    def of(cls, facts: Facts, kinds: Collection[Kind]) -> "Statements":
        code = _Code(len(facts.properties), len(facts.nodes))
        claims = list(_claims(facts.counted, facts.stated, facts, kinds, code))
        # An asserted negation may be of a statement that nobody holds.
        asserted = facts.asserted.property[: None if "universal" in kinds else 0]
        found = [code.keys(UNIVERSAL, asserted, NONE, NONE), *(keys for _, keys in claims)]
        keys = arrays.distinct(np.concatenate(list(map(arrays.distinct, found))))
        del found
        held = _held(claims, keys, len(facts.nodes))
        known = _Known.of(facts, _beyond_held(facts, kinds), keys, code)
        return cls(*code.parts(keys), held, known, code, keys)


def are_true(facts: Facts, kind: Ints, condition: Ints, asked: Triples) -> Bools:
    """Whether the facts state or imply each statement, even one that was never a candidate."""
    code = _Code(len(facts.properties), len(facts.nodes))
    keys, statements = arrays.number(code.keys(kind, asked.property, condition, asked.value))
    is_asked = np.isin(facts.representative, facts.representative[asked.entity])
    is_asked_for = np.isin(np.arange(code.properties), asked.property)
    true = NO_TRIPLES
    for triples in (facts.stated, facts.implied, facts.inherited):
        true += triples[is_asked[triples.entity] & is_asked_for[triples.property]]
    return _Known.of(facts, true, keys, code).hold(asked.entity, statements)


@dataclass(frozen=True)
class _Code:
    """Packs a statement into one integer that sorts in the order of ties."""

    properties: int
    nodes: int

    def keys(
        self, kind: int | Ints, property_: Ints, condition: int | Ints, value: int | Ints
    ) -> Ints:
        path = (kind * self.properties + property_) * (self.properties + 1) + condition + 1
        return np.asarray(path * (self.nodes + 1) + value + 1)

    def parts(self, keys: Ints) -> tuple[Ints, Ints, Ints, Ints]:
        rest, value = np.divmod(keys, self.nodes + 1)
        rest, condition = np.divmod(rest, self.properties + 1)
        kind, property_ = np.divmod(rest, self.properties)
        return kind, property_, condition - 1, value - 1


@dataclass(frozen=True)
class _Known:
    """Which of some statements are true of which entities.

    Statements that mean the same share a `meaning`. Meanings are numbered in the order of the
    hierarchy, so a set of values gives a few ranges of them, however large it is.
    """

    _representative: Ints
    _meaning: Ints
    _true: Ranges
    """Of `representative * len(meaning) + meaning`."""
    _parts: tuple[Ints, Ints, Ints]
    _measures: Measures | None

    @classmethod
    def of(cls, facts: Facts, true: Triples, keys: Ints, code: _Code) -> "_Known":
        """`true` has the triples to start from. Their values are nodes or sets."""
        kind, property_, condition, value = code.parts(keys)
        kinds = [KINDS[each] for each in arrays.distinct(kind)]
        hierarchy, representative = facts.hierarchy, facts.representative
        place = np.where(value == NONE, NONE, hierarchy.place[value])
        meanings, meaning = arrays.number(code.keys(kind, property_, condition, place))

        found = [Ranges(keys[:0], keys[:0])]
        for entity, any_value, values in _true_claims(true, facts, kinds, code):
            # Many entities share a statement, so its ranges are looked up once.
            pairs, pair = arrays.number(any_value // (code.nodes + 1) * len(hierarchy) + values)
            path, values = np.divmod(pairs, len(hierarchy))
            owner, *places = hierarchy.ranges(values)
            first = path[owner] * (code.nodes + 1)
            is_universal = code.parts(first)[0] == UNIVERSAL
            starts = np.searchsorted(meanings, first + np.where(is_universal, 0, places[0] + 1))
            stops = np.searchsorted(meanings, first + np.where(is_universal, 1, places[1] + 1))
            kept = np.flatnonzero(starts < stops)
            at, index = Sets.of(owner[kept], kept, len(pairs), len(owner)).expand(pair)
            row = representative[entity[at]] * len(keys)
            found.append(Ranges.of(row + starts[index], row + stops[index]))
        ranges = Ranges.of(*np.hstack([(each.starts, each.stops) for each in found]))
        parts = (property_, condition, value)
        return cls(representative, meaning, ranges, parts, _measures(facts, kinds, code))

    def hold(self, entities: Ints, statements: Ints) -> Bools:
        if not len(self._true.starts) and not self._measures:
            return np.zeros(len(entities), dtype=bool)
        entities = self._representative[entities]
        hold = self._true.contains(entities * len(self._meaning) + self._meaning[statements])
        if self._measures:
            hold |= self._measures.may_hold(entities, *(part[statements] for part in self._parts))
        return hold


def _claims(
    triples: Triples, about_values: Triples, facts: Facts, kinds: Collection[Kind], code: _Code
) -> Iterator[tuple[Ints, Ints]]:
    """In parts, each entity beside the key of each statement that the triples state of it."""
    named = facts.nodes.is_named
    for own in _in_parts(triples):
        own = own[facts.is_entity[own.entity]]
        if "grounded" in kinds:
            some = own if named.all() else own[named[own.value]]
            yield some.entity, code.keys(GROUNDED, some.property, NONE, some.value)
        if "universal" in kinds:
            yield own.entity, code.keys(UNIVERSAL, own.property, NONE, NONE)
    if "conditional" in kinds:
        own = triples[facts.is_entity[triples.entity]]
        first, second = paths(own, about_values[named[about_values.value]], facts)
        yield first.entity, code.keys(CONDITIONAL, first.property, second.property, second.value)


def _in_parts(triples: Triples) -> Iterator[Triples]:
    return (triples[start : start + _AT_ONCE] for start in range(0, len(triples), _AT_ONCE))


def _held(claims: list[tuple[Ints, Ints]], keys: Ints, nodes: int) -> Sets:
    """`Sets.of`, in place: the claims are the largest arrays of a run. It empties their list."""
    pairs, done = np.empty(sum(len(entities) for entities, _ in claims), dtype=np.int64), 0
    while claims:
        entities, claimed = claims.pop()
        pairs[done : done + len(entities)] = entities * len(keys) + np.searchsorted(keys, claimed)
        done += len(entities)
    pairs.sort()
    if not (is_first := arrays.firsts(pairs)).all():
        pairs = pairs[is_first]
    starts = np.searchsorted(pairs, np.arange(nodes + 1) * len(keys))
    return Sets(starts, np.remainder(pairs, max(len(keys), 1), out=pairs), len(keys))


def _beyond_held(facts: Facts, kinds: Collection[Kind]) -> Triples:
    """The true triples, less the stated ones that mean only the statement that they support."""
    stated, place = facts.stated, facts.hierarchy.place
    has_equal = np.bincount(place)[place] > 1
    further = facts.implied + facts.inherited
    if facts.counted is not stated or "conditional" in kinds:
        return stated + further
    if has_equal.any():
        further += stated[has_equal[stated.entity] | has_equal[stated.value]]
    if facts.value_keys is not None:
        is_dated = facts.nodes.table["name"].str.contains(literals.DATED).to_numpy()
        further += stated[is_dated[stated.value]]
    return further


def _true_claims(
    true: Triples, facts: Facts, kinds: Collection[Kind], code: _Code
) -> Iterator[tuple[Ints, Ints, Ints]]:
    """In parts: an entity, the key of a statement but for its value, and a value or set for it."""
    for own in _in_parts(_with_periods(true, facts)):
        if "grounded" in kinds:
            yield own.entity, code.keys(GROUNDED, own.property, NONE, NONE), own.value
        if "universal" in kinds:
            yield own.entity, code.keys(UNIVERSAL, own.property, NONE, NONE), 0 * own.value
    if "conditional" in kinds:
        second = _with_periods(facts.stated + facts.implied + facts.inherited, facts)
        subject = facts.hierarchy.place[second.entity]
        by_subject = arrays.order(subject)
        described = np.append(described_as(facts), np.arange(code.nodes, len(facts.hierarchy)))
        middle = np.append(true.value, described[true.value][described[true.value] != true.value])
        true += true[described[true.value] != true.value]
        owner, *places = facts.hierarchy.ranges(middle)
        starts, stops = (np.searchsorted(subject[by_subject], each) for each in places)
        _require_few_paths(int((stops - starts).sum()))
        for batch in arrays.batches(stops - starts, _AT_ONCE):
            at, index = arrays.spans(starts[batch], stops[batch] - starts[batch])
            first, then = true[owner[batch][at]], second[by_subject[index]]
            keys = code.keys(CONDITIONAL, first.property, then.property, NONE)
            yield first.entity, keys, then.value


def _with_periods(triples: Triples, facts: Facts) -> Triples:
    """Whoever was born on a day was born in its month and in its year."""
    if facts.value_keys is None:
        return triples
    date, period = literals.periods(facts.nodes.table["name"], facts.value_keys).to_numpy().T
    at, periods = Sets.of(date, period, len(facts.hierarchy), len(facts.nodes)).expand(
        triples.value
    )
    return triples + replace(triples[at], value=periods)


def _measures(facts: Facts, kinds: Collection[Kind], code: _Code) -> Measures | None:
    if not Measures.may_be_in(facts):
        return None
    true = facts.stated + facts.implied
    last = true[facts.nodes.is_literal[true.value]]
    everyone = replace(facts, entities=np.arange(len(facts.nodes)))
    first = true if "conditional" in kinds else last
    none = (last.entity[:0],) * 2
    claims = zip(none, *_claims(first, last, everyone, kinds, code), strict=True)
    entities, keys = map(np.concatenate, claims)
    return Measures.of(facts, facts.representative[entities], *code.parts(keys)[1:])


def paths(first: Triples, second: Triples, facts: Facts) -> tuple[Triples, Triples]:
    """The two steps of each path that goes on from a value of `first` by one of `second`."""
    by_entity = Sets.of(second.entity, np.arange(len(second)), len(facts.nodes), len(second))
    middle = described_as(facts)[first.value]
    _require_few_paths(int(by_entity.sizes[middle].sum()))
    owners, onward = by_entity.expand(middle)
    return first[owners], second[onward]


def _require_few_paths(count: int) -> None:
    if count > MAX_PATHS:
        raise UsageError(
            f"Conditional negations would follow {count:,} paths; the limit is {MAX_PATHS:,}. "
            "Narrow the entities with --class, or the facts with --candidates-query."
        )


def described_as(facts: Facts) -> Ints:
    """The node whose facts describe each node: for the value `mit`, the entity `MIT`."""
    has_facts = np.bincount(facts.stated.entity, minlength=len(facts.nodes)) > 0
    own = pl.col("number")
    namesake = pl.when("has_facts", IS_MADE_FROM_NAME).then(own).min().over(fold(pl.col("name")))
    table = facts.nodes.table.with_row_index("number").with_columns(has_facts=has_facts)
    chosen = pl.when(~pl.col("has_facts"), IS_MADE_FROM_NAME).then(namesake).fill_null(own)
    return table.select(chosen.cast(pl.Int64)).to_series().to_numpy()
