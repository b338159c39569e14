"""OpenAI's and Anthropic's messages: a list, a request's body, or a body on each line."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from runlore.language.messages import read_messages
from runlore.transfer.readers import turns
from runlore.transfer.readers.fields import as_list, as_object, as_text, digest
from runlore.transfer.readers.json_items import Item
from runlore.transfer.records import Record, Skipped, Turn

_CONTENT = {"content", "tool_calls", "call_id"}


def fits(item: Item) -> bool:
    keys = item.fields.keys()
    is_message = bool(keys & {"role", "type"} and keys & _CONTENT)
    return bool(_within(item)) or (is_message and not turns.is_placed(item))


def read(items: Iterable[Item]) -> Iterator[Record]:
    for are_bodies, group in groupby(items, key=lambda item: bool(_within(item))):
        if are_bodies:
            for body in group:
                yield from _conversation(_within(body))
        else:
            yield from _conversation(group)


def _within(item: Item) -> list[Item]:
    """The messages of a request's or a response's body."""
    fields = item.fields
    if "role" in fields or "call_id" in fields:
        return []
    prompt = as_text(fields.get("input")) if "model" in fields else ""
    messages = [
        *as_list(fields.get("messages")),
        *([{"role": "user", "content": prompt}] if prompt else as_list(fields.get("input"))),
        *as_list(fields.get("output")),
        *(as_object(choice).get("message") for choice in as_list(fields.get("choices"))[:1]),
    ]
    return [
        Item(f"{item.where}, message {number}", as_object(message))
        for number, message in enumerate(messages, 1)
    ]


def _conversation(messages: Iterable[Item]) -> Iterator[Record]:
    session = ""
    for message in messages:
        if not (message.fields.get("role") or message.fields.get("type")):
            yield Skipped(message.where, "no role")
            continue
        said = list(read_messages([message.fields]))
        if not said:
            yield Skipped(message.where, "no text", lost=False)
        for role, text in said:
            if role == "system":
                yield Skipped(message.where, "a system prompt", lost=False)
                continue
            # Messages carry no id. Their opening names them, however the file grows or is called.
            session = session or f"messages-{digest(text)}"
            yield Turn(session, role, text, turns.time_of(message), message.where)
