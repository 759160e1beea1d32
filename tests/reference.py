"""The method by brute force, over plain sets. It shares no code with kgneg."""

import math
import random
from collections import Counter, defaultdict
from fractions import Fraction

import polars as pl

KINDS = ["grounded", "universal", "conditional"]


def frame(facts):
    """A table from {entity: {(property, value)}}."""
    columns = sorted({column for held in facts.values() for column, _ in held})
    cells = {
        column: [",".join(sorted(v for p, v in held if p == column)) for held in facts.values()]
        for column in columns
    }
    return pl.DataFrame({"name": list(facts), **cells})


def random_facts(seed, rows, values=12, most=4, columns="abc"):
    """Skewed, overlapping values. Those of the first column are also entities."""
    rng = random.Random(seed)
    weights = [1 / rank for rank in range(1, values + 1)]
    facts = {}
    for row in range(rows):
        facts[f"e{row}"] = {
            (column, f"{'e' if column == 'a' else column}{value}")
            for column in columns
            for value in rng.choices(range(values), weights, k=rng.randint(0, most))
        } or {(columns[-1], "lone")}
    facts["e0"] |= {(column, "first") for column in columns}
    return facts


def statements(facts, kinds):
    """Each entity's (kind, property, condition, value) tuples, which sort in the order of ties."""
    return {
        entity: {
            statement
            for p, o in held
            for statement in (
                (0, p, "", o),
                (1, p, "", ""),
                *((2, p, q, v) for q, v in facts.get(o, ())),
            )
            if KINDS[statement[0]] in kinds
        }
        for entity, held in facts.items()
    }


def values(facts, entity, column):
    return {value for p, value in facts[entity] if p == column}


def or_everyone(facts, group):
    return group if len(group) >= 3 else list(facts)


def sharing(facts, entity, columns):
    own = [values(facts, entity, column) for column in columns]
    group = [
        other
        for other in facts
        if all(mine & values(facts, other, c) for c, mine in zip(columns, own, strict=True))
    ]
    return [or_everyone(facts, group)]


def each_group(facts, entity, columns):
    own = sorted(pair for pair in facts[entity] if pair[0] in columns)
    groups = [[other for other in facts if pair in facts[other]] for pair in own]
    return [group for group in groups if len(group) >= 3] or [list(facts)]


def cosines(facts, entity):
    holders = Counter(pair for held in facts.values() for pair in held)

    def weight(pairs):
        return sum(math.log(len(facts) / holders[pair]) ** 2 + 2**-16 for pair in pairs)

    return {
        other: weight(held & facts[entity]) / math.sqrt(weight(held) * weight(facts[entity]))
        for other, held in facts.items()
        if other != entity and held & facts[entity]
    }


def in_order(facts, column):
    """(position, entity), for the entities that have a number in the column."""
    return sorted((min(map(int, own)), e) for e in facts if (own := values(facts, e, column)))


def nearest(facts, entity, column, count):
    line = in_order(facts, column)
    for at, (position, name) in enumerate(line):
        if name == entity:
            by_distance = sorted(
                range(len(line)), key=lambda i: (abs(line[i][0] - position), abs(i - at), i)
            )
            return [or_everyone(facts, [line[i][1] for i in by_distance[: count + 1]])]
    return [list(facts)]


def top(held, entity, groups, k, score=lambda support, peers: Fraction(support, peers)):
    """The k best (statement, support, peers). Each statement takes its first best group."""
    best = {}
    for group in groups:
        counts = Counter(statement for peer in group for statement in held[peer] - held[entity])
        for statement, support in counts.items():
            if statement not in best or score(support, len(group)) > score(*best[statement]):
                best[statement] = support, len(group)
    ranked = sorted(best, key=lambda statement: (-score(*best[statement]), statement))
    return [(statement, *best[statement]) for statement in ranked[:k]]


def by_entity(negations):
    """kgneg's result in the form of `top`."""
    found = defaultdict(list)
    for n in negations:
        statement = (KINDS.index(n.kind), n.property, n.condition or "", n.value or "")
        found[n.entity].append((statement, n.support, n.peers))
        assert n.rank == len(found[n.entity])
        assert n.frequency == n.support / n.peers
    return found
