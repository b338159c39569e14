"""The periods that a query names: "in May 2023", "on 3 June", "last week", "two days ago"."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import islice

from runlore.language.dates import MONTHS, NUMBERS, WEEKDAYS

# The first day and the last.
Period = tuple[date, date]

_MOST_PHRASES = 4
# A date with no year is looked for in each of this many.
_YEARS_BACK = 12
_MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(MONTHS, 1)}
_MONTH = "|".join([*(name.lower() for name in MONTHS), "sept", *_MONTH_NUMBERS])
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_SEASON = "|".join(_SEASONS)
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_COUNTS = {**NUMBERS, "a": 1, "an": 1, "few": 3, "couple of": 2}
_YEAR = r"(?:19|20)\d\d"
_ORDINAL = "(?:st|nd|rd|th)?"
_PHRASE = re.compile(
    rf"""(?<![\w.-])(?:
      (?P<iso_year>{_YEAR})[-/年](?P<iso_month>\d\d?)(?:[-/月](?P<iso_day>\d\d?))?[月日]?
    | (?:(?P<lead>in|of|during|last|this|early|late|mid|since|on)[ -])?
      (?:(?P<day_first>\d\d?){_ORDINAL}\ (?:of\ )?)?(?P<month>{_MONTH})\b\.?
      (?:\ (?P<day>\d\d?){_ORDINAL}\b)?(?:,?\ ?(?:of\ )?(?P<year>{_YEAR}))?
    | (?P<season>{_SEASON})\ (?:of\ )?(?P<season_year>{_YEAR})
    | (?:in|during|of)\ (?P<whole_year>{_YEAR})(?![-/]\d)
    | (?P<named>today|tonight|this\ (?:morning|afternoon|evening)|yesterday|last\ night)
    | (?P<count>\d{{1,3}}|{"|".join(_COUNTS).replace(" ", "[ ]")})
      \ (?P<unit>day|week|month|year)s?\ ago
    | (?:last|past)\ (?P<run>\d{{1,3}}|{"|".join(NUMBERS)}|few)\ (?P<run_unit>day|week|month|year)s
    | (?P<which>last|past|this|on)
      \ (?P<span>weekend|week|month|year|{_SEASON}|{"|".join(WEEKDAYS)})(?!\ of\b)
    )(?!\w)""",
    re.VERBOSE,
)
# Most queries name no date, and this finds that out much sooner.
_HINT = re.compile(rf"\d|day|night|ago|last|past|this|{'|'.join(_MONTH_NUMBERS)}")


def read_periods(text: str, now: datetime) -> list[Period]:
    lowered = text.lower()
    periods: list[Period] = []
    if _HINT.search(lowered):
        for match in islice(_PHRASE.finditer(lowered), _MOST_PHRASES):
            with suppress(ValueError, OverflowError):  # No such day.
                periods += _periods(match, now.date())
    return periods


def _periods(match: re.Match[str], today: date) -> Iterator[Period]:
    if match["iso_year"]:
        yield _calendar(int(match["iso_year"]), int(match["iso_month"]), match["iso_day"])
    elif match["month"]:
        yield from _in_month(match, today)
    elif match["season"]:
        yield _season(int(match["season_year"]), match["season"])
    elif match["whole_year"]:
        yield _year(int(match["whole_year"]))
    elif match["named"]:
        day = today - timedelta(match["named"] in ("yesterday", "last night"))
        yield day, day
    elif match["count"]:
        unit = _DAYS_IN[match["unit"]]
        day, slack = today - timedelta(_count(match["count"]) * unit), timedelta(unit // 2)
        yield day - slack, day + slack
    elif match["run"]:
        yield today - timedelta(_count(match["run"]) * _DAYS_IN[match["run_unit"]]), today
    else:
        yield _relative(match["which"], match["span"], today)


def _in_month(match: re.Match[str], today: date) -> Iterator[Period]:
    month, day = _MONTH_NUMBERS[match["month"][:3]], match["day"] or match["day_first"]
    if match["year"]:
        yield _calendar(int(match["year"]), month, day)
    elif match["lead"] == "last":
        yield _calendar(today.year - (month >= today.month), month, day)
    elif day or match["lead"]:  # Alone, "May" and "June" are as likely a verb or a name.
        for year in range(today.year - _YEARS_BACK, today.year + 1):
            if not day or int(day) <= monthrange(year, month)[1]:
                yield _calendar(year, month, day)


def _relative(which: str, span: str, today: date) -> Period:
    back = which != "this"
    monday = today - timedelta(today.weekday())
    if span in WEEKDAYS:
        day = today - timedelta((today.weekday() - WEEKDAYS.index(span)) % 7 or 7 * back)
        return day, day
    if span in _SEASONS:
        return _season(today.year - (back and _season(today.year, span)[1] >= today), span)
    if span == "weekend":
        saturday = monday + timedelta(5 if not back and today.weekday() > 4 else -2)
        return saturday, saturday + timedelta(1)
    if which == "past":
        return today - timedelta(_DAYS_IN[span]), today
    if span == "week":
        return monday - timedelta(7 * back), monday + timedelta(6 - 7 * back)
    if span == "month":
        within = today.replace(day=1) - timedelta(back)
        return _calendar(within.year, within.month, None)
    return _year(today.year - back)


def _calendar(year: int, month: int, day: str | None) -> Period:
    if day:
        return date(year, month, int(day)), date(year, month, int(day))
    return date(year, month, 1), date(year, month, monthrange(year, month)[1])


def _season(year: int, name: str) -> Period:
    first = date(year, _SEASONS[name], 1)
    return first, first + timedelta(91)


def _year(year: int) -> Period:
    return date(year, 1, 1), date(year, 12, 31)


def _count(word: str) -> int:
    return int(word) if word.isdigit() else _COUNTS[word]
