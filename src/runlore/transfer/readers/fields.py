"""Values that every format has, read from fields that may hold anything."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

from runlore.language.timestamps import read_timestamp

_LONGEST_ID = 256


def session_id(name: object) -> str:
    """The name itself where it fits an id, else its start and a digest of the whole."""
    text = str(name).strip()
    return text if len(text) <= _LONGEST_ID else f"{text[:200]}-{digest(text)}"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def timestamp(*values: object) -> str | float | None:
    """The first of the values that can be a turn's timestamp."""
    for value in values:
        if isinstance(value, str) and value.strip():
            return value.strip()
        if isinstance(value, int | float) and not isinstance(value, bool) and value:
            return value
    return None


def instant(*values: object) -> datetime | None:
    """The time of a note, where the file states one."""
    time = read_timestamp(timestamp(*values), UTC, datetime.now(UTC))
    return time.at if time.source == "explicit" else None


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""
