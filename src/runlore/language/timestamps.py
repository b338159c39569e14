"""A turn's timestamp as its sender wrote it, read into an instant."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

from runlore.language.written_times import read_written_time
from runlore.model.errors import InvalidInput

_OFFSET = re.compile(r"([+-])([01]\d|2[0-3]):?([0-5]\d)")
_NUMBER = re.compile(r"[+-]?\d+(?:\.\d*)?(?:e[+-]?\d+)?", re.IGNORECASE)
_COMPACT_DATE = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d")
_LONGEST = 80
# As seconds this is the year 5138, as milliseconds 1973.
_FIRST_MILLISECONDS = 1e11
_YEARS = range(1900, 2200)


@dataclass(frozen=True, slots=True)
class TurnTime:
    """`relative` means that the same words would give another instant at another time."""

    local: datetime
    source: Literal["explicit", "relative", "arrival"]

    @property
    def at(self) -> datetime:
        return self.local.astimezone(UTC)

    @property
    def uncertain(self) -> bool:
        return self.source == "arrival"


def read_zone(name: str | None) -> tzinfo:
    """The zone for an IANA name or `+HH:MM`, and UTC for none."""
    name = (name or "").strip().lower()
    if name in ("", "utc", "z"):
        return UTC
    if offset := _OFFSET.fullmatch(name):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(-span if offset[1] == "-" else span)
    if name in _zone_names():
        return ZoneInfo(_zone_names()[name])
    raise InvalidInput(
        "timezone is unknown: give an IANA name such as Europe/Paris, or an offset such as +05:30.",
        details={"field": "timezone"},
    )


def read_timestamp(value: str | int | float | None, zone: tzinfo, now: datetime) -> TurnTime:
    """What is missing or unreadable gets `now`, so no turn is refused."""
    with suppress(ValueError, OverflowError, OSError):
        time = _read(value, zone, now)
        if time and time.at.year in _YEARS:
            # A time in UTC says nothing of where its writer is.
            return (
                time if time.local.utcoffset() else TurnTime(time.at.astimezone(zone), time.source)
            )
    return TurnTime(now.astimezone(zone), "arrival")


def _read(value: str | int | float | None, zone: tzinfo, now: datetime) -> TurnTime | None:
    if value is None or isinstance(value, bool):
        return None
    if not isinstance(value, str):
        return _from_epoch(value)
    text = value.strip()
    if not 0 < len(text) <= _LONGEST:
        return None
    if _NUMBER.fullmatch(text) and not _COMPACT_DATE.fullmatch(text):
        # "2023" is more likely a year than half an hour into 1970.
        return _from_epoch(float(text)) if float(text) >= 1e8 else None
    with suppress(ValueError):
        return TurnTime(_zoned(datetime.fromisoformat(text.upper()), zone), "explicit")
    if written := read_written_time(text, now.astimezone(zone)):
        at, relative = written
        return TurnTime(_zoned(at, zone), "relative" if relative else "explicit")
    return None


def _from_epoch(number: float) -> TurnTime | None:
    if number < 0 or number in _YEARS:
        return None
    seconds = number / 1000 if number >= _FIRST_MILLISECONDS else number
    return TurnTime(datetime.fromtimestamp(seconds, UTC), "explicit")


def _zoned(at: datetime, zone: tzinfo) -> datetime:
    return at.replace(tzinfo=at.tzinfo or zone)


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime"}}
