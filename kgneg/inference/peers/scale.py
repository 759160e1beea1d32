"""Entities in the order of a number or a date."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from kgneg.errors import UsageError
from kgneg.graph.arrays import Floats, Ints
from kgneg.graph.facts import Memberships
from kgneg.options import ReadOptions
from kgneg.text import dates, numbers, spelling

_SECONDS_A_YEAR = 365.2425 * 86_400


@dataclass(frozen=True)
class Scale:
    name: str
    entities: Ints
    """In order of position, then of name. An entity with several values takes its lowest."""
    positions: Floats
    place: Ints
    """Each node's index in `entities`, or -1."""

    @classmethod
    def of(cls, memberships: Memberships, nodes: int, options: ReadOptions) -> "Scale":
        if len(memberships.properties) > 1:
            raise UsageError("The modes nearest and previous take one --peer-by column.")
        name = "".join(filter(None, memberships.properties)) or "group"
        texts = spelling.folded(memberships.groups.table["name"].to_list())
        lowest = np.full(nodes, np.nan)
        rows = memberships.rows
        np.fmin.at(lowest, rows.entity, _positions(texts, name, options)[rows.value])
        entities = np.argsort(lowest, kind="stable")[: np.count_nonzero(~np.isnan(lowest))]
        place = np.full(nodes, -1)
        place[entities] = np.arange(len(entities))
        return cls(name, entities, lowest[entities], place)

    def first_at_position(self, places: Ints) -> Ints:
        return np.searchsorted(self.positions, self.positions[places])


def _positions(texts: list[str], name: str, options: ReadOptions) -> Floats:
    """Dates become years, so that they mix with bare years. Other text has no position."""
    mark = options.get("decimal_mark") or numbers.decimal_mark(texts)
    order = options.get("date_order") or dates.day_month_order(texts)
    positions = np.full(len(texts), np.nan)
    for at, text in enumerate(texts):
        if number := numbers.read(text, mark):
            positions[at] = float(number.amount)
        elif len(moments := dates.readings(text, order)) == 1:
            positions[at] = 1 + (moments[0] - datetime.min).total_seconds() / _SECONDS_A_YEAR
        elif moments:
            raise UsageError(
                f"In {name!r}, {text!r} could be {moments[0].date()} or {moments[-1].date()}. "
                "Give --date-order, and write years with four digits."
            )
    if 2 * np.isnan(positions).sum() > len(texts):
        example = texts[int(np.isnan(positions).argmax())]
        raise UsageError(
            f"{name!r} holds text such as {example!r}, which has no order. "
            "Peer by a column of numbers or dates, or use --peer-mode shared."
        )
    return positions
