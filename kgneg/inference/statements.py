"""The statements that can be negated, numbered, with who holds each.

    grounded     (p, o)      e has o for p
    universal    (p)         e has some value for p
    conditional  (p, q, v)   e has a value for p that itself has v for q

Statements are numbered by kind, then by the names of property, condition and value. Equal
frequencies rank in this order.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import get_args

import numpy as np
import polars as pl

from kgneg.errors import UsageError
from kgneg.graph import arrays
from kgneg.graph.arrays import Bools, Ints, Sets
from kgneg.graph.facts import Facts, Triples
from kgneg.graph.terms import IS_MADE_FROM_NAME
from kgneg.options import Kind
from kgneg.text.spelling import fold

KINDS: tuple[Kind, ...] = get_args(Kind)
GROUNDED, UNIVERSAL, CONDITIONAL = range(3)
NONE = -1
MAX_PATHS = 200_000_000
"""The most two-step paths that conditional negations may follow."""


@dataclass(frozen=True)
class Statements:
    kind: Ints
    property: Ints
    condition: Ints
    value: Ints
    held: Sets
    """For each entity, the statements that it adds support to."""
    meaning: Ints
    """Statements that read the same, such as "Paris"@en and "paris", share a number."""
    known: Sets
    """For each entity, the meanings that are or may be true of it."""
    _code: "_Code"
    _keys: Ints

    def __len__(self) -> int:
        return len(self.kind)

    def find(self, kind: int, property_: Ints, condition: Ints | int, value: Ints | int) -> Ints:
        """The number of each statement, or -1 if no entity holds it."""
        return arrays.find(self._keys, self._code.keys(kind, property_, condition, value))

    def are_absent(self, entities: Ints, statements: Ints) -> Bools:
        return ~self.known.contains(entities, self.meaning[statements])

    @classmethod
    def of(cls, facts: Facts, kinds: Collection[Kind]) -> "Statements":
        code = _Code(len(facts.properties), len(facts.nodes))
        same_text = _first_with_same_text(facts)
        true = facts.stated + facts.implied

        entities, keys = _claims(facts.counted, facts.stated, facts, kinds, code)
        if "universal" in kinds and len(facts.asserted):  # statements that perhaps nobody holds
            keys = np.append(keys, code.keys(UNIVERSAL, facts.asserted.property, NONE, NONE))
        statement_keys, statements = arrays.number(keys)
        statements = statements[: len(entities)]
        held = Sets.of(entities, statements, len(facts.nodes), len(statement_keys))
        kind, property_, condition, value = code.parts(statement_keys)

        meaning, known = np.arange(len(statement_keys)), held
        if true is not facts.counted or same_text is not None:
            meanings, meaning = arrays.number(code.plain(statement_keys, same_text))
            entities, keys = _claims(true, true, facts, kinds, code)
            found = arrays.find(meanings, code.plain(keys, same_text))
            known = Sets.of(entities[found >= 0], found[found >= 0], len(held), len(meanings))
        return cls(kind, property_, condition, value, held, meaning, known, code, statement_keys)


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

    def plain(self, keys: Ints, same_text: Ints | None) -> Ints:
        """The keys, with each value replaced by the first that reads the same."""
        if same_text is None:
            return keys
        kind, property_, condition, value = self.parts(keys)
        return self.keys(kind, property_, condition, np.append(same_text, NONE)[value])


def are_true(facts: Facts, kind: Ints, condition: Ints, asked: Triples) -> Bools:
    """Whether the facts state or imply each statement, even one that was never a candidate."""
    code, same_text = _Code(len(facts.properties), len(facts.nodes)), _first_with_same_text(facts)
    true, kinds = facts.stated + facts.implied, [KINDS[each] for each in np.unique(kind)]
    if not kinds:
        return np.zeros(0, dtype=bool)
    first_steps = true[np.isin(true.property, asked.property) & np.isin(true.entity, asked.entity)]
    entities, keys = _claims(first_steps, true, facts, kinds, code)
    wanted = code.plain(code.keys(kind, asked.property, condition, asked.value), same_text)
    known = Triples(entities, 0 * entities, code.plain(keys, same_text))
    return Triples(asked.entity, 0 * asked.entity, wanted).among(known)


def _claims(
    triples: Triples, about_values: Triples, facts: Facts, kinds: Collection[Kind], code: _Code
) -> tuple[Ints, Ints]:
    """Each entity beside the key of each statement that the triples make true of it."""
    named = facts.nodes.is_named
    own = triples[facts.is_entity[triples.entity]]
    claims = []
    if "grounded" in kinds:
        some = own[named[own.value]]
        claims.append((some.entity, code.keys(GROUNDED, some.property, NONE, some.value)))
    if "universal" in kinds:
        claims.append((own.entity, code.keys(UNIVERSAL, own.property, NONE, NONE)))
    if "conditional" in kinds:
        first, second = paths(own, about_values[named[about_values.value]], facts)
        keys = code.keys(CONDITIONAL, first.property, second.property, second.value)
        claims.append((first.entity, keys))
    entities, keys = map(np.concatenate, zip(*claims, strict=True))
    return entities, keys


def paths(first: Triples, second: Triples, facts: Facts) -> tuple[Triples, Triples]:
    """The two steps of each path that goes on from a value of `first` by one of `second`."""
    by_entity = Sets.of(second.entity, np.arange(len(second)), len(facts.nodes), len(second))
    middle = described_as(facts)[first.value]
    if (count := int(by_entity.sizes[middle].sum())) > MAX_PATHS:
        raise UsageError(
            f"Conditional negations would follow {count:,} paths; the limit is {MAX_PATHS:,}. "
            "Narrow the entities with --class, or the facts with --candidates-query."
        )
    owners, onward = by_entity.expand(middle)
    return first[owners], second[onward]


def described_as(facts: Facts) -> Ints:
    """The node whose facts describe each node: for the value `mit`, the entity `MIT`."""
    has_facts = np.bincount(facts.stated.entity, minlength=len(facts.nodes)) > 0
    own = pl.col("number")
    namesake = pl.when("has_facts", IS_MADE_FROM_NAME).then(own).min().over(fold(pl.col("name")))
    table = facts.nodes.table.with_row_index("number").with_columns(has_facts=has_facts)
    chosen = pl.when(~pl.col("has_facts"), IS_MADE_FROM_NAME).then(namesake).fill_null(own)
    return table.select(chosen.cast(pl.Int64)).to_series().to_numpy()


def _first_with_same_text(facts: Facts) -> Ints | None:
    """RDF tells "Paris"@en from "paris", but a negation of one would read as denying the other."""
    if not facts.nodes.is_literal.any():
        return None
    first = pl.col("number").min().over(fold(pl.col("name"))).cast(pl.Int64)
    return facts.nodes.table.with_row_index("number").select(first).to_series().to_numpy()
