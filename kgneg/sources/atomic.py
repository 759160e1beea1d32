"""COMET-ATOMIC ja's JSON Lines: an event on each line, with its tails under four relations."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import IO, Any, TypeAlias

import polars as pl

from kgneg.errors import SourceError, UsageError
from kgneg.options import RELATIONS
from kgneg.sources.inputs import Input

_JSON_KEYS = dict(
    zip(RELATIONS, product(("event", "mental_state"), ("before", "after")), strict=True)
)
"""Each relation's path under `inference`."""
STATED, GENERATED = "inference", "generated"
"""`generated` has the same layout, and repeats the tails that a language model proposed."""
MAX_CHARACTERS = 1_000
TailSets: TypeAlias = dict[tuple[str, str, str], set[Any]]
"""The tails of each event, relation and section."""


@dataclass(frozen=True)
class Event:
    record: dict[str, Any]
    """The line's JSON as it came."""

    @property
    def text(self) -> str:
        return str(self.record["event"])

    def tails(self, relation: str, section: str = STATED) -> list[Any]:
        kind, when = _JSON_KEYS[relation]
        return ((self.record.get(section) or {}).get(kind) or {}).get(when) or []

    def with_tails(self, tails_for: Callable[[str, str], list[Any]]) -> "Event":
        """A copy with the given tails for each relation and section. An unchanged null stays."""
        record = json.loads(json.dumps(self.record))
        for section in (STATED, GENERATED):
            for relation, (kind, when) in _JSON_KEYS.items():
                if (tails := tails_for(relation, section)) != self.tails(relation, section):
                    kinds = record[section] = record.get(section) or {}
                    kinds[kind] = (kinds.get(kind) or {}) | {when: tails}
        return Event(record)

    def with_generated(self, relation: str, tails: list[str]) -> "Event":
        return self.with_tails(
            lambda each, section: self.tails(each, section) + tails * (each == relation)
        )


def is_atomic(start: bytes) -> bool:
    return bool(
        re.search(rb'"inference"\s*:', start := start.replace(b"\0", b"")) and b'"event"' in start
    )


def file_in(folder: Path, segmented: bool = False) -> Path | None:
    """The published folder has the graph both plain and segmented."""
    files = sorted(folder.glob("graph*.jsonl"))
    chosen = [file for file in files if ("mrph" in file.name) == segmented] or files
    if len(chosen) > 1:
        raise UsageError(f"{folder} has several graphs. Name one, such as {chosen[0]}.")
    return chosen[0] if chosen else None


def read(file: Input, encoding: str | None) -> list[Event]:
    with file.explained():
        lines = enumerate(re.split("\r\n?|\n", file.text(encoding).removeprefix("\ufeff")), 1)
        events = [_parse_line(line, number) for number, line in lines if line.strip()]
        if not events:
            raise SourceError("it is empty. Give a file with an event on each line.")
    return events


def write(events: Iterable[Event], file: IO[bytes]) -> None:
    file.writelines(f"{_to_json(event.record)}\n".encode() for event in events)


def frames(events: list[Event]) -> dict[str, pl.DataFrame]:
    """The `rows` and the `generated` ones as triples of names, and each event's `layouts`."""
    schema = dict.fromkeys(("entity", "property", "value"), pl.String)
    return {
        "rows": pl.DataFrame(list(triples(events)), schema, orient="row"),
        "generated": pl.DataFrame(list(triples(events, GENERATED)), schema, orient="row"),
        "layouts": pl.DataFrame(
            {"entity": [event.text for event in events], "layout": _layouts(events)}
        ),
    }


def _tail_sets(events: Iterable[Event]) -> TailSets:
    """An event may have several lines. Its triples are those of them all."""
    tail_sets: TailSets = defaultdict(set)
    for event, relation, section in product(events, RELATIONS, (STATED, GENERATED)):
        tail_sets[event.text, relation, section].update(event.tails(relation, section))
    return tail_sets


def _layouts(events: list[Event]) -> list[str]:
    """What the triples lose of each line: its position, the tails' order, nulls and other keys.

    A layout is the line's number and its JSON, with each tail replaced by its alphabetical index.
    """
    numbers = {
        key: {tail: at for at, tail in enumerate(sorted(own))}
        for key, own in _tail_sets(events).items()
    }

    def numbered(event: Event) -> Event:
        return event.with_tails(
            lambda r, s: [numbers[event.text, r, s][tail] for tail in event.tails(r, s)]
        )

    return [_to_json([at, numbered(event).record]) for at, event in enumerate(events)]


def triples(events: Iterable[Event], section: str = STATED) -> Iterator[tuple[str, str, str]]:
    return (
        (e.text, relation, tail)
        for e in events
        for relation in RELATIONS
        for tail in e.tails(relation, section)
    )


def from_triples(tails: TailSets, layouts: list[str]) -> list[Event]:
    """The inverse of `frames`. If edited triples no longer fit a layout, tails are sorted."""
    try:
        templates = [
            Event(record)
            for _, record in sorted(map(json.loads, layouts), key=lambda each: each[0])
        ]
        for event in templates:
            _check(event.record, int)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise SourceError(
            "An atomic:layout is damaged. Remove those triples, at the cost of the order."
        ) from error
    without_layout = {text for text, _, _ in tails} - {event.text for event in templates}
    empty: dict[str, Any] = {kind: {"before": [], "after": []} for kind, _ in _JSON_KEYS.values()}

    orders = _tail_sets(templates)

    def filled(event: Event) -> Event:
        def named(relation: str, section: str) -> list[str]:
            own = sorted(tails.get(key := (event.text, relation, section), ()))
            fits = orders[key] == set(range(len(own)))
            return [own[at] for at in event.tails(relation, section)] if fits else own

        return event.with_tails(named)

    return [
        *map(filled, templates),
        *(filled(Event({"event": text, STATED: empty})) for text in sorted(without_layout)),
    ]


def _to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _parse_line(line: str, number: int) -> Event:
    try:
        _check(record := json.loads(line), str)
        _to_json(record).encode()  # JSON can spell half of a character
    except (ValueError, RecursionError) as error:
        cause = (
            f"it is not JSON ({error.msg}, at character {error.colno})"
            if isinstance(error, json.JSONDecodeError)
            else error
        )
        raise SourceError(
            f"line {number}: {cause}. Write each line as "
            '{"event": "…", "inference": {"event": {"before": ["…"]}, "mental_state": …}}.'
        ) from None
    return Event(record)


def _check(record: Any, tail_type: type) -> None:
    if (
        not isinstance(record, dict)
        or not isinstance(record.get("event"), str)
        or STATED not in record
    ):
        raise ValueError("it needs an event and an inference")
    texts = [record["event"]]
    for section in (STATED, GENERATED):
        for kind, times in _checked_object(
            record.get(section), section, ("event", "mental_state")
        ).items():
            for when, tails in _checked_object(times, kind, ("before", "after")).items():
                if not isinstance(tails, list | None) or any(
                    type(tail) is not tail_type for tail in tails or ()
                ):
                    raise ValueError(f"{kind}.{when} must be a list of texts")
                texts += map(str, tails or ())
    if not all(text.strip() and len(text) <= MAX_CHARACTERS for text in texts):
        raise ValueError(f"an event or tail is blank, or over {MAX_CHARACTERS:,} characters")


def _checked_object(value: Any, name: str, keys: tuple[str, str]) -> dict[str, Any]:
    if not isinstance(value, dict | None) or set(value or ()) - set(keys):
        raise ValueError(f"{name} may hold only {keys[0]} and {keys[1]}")
    return value or {}
