"""Amounts with a unit or a currency, under keys that their spellings share."""

import re
from decimal import Decimal

from kgneg.text import numbers

# For each base unit: how many of it another unit is, and that unit's spellings.
_CURRENCIES = {
    "$": "1 $ usd us$ dollar, 0.01 ¢ cent",
    "€": "1 € eur euro",
    "£": "1 £ gbp pound",
    "¥": "1 ¥ jpy cny rmb yen yuan 円 元",
    "₹": "1 ₹ inr rs rupee",
    "₽": "1 ₽ rub руб ruble rouble",
    "₩": "1 ₩ krw won 원",
    "zł": "1 zł pln",
    "chf": "1 chf fr franc",
}
_MEASURES = {
    "m": "1 m metre meter, 1000 km kilometre kilometer, 0.01 cm centimetre centimeter, "
    "0.001 mm millimetre millimeter, 0.0254 in inch inches \", 0.3048 ft foot feet ', "
    "0.9144 yd yard, 1609.344 mi mile",
    "g": "1 g gr gram gramme, 1000 kg kilo kilogram kilogramme, 0.001 mg milligram, "
    "1000000 t ton tonne, 453.59237 lb pound, 28.349523125 oz ounce",
    "m2": "1 m2 sqm, 1e6 km2 sqkm, 1e4 ha hectare, 0.09290304 ft2 sqft",
    "l": "1 l ltr litre liter, 0.01 cl, 0.001 ml cc millilitre milliliter",
    "s": "1 s sec second, 0.001 ms millisecond, 60 m min minute, 3600 h hr hour, 86400 d day, "
    "604800 wk week",
    "month": "1 mo month, 12 y yr year",
    "byte": "1 byte, 1e3 kb kilobyte, 1e6 mb megabyte, 1e9 gb gigabyte, 1e12 tb terabyte",
    "km/h": "1 km/h kmh kph, 1.609344 mph",
    "°c": "1 °c c celsius ° degree",
    "°f": "1 °f f fahrenheit ° degree",
    "%": "1 % percent pct",
    "": "0.01 % percent pct",
}
_MULTIPLES = {"k": 3, "thousand": 3, "万": 4, "m": 6, "mn": 6, "million": 6, "mio": 6}
_MULTIPLES |= {"b": 9, "bn": 9, "billion": 9}

_UNITS = [
    (spelling, Decimal(factor), base)
    for base, units in (_CURRENCIES | _MEASURES).items()
    for factor, *spellings in map(str.split, units.split(", "))
    for spelling in spellings
]
_UNITS_BY_SPELLING = {name: [unit[1:] for unit in _UNITS if unit[0] == name] for name, *_ in _UNITS}
_SIGN = "[$¢-¥₠-₿]"
PATTERN = (
    r"(?:(?:~|≈|ca?\.|circa|approx\.?|about) ?)?(?P<minus>-?)"
    rf"(?P<before>[a-z]{{0,2}}{_SIGN}|usd|eur|gbp|jpy|cny|inr|chf|cad|aud|rs\.?)? ?"
    r"(?P<amount>[-+]?(?:[0-9]+(?:[.,' ][0-9]+)*|\.[0-9]+)(?:e[-+]?[0-9]{1,3})?)(?:[.,]-)?"
    rf"(?: ?(?P<multiple>{'|'.join(_MULTIPLES)})\b)?"
    r"[- ]?(?P<after>(?:sq\.? )?[^-+ 0-9,;:.()]{1,12}[23]?)?\.?"
)
"""A folded quantity, in syntax that both `re` and Polars accept."""
PAIR = r"([0-9]{1,3}) ?(h|hrs?|hours?|ft|'|:) ?([0-9]{1,2}) ?(?:m|mins?|minutes?|in|\"|'')?"
"""Hours and minutes, or feet and inches."""

_QUANTITY, _PAIR = re.compile(PATTERN), re.compile(PAIR)


def keys(text: str) -> tuple[set[str], set[str]]:
    """What a folded text may mean, in base units, and its amount if that stands beside a unit.

    >>> keys("1.5 kilograms"), keys("$2k"), keys("1h 30m")
    (({'1500g'}, {'1.5'}), ({'2000$'}, {'2000'}), ({'5400s'}, {'90'}))
    """
    if pair := _PAIR.fullmatch(text):
        is_length = pair[2] in ("ft", "'")
        total = Decimal(int(pair[1]) * (12 if is_length else 60) + int(pair[3]))
        return _in_base_units(total, "in" if is_length else "min"), {str(total)}
    parts = _QUANTITY.fullmatch(text)
    if not parts:
        return set(), set()
    own, bare = set(), set()
    unit, multiple = parts["before"] or parts["after"], parts["multiple"]
    for number in numbers.readings(parts["minus"] + parts["amount"]).values():
        amount = number.amount.scaleb(_MULTIPLES.get(multiple, 0))
        own |= _in_base_units(amount, re.sub("[. ]", "", unit)) if unit else {_key(amount, "")}
        if unit:
            bare.add(_key(amount, ""))
        elif multiple:  # 5 m is more likely metres or minutes
            own |= _in_base_units(number.amount, multiple)
            bare.add(_key(number.amount, ""))
    return own, bare


def _in_base_units(amount: Decimal, unit: str) -> set[str]:
    if known := _UNITS_BY_SPELLING.get(unit) or _UNITS_BY_SPELLING.get(unit.removesuffix("s")):
        return {_key(amount * factor, base) for factor, base in known}
    # An abbreviation keeps its first letter: 5 pcs, 5 pieces. What follows a year is no unit.
    return {_key(amount, f" {unit if 1800 < amount < 2100 else unit[0]}")}


def _key(amount: Decimal, unit: str) -> str:
    return str(numbers.Quantity(amount, unit, padded=False))
