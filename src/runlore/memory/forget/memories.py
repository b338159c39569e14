"""Deleting a memory, an episode or a procedure."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from runlore.memory.embedding import embed_stored
from runlore.memory.forget.erase import Erasure, erase, schedule_scrub
from runlore.memory.forget.residue import residue_note
from runlore.memory.forget.turns import TURN_KINDS, bar, bar_from_scope
from runlore.memory.lookup import find_episode, find_memory, find_procedure
from runlore.memory.service import Service
from runlore.model.access import Caller, Capability
from runlore.model.errors import Forbidden
from runlore.model.lineage import Derivation
from runlore.model.memory import FACT_FORGOTTEN, Kind, Memory
from runlore.store import archive, audit, episodes, lineage, memories, procedures
from runlore.store.session import Writer
from runlore.wire.base import ById
from runlore.wire.memories import Erased, ForgetMemory


def forget(service: Service, caller: Caller, request: ForgetMemory) -> Erased:
    """Forget a memory and all that was derived from it.

    With `memory:write` this removes the caller's own sources of it, and with `memory:curate`
    everyone's. A convention needs `tenant:admin`. An episode's or a procedure's id works too.
    """
    if by_prefix := _OTHERS.get(request.id.partition("_")[0]):
        return by_prefix(service, caller, request)
    caller.require(Capability.WRITE, Capability.CURATE, Capability.ADMIN)
    with service.store.write(caller.tenant) as tx:
        memory = find_memory(tx, caller, request.id)
        if memory.kind is Kind.CONVENTION:
            caller.require(Capability.ADMIN)
        else:
            caller.require(Capability.WRITE, Capability.CURATE)
        erasure, remaining = erase_memory(tx, caller, memory, request.with_sources)
        audit.record(tx, caller, "memory.forget", request.id, erased=len(erasure.ids))
    return _receipt(service, caller, request.id, erasure, remaining, memory.id in erasure.memories)


def erase_memory(
    tx: Writer, caller: Caller, memory: Memory, with_sources: bool = False
) -> tuple[Erasure, list[str]]:
    """Returns what was erased, and the ids of the sources that still hold its words."""
    if memory.kind is Kind.CONVENTION:
        return erase(tx, [memory.id]), []
    edges = lineage.into(tx, [memory.id]) if memory.kind is Kind.FACT else []
    sources = memories.get_many(tx, (edge.source_id for edge in edges))

    def may_remove(record: Memory) -> bool:
        return caller.can(Capability.CURATE) or record.owner == caller.user

    edges = [edge for edge in edges if may_remove(sources[edge.source_id])]
    if not (edges if sources else may_remove(memory)):
        raise Forbidden(
            "Others wrote this memory, and deleting theirs needs the capability memory:curate.",
            code="missing_capability",
        )
    going = [
        sources[edge.source_id]
        for edge in edges
        if with_sources or edge.derivation is Derivation.APPENDED
    ]
    ids = _with_copies(tx, caller, going if sources else [memory])
    erasure = erase(tx, ids, edges=edges)
    bar(tx, erasure.memories.values())
    # The turns stay, and without this mark their words would go back into `context`.
    staying = memories.get_many(tx, (edge.source_id for edge in edges)).values()
    marked = (replace(m, metadata={FACT_FORGOTTEN: True}) for m in staying if m.kind in TURN_KINDS)
    memories.update(tx, *marked)
    return erasure, [m.public_id for id, m in sources.items() if id not in erasure.memories]


def _with_copies(tx: Writer, caller: Caller, going: Sequence[Memory]) -> list[str]:
    """A turn goes from every scope, except that a curator reaches only as far as it reviews."""
    turns = {(m.owner, m.public_id) for m in going if m.kind in TURN_KINDS}
    copies = [
        copy
        for copy in memories.copies(tx, (turn_id for _, turn_id in turns))
        if (copy.owner, copy.public_id) in turns
        if copy.owner == caller.user or caller.reviews(copy.scope)
    ]
    return [memory.id for memory in (*going, *copies)]


def forget_episode(service: Service, caller: Caller, request: ById) -> Erased:
    """Forget an episode with its events, and what only they support. Needs `memory:curate`."""
    caller.require(Capability.CURATE)
    with service.store.write(caller.tenant) as tx:
        id = find_episode(tx, caller, request.id).id
        events = episodes.events_of(tx, [id])[id]
        erasure = erase(tx, (event.id for event in events), episode_ids=[id])
        bar_from_scope(tx, erasure.memories.values())
        audit.record(tx, caller, "episode.forget", id, erased=len(erasure.ids))
    return _receipt(service, caller, id, erasure)


def forget_procedure(service: Service, caller: Caller, request: ById) -> Erased:
    """Forget a procedure. The episodes that taught it stay. Needs `memory:curate`."""
    caller.require(Capability.CURATE)
    with service.store.write(caller.tenant) as tx:
        procedure = find_procedure(tx, caller, request.id)
        id = procedure.id
        taught_by = [edge.source_id for edge in lineage.into(tx, [id])]
        procedures.remove(tx, [id])
        archive.bury(tx, procedure.scope, [id])
        lineage.remove_touching(tx, [id])
        schedule_scrub(tx)
        audit.record(tx, caller, "procedure.forget", id)
    return _receipt(service, caller, id, Erasure(procedures=[id]), taught_by)


_OTHERS: dict[str, Callable[[Service, Caller, ById], Erased]] = {
    "ep": forget_episode,
    "proc": forget_procedure,
}


def _receipt(
    service: Service,
    caller: Caller,
    id: str,
    erasure: Erasure,
    remaining: Sequence[str] = (),
    forgotten: bool = True,
) -> Erased:
    embed_stored(service, caller.tenant, erasure.rebuilt)
    return Erased(
        id=id,
        forgotten=forgotten,
        erased=erasure.ids,
        rebuilt=erasure.rebuilt,
        restored=erasure.restored,
        remaining_sources=list(remaining),
        residue_note=residue_note(service),
    )
