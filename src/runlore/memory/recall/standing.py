"""A turn takes its standing from the facts drawn from it: what is current ranks first."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

from runlore.language.questions import Asks
from runlore.memory.recall.query import Query
from runlore.memory.recall.rank import Hit
from runlore.model.lineage import Derivation
from runlore.model.memory import Memory, Status
from runlore.store import lineage, memories
from runlore.store.session import Reader


def current_first(
    db: Reader, query: Query, hits: Sequence[Hit], as_of: datetime | None
) -> list[Hit]:
    """Each outdated hit after its replacement, or before it for a question about the past."""
    edges = lineage.out_of(db, (hit.memory.id for hit in hits))
    edges = [edge for edge in edges if edge.derivation is Derivation.EXTRACTED]
    facts = memories.get_many(db, (edge.derived_id for edge in edges))
    facts |= {hit.memory.id: hit.memory for hit in hits}
    # The facts that each hit states.
    stated = {hit.memory.id: {hit.memory.id} for hit in hits}
    for edge in edges:
        stated[edge.source_id].add(edge.derived_id)

    ordered = list(hits)
    backwards = Asks.EARLIER in query.asks
    for old in sorted(hits, key=lambda hit: hit.memory.valid_from):
        heirs = _heirs([facts[id] for id in stated[old.memory.id] if id in facts], as_of)
        for new in (h for h in hits if h is not old and heirs & stated[h.memory.id]):
            ordered = _ahead(ordered, *((old, new) if backwards else (new, old)))
    return ordered


def _heirs(facts: Collection[Memory], as_of: datetime | None) -> set[str | None]:
    ended = (fact for fact in facts if fact.status is Status.SUPERSEDED)
    return {fact.superseded_by for fact in ended if not (as_of and fact.held_at(as_of))}


def _ahead(hits: list[Hit], first: Hit, second: Hit) -> list[Hit]:
    ids = [hit.memory.id for hit in hits]
    start, end = ids.index(first.memory.id), ids.index(second.memory.id)
    if start < end:
        return hits
    moved, passed = hits[start], hits[end]
    behind = sum(passed.signals.values()) - sum(moved.signals.values())
    signals = {**moved.signals, "order_in_time": moved.signals.get("order_in_time", 0) + behind}
    moved = replace(moved, relevance=passed.relevance, signals=signals)
    return [*hits[:end], moved, *hits[end:start], *hits[start + 1 :]]
