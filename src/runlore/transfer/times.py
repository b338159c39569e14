"""The times in a file, which are kept as they were and never guessed."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Literal

from runlore.language.timestamps import read_timestamp
from runlore.model.errors import InvalidInput
from runlore.transfer.records import Note, Turn

DateOrder = Literal["day-first", "month-first"]

_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d./-])")


@dataclass(frozen=True, slots=True)
class Calendar:
    """How to read what a file leaves unsaid."""

    zone: tzinfo = UTC
    order: DateOrder | None = None

    def time_of(self, record: Turn | Note) -> datetime | None:
        """None where the record names no day, as "10:30" and "yesterday" do not."""
        if record.timestamp is None:
            return None
        written = str(record.timestamp)
        at = self._read(written, self.order)
        if at or not (self._read(written, "day-first") or self._read(written, "month-first")):
            return at
        if self.order:
            raise InvalidInput(f"{record.where}: the date {written!r} is not {self.order}.")
        raise InvalidInput(
            f"{record.where}: the date {written!r} does not show which number is the day."
            " Add --dates day-first or --dates month-first."
        )

    def _read(self, written: str, order: DateOrder | None) -> datetime | None:
        def year_first(date: re.Match[str]) -> str:
            day, month = (date[1], date[3]) if order == "day-first" else (date[3], date[1])
            # Two digits are read as strptime reads them.
            century = "" if len(date[4]) == 4 else "20" if int(date[4]) < 69 else "19"
            return f"{century}{date[4]}-{month:0>2}-{day:0>2}"

        text = _YEAR_LAST.sub(year_first, written) if order else written
        time = read_timestamp(text, self.zone, datetime.now(UTC))
        return time.local if time.source == "explicit" else None
