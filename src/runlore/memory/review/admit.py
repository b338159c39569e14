"""A fact that waited enters its scope, as if it had been written just now."""

from dataclasses import replace

from runlore.memory.consolidate.finalise import refresh_episodes
from runlore.memory.consolidate.promote import stand_in
from runlore.memory.consolidate.propose import propose
from runlore.memory.facts.comparisons import Comparisons
from runlore.memory.facts.ledger import open_ledger
from runlore.model.errors import Conflict
from runlore.model.memory import Memory, Status
from runlore.store import lineage, memories
from runlore.store.session import Writer


def admit(comparisons: Comparisons, tx: Writer, waiting: Memory) -> Memory:
    """Returns the fact, or the memory that it merged into."""
    edges = lineage.into(tx, [waiting.id])
    sources = [edge.source_id for edge in edges]
    with open_ledger(comparisons, tx, waiting.scope) as ledger:
        siblings = ledger.siblings(edges)
        fact = replace(waiting, status=Status.ACTIVE, reason=None)
        fact = ledger.enter(fact, *edges, unjudged=siblings)
        if fact.id != waiting.id:
            lineage.cut(tx, edges)
            memories.remove(tx, [waiting])
    stand_in(tx, sources)
    refresh_episodes(tx, {edge.episode_id for edge in edges if edge.episode_id})
    if waiting.episode_id:
        propose(comparisons, tx, [fact.id])
    return fact


def require_status(memory: Memory, status: Status, action: str) -> None:
    if memory.status is not status:
        raise Conflict(
            f"action: {action} applies to a memory that is {status}, and this is {memory.status}.",
            code="wrong_status",
            details={"status": memory.status},
        )
