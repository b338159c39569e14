"""Step 7: a decision that two workspaces reached on their own is proposed as a convention."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from runlore.index.catalog import AnyShelf
from runlore.language.sensitive import looks_sensitive
from runlore.memory.consolidate.promote import announce_candidates
from runlore.memory.facts import drafts
from runlore.memory.facts.comparisons import Comparisons
from runlore.memory.service import Service
from runlore.model.ids import new_id
from runlore.model.lineage import Derivation, Edge
from runlore.model.memory import Kind, Layer, Memory, Status
from runlore.model.scopes import CONVENTIONS
from runlore.model.shelves import Group, ShelfKey, could_be_convention
from runlore.store import lineage, links, memories
from runlore.store.memories import Embeddings
from runlore.store.session import Writer
from runlore.understanding.judgement import Relation


def proposal_shelves(service: Service, tenant: str) -> list[AnyShelf]:
    return service.index.shelves(
        [ShelfKey(tenant, None, Group.DECISIONS), ShelfKey(tenant, CONVENTIONS, Group.CONVENTIONS)]
    )


def propose(comparisons: Comparisons, tx: Writer, fact_ids: Iterable[str]) -> None:
    facts = sorted(memories.get_many(tx, fact_ids).values(), key=lambda fact: fact.arrival)
    facts = [f for f in facts if could_be_convention(f) and not looks_sensitive(f.content)]
    if not facts:
        return
    decisions, conventions = proposal_shelves(comparisons.service, tx.tenant)
    proposed = []
    for fact in facts:
        earlier = {c.status: c for c in _saying_the_same(comparisons, conventions, fact)}
        if Status.ACTIVE in earlier:
            memories.update(tx, replace(fact, imported=True))
        elif waiting := earlier.get(Status.CANDIDATE):
            lineage.add(tx, [Edge(waiting.id, fact.id, Derivation.PROPOSED)])
        # A convention that has yet to be judged may be a rejected one that says the same.
        elif Status.REJECTED not in earlier and fact.id not in comparisons.waiting:
            retired = earlier.get(Status.SUPERSEDED)
            peers = [
                peer
                for peer in _saying_the_same(comparisons, decisions, fact)
                if not looks_sensitive(peer.content)
                # What led to a retired convention is no reason to propose it again.
                if not (retired and retired.valid_to and peer.last_stated <= retired.valid_to)
            ]
            if peers:
                candidate = _add_candidate(tx, [fact, *peers], comparisons.embeddings)
                links.add(tx, candidate, comparisons.opposed(conventions, candidate))
                proposed.append(candidate)
    announce_candidates(tx, proposed)


def convention_from(facts: Sequence[Memory], convention: Memory) -> Memory:
    """A convention takes its words from its first source, and nothing else of any."""
    workspaces = len({fact.scope for fact in facts})
    return replace(
        convention,
        content=facts[0].content,
        type=facts[0].type,
        owner=facts[0].owner,
        confidence=drafts.confidence(workspaces),
    )


def _saying_the_same(comparisons: Comparisons, shelf: AnyShelf, fact: Memory) -> list[Memory]:
    """Those of other scopes."""
    near = comparisons.elsewhere(shelf, fact, lambda other: other.scope != fact.scope)
    same = (other for other, relation in near if relation is Relation.SAME)
    return sorted(same, key=lambda memory: memory.arrival)


def _add_candidate(tx: Writer, facts: Sequence[Memory], embeddings: Embeddings) -> Memory:
    blank = Memory(
        tenant=tx.tenant,
        id=new_id("mem"),
        scope=CONVENTIONS,
        kind=Kind.CONVENTION,
        layer=Layer.TENANT,
        status=Status.CANDIDATE,
        content="",
        owner="",
        valid_from=tx.now,
        created_at=tx.now,
        arrival=tx.arrival(),
    )
    candidate = convention_from(facts, blank)
    memories.add(tx, [candidate], embeddings)
    lineage.add(tx, (Edge(candidate.id, fact.id, Derivation.PROPOSED) for fact in facts))
    return candidate
