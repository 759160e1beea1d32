"""Numbers as people type them: 1,234.5 or 1.234,5 or 1 234,5 or 1.2345e3."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import polars as pl

_SIGNS = "$€£¥₹"
CURRENCY = f"[{_SIGNS}]"
PATTERN = (
    rf"(?P<before>{CURRENCY}?) ?(?P<sign>[-+]?)"
    r"(?P<digits>[0-9]+(?:[.,' ][0-9]+)*|\.[0-9]+)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf" ?(?P<unit>{CURRENCY}|%|°?[A-Za-z]{{1,3}}[23]?)?"
)
"""What might be a number, in syntax that both `re` and Polars accept."""

_NUMBER = re.compile(PATTERN)
# Ungrouped, in thousands, or in lakhs. {0} is the set of grouping marks.
_WHOLE_PART = (
    r"[0-9]*|[1-9][0-9]{{0,2}}(?:[{0}][0-9]{{3}})+|[1-9][0-9]?(?:[{0}][0-9]{{2}})+[{0}][0-9]{{3}}"
)
_DIGITS = {
    mark: re.compile(rf"({_WHOLE_PART.format(grouping)})(?:[{mark}]([0-9]+))?")
    for mark, grouping in ((".", ",' "), (",", ".' "))
}
_TWO_YEARS = re.compile("(?:1[0-9]|20)[0-9]{2},(?:1[0-9]|20)[0-9]{2}")


@dataclass(frozen=True)
class Quantity:
    amount: Decimal
    unit: str
    padded: bool
    """Whether it has leading zeros, as a code such as 007 does."""

    def __str__(self) -> str:
        digits = f"{self.amount:f}"
        return (digits.rstrip("0").rstrip(".") if "." in digits else digits) + self.unit


def readings(text: str) -> dict[str, Quantity]:
    """The number that `text` is under each decimal mark that fits it.

    >>> {mark: str(number) for mark, number in readings("1,250 kg").items()}
    {'.': '1250kg', ',': '1.25kg'}
    >>> readings("1,2,3"), readings("1990,1995")
    ({}, {})
    """
    parts = _NUMBER.fullmatch(text)
    if not parts or _TWO_YEARS.fullmatch(text):
        return {}
    found = {}
    for mark, pattern in _DIGITS.items():
        if digits := pattern.fullmatch(parts["digits"]):
            whole = re.sub("[^0-9]", "", digits[1])
            amount = Decimal(f"{parts['sign']}{whole}.{digits[2] or 0}{parts['exponent'] or ''}")
            padded = len(whole) > 1 and whole[0] == "0"
            found[mark] = Quantity(amount, parts["before"] + (parts["unit"] or ""), padded)
    return found


def quickly_read(text: pl.Expr, mark: str) -> pl.Expr:
    """What `readings` gives for a plain number or price under a decimal mark, far faster, or null.

    >>> pl.select(quickly_read(pl.lit(pl.Series(["1,200.50", "$5.0", "5 kg"])), ".")).rows()
    [('1200.5',), ('5$',), (None,)]
    """
    grouping = "," if mark == "." else "."
    whole = rf"0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[{grouping}][0-9]{{3}})+"
    plain = rf"-?(?:{whole})(?:[{mark}][0-9]+)?"
    fits = text.str.contains(rf"^(?:{CURRENCY} ?{plain}|{plain}(?: ?{CURRENCY})?)$")
    digits = text.str.strip_chars(f"{_SIGNS} ").str.replace_many({grouping: "", mark: "."})
    trimmed = digits.str.strip_chars_end("0").str.strip_suffix(".")
    number = pl.when(digits.str.contains(".", literal=True)).then(trimmed).otherwise(digits)
    sign = text.str.strip_chars("-0123456789., ")
    return pl.when(fits, ~text.str.contains(f"^{_TWO_YEARS.pattern}$")).then(number + sign)


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that a column's own numbers show, if they show one."""
    shown = {next(iter(found)) for text in texts if len(found := readings(text)) == 1}
    return shown.pop() if len(shown) == 1 else None


def read(text: str, mark: str | None) -> Quantity | None:
    """`mark` settles a text that fits both. Without one, the decimal mark is a point."""
    found = readings(text)
    return found.get(mark or ".") or next(iter(found.values()), None)
