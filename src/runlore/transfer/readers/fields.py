"""Values that every format has, read from fields that may hold anything."""

import hashlib
import json
from typing import Any

from runlore.model.limits import ID_CHARACTERS
from runlore.transfer.records import Timestamp


def session_id(name: object) -> str:
    """The name itself where it fits an id, else its start and a digest of the whole."""
    text = str(name).strip()
    if text and text.isprintable() and len(text) <= ID_CHARACTERS:
        return text
    return f"{''.join(filter(str.isprintable, text[:200]))}-{digest(text)}"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def timestamp(*values: object) -> Timestamp:
    """The first of the values that can be a timestamp."""
    for value in values:
        if isinstance(value, str) and value.strip():
            return value.strip()
        if isinstance(value, int | float) and not isinstance(value, bool) and value:
            return value
    return None


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""
