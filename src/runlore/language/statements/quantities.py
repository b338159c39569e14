"""Read numbers, units, dates and times, so that "60s" and "one minute" are one value."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple


class Quantity(NamedTuple):
    dimension: str
    value: str
    # The index of the first token after it.
    end: int


_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_MONTH_NAMES = """january february march april may june july august september october november
    december"""
_NUMBERS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: n * 10 for n, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6}
_MONTHS = {form: n for n, name in enumerate(_MONTH_NAMES.split(), 1) for form in (name, name[:3])}
# Months and years are counted in negative units, as no number of days equals one.
_UNIT_TABLE = {
    "duration": "0.001 ms millisecond, 1 s sec second, 60 min minute, 3600 h hr hour, 86400 d day,"
    " 604800 week, 1209600 fortnight, -1 month, -3 quarter, -12 year yr",
    "size": "1 byte, 1e3 kb kilobyte, 1e6 mb megabyte, 1e9 gb gigabyte, 1e12 tb terabyte,"
    " 1024 kib, 1048576 mib, 1073741824 gib, 125 Kb, 125e3 Mb, 125e6 Gb",
    "length": "0.001 mm, 0.01 cm, 1 metre meter, 1000 km kilometre kilometer, 1609.344 mile",
    "weight": "1 g gram, 0.001 mg, 1000 kg kilo kilogram, 453.59237 lb",
    "share": "1 % percent",
    "count": "1 times x",
    "usd": "1 $ usd dollar",
    "eur": "1 € eur euro",
    "gbp": "1 £ gbp",
}
_UNITS = {
    form: (dimension, Decimal(group.split()[0]))
    for dimension, groups in _UNIT_TABLE.items()
    for group in groups.split(",")
    for name in group.split()[1:]
    for form in ((name, name + "s") if len(name) > 1 else (name,))
}
_PERIODS = {
    "hourly": "hour",
    "daily": "day",
    "nightly": "night",
    "weekly": "week",
    "fortnightly": "fortnight",
    "monthly": "month",
    "quarterly": "quarter",
    "yearly": "year",
    "annual": "year",
    "annually": "year",
}
_NAMED: dict[str, tuple[str, str]] = {
    "noon": ("clock", "12:00"),
    "midnight": ("clock", "0:00"),
    "twice": ("count", "2"),
} | {day: ("date", day) for day in ("yesterday", "today", "tonight", "tomorrow")}
# "First" and "second" have other meanings more often than not.
_ORDINALS = "third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NAMED |= {word: ("ordinal", str(n)) for n, word in enumerate(_ORDINALS.split(), 3)}
_RELATIVE = ("last", "this", "next")
_SPANS = {"week", "weekend", "month", "quarter", "year", "sprint", "night", "morning", "summer"} | {
    f"{day}day" for day in ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
}
_DAYPARTS = ("morning", "afternoon", "evening", "night")
_EVERY = ("every", "each", "per")
_OPENERS = {*_NUMBERS, *_MONTHS, *_PERIODS, *_NAMED, *_EVERY, "a", "an", "half", "once", *"$€£"}
_NUMBER = re.compile(r"[-+]?(?:[1-9]\d{0,2}(?:,\d{3}){1,4}|[1-9]\d{0,14}|0)(?:\.\d{1,9})?", re.A)
_CLOCK = re.compile(r"(\d{1,2})(?::(\d\d))?", re.A)
_DAY = re.compile(r"(\d{1,2})(?:st|nd|rd|th)?", re.A)
_ORDINAL = re.compile(r"(\d{1,3})(?:st|nd|rd|th)", re.A)
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)", re.A)
_YEAR = re.compile(r"(?:19|20)\d\d")
_VERSION = re.compile(r"v?(\d+(?:\.[\dx]+)*)", re.A)
_GLUED = re.compile(r"([-+]?\d[\d.,:]*|[a-z]+(?=-))-?([A-Za-z]+)")


def unglue(token: str) -> Sequence[str]:
    """Split "30s", "9am", "30-day" and "twenty-five" in two."""
    match = _GLUED.fullmatch(token)
    if match and (not match[1].isalpha() or match[1] in _NUMBERS):
        tail = match[2].lower()
        if tail in _UNITS or tail in _NUMBERS or tail in ("am", "pm", "k") or "-" in token[1:]:
            return match[1], match[2]
    return (token,)


def read_quantity(tokens: Sequence[str], written: Sequence[str], at: int) -> Quantity | None:
    """The quantity that starts at `at`. `tokens` is `written` in lower case."""
    token = tokens[at]
    if token in _RELATIVE and not _SPANS.isdisjoint(tokens[at + 1 : at + 2]):
        return Quantity("date", f"{token} {tokens[at + 1]}", at + 2)
    if token not in _OPENERS and not (token[-1].isdigit() or token[0].isdigit()):
        return None
    if token in _NAMED:
        return Quantity(*_NAMED[token], at + 1)
    ahead = [*tokens[at : at + 8], "", "", "", ""]
    cased = [*written[at : at + 8], "", "", "", ""]
    found = _period(ahead) or _date(ahead, cased) or _clock(ahead) or _measure(ahead, cased)
    if not found:
        return Quantity("ordinal", day[1], at + 1) if (day := _ORDINAL.fullmatch(token)) else None
    if found.dimension == "duration" and ahead[found.end] == "ago":
        return Quantity("date", " ".join(["~", *ahead[: found.end + 1]]), at + found.end + 1)
    return found._replace(end=at + found.end)


def _period(tokens: list[str]) -> Quantity | None:
    if tokens[0] in _PERIODS:
        span, skipped = ["1", _PERIODS[tokens[0]]], -1
    elif tokens[0] == "once" and tokens[1] in ("a", "an", *_EVERY):
        span, skipped = tokens[2:], 2
    elif tokens[0] in _EVERY:
        span, skipped = tokens[1:], 1
    else:
        return None
    if span[0] == "other":
        span = ["2", *span[1:]]
    if span[0] in _UNITS or span[0] in _DAYPARTS:
        span, skipped = ["1", *span], skipped - 1
    if span[0] == "1" and span[1] in _DAYPARTS:
        return Quantity("period", span[1], skipped + 2)
    length = _measure([*span, "", ""], [*span, "", ""])
    if length and length.dimension == "duration":
        return Quantity("period", length.value, skipped + length.end)
    return None


def _date(tokens: list[str], written: list[str]) -> Quantity | None:
    if iso := _ISO_DATE.fullmatch(tokens[0]):
        return Quantity("date", f"{iso[1]}y{int(iso[2])}m{int(iso[3])}d", 1)
    after_day = 2 if tokens[1] == "of" else 1
    if (day := _DAY.fullmatch(tokens[0])) and tokens[after_day] in _MONTHS:
        value, end = f"{_MONTHS[tokens[after_day]]}m{int(day[1])}d", after_day + 1
    elif tokens[0] not in _MONTHS:
        return None
    elif day := _DAY.fullmatch(tokens[1]):
        value, end = f"{_MONTHS[tokens[0]]}m{int(day[1])}d", 2
    elif written[0].istitle() and (len(tokens[0]) > 3 or tokens[0] == "may"):
        value, end = f"{_MONTHS[tokens[0]]}m", 1
    else:
        return None
    year_at = end + (tokens[end] == ",")
    if _YEAR.fullmatch(tokens[year_at]):
        return Quantity("date", f"{tokens[year_at]}y{value}", year_at + 1)
    return Quantity("date", value, end)


def _clock(tokens: list[str]) -> Quantity | None:
    match = _CLOCK.fullmatch(str(_NUMBERS.get(tokens[0], tokens[0])))
    half = tokens[1].replace(".", "")
    if match and half in ("am", "pm"):
        hour = int(match[1]) % 12 + 12 * (half == "pm")
        return Quantity("clock", f"{hour}:{match[2] or '00'}", 2)
    if match and half == "o'clock":
        return Quantity("clock", f"{int(match[1])}:00", 2)
    return Quantity("clock", f"{int(match[1])}:{match[2]}", 1) if match and match[2] else None


def _measure(tokens: list[str], written: list[str]) -> Quantity | None:
    unit = _UNITS[tokens[0]] if tokens[0] in ("$", "€", "£") else None
    start = 1 if unit else 0
    token, end = tokens[start], start + 1
    if _NUMBER.fullmatch(token):
        amount = Decimal(token.replace(",", ""))
    elif token in _NUMBERS:
        amount = Decimal(_NUMBERS[token])
        if amount >= 20 and _NUMBERS.get(tokens[end], 10) < 10:
            amount, end = amount + _NUMBERS[tokens[end]], end + 1
    elif token == "a" and tokens[1] == "single":
        amount, end = Decimal(1), 2
    elif token == "half" and tokens[1] in ("a", "an"):
        amount, end = Decimal("0.5"), 2
    elif (
        token in ("a", "an")
        and tokens[1] not in ("second", "x")
        and tokens[1] in _UNITS.keys() | _SCALES
    ):
        amount = Decimal(1)
    else:
        version = _VERSION.fullmatch(tokens[0])
        return Quantity("number", version[1], 1) if version else None
    if tokens[end] in _SCALES:
        amount, end = amount * _SCALES[tokens[end]], end + 1
    if not unit and (unit := _UNITS.get(written[end]) or _UNITS.get(tokens[end])):
        end += 1
    if unit:
        value = f"{(amount * abs(unit[1])).normalize():f}"
        return Quantity(unit[0], value + " months" * (unit[1] < 0), end)
    # Not normalised: 3.10 and 3.1 are different versions.
    return Quantity("number", f"{amount:f}", end)
