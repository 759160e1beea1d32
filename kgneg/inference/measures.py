"""Which dates and quantities of a Wikibase may be one that an entity has.

A `wdt:` literal lacks its precision and its unit: the year 1999 is written as 1 January 1999, and
two hours as 2. The readers record those apart, for each literal of each property.

1. A date stands for a span: its day, or its month or year if it is the first day of that, or its
   decade or century where a source says so. Two dates may be equal if their spans overlap.
2. Two quantities differ only if each is known to be in one and the same unit.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kgneg.graph import arrays, wikibase
from kgneg.graph.arrays import Bools, Floats, Ints, Sets
from kgneg.graph.facts import Facts
from kgneg.graph.namespaces import NAMESPACES

_DATE = r"^(?<year>-?[0-9]{4,16})(?:-(?<month>[0-9]{2})(?:-(?<day>[0-9]{2})(?:T.*)?)?)?$"
_NUMBER = rf"\^\^<{NAMESPACES['xsd']}(?:decimal|integer|double)>$"
_DAYS, _UNKNOWN_UNIT = 0, -1


@dataclass(frozen=True)
class _Spans:
    """A unit and a span for each distinct property and value, in order of `key`."""

    key: Ints
    unit: Ints
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Measures:
    """The statements with a date or a quantity that are true of each entity."""

    _spans: _Spans
    _nodes: int
    _of_entity: Sets
    """Places in the three arrays below."""
    _property: Ints
    _condition: Ints
    _span: Ints

    @staticmethod
    def may_be_in(facts: Facts) -> bool:
        is_wikibase = facts.properties.table["term"].str.contains(wikibase.DIRECT).any()
        return is_wikibase and bool(facts.nodes.is_literal.any())

    @classmethod
    def of(
        cls, facts: Facts, entities: Ints, property_: Ints, condition: Ints, value: Ints
    ) -> "Measures":
        """From the true statements. `condition` and `value` are -1 where one has none."""
        spans, nodes = _spans_in(facts), len(facts.nodes)
        span = arrays.find(spans.key, _keys(property_, condition, value, nodes))
        kept = np.flatnonzero(span >= 0)
        of_entity = Sets.of(entities[kept], np.arange(len(kept)), nodes, len(kept))
        return cls(spans, nodes, of_entity, property_[kept], condition[kept], span[kept])

    def may_hold(self, entities: Ints, property_: Ints, condition: Ints, value: Ints) -> Bools:
        """Whether each entity has a value that may equal the statement's."""
        spans = self._spans
        span = arrays.find(spans.key, _keys(property_, condition, value, self._nodes))
        measured = np.flatnonzero(span >= 0)
        places, held = self._of_entity.expand(entities[measured])
        asked = measured[places]
        one, other = span[asked], self._span[held]
        may_equal = (spans.unit[one] != spans.unit[other]) | (spans.unit[one] == _UNKNOWN_UNIT)
        may_equal |= (spans.low[one] <= spans.high[other]) & (spans.low[other] <= spans.high[one])
        may_equal &= self._property[held] == property_[asked]
        may_equal &= self._condition[held] == condition[asked]
        return np.bincount(asked[may_equal], minlength=len(entities)) > 0


def _keys(property_: Ints, condition: Ints, value: Ints, nodes: int) -> Ints:
    takes_value = np.where(condition < 0, property_, condition)
    return np.where(value < 0, -1, takes_value * nodes + value)


def _spans_in(facts: Facts) -> _Spans:
    nodes, properties = facts.nodes.table, facts.properties.table["term"]
    is_number = pl.col("term").str.contains(_NUMBER)
    is_measure = nodes.select(is_number | pl.col("name").str.contains(_DATE)).to_series().to_numpy()
    true = facts.stated + facts.implied
    is_direct = properties.str.contains(wikibase.DIRECT).to_numpy()
    true = true[is_measure[true.value] & is_direct[true.property]]
    keys = arrays.distinct(true.property * len(nodes) + true.value)

    values = nodes["term", "name"][keys % len(nodes)].with_columns(
        property=properties.gather(keys // len(nodes)), text=_comparable(pl.col("name"))
    )
    values = values.join(
        _recorded(facts), on=["property", "text"], how="left", maintain_order="left"
    )
    amount, (first, last) = pl.col("name").cast(pl.Float64, strict=False), _days()
    spans = values.select(
        unit=pl.when(is_number).then(pl.col("unit").fill_null(_UNKNOWN_UNIT)).otherwise(_DAYS),
        low=pl.when(is_number).then(amount).otherwise(first),
        high=pl.when(is_number).then(amount).otherwise(last),
    )
    return _Spans(keys, *(column.to_numpy() for column in spans))


def _recorded(facts: Facts) -> pl.DataFrame:
    """For a `property` and a value's `text`: its only `unit`, and its coarsest `precision`."""
    none = pl.DataFrame(schema={"entity": pl.String, "value": pl.String})
    recorded = none if facts.measures is None else facts.measures.cast(pl.String)
    datatype = pl.col("value").str.extract(r"\^\^<(.*)>$")
    recorded = recorded.select(
        property="entity",
        text=_comparable(pl.col("value").str.extract('^"([^"]*)"')),
        unit=datatype.rank("dense").cast(pl.Int64),
        precision=datatype.str.strip_prefix(wikibase.PRECISION).cast(pl.Int64, strict=False),
    )
    unit = pl.col("unit")
    return recorded.group_by("property", "text").agg(
        pl.when(unit.n_unique() == 1).then(unit.first()), pl.col("precision").min()
    )


def _comparable(text: pl.Expr) -> pl.Expr:
    """Oxigraph writes +120.0 as 120."""
    return pl.coalesce(text.cast(pl.Float64, strict=False).cast(pl.String), text)


def _days() -> tuple[pl.Expr, pl.Expr]:
    """The first and the last day that a date may stand for, as numbers of the form YYYYMMDD."""
    parts = pl.col("name").str.extract_groups(_DATE)
    year, month, day = (
        parts.struct[name].cast(pl.Float64).fill_null(1) for name in ("year", "month", "day")
    )
    is_month, is_year = day <= 1, (day <= 1) & (month <= 1)
    low = pl.when(is_year).then(0).otherwise(100 * month + pl.when(is_month).then(0).otherwise(day))
    high = pl.when(is_year).then(1299).otherwise(low + pl.when(is_month).then(99).otherwise(0))

    # Editors write 1900 for both the 19th century and the 1900s. Before year 1, they count down.
    years = 10.0 ** (wikibase.YEAR_PRECISION - pl.col("precision"))
    start = ((year.abs() - (years > 10)) / years).floor() * years
    end = (year.abs() / years).floor() * years + years - (years == 10)
    first_year = pl.when(year < 0).then(-end).otherwise(start)
    last_year = pl.when(year < 0).then(1 - start).otherwise(end)
    return (
        pl.coalesce(10_000 * first_year, 10_000 * year + low),
        pl.coalesce(10_000 * last_year + 1299, 10_000 * year + high),
    )
