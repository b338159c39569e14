"""A turn's timestamp as its sender wrote it, read into an instant."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from runlore.model.errors import InvalidInput

_OFFSET = re.compile(r"([+-])([01]\d|2[0-3]):([0-5]\d)")


@dataclass(frozen=True, slots=True)
class TurnTime:
    at: datetime
    source: Literal["explicit", "relative", "arrival"]

    @property
    def uncertain(self) -> bool:
        return self.source == "arrival"


def read_zone(name: str | None) -> tzinfo:
    if not name:
        return UTC
    if offset := _OFFSET.fullmatch(name):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(-span if offset[1] == "-" else span)
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInput(
            "timezone is unknown: give an IANA name such as Europe/Paris, or an offset such as "
            "+05:30.",
            details={"field": "timezone"},
        ) from None


def read_timestamp(value: str | int | float | None, zone: tzinfo, now: datetime) -> TurnTime:
    try:
        if isinstance(value, str) and not value.isdigit():
            at = datetime.fromisoformat(value)
            return TurnTime(at.replace(tzinfo=at.tzinfo or zone).astimezone(UTC), "explicit")
        if value is not None:
            seconds = float(value) / (1000 if float(value) >= 1e11 else 1)
            return TurnTime(datetime.fromtimestamp(seconds, UTC), "explicit")
    except (ValueError, OverflowError, OSError):
        pass
    return TurnTime(now.astimezone(UTC), "arrival")
