"""Memories and their conflicts."""

from collections.abc import Callable, Sequence
from functools import partial

from runlore.access.callers import visible_scopes
from runlore.language.terms import fold
from runlore.memory.lookup import UNAPPROVED, find_memory, kept_back, not_found, oversees
from runlore.memory.review.quarantine import audit_reading
from runlore.memory.service import Service
from runlore.memory.views import listed, memory_view, memory_views, paging
from runlore.model.access import Caller, Capability
from runlore.model.memory import Kind, Memory, Status
from runlore.store import links, memories
from runlore.store.records import Page, Paging
from runlore.store.session import Reader
from runlore.wire.base import ById, Items
from runlore.wire.memories import ConflictView, ListLocated, ListMemories, MemoryView

_READ_AT_ONCE = 200


def list_memories(service: Service, caller: Caller, request: ListMemories) -> Items[MemoryView]:
    """List memories, the newest first. Needs `memory:read`.

    Only curators and administrators find candidates and rejected facts here.
    """
    caller.require(Capability.READ)
    with service.store.read(caller.tenant) as db:
        scopes = visible_scopes(db, caller, request.named_scope)
        read = partial(
            memories.page,
            db,
            status=request.status,
            scopes=scopes if request.status not in UNAPPROVED or oversees(caller) else [],
            screened=caller.can(Capability.CURATE),
            **request.model_dump(
                include={"type", "owner", "agent_id", "since", "until"}, by_alias=False
            ),
        )
        words = fold(request.query or "").casefold().split()
        page = _holding(words, read, paging(request)) if words else read(paging=paging(request))
        return listed(page, memory_views(db, caller, page.items))


def _holding(
    words: Sequence[str], read: Callable[..., Page[Memory]], wanted: Paging
) -> Page[Memory]:
    """Matched here, since the two databases fold letter case differently."""
    found: list[Memory] = []
    step = Paging(_READ_AT_ONCE, wanted.before)
    while True:
        page = read(paging=step)
        texts = ((memory, fold(memory.content).casefold()) for memory in page.items)
        found += (memory for memory, text in texts if all(word in text for word in words))
        if len(found) > wanted.limit:
            return Page(found[: wanted.limit], found[wanted.limit - 1].arrival)
        if page.next_before is None:
            return Page(found, None)
        step = Paging(_READ_AT_ONCE, page.next_before)


def get_memory(service: Service, caller: Caller, request: ById) -> MemoryView:
    """Read a memory, an entry or a turn. Needs `memory:read`, or the right to review it."""
    with service.store.read(caller.tenant) as db:
        memory = readable_memory(db, caller, request.id)
        view = memory_view(db, caller, memory)
    audit_reading(service, caller, [memory])
    return view


def readable_memory(db: Reader, caller: Caller, id: str) -> Memory:
    caller.require(Capability.READ, Capability.CURATE, Capability.ADMIN)
    memory = find_memory(db, caller, id)
    if memory.owner != caller.user and kept_back(db, caller, [memory]):
        raise not_found("memory", id)
    to_approve = memory.kind is Kind.CONVENTION or memory.status is Status.CANDIDATE
    to_review = memory.reason and caller.reviews(memory.scope)
    if not (to_review or (to_approve and caller.can(Capability.ADMIN))):
        caller.require(Capability.READ)
    return memory


def list_conflicts(service: Service, caller: Caller, request: ListLocated) -> Items[ConflictView]:
    """List pairs of memories that contradict each other. Needs `memory:read`."""
    caller.require(Capability.READ)
    with service.store.read(caller.tenant) as db:
        scopes = visible_scopes(db, caller, request.named_scope)
        page = links.conflicts(db, paging(request), scopes)
        found = memories.get_many(db, (id for k in page.items for id in (k.memory_id, k.other_id)))
        views = dict(zip(found, memory_views(db, caller, list(found.values())), strict=True))
    pairs = [
        ConflictView(memory=views[link.memory_id], other=views[link.other_id], reason=link.conflict)
        for link in page.items
        if link.conflict and link.memory_id in views and link.other_id in views
    ]
    return listed(page, pairs)
