"""Mem0's listing, as `get_all` returns it."""

from collections.abc import Iterable, Iterator

from runlore.transfer.readers.fields import as_object, as_text, timestamp
from runlore.transfer.readers.json_items import Item
from runlore.transfer.records import Note, Record, Skipped

_KEPT = ("user_id", "agent_id", "run_id", "categories", "expiration_date")


def fits(item: Item) -> bool:
    return "memory" in item.fields


def read(items: Iterable[Item]) -> Iterator[Record]:
    for item in items:
        fields = item.fields
        text = as_text(fields.get("memory"))
        if not text:
            yield Skipped(item.where, "no text")
            continue
        kept = {"mem0_id": fields.get("id"), **{key: fields.get(key) for key in _KEPT}}
        metadata = as_object(fields.get("metadata")) | {k: v for k, v in kept.items() if v}
        time = timestamp(fields.get("created_at"), fields.get("updated_at"))
        yield Note(text, "fact", time, metadata, item.where)
