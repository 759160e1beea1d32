"""Looking up a column by its name or number."""

import re
from collections.abc import Sequence

from kgneg.errors import unknown
from kgneg.options import Column, listed
from kgneg.text.spelling import folded


def find(wanted: Column, names: Sequence[str]) -> list[int]:
    """The columns that `wanted` means. A name comes before a number.

    >>> names = ["name", "birth_place", "2020"]
    >>> find("Birth Place", names), find("2020", names), find("0", names)
    ([1], [2], [0])
    """
    if isinstance(wanted, str):
        key, *keys = (re.sub(r"[\s_-]", "", name) for name in folded([wanted, *names]))
        exact = [number for number, name in enumerate(names) if name == wanted]
        if found := exact or [number for number, other in enumerate(keys) if other == key]:
            return found
    if re.fullmatch("[0-9]{1,9}", str(wanted)) and int(wanted) < len(names):
        return [int(wanted)]
    raise unknown("column", wanted, names)


def find_all(wanted: Column | Sequence[Column] | None, names: Sequence[str]) -> list[int]:
    """
    >>> find_all(["c", "a,1"], ["a", "b", "c"])
    [2, 0, 1]
    """
    columns: list[Column] = listed(wanted)
    found = []
    for column in columns:
        is_list = isinstance(column, str) and "," in column and column not in names
        for part in str(column).split(",") if is_list else [column]:
            found += find(part, names)
    return found


def numbered_families(names: Sequence[str]) -> dict[str, list[str]]:
    """Columns that differ only in a trailing digit, which may be one property.

    >>> numbered_families(["Type1", "Type2", "HP", "2020", "2021"])
    {'Type': ['Type1', 'Type2']}
    """
    families: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        if match := re.fullmatch(r"(\D{2,}?)[ _.-]?\d", name):
            families.setdefault(match[1], []).append(name)
    return {stem: family for stem, family in families.items() if len(family) > 1}
