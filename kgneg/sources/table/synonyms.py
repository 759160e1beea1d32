"""Which items of one property may mean the same.

Each item has keys of its own: its loose spelling, and each number, quantity, date or time that it
could be. It may also have broader keys: a date's month and year, a quantity's bare amount, and
the name and the code in "Germany (DE)". Two items match if an own key of one is any key of the
other. So 2020 matches both 2020-03-13 and 2020-04-01, which do not match each other.
"""

import re

import polars as pl

from kgneg.text import booleans, dates, numbers, quantities
from kgneg.text.spelling import fold, loose

_ITEM, _KEY = pl.col("item"), pl.col("key")
_UMLAUTS = {"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"}
_MAY_BE_TYPED = (
    rf"(?i)^(?:{quantities.PATTERN}|{quantities.PAIR}|[0-9][-0-9/:.年月hapmur ]*|"
    rf"(?:[0-9]{{4}}.)?{dates.MONTH}(?: ?'[0-9]{{2}})?|noon|midnight)$|{dates.PATTERN}"
)
_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:T[0-9]{2}:[0-9]{2}:[0-9]{2})?$"
_DIGITS = rf"^{numbers.CURRENCY}? ?[-0-9][-0-9.,:T]* ?{numbers.CURRENCY}?$"
_MAY_BE_DATE = r"^[12][0-9]{7}$|^[12][0-9]{3}\.[0-9]{2}$|^[0-9]{1,2}\.[12][0-9]{3}$"
_LONGEST_TYPED = 50


def keys(items: pl.DataFrame, keep_case: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The own and the broader `key`s of each distinct `item`, beside its `id` and the rest.

    An own key `narrows` if the items for which it is a broader key may be meant too. That holds
    for a cell that says "Georgia", but not for the "Georgia" in "Georgia (country)".
    """
    # Plain numbers, prices and ISO dates can be millions, and need no parser.
    quick: list[pl.Expr] = [pl.when(_ITEM.str.contains(_DATE)).then(_ITEM)]
    quick += [numbers.quickly_read(_ITEM, mark) for mark in ".,"]
    digits = items.filter(_ITEM.str.contains(_DIGITS))
    plain = pl.concat(digits.with_columns(key=key).drop_nulls() for key in quick).unique()
    texts = items.join(plain.filter(~_ITEM.str.contains(_MAY_BE_DATE)), on="id", how="anti")
    typed, amounts = _parsed(texts)
    prices = plain.filter(_KEY.str.contains(numbers.CURRENCY)).with_columns(_KEY.str.head(-1))
    typed = pl.concat([typed, plain])

    spelled = texts.with_columns(key=loose(_ITEM, keep_case)).with_columns(
        key=pl.when(_KEY == "").then(_ITEM).otherwise(_KEY)
    )
    umlauts = texts.filter(_ITEM.str.contains_any(list(_UMLAUTS))).with_columns(
        key=loose(_ITEM.str.replace_many(_UMLAUTS), keep_case)
    )
    answers = items.filter(pl.col("family").is_in(_with_answers(spelled))).with_columns(
        key=booleans.answer(_ITEM).cast(pl.String)
    )
    named = pl.concat([spelled, umlauts, answers.drop_nulls()])
    own = [named.with_columns(narrows="is_whole"), typed.with_columns(narrows=True)]

    halves = texts.filter(_ITEM.str.contains(r"^[^()]+\([^()]+\)$"))
    halves = halves.with_columns(key=_ITEM.str.extract_all(r"^[^(]+|\([\p{Lu}.]{2,}\)"))
    halves = halves.explode("key").with_columns(loose(_KEY.str.strip_chars("()"), keep_case))
    broader = [amounts, prices, halves, *_periods(typed)]
    return pl.concat(own), pl.concat(broader)


def _with_answers(spelled: pl.DataFrame) -> pl.Series:
    return spelled.filter(_KEY.is_in(["yes", "true", "false", "✓", "✔"]))["family"].implode()


def _periods(typed: pl.DataFrame) -> list[pl.DataFrame]:
    """The year, month, day, name of the month and time of day of each date that has more."""
    dated = typed.filter(_KEY.str.contains(r"^[0-9]{4}-[0-9]{2}"))
    parts = [_KEY.str.head(size) for size in (4, 7, 10)]
    parts += ["-" + _KEY.str.slice(4, 3), _KEY.str.slice(11, 8)]
    return [dated.filter(part != _KEY, part != "").with_columns(key=part) for part in parts]


def _parsed(items: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    short = items.filter(_ITEM.str.len_bytes() <= _LONGEST_TYPED)
    short = short.filter(_ITEM.str.normalize("NFKC").str.contains(_MAY_BE_TYPED))
    found = [_meanings(text) for text in short.select(fold(_ITEM)).to_series()]
    own, amounts = (
        short.with_columns(key=pl.Series([each[side] for each in found], dtype=pl.String))
        .with_columns(_KEY.str.split("|"))
        .explode("key")
        .filter(_KEY != "")
        for side in (0, 1)
    )
    return own, amounts


def _meanings(text: str) -> tuple[str, str]:
    """The own keys and the bare amounts, each joined by |, which Polars takes in quickest."""
    own, amounts = quantities.keys(text)
    own |= {key for key in (dates.month(text), dates.time_of_day(text)) if key}
    local = re.sub(r"(?<=:\d\d) ?[-+][\d:]+$", "", text)
    compact = re.sub(r"^([12]\d{3})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    for spelling in {text, local, compact}:
        own.update(map(dates.key, dates.readings(spelling)))
    return "|".join(own), "|".join(amounts)
