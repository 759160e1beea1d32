"""Dates as people type them. A day and month that could be swapped are never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from kgneg.options import DateOrder

_MONTHS = "january february march april may june july august september october november december"
_MONTHS_ABROAD = """
januar februar märz april mai juni juli august september oktober november dezember
janvier février mars avril mai juin juillet août septembre octobre novembre décembre
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
januari februari maart april mei juni juli augustus september oktober november december
"""
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4])
} | {name: at % 12 + 1 for at, name in enumerate(_MONTHS_ABROAD.split())}
MONTH = "(?:" + "|".join(sorted(_MONTH_NUMBERS, key=len, reverse=True)) + r")\.?"
WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\.?"
ORDINAL = "(?:st|nd|rd|th)?"
PATTERN = rf"(?i)[0-9][-/.] ?[0-9]{{1,2}}[-/.年月] ?[0-9]|\b{MONTH}[-, /](?:de )?[0-9]|[0-9]年"
"""Part of every text that `readings` accepts: a quick filter."""

_DAY = rf"(?P<day>\d\d?){ORDINAL}"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:[t, ]| at )(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?:utc|gmt)?(?P<zone>z|[-+][\d:]+)?)?"
)
_FORMS = [
    re.compile(rf"(?:{WEEKDAY}[, ])?{form}{_TIME}", re.IGNORECASE | re.ASCII)
    for form in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?{_YEAR}",
        rf"{_DAY}\.?[- /](?:of |de )?(?P<month>{MONTH})[-, /](?:de )?{_YEAR}",
        rf"(?P<month>{MONTH})[- /]{_DAY}[-, /]{_YEAR}",
    )
]
_MONTH_FORMS = [
    re.compile(form, re.ASCII)
    for form in (
        r"(?P<year>\d{4})[-/.年m](?P<month>\d\d?)月?",
        r"(?P<month>\d\d?)[-/.](?P<year>\d{4})",
        rf"(?P<month>{MONTH})(?:[-, /](?:de |of )?(?P<year>\d{{4}}))?",
        rf"(?P<year>\d{{4}})[- ](?P<month>{MONTH})",
    )
]
_EXCEL_MONTH = re.compile(rf"({MONTH})(?:-| ?')(\d\d)")
_CLOCK = re.compile(r"(\d\d?)(?:[:h.](\d\d)(?::(\d\d))?)? ?(?:([ap])\.?m\.?|(h|uhr))?", re.ASCII)


def readings(text: str, order: DateOrder | None = None) -> list[datetime]:
    """Every moment that a tidied text could mean. A two-digit year could be in either century.

    >>> [str(moment.date()) for moment in readings("March 3rd,2020")]
    ['2020-03-03']
    >>> [str(moment.date()) for moment in readings("01/02/2024")]
    ['2024-02-01', '2024-01-02']
    >>> [str(moment.date()) for moment in readings("01/02/2024", "mdy")]
    ['2024-01-02']
    """
    by_order = _by_order(text)
    chosen = [by_order[order]] if order in by_order else by_order.values()
    return list(dict.fromkeys(moment for moments in chosen for moment in moments))


def key(moment: datetime) -> str:
    return moment.isoformat().removesuffix("T00:00:00")


def month(text: str) -> str | None:
    """The month that a folded text names.

    >>> month("march 2020"), month("3/2020"), month("mar-20"), month("mar")
    ('2020-03', '2020-03', '2020-03', '--03')
    """
    if short := _EXCEL_MONTH.fullmatch(text):
        text = f"{short[1]} {19 if short[2] > '50' else 20}{short[2]}"
    match = next(filter(None, (form.fullmatch(text) for form in _MONTH_FORMS)), None)
    if not match or not 1 <= (number := _month_number(match["month"])) <= 12:
        return None
    return f"{match['year'] or '-'}-{number:02}"


def time_of_day(text: str) -> str | None:
    """
    >>> time_of_day("2 p.m."), time_of_day("14h00"), time_of_day("14.00")
    ('14:00:00', '14:00:00', None)
    """
    text = {"noon": "12:00", "midnight": "0:00"}.get(text, text)
    match = _CLOCK.fullmatch(text)
    if not match or not re.search("[:hm]", text):
        return None
    hour = int(match[1]) % 12 + 12 * (match[4] == "p") if match[4] else int(match[1])
    return f"{0 if hour == 24 else hour:02}:{match[2] or '00'}:{match[3] or '00'}"


def day_month_order(texts: Iterable[str]) -> DateOrder | None:
    """The order that a column's own dates show, if they show one."""
    shown = {next(iter(found)) for text in texts if len(found := _by_order(text)) == 1}
    return shown.pop() if len(shown) == 1 else None


def _by_order(text: str) -> dict[DateOrder, list[datetime]]:
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if not match:
        return {}
    parts = match.groupdict()
    if "first" in parts:
        day, month = int(parts["first"]), int(parts["second"])
        found = _moments(parts, month, day), _moments(parts, day, month)
    else:
        found = (_moments(parts, _month_number(parts["month"]), int(parts["day"])),) * 2
    orders: tuple[DateOrder, DateOrder] = ("dmy", "mdy")
    return {order: moments for order, moments in zip(orders, found, strict=True) if moments}


def _month_number(text: str) -> int:
    return _MONTH_NUMBERS.get(text.lower().rstrip(".")) or int(text)


def _moments(parts: dict[str, str], month: int, day: int) -> list[datetime]:
    hour, _, rest = (parts["time"] or "0:00").partition(":")
    hours = int(hour) % 12 + 12 * (parts["half"].lower() == "pm") if parts["half"] else int(hour)
    time = f"{hours:02}:{rest}{(parts['zone'] or '').upper()}"
    moments = []
    for century in ("19", "20") if len(parts["year"]) == 2 else ("",):
        with suppress(ValueError, OverflowError):  # no such day, or no such time
            moment = datetime.fromisoformat(f"{century}{parts['year']}-{month:02}-{day:02}T{time}")
            moments.append(moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment)
    return moments
