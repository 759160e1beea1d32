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
from kgneg.graph.hierarchy import Intervals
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
    _known: list["_Known"]
    _code: "_Code"
    _keys: Ints

    def __len__(self) -> int:
        return len(self.kind)

    def find(self, kind: int, property_: Ints, condition: Ints | int, value: Ints | int) -> Ints:
        """The number of each statement, or -1 if no entity holds it."""
        return arrays.find(self._keys, self._code.keys(kind, property_, condition, value))

    def are_absent(self, entities: Ints, statements: Ints) -> Bools:
        """Whether the facts neither state nor imply each statement of each entity."""
        present = self.held.contains(entities, statements)
        for known in self._known:
            present |= known.hold(entities, statements)
        return ~present

    @classmethod
    def of(cls, facts: Facts, kinds: Collection[Kind]) -> "Statements":
        code = _Code(len(facts.properties), len(facts.nodes))
        # An asserted negation may be of a statement that nobody holds.
        asserted = facts.asserted.property if "universal" in kinds else np.arange(0)
        claims = _claims(facts.counted, facts.stated, facts, kinds, code)
        keys, held = _numbered(claims, code.keys(UNIVERSAL, asserted, NONE, NONE), code.nodes)
        known = _Known.of(facts, facts.entities, _beyond_held(facts, kinds), keys, code)
        return cls(
            *code.parts(keys), held, [known, *_followed_links(facts, keys, code)], code, keys
        )


def are_true(facts: Facts, kind: Ints, condition: Ints, asked: Triples) -> Bools:
    """Whether the facts state or imply each statement, even one that was never a candidate."""
    code = _Code(len(facts.properties), len(facts.nodes))
    keys, statements = arrays.number(code.keys(kind, asked.property, condition, asked.value))
    is_asked = np.bincount(asked.property + 1, minlength=code.properties + 1)[1:] > 0
    true = NO_TRIPLES
    for triples in (facts.stated, facts.implied, facts.inherited):
        true += triples[is_asked[triples.property]]
    return _Known.of(facts, asked.entity, true, keys, code).hold(asked.entity, statements)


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
    _true: Intervals
    """Of `representative * (len(meaning) + 1) + meaning`."""
    _statements: tuple[Ints, Ints, Ints]
    """The property, condition and value of each."""
    _measures: Measures | None

    @classmethod
    def of(cls, facts: Facts, entities: Ints, true: Triples, keys: Ints, code: _Code) -> "_Known":
        """What the `true` triples, whose values are nodes or sets, say of these entities."""
        kind, property_, condition, value = code.parts(keys)
        kinds = [KINDS[each] for each in arrays.distinct(kind)]
        hierarchy, representative = facts.hierarchy, facts.representative
        place = np.where(value == NONE, NONE, hierarchy.place[value])
        meanings, meaning = arrays.number(code.keys(kind, property_, condition, place))
        matters = np.isin(representative, representative[entities], kind="table")
        true, width = _with_periods(true[matters[true.entity]], facts), len(keys) + 1

        # Many entities share a property and a value, so what that means is worked out once.
        pairs, pair = arrays.number(true.property * len(hierarchy) + true.value)
        steps, parts = Triples(np.arange(len(pairs)), *np.divmod(pairs, len(hierarchy))), []
        for owner, *ends in _key_ranges(steps, facts, kinds, code):
            starts, stops = (owner * width + np.searchsorted(meanings, each) for each in ends)
            parts.append(Intervals.of(starts[starts < stops], stops[starts < stops]))
        of_pairs = Intervals.union(parts)
        first = np.searchsorted(of_pairs.starts, np.arange(len(pairs) + 1) * width)

        sizes, parts = np.diff(first)[pair], []
        for batch in arrays.batches(sizes, _AT_ONCE):
            at, index = arrays.spans(first[pair[batch]], sizes[batch])
            shift = (representative[true.entity[batch]] - pair[batch])[at] * width
            parts.append(
                Intervals.of(of_pairs.starts[index] + shift, of_pairs.stops[index] + shift)
            )
        measures = _measures(facts, matters, kinds, code)
        statements = (property_, condition, value)
        return cls(representative, meaning, Intervals.union(parts), statements, measures)

    def hold(self, entities: Ints, statements: Ints) -> Bools:
        if not len(self._true.starts) and not self._measures:
            return np.zeros(len(entities), dtype=bool)
        entities = self._representative[entities]
        hold = self._true.contains(entities * (len(self._meaning) + 1) + self._meaning[statements])
        if self._measures:
            parts = (part[statements] for part in self._statements)
            hold |= self._measures.may_hold(entities, *parts)
        return hold


def _claims(
    triples: Triples, about_values: Triples, facts: Facts, kinds: Collection[Kind], code: _Code
) -> Iterator[tuple[Ints, Ints]]:
    """In batches, each entity beside the key of each statement that the triples state of it."""
    named = facts.nodes.is_named
    for start in range(0, len(triples), _AT_ONCE):
        own = triples[start : start + _AT_ONCE]
        own = own if (is_own := facts.is_entity[own.entity]).all() else own[is_own]
        if "grounded" in kinds:
            some = own if named.all() else own[named[own.value]]
            yield some.entity, code.keys(GROUNDED, some.property, NONE, some.value)
        if "universal" in kinds:
            yield own.entity, code.keys(UNIVERSAL, own.property, NONE, NONE)
    if "conditional" in kinds:
        own = triples[facts.is_entity[triples.entity]]
        first, second = paths(own, about_values[named[about_values.value]], facts)
        yield first.entity, code.keys(CONDITIONAL, first.property, second.property, second.value)


def _numbered(claims: Iterator[tuple[Ints, Ints]], further: Ints, nodes: int) -> tuple[Ints, Sets]:
    """The distinct keys, and each entity's. This is `Sets.of` without its copies of all claims."""
    parts = []
    for entities, claimed in claims:
        distinct, numbers = arrays.number(claimed)
        parts.append((entities, distinct, numbers.astype(np.int32)))
    keys = arrays.distinct(np.concatenate([further, *(part[1] for part in parts)]))
    pairs, done = np.empty(sum(len(part[0]) for part in parts), dtype=np.int64), 0
    while parts:
        entities, distinct, local = parts.pop()
        statements = np.searchsorted(keys, distinct)[local]
        pairs[done : done + len(entities)] = entities * len(keys) + statements
        done += len(entities)
    pairs.sort()
    if not (is_first := arrays.firsts(pairs)).all():
        pairs = pairs[is_first]
    starts = np.searchsorted(pairs, np.arange(nodes + 1) * len(keys))
    return keys, Sets(starts, np.remainder(pairs, max(len(keys), 1), out=pairs), len(keys))


def _beyond_held(facts: Facts, kinds: Collection[Kind]) -> Triples:
    """The true triples, less the stated ones that mean only the statement that they support."""
    stated, place = facts.stated, facts.hierarchy.place
    has_equal = means_more = np.bincount(place)[place] > 1
    if facts.value_keys is not None:
        means_more = has_equal | facts.value_keys.str.contains(literals.DATED).to_numpy()
    further = facts.implied + facts.inherited
    if means_more.any():
        further += stated[has_equal[stated.entity] | means_more[stated.value]]
    needs_all = facts.counted is not stated or ("conditional" in kinds and len(further))
    return stated + further if needs_all else further


def _followed_links(facts: Facts, keys: Ints, code: _Code) -> Iterator[_Known]:
    """Blocks a link to a value that the entity already has by way of that link.

    A book on cats is on animals, so "its broader concept is not animals" would only mislead.
    """
    kind, property_, _, value = code.parts(keys)
    if (is_last_step := (kind == GROUNDED) & np.isin(property_, facts.last_steps)).any():
        inferred, first = facts.implied + facts.inherited, property_[is_last_step][0]
        by_any_property = replace(inferred, property=np.full(len(inferred), first))
        keys = code.keys(GROUNDED, first, NONE, np.where(is_last_step, value, NONE))
        yield _Known.of(facts, facts.entities, by_any_property, keys, code)


def _key_ranges(
    steps: Triples, facts: Facts, kinds: Collection[Kind], code: _Code
) -> Iterator[tuple[Ints, Ints, Ints]]:
    """In batches, each triple's entity beside a range of the keys that the triple makes true.

    In these keys, a value is numbered by its place in the hierarchy.
    """

    def of_values(entity: Ints, no_value: Ints, values: Ints) -> tuple[Ints, Ints, Ints]:
        at, starts, stops = facts.hierarchy.ranges(values)
        return entity[at], no_value[at] + 1 + starts, no_value[at] + 1 + stops

    if "grounded" in kinds:
        yield of_values(steps.entity, code.keys(GROUNDED, steps.property, NONE, NONE), steps.value)
    if "universal" in kinds:
        keys = code.keys(UNIVERSAL, steps.property, NONE, NONE)
        yield steps.entity, keys, keys + 1
    if "conditional" in kinds and len(steps):
        second = _with_periods(facts.stated + facts.implied + facts.inherited, facts)
        subject = facts.hierarchy.place[second.entity]
        by_subject = arrays.order(subject)
        described = np.append(described_as(facts), np.arange(code.nodes, len(facts.hierarchy)))
        aliases = replace(steps, value=described[steps.value])
        steps += aliases[aliases.value != steps.value]
        owner, *places = facts.hierarchy.ranges(steps.value)
        starts, stops = (np.searchsorted(subject[by_subject], each) for each in places)
        _require_few_paths(int((stops - starts).sum()))
        for batch in arrays.batches(stops - starts, _AT_ONCE):
            at, index = arrays.spans(starts[batch], stops[batch] - starts[batch])
            first, then = steps[owner[batch][at]], second[by_subject[index]]
            keys = code.keys(CONDITIONAL, first.property, then.property, NONE)
            yield of_values(first.entity, keys, then.value)


def _with_periods(triples: Triples, facts: Facts) -> Triples:
    """Whoever was born on a day was born in its month and in its year."""
    if facts.value_keys is None or not len(triples):
        return triples
    date, period = literals.periods(facts.nodes.table["name"], facts.value_keys).to_numpy().T
    at, periods = Sets.of(date, period, len(facts.hierarchy), len(facts.nodes)).expand(
        triples.value
    )
    return triples + replace(triples[at], value=periods)


def _measures(
    facts: Facts, matters: Bools, kinds: Collection[Kind], code: _Code
) -> Measures | None:
    if not Measures.may_be_in(facts):
        return None
    true = facts.stated + facts.implied
    last = true[facts.nodes.is_literal[true.value]]
    first = true if "conditional" in kinds else last
    claims = _claims(first, last, replace(facts, entities=np.flatnonzero(matters)), kinds, code)
    entities, keys = np.hstack([np.zeros((2, 0), dtype=np.int64), *claims])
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
