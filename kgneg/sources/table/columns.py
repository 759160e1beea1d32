"""Columns by name or number, and the names that mean one property."""

import re
from collections.abc import Sequence

import polars as pl

from kgneg.errors import unknown
from kgneg.options import Column, listed
from kgneg.text.spelling import commonest, folded, loose, without_footnotes

_NUMBERING = (
    r"\b\d{1,2}(?:st|nd|rd|th)?\b|\b(?:I{1,3}|IV|V|[A-D])$|\(s\)|"
    r"(?i:\b(?:first|second|third|primary|secondary|tertiary|one|two|three)\b)|"
    r"(?i:^(?:main|other|additional|alternative) |\.(?:name|label|value)$)"
)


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


def one_spelling(properties: list[pl.Series]) -> dict[str, str]:
    """The spelling chosen for each of several tables' properties.

    >>> one_spelling([pl.Series(["Main skill"]), pl.Series(["main_skill"])])
    {'Main skill': 'Main skill', 'main_skill': 'Main skill'}
    """
    names = pl.concat(properties).drop_nulls().alias("name").value_counts().sort("name")
    words = without_footnotes(pl.col("name")).str.replace_all(r"[()\[\]?:]", " ")
    names = names.with_columns(key=loose(words))
    return dict(zip(names["name"], commonest(names, "name", "key"), strict=True))


def families(names: list[str]) -> dict[str, str]:
    """A key for each name, shared by those that differ only in a number, a rank or a plural.

    >>> families(["Type1", "Second type", "Types", "actor_2_name", "Q1", "pop 2020"]).values()
    dict_values(['type', 'type', 'type', 'actorname', 'q1', 'pop2020'])
    """
    name = pl.lit(pl.Series(names, dtype=pl.String))
    words = name.str.replace_all(r"(\p{Ll})(\p{Lu})|(\p{L})(\d)|_", "$1$3 $2$4")
    unnumbered = words.str.replace_all(_NUMBERING, " ").str.strip_chars(" -.#:")
    stem = loose(unnumbered).str.strip_suffix("s")
    is_word = stem.str.contains(r"\p{L}{2}|[\p{L}--\p{Latin}]")
    keys = pl.select(pl.when(is_word).then(stem).otherwise(loose(name))).to_series()
    return dict(zip(names, keys, strict=True))


def numbered(names: Sequence[str]) -> dict[str, list[str]]:
    """The names that differ only in a last digit, under the rest of the name.

    >>> numbered(["Type1", "Type2", "HP", "2020", "2021"])
    {'Type': ['Type1', 'Type2']}
    """
    found: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        if match := re.fullmatch(r"(\D{2,}?)[ _.-]?\d", name):
            found.setdefault(match[1], []).append(name)
    return {stem: family for stem, family in found.items() if len(family) > 1}
