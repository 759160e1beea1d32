"""Simplified claims, as wikibase-sdk and wikibase-dump-filter write them: `"P31": ["Q5"]`.

They are rewritten as full statements, so that one reader serves both. The forms are in
https://github.com/maxlath/wikibase-sdk/blob/main/docs/simplify_claims.md
"""

import re
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Raw

from kgneg.graph import wikibase

_ID = re.compile(rf"(?:[a-z]+:)?({wikibase.ID})")
_TIME = re.compile(r"[-+]?[0-9]{4,16}-[0-9]{2}-[0-9]{2}T[0-9:]{8}(?:\.000)?Z")
_TYPE_BY_KEY = {
    "amount": "quantity",
    "time": "time",
    "text": "monolingualtext",
    "latitude": "globecoordinate",
}


def in_full(claims: dict[str, Raw]) -> dict[str, Raw]:
    """An empty list is all that is left of `somevalue` or `novalue`, so it may be any value."""
    full = {}
    for property_, raw in claims.items():
        values = msgspec.json.decode(raw)
        statements = list(
            map(_statement, values or [None] if isinstance(values, list) else [values])
        )
        full[property_.rpartition(":")[2]] = Raw(msgspec.json.encode(statements))
    return full


def _statement(claim: Any) -> dict[str, Any]:
    """A claim is its value, or an object with a `value` if qualifiers or ranks were kept."""
    if not isinstance(claim, dict) or claim.keys() & _TYPE_BY_KEY:
        claim = {"value": claim}
    qualifiers = {
        by.rpartition(":")[2]: [_statement(each)["mainsnak"] for each in values]
        for by, values in dict(claim.get("qualifiers") or {}).items()
    }
    snak = {
        "snaktype": claim.get("snaktype", "value"),
        "datatype": claim.get("datatype") or claim.get("type"),
        "datavalue": _data_value(claim.get("value")),
    }
    return {"mainsnak": snak, "rank": claim.get("rank", "normal"), "qualifiers": qualifiers}


def _data_value(value: Any) -> dict[str, Any] | None:
    match value:
        case str() if found := _ID.fullmatch(value):
            return {"type": "wikibase-entityid", "value": {"id": found[1]}}
        case str() if _TIME.fullmatch(value):
            return _data_value({"time": value})
        case str():
            return {"type": "string", "value": value}
        case int() | float():
            return _data_value({"amount": value})
        case [latitude, longitude]:
            return _data_value({"latitude": latitude, "longitude": longitude})
        case {"amount": int() | float() as amount}:
            value = value | {"amount": format(Decimal(str(amount)), "+f")}
        case {"time": str(time)}:
            value = value | {"time": time.replace(".000Z", "Z")}
        case dict():
            pass
        case _:
            return None
    kind = next((kind for key, kind in _TYPE_BY_KEY.items() if key in value), None)
    return {"type": kind, "value": value} if kind else None
