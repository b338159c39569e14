"""Claude's export: conversations, each with a list of messages."""

from collections.abc import Iterable, Iterator
from typing import Any

from runlore.language.messages import read_messages
from runlore.transfer.readers.fields import (
    as_list,
    as_object,
    as_text,
    digest,
    session_id,
    timestamp,
)
from runlore.transfer.readers.json_items import Item
from runlore.transfer.records import Record, Skipped, Turn


def fits(item: Item) -> bool:
    return "chat_messages" in item.fields


def read(items: Iterable[Item]) -> Iterator[Record]:
    for item in items:
        messages = as_list(item.fields.get("chat_messages"))
        if not messages:
            yield Skipped(item.where, "a conversation with no messages", lost=False)
            continue
        session = session_id(f"claude-{item.fields.get('uuid') or digest(messages[0])}")
        time = timestamp(item.fields.get("created_at"))
        for number, message in enumerate(map(as_object, messages), 1):
            time = timestamp(message.get("created_at"), time)
            where = f"{item.where}, message {number}"
            turns = [Turn(session, role, text, time, where) for role, text in _said(message)]
            yield from turns
            if not turns:
                yield (
                    Skipped(where, "no text", lost=False)
                    if message.get("sender")
                    else Skipped(where, "no sender")
                )


def _said(message: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if sender := as_text(message.get("sender")):
        # Newer exports have blocks, and repeat them under "text" with the reasoning mixed in.
        blocks = list(read_messages([{"role": sender, "content": message.get("content")}]))
        yield from blocks or read_messages([{"role": sender, "content": message.get("text")}])
    for attachment in as_list(message.get("attachments")):
        # A document's words are not the person's own statements.
        if text := as_text(as_object(attachment).get("extracted_content")):
            yield "tool", text
