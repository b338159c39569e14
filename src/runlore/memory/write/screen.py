"""Screening all that a write could later show to an agent."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from runlore.language.screening import screen
from runlore.model.memory import Memory, Status
from runlore.model.records import Event
from runlore.store.session import Writer
from runlore.store.webhooks import announce


def screened(memory: Memory, allowed_image_hosts: Collection[str]) -> Memory:
    """The memory as it is, or quarantined with the reason."""
    labels = (memory.role, memory.run_id, memory.agent_id, *_strings(memory.metadata))
    for text in (memory.content, *filter(None, labels)):
        if reason := screen(text, allowed_image_hosts):
            return replace(memory, status=Status.QUARANTINED, reason=reason)
    return memory


def screened_fact(fact: Memory, source: Memory, allowed_image_hosts: Collection[str]) -> Memory:
    """Extraction rewords and joins, so a fact can be flagged where its source was not."""
    reason = screen(fact.content, allowed_image_hosts)
    # An active source that is flagged for the same reason has been released by a curator.
    if reason and reason != screen(source.content, allowed_image_hosts):
        return replace(fact, status=Status.QUARANTINED, reason=reason)
    return fact


def announce_held(tx: Writer, stored: Collection[Memory]) -> None:
    held = (memory for memory in stored if memory.status is Status.QUARANTINED)
    announce(tx, Event.QUARANTINE, *({"memoryId": m.id, "scope": m.scope} for m in held))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield key
            yield from _strings(item)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
