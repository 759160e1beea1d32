"""Refuses wrong arguments before any work is done."""

import re
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, cast, get_args

from kgneg.errors import UsageError, unknown
from kgneg.options import (
    DateOrder,
    DecimalMark,
    InferOptions,
    Kind,
    PeerMode,
    ReadOptions,
    UnnamedRows,
    listed,
)

MAX_NEIGHBOURS = 1_000
_CHOICES = {
    "peer_mode": get_args(PeerMode),
    "date_order": get_args(DateOrder),
    "decimal_mark": get_args(DecimalMark),
    "unnamed_rows": get_args(UnnamedRows),
}


def count(flag: str, value: object, most: int | None = None) -> None:
    if not isinstance(value, Integral) or int(value) < 1 or (most and int(value) > most):
        span = f"from 1 to {most:,}" if most else "of at least 1"
        raise UsageError(f"{flag} must be a whole number {span}, not {value!r}.")


def seed(value: object) -> None:
    if not isinstance(value, Integral) or int(value) < 0:
        raise UsageError(f"--seed must be a whole number of at least 0, not {value!r}.")


def positive(flag: str, value: float | None) -> None:
    if value is not None and not value > 0:
        raise UsageError(f"{flag} must be above 0, not {value!r}.")


def probability(flag: str, value: float, ends: bool = True) -> None:
    if not (0 <= value <= 1 if ends else 0 < value < 1):
        span = "from 0 to 1" if ends else "above 0 and below 1"
        raise UsageError(f"{flag} must be {span}, not {value!r}.")


def choice(what: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise unknown(what, value, choices)


def same_base(store: object, own: str, given: str | None) -> None:
    if given and own.rstrip("/") != given.rstrip("/"):
        raise UsageError(
            f"The IRIs in {store} start with {own}. Leave out --base-iri, or make another store "
            f"with: kgneg infer {store} --store NEW --base-iri {given}"
        )


def kinds(given: Kind | Sequence[Kind]) -> list[Kind]:
    asked: list[Kind] = listed(given) or ["grounded"]
    for kind in asked:
        choice("kind", kind, get_args(Kind))
    return [kind for kind in get_args(Kind) if kind in asked]


def options(given: InferOptions) -> InferOptions:
    """The options that are set, with the peer mode settled."""
    found = _set(given, list(InferOptions.__annotations__))
    _settle_peering(found)
    return cast("InferOptions", found)


def completeness(given: object) -> dict[str | None, float]:
    """Each property's share. None stands for all the others.

    >>> completeness(["0,8", "member of = 100%"])
    {None: 0.8, 'member of': 1.0}
    """
    pairs = (
        [f"{name}={share}" for name, share in given.items()]
        if isinstance(given, Mapping)
        else listed(given)
    )
    shares: dict[str | None, float] = {}
    for each in pairs:
        name, _, text = (part.strip() for part in str(each).rpartition("="))
        try:
            share = float(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
        except ValueError:
            share = 0
        if not 0 < share <= 1:
            raise UsageError(
                f"--completeness must be above 0 and at most 1, not {each!r}. "
                "Write it as 0.9, or for one property as 'member of=1'."
            )
        shares[name or None] = share
    return shares


def read_options(given: ReadOptions) -> ReadOptions:
    return cast("ReadOptions", _set(given, list(ReadOptions.__annotations__)))


def _set(given: ReadOptions, known: list[str]) -> dict[str, Any]:
    for name in given:
        choice("option", name, known)
    found: dict[str, Any] = {
        name: value
        for name, value in given.items()
        if value is not None
        and value is not False
        and (not isinstance(value, tuple) or value or name == "missing")
    }
    for name, choices in _CHOICES.items():
        if name in found:
            choice(name.replace("_", " "), found[name], choices)
    if "neighbours" in found:
        count("--neighbours", found["neighbours"], MAX_NEIGHBOURS)
    if "max_entities" in found:
        count("--max-entities", found["max_entities"])
    if "language" in found:
        found["language"] = re.findall(r"[^\s,]+", ",".join(listed(found["language"])).lower())
        for code in found["language"]:
            if not re.fullmatch("[a-z]{2,8}(-[a-z0-9]{1,8})*", code):
                raise UsageError(f"--language takes codes such as de,fr,en-gb, not {code!r}.")
    if "header_row" in found:
        count("--header-row", found["header_row"], 1_000_000)
    if found.get("delimiter") in ("tab", "\\t"):
        found["delimiter"] = "\t"
    if len(found.get("delimiter", ",")) != 1 or found.get("delimiter") in ('"', "\n"):
        raise UsageError("--delimiter must be one character other than a quote, or the word tab.")
    return found


def _settle_peering(found: dict[str, Any]) -> None:
    has_groups = bool(listed(found.get("peer_by")) or found.get("peers_query"))
    mode = found.setdefault("peer_mode", "shared" if has_groups else "similar")
    if mode in ("similar", "embedding") and has_groups:
        raise UsageError(
            f"--peer-mode {mode} uses all facts. Leave out --peer-by and --peers-query."
        )
    if mode == "embedding" and "link_model" not in found:
        raise UsageError("--peer-mode embedding needs a model. Add --link-model MODEL.")
    if mode not in ("similar", "embedding") and not has_groups:
        raise UsageError(f"--peer-mode {mode} needs a column. Add --peer-by COLUMN.")
    if mode in ("nearest", "previous") and len(listed(found.get("peer_by"))) > 1:
        raise UsageError("The modes nearest and previous take one --peer-by column.")
    if mode in ("shared", "best") and "neighbours" in found:
        raise UsageError("--neighbours is for --peer-mode similar, embedding, nearest or previous.")
