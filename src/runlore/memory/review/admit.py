"""A fact that waited enters its scope, as if it had been written just now."""

from dataclasses import replace

from runlore.memory.consolidate.finalise import refresh_episodes
from runlore.memory.consolidate.promote import stand_in
from runlore.memory.consolidate.propose import propose
from runlore.memory.facts.ledger import open_ledger
from runlore.memory.service import Service
from runlore.model.errors import Conflict
from runlore.model.memory import Memory, Status
from runlore.store import lineage, memories
from runlore.store.memories import Embeddings
from runlore.store.session import Writer


def admit(service: Service, tx: Writer, waiting: Memory, embeddings: Embeddings) -> Memory:
    """Returns the fact, or the memory that it merged into."""
    edges = lineage.into(tx, [waiting.id])
    sources = [edge.source_id for edge in edges]
    with open_ledger(service, tx, waiting.scope, embeddings) as ledger:
        for sibling in lineage.out_of(tx, sources):
            ledger.note_sibling(sibling)
        fact = ledger.enter(replace(waiting, status=Status.ACTIVE, reason=None), *edges)
        if fact.id != waiting.id:
            lineage.cut(tx, edges)
            memories.remove(tx, [waiting])
    stand_in(tx, sources)
    refresh_episodes(tx, {edge.episode_id for edge in edges if edge.episode_id})
    if waiting.episode_id:
        propose(service, tx, [fact.id], embeddings)
    return fact


def require_status(memory: Memory, status: Status, action: str) -> None:
    if memory.status is not status:
        raise Conflict(
            f"action: {action} applies to a memory that is {status}, and this is {memory.status}.",
            code="wrong_status",
            details={"status": memory.status},
        )
