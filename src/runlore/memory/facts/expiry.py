"""How a proposed convention ends without a review."""

from collections.abc import Collection
from dataclasses import replace

from runlore.model.memory import Kind, Memory, Status
from runlore.store import audit, lineage, memories
from runlore.store.session import Writer


def expire(tx: Writer, candidate: Memory) -> None:
    memories.update(tx, replace(candidate, status=Status.EXPIRED))
    audit.record(tx, None, "convention.expire", candidate.id)


def withdraw_proposals(tx: Writer, superseded: Collection[str]) -> None:
    """A proposal lapses once fewer than two workspaces still hold to it."""
    derived = (edge.derived_id for edge in lineage.out_of(tx, superseded))
    for proposal in memories.get_many(tx, derived).values():
        if proposal.kind is not Kind.CONVENTION or proposal.status is not Status.CANDIDATE:
            continue
        edges = lineage.into(tx, [proposal.id])
        facts = memories.get_many(tx, (edge.source_id for edge in edges)).values()
        if len({fact.scope for fact in facts if fact.status is Status.ACTIVE}) < 2:
            expire(tx, proposal)
