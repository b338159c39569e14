"""Turns as records with named fields: JSON Lines, a JSON list, or the rows of a table."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from runlore.language.messages import read_messages
from runlore.transfer.readers.fields import as_text, digest, session_id, timestamp
from runlore.transfer.readers.json_items import Item
from runlore.transfer.records import Record, Skipped, Timestamp, Turn

TEXT = ("text", "content", "message", "body", "utterance")
ROLE = ("role", "speaker", "sender", "author", "from", "name", "user")
SESSION = ("session", "sessionid", "conversationid", "conversation", "threadid", "thread", "chatid")
TIME = ("timestamp", "createdat", "occurredat", "sentat", "datetime", "ts", "time", "date")
_NO_LETTER = re.compile(r"[\W_]+")


def field_name(name: str) -> str:
    """One name for "Session ID", "session_id" and "sessionId"."""
    return _NO_LETTER.sub("", name).lower()


def fits(item: Item) -> bool:
    return not _named(item).keys().isdisjoint(TEXT)


def is_placed(item: Item) -> bool:
    """Whether the record names its session or its time."""
    return not _named(item).keys().isdisjoint(SESSION + TIME)


def time_of(item: Item) -> Timestamp:
    return _time(_named(item))


def read(items: Iterable[Item]) -> Iterator[Record]:
    unnamed = ""
    for item in items:
        fields = _named(item)
        message = {
            "role": as_text(_first(fields, ROLE)) or "user",
            "content": _first(fields, TEXT),
            "name": fields.get("name"),
            "tool_calls": fields.get("toolcalls"),
        }
        said = list(read_messages([message]))
        if not said:
            yield Skipped(item.where, "no text", lost=False)
            continue
        unnamed = unnamed or f"turns-{digest(said[0])}"
        name = _first(fields, SESSION)
        session = unnamed if name is None else session_id(name)
        for role, text in said:
            yield Turn(session, role, text.strip(), _time(fields), item.where)


def _named(item: Item) -> dict[str, Any]:
    return {field_name(key): value for key, value in item.fields.items()}


def _first(fields: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), None)


def _time(fields: dict[str, Any]) -> Timestamp:
    date, time = as_text(fields.get("date")), as_text(fields.get("time"))
    if date and time and date not in time and not fields.get("timestamp"):
        return f"{date} {time}"
    return timestamp(*map(fields.get, TIME))
