"""Entities in the order of a number or a date."""

import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from kgneg.errors import UsageError
from kgneg.graph import arrays
from kgneg.graph.arrays import Floats, Ints
from kgneg.graph.facts import Memberships
from kgneg.inference.peers.settings import PeerSettings
from kgneg.text import dates, numbers, spelling

_SECONDS_A_YEAR = 365.2425 * 86_400


@dataclass(frozen=True)
class Scale:
    """One line of entities, or several: each office in a Wikibase has a line of its holders."""

    names: list[str]
    entities: Ints
    """In order of line, position and name. An entity with several values takes its lowest."""
    line: Ints
    positions: Floats
    place: Ints
    """Each node's index in `entities`, on the longest of its lines, or -1."""

    @classmethod
    def of(cls, memberships: Memberships, nodes: int, settings: PeerSettings) -> "Scale":
        names, rows = [name or "group" for name in memberships.properties], memberships.rows
        texts = spelling.folded(memberships.groups.table["name"].to_list())
        position = _positions(texts, names[0], settings)[rows.value]
        rows, position = rows[~np.isnan(position)], position[~np.isnan(position)]
        in_order = np.lexsort((rows.entity, position, rows.property))
        keys = (rows.property * nodes + rows.entity)[in_order]
        kept = in_order[np.sort(np.unique(keys, return_index=True)[1])]
        entities, line = rows.entity[kept], rows.property[kept]

        longest = arrays.order(entities, -np.bincount(line)[line])
        longest = longest[arrays.firsts(entities[longest])]
        place = np.full(nodes, -1)
        place[entities[longest]] = longest
        return cls(names, entities, line, position[kept], place)

    def first_at_position(self, places: Ints) -> Ints:
        index = np.arange(len(self.entities))
        is_first = arrays.firsts(self.line) | (self.positions != np.roll(self.positions, 1))
        return np.asarray(np.maximum.accumulate(index * is_first)[places])

    def at(self, places: Ints, beside: Ints) -> Ints:
        """The entity at each place, or -1 if that is off the line of the place `beside` it."""
        inside = np.clip(places, 0, len(self.entities) - 1)
        on_line = (inside == places) & (self.line[inside] == self.line[beside])
        return np.where(on_line, self.entities[inside], -1)

    def describe(self, words: str, entities: Ints) -> pl.Series:
        return words + pl.Series(self.names).gather(self.line[self.place[entities]])


def _positions(texts: list[str], name: str, settings: PeerSettings) -> Floats:
    """Dates become years, so that they mix with bare years. Other text has no position."""
    mark = settings.decimal_mark or numbers.decimal_mark(texts)
    order = settings.date_order or dates.day_month_order(texts)
    positions = np.full(len(texts), np.nan)
    for at, text in enumerate(texts):
        if number := numbers.read(text, mark):
            positions[at] = float(number.amount)
        elif early := re.match(r"(-\d{4,}|0000)-(\d\d)-(\d\d)", text):  # before `datetime` starts
            positions[at] = int(early[1]) + (int(early[2]) - 1) / 12 + (int(early[3]) - 1) / 372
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
