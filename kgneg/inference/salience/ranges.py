"""Numbers and dates as ranges: "is not under 120 min" says more than "is not 117 min".

1. A value is exact if it is a number or a date, and not the id of another entity.
2. A property whose entities have one such value each is cut at its quartiles, rounded.
3. "Under the first", "under the median", "the median or more" and "the third or more" become
   statements. An entity lacks one only if its value is well outside, under every reading.
"""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from kgneg.graph import arrays, wikibase
from kgneg.graph.arrays import Bools, Floats, Ints, Sets
from kgneg.graph.facts import Facts, Triples
from kgneg.graph.iris import string_literal
from kgneg.graph.namespaces import term
from kgneg.inference.confidence.profiles import Profiles
from kgneg.inference.statements import GROUNDED, NONE, Statements
from kgneg.text import dates, numbers
from kgneg.text.spelling import fold

DATATYPE = f"^^{term('neg:range')}"
"""Ends the literal that is a range's term."""
_MOSTLY = 0.9
_FEWEST_VALUES, _FEWEST_HOLDERS = 8, 20
_LONGEST_DATE = 36
_CODE = r"(?i:code|zip|phone|isbn|(?:^|[^a-z])(?:idd?|no|nr|index|key)(?:$|[^a-z]))|[a-z]I[Dd]$"
"""In a property's name, a sign that its numbers have no order."""
_PERIOD = (
    rf"(?i:[0-9]{{1,2}}[- ]{dates.MONTH})|"
    + r"[0-9]{4}[-/][0-9]{1,4}|[0-9]{1,2}(?::[0-9]{2}){1,2}(?:\.[0-9]+)? ?(?:[ap]m)?"
)
_YEAR = r"(?:^|[^-0-9]|[0-9a-z]-)([12][0-9]{3})(?:$|[^0-9])"
_WORDS = {False: ("under {}", "{} or more"), True: ("before {}", "{} or later")}
"""For numbers, and for dates."""


class Range(NamedTuple):
    property: int
    low: float
    high: float
    """It holds `low`, and not `high`."""
    name: str


def exact_values(facts: Facts, profiles: Profiles) -> Bools:
    """For each of the profiles' statements, whether its value is a number or a date."""
    values, place = arrays.number(profiles.value)
    name = pl.col("name")
    is_date = name.str.contains(dates.PATTERN) & (name.str.len_chars() <= _LONGEST_DATE)
    is_typed = name.str.contains(f"^(?:{numbers.PATTERN}|{_PERIOD})$") | is_date
    shown = facts.nodes.shown.gather(values[values < profiles.nodes]).to_frame("name")
    is_exact = np.append(shown.select(is_typed).to_series(), False)[place]

    # A graph may have numbers for ids, and a column of yes and no may have 1 for yes.
    is_link = np.append(profiles.held.sizes > 0, False)[profiles.value]
    links = arrays.sums(profiles.property, profiles.holders * is_link, profiles.properties)
    is_flag = np.bincount(profiles.property, minlength=profiles.properties) == 1
    is_flag &= np.isin(np.arange(profiles.properties), facts.asserted.property)
    return np.asarray(is_exact & ~((2 * links > profiles.uses) | is_flag)[profiles.property])


@dataclass(frozen=True)
class ValueRanges:
    ranges: list[Range]
    held: Sets
    lacked: Sets
    """For each node, the ranges that it is in, and those that it is surely outside."""

    @classmethod
    def of(cls, facts: Facts, profiles: Profiles, is_exact: Bools, wanted: Ints) -> "ValueRanges":
        """The ranges of the `wanted` properties that suit them."""
        exact = arrays.sums(profiles.property, profiles.holders * is_exact, profiles.properties)
        suits = (exact >= _MOSTLY * profiles.uses) & (profiles.filled >= _FEWEST_HOLDERS)
        suits &= profiles.crowded <= (1 - _MOSTLY) * profiles.filled
        # A Wikibase's numbers and dates differ in unit and precision.
        suits &= ~facts.properties.table["term"].str.contains(wikibase.DIRECT).to_numpy()
        suits &= ~facts.properties.shown.str.contains(_CODE).to_numpy()

        ranges, held, lacked = list[Range](), [], []
        for property_ in np.intersect1d(np.flatnonzero(suits), wanted).tolist():
            stated = facts.stated[facts.stated.property == property_]
            stated = stated[facts.is_entity[stated.entity]]
            position, unit = _positions(facts.nodes.shown, stated.value)
            cut, margin = _cut(property_, position, unit)
            for each in cut:
                inside = (each.low <= position) & (position < each.high)
                is_clear = (position < each.low - margin) | (position >= each.high + margin)
                doubtful = stated.entity[~is_clear]
                outside = np.setdiff1d(stated.entity, doubtful)
                held.append((stated.entity[inside], len(ranges)))
                lacked.append((np.setdiff1d(outside, _possibly_inside(facts, each)), len(ranges)))
                ranges.append(each)
        return cls(ranges, _sets(held, profiles.nodes), _sets(lacked, profiles.nodes))

    @classmethod
    def none(cls, nodes: int) -> "ValueRanges":
        return cls([], _sets([], nodes), _sets([], nodes))

    def __len__(self) -> int:
        return len(self.ranges)

    def added_to(self, statements: Statements, dropped: Bools) -> Statements:
        """The ranges come last, with values after the nodes. Nobody now holds the `dropped`."""
        held, count = statements.held, len(statements)
        if not dropped.any() and not len(self):
            return statements
        kept, each = ~dropped[held.items], np.ones(len(self), dtype=np.int64)
        rows = np.append(held.rows[kept], self.held.rows)
        items = np.append(held.items[kept], self.held.items + count)
        return replace(
            statements,
            kind=np.append(statements.kind, GROUNDED * each),
            property=np.append(
                statements.property, each * [r.property for r in self.ranges]
            ).astype(np.int64),
            condition=np.append(statements.condition, NONE * each),
            value=np.append(statements.value, len(held) + np.arange(len(self))),
            held=Sets.of(rows, items, len(held), count + len(self)),
        )

    def terms(self) -> pl.DataFrame:
        """Rows to follow the table of nodes."""
        names = pl.DataFrame({"name": [each.name for each in self.ranges]}, {"name": pl.String})
        return names.with_columns(term=string_literal(pl.col("name")) + DATATYPE)


def may_be_inside(facts: Facts, entities: Ints, property_: int, name: str) -> Bools:
    """Whether each entity has a value that is, or may be, in the range of that name."""
    bound = float(re.sub("[^-.0-9]", "", re.findall(r"-?\D?[0-9][0-9,.]*", name)[0]))
    low, high = (-np.inf, bound) if name.startswith(("under", "before")) else (bound, np.inf)
    stated = facts.stated[facts.stated.property == property_]
    position, _ = _positions(facts.nodes.shown, stated.value)
    inside = stated.entity[~((position < low) | (position >= high))]
    return np.isin(
        entities, np.append(inside, _possibly_inside(facts, Range(property_, low, high, name)))
    )


def _possibly_inside(facts: Facts, range_: Range) -> Ints:
    """The entities with another reading of their cell, or an implied value, in the range."""
    implied: Triples = facts.implied[facts.implied.property == range_.property]
    position, _ = _positions(facts.nodes.shown, implied.value)
    return implied.entity[(range_.low <= position) & (position < range_.high)]


def _positions(names: pl.Series, values: Ints) -> tuple[Floats, str | None]:
    """Each value's number, and their unit. Dates give their years, and the unit None.

    A value in another unit than the commonest has no position.
    """
    distinct, place = arrays.number(values)
    texts, text = (
        names.gather(distinct).to_frame("text").select(fold(pl.col("text"))),
        pl.col("text"),
    )
    is_date = text.str.contains(dates.PATTERN) | text.str.contains(r"^[0-9]{4}(?:-[0-9]{2})?$")
    years = texts.select(
        pl.when(is_date).then(text.str.extract(_YEAR)).cast(pl.Float64)
    ).to_series()
    if len(years) and years.count() >= _MOSTLY * len(years) and years.lt(2100).all():
        return years.fill_null(np.nan).to_numpy()[place], None

    mark = numbers.decimal_mark(texts["text"].gather_every(len(texts) // 500 + 1)) or "."
    read = texts.select(numbers.quickly_read(text, mark)).to_series()
    slow = np.flatnonzero(read.is_null())
    found = (numbers.read(each, mark) for each in texts["text"].gather(slow))
    read = read.scatter(
        slow, pl.Series([None if not n or n.padded else str(n) for n in found], dtype=pl.String)
    )
    amounts, units = read.str.extract_groups(r"^(-?[0-9.]+)(.*)$").struct.unnest()
    unit = min(units.drop_nulls().mode(), default="")
    return np.where(units.eq_missing(unit), amounts.cast(pl.Float64), np.nan)[place], unit


def _cut(property_: int, positions: Floats, unit: str | None) -> tuple[list[Range], float]:
    """The ranges, and how far outside one a value must be to be worth a mention."""
    known = positions[np.isfinite(positions)]
    if len(np.unique(known)) < _FEWEST_VALUES:
        return [], 0
    quartiles = np.quantile(known, [0.25, 0.5, 0.75], method="higher")
    # The step is 1, 5, 10, 50... and at most half the distance between the outer quartiles.
    spread = max((quartiles[2] - quartiles[0]) / 2, 1 if unit is None else 0) or known.std()
    step = 10 ** np.floor(np.log10(spread))
    step *= 5 if 5 * step <= spread else 1
    first, median, third = (float(f"{round(each / step) * step:.12g}") for each in quartiles)
    under, over = _WORDS[unit is None]
    ranges = [
        Range(property_, -np.inf, b, under.format(_written(b, unit)))
        for b in sorted({first, median})
    ]
    ranges += [
        Range(property_, b, np.inf, over.format(_written(b, unit))) for b in sorted({median, third})
    ]
    return ranges, spread / 2


def _written(bound: float, unit: str | None) -> str:
    """
    >>> _written(1500.0, "$"), _written(0.5, "kg"), _written(1950.0, None)
    ('$1,500', '0.5 kg', '1950')
    """
    if unit is None:
        return f"{bound:.0f}"
    digits = f"{bound:,.12f}".rstrip("0").rstrip(".")
    return (
        f"{digits} {unit}"
        if unit[:1].isalpha()
        else digits + unit
        if unit[:1] in "%°"
        else unit + digits
    )


def _sets(entities_of_ranges: list[tuple[Ints, int]], nodes: int) -> Sets:
    rows = np.concatenate([np.arange(0), *(entities for entities, _ in entities_of_ranges)])
    counts = [len(entities) for entities, _ in entities_of_ranges]
    return Sets.of(
        rows, np.repeat(np.arange(len(counts)), np.array(counts, dtype=int)), nodes, len(counts)
    )
