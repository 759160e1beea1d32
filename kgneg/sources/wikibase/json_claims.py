"""One entity's statements in Wikibase JSON, as the triples that Wikibase's RDF would have."""

from collections.abc import Iterator
from typing import Any

import msgspec
import pyoxigraph as ox
from msgspec import Raw, Struct

from kgneg.graph import wikibase
from kgneg.graph.namespaces import term
from kgneg.graph.rules import TYPE
from kgneg.sources.wikibase.statements import ANNOTATION, DATE_TIME, NOT_CANDIDATES, PRECISION, UNIT
from kgneg.sources.wikibase.times import as_date_time

_EARTH = "/entity/Q2"
_NO_UNIT = f"{wikibase.WIKIDATA}entity/Q199"
_ID_LETTERS = {"item": "Q", "property": "P", "lexeme": "L", "mediainfo": "M"}


class _Value(Struct, gc=False):
    value: dict[str, Any] | str
    type: str


class _Snak(Struct, gc=False):
    snaktype: str
    datatype: str | None = None
    datavalue: _Value | None = None


class _Claim(Struct, gc=False):
    mainsnak: _Snak
    rank: str = "normal"


class _Statement(_Claim, gc=False):
    qualifiers: dict[str, list[_Snak]] | list[None] | None = None  # PHP writes {} as []


_claims = msgspec.json.Decoder(list[_Claim]).decode
_statements = msgspec.json.Decoder(list[_Statement]).decode


def value_ids(claims: Raw | None) -> list[str | None]:
    """The id of each value of a property, or None for a value that has none."""
    found = []
    for claim in _claims(claims) if claims else ():
        if claim.rank != "deprecated" and (snak := claim.mainsnak).snaktype != "novalue":
            data = snak.datavalue
            found.append(_id(data.value) if data and data.type == "wikibase-entityid" else None)
    return found


def triples(base: str, own: str, claims: dict[str, Raw]) -> Iterator[tuple[str, str, str]]:
    entity = wikibase.entity(base, own)
    for property_, raw in claims.items():
        direct = f"<{base}prop/direct/{property_}>"
        for number, statement in enumerate(_statements(raw)):
            snak = statement.mainsnak
            if snak.datatype in NOT_CANDIDATES:
                yield direct, TYPE, ANNOTATION
                break
            if statement.rank == "deprecated":
                continue
            if snak.snaktype == "novalue":
                yield entity, TYPE, f"<{base}prop/novalue/{property_}>"
                continue
            yield entity, direct, (value := _term(base, snak.datavalue))
            times = _times(statement.qualifiers) if statement.qualifiers else []
            if (measure := _measure(base, snak.datavalue)) or times:
                node = f"<{base}entity/statement/{own}-{property_}-{number}>"
                yield entity, f"<{base}prop/{property_}>", node
                yield node, f"<{base}prop/statement/{property_}>", value
                yield from ((node, f"<{base}prop/qualifier/{by}>", time) for by, time in times)
                if measure:
                    value_node = f"<{base}value/{own}-{property_}-{number}>"
                    yield node, f"<{base}prop/statement/value/{property_}>", value_node
                    yield value_node, *measure


def literal(text: str, language: str = "") -> str:
    return f"{ox.Literal(text)}@{language}" if language else str(ox.Literal(text))


def _times(qualifiers: Any) -> list[tuple[str, str]]:
    values = ((by, snak.datavalue) for by, snaks in qualifiers.items() for snak in snaks)
    times = ((by, _term("", data)) for by, data in values if data and data.type == "time")
    return [(by, time) for by, time in times if time.endswith(DATE_TIME)]


def _measure(base: str, data: _Value | None) -> tuple[str, str] | None:
    """A quantity's unit, or the precision of a date that is coarser than a year."""
    value: Any = data and data.value
    if data and data.type == "quantity" and (unit := value.get("unit")):
        unit = _NO_UNIT if unit == "1" else unit
        return UNIT, f"<{unit}>" if "/" in unit else wikibase.entity(base, unit)
    if data and data.type == "time" and value.get("precision", 11) < wikibase.YEAR_PRECISION:
        return PRECISION, f'"{value["precision"]}"'
    return None


def _id(value: Any) -> str:
    return str(value.get("id") or f"{_ID_LETTERS[value['entity-type']]}{value['numeric-id']}")


def _term(base: str, data: _Value | None) -> str:
    value: Any = data and data.value
    match data and data.type:
        case "wikibase-entityid":
            return wikibase.entity(base, _id(value))
        case "string":
            return literal(value)
        case "monolingualtext":
            return literal(value["text"], value["language"])
        case "quantity":
            return f"{literal(value['amount'])}^^{term('xsd:decimal')}"
        case "time":
            precision, calendar = value.get("precision", 11), value.get("calendarmodel", "")
            written = as_date_time(value["time"], precision, calendar)
            return f'"{written}"{DATE_TIME}' if written else literal(value["time"])
        case "globecoordinate":
            globe = value.get("globe") or _EARTH
            point = f"Point({value['longitude']} {value['latitude']})"
            point = point if globe.endswith(_EARTH) else f"<{globe}> {point}"
            return f"{literal(point)}^^<http://www.opengis.net/ont/geosparql#wktLiteral>"
    return "_:unknown"  # somevalue, or a type of some extension's
