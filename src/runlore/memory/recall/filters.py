"""Which memories a recall may rank. The index applies these before it picks candidates."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from runlore.index.candidates import Keep
from runlore.model.memory import Memory, Status
from runlore.model.shelves import KINDS, Group
from runlore.wire.recall import Filter

BELIEVED = (Status.ACTIVE, Status.SUPERSEDED)


def believed(as_of: datetime | None, *, or_once: bool = False) -> Keep:
    """What held at a time, else what holds. `or_once` adds what has been superseded."""
    if as_of:
        return lambda memory: memory.status in BELIEVED and memory.held_at(as_of)
    if or_once:
        return lambda memory: memory.status in BELIEVED
    active = Status.ACTIVE
    return lambda memory: memory.status is active


def of_types(keep: Keep, types: Sequence[str] | None) -> Keep:
    return (lambda memory: memory.type in types and keep(memory)) if types else keep


def in_groups(keep: Keep, groups: Sequence[Group]) -> Keep:
    """A search of some shelves can lead to memories of others, by links or as replacements."""
    if {Group.TURNS, Group.FACTS}.issubset(groups):
        return keep
    kinds = {kind for group in groups for kind in KINDS[group]}
    return lambda memory: memory.kind in kinds and keep(memory)


def narrowed(keep: Keep, wanted: Filter | None) -> Keep:
    if wanted is None:
        return keep
    return lambda memory: keep(memory) and is_within(memory, wanted) and _is_from(memory, wanted)


def is_within(memory: Memory, wanted: Filter) -> bool:
    return any(
        (not wanted.since or wanted.since <= at) and (not wanted.until or at <= wanted.until)
        for at in (memory.valid_from, memory.last_stated)
    )


def _is_from(memory: Memory, wanted: Filter) -> bool:
    return wanted.agent_id in (None, memory.agent_id) and _has_metadata(memory.metadata, wanted)


def _has_metadata(metadata: Mapping[str, Any], wanted: Filter) -> bool:
    """Where either side is a list, one value in common is enough."""
    return all(
        key in metadata and any(_equal(a, b) for a in _each(value) for b in _each(metadata[key]))
        for key, value in (wanted.metadata or {}).items()
    )


def _each(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list) else (value,)


def _equal(one: Any, other: Any) -> bool:
    """Python takes True for 1, and JSON does not."""
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)
