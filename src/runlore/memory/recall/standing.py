"""A text takes its standing from the facts drawn from it, and what is current ranks first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from runlore.index.candidates import Keep
from runlore.language.questions import Asks
from runlore.language.terms import terms
from runlore.memory.recall.filters import BELIEVED
from runlore.memory.recall.hits import Hit, in_order, unranked
from runlore.memory.recall.query import Query
from runlore.model.lineage import Drawn
from runlore.model.memory import Kind, Memory, Status
from runlore.store import lineage, links, memories, vectors
from runlore.store.session import Reader

# Ranked beyond a list's limit, to fill the places of copies.
SPARE_HITS = 5

# The points that put one hit just ahead of another.
_STEP = 0.25
_READ_FOR_ECHO = 2_000

# For a hit's id, the facts that replaced its own, in their order, or one later rival.
_Successions = Mapping[str, Sequence[Sequence[Memory]]]


def with_standing(
    db: Reader, query: Query, hits: Sequence[Hit], keep: Keep, as_of: datetime | None
) -> list[Hit]:
    """Each outdated hit after its replacement, or before it for a question about earlier times."""
    ended = _read_standing(db, hits, as_of)
    # A question that names a period wants what was said then, whatever came later.
    if query.periods:
        return list(hits)
    later = _successors(db, (fact for facts in ended.values() for fact in facts))
    successions = {
        id: [chain for fact in facts if (chain := list(_chain(fact, later, as_of)))]
        for id, facts in ended.items()
    }
    for id, rival in _later_rivals(db, hits, as_of):
        successions.setdefault(id, []).append([rival])
    if not successions:
        return list(hits)
    by_id = {hit.memory.id: hit for hit in hits}
    if Asks.EARLIER in query.asks:
        _put_earlier_first(by_id, successions)
    else:
        missing = list(_missing_replacements(db, query, hits, successions, keep))
        _read_standing(db, missing, as_of)
        by_id |= {hit.memory.id: hit for hit in missing}
        _put_current_first(by_id, successions)
    lowest = min(hit.points for hit in hits)
    return in_order((hit for hit in by_id.values() if hit.points >= lowest), hits[0].relevance)


def _read_standing(
    db: Reader, hits: Sequence[Hit], as_of: datetime | None
) -> dict[str, list[Drawn]]:
    """Fills in each hit's standing. Returns the superseded facts of those that are outdated."""
    repeated = {
        hit.memory.id: hit.previous for hit in hits if hit.previous and hit.memory.by_machine
    }
    texts = [*(hit.memory for hit in hits), *repeated.values()]
    drawn = lineage.facts_drawn_from(
        db, (m.id for m in texts if m.kind != Kind.FACT and m.episode_id)
    )
    drawn |= lineage.facts_beside(db, (m.id for m in texts if m.kind == Kind.FACT and not m.role))

    ended = {}
    for hit in hits:
        memory = hit.memory
        hit.facts = facts = drawn.get(memory.id, ())
        is_forgotten = memory.lost_a_fact
        if memory.status is Status.SUPERSEDED:
            facts = [Drawn(memory.id, memory.status, memory.valid_to, memory.superseded_by)]
        elif source := repeated.get(memory.id):
            facts, is_forgotten = drawn.get(source.id, ()), source.lost_a_fact
        if not is_forgotten and all(fact.status is Status.ACTIVE for fact in facts):
            continue
        if memory.id in repeated and not _repeats(memory, repeated[memory.id]):
            continue
        # What was appended to the workspace stays live, whatever becomes of facts drawn from it.
        if memory.kind is not Kind.FACT:
            hit.withheld = is_forgotten or any(fact.status not in BELIEVED for fact in facts)
        if own := _ended(facts, as_of):
            ended[memory.id] = own
            hit.outdated_since = min(fact.valid_to for fact in own if fact.valid_to)
    return ended


def _repeats(reply: Memory, turn: Memory) -> bool:
    """An assistant often says back what it was told: "Ghent, noted!"."""
    said = set(terms(turn.content[:_READ_FOR_ECHO]))
    return not said.isdisjoint(terms(reply.content[:_READ_FOR_ECHO]))


def _ended(facts: Sequence[Drawn], as_of: datetime | None) -> list[Drawn]:
    """A text that corrects itself is not outdated by that."""
    own = {fact.id for fact in facts}
    return [
        fact
        for fact in facts
        if fact.status is Status.SUPERSEDED and fact.superseded_by not in own
        if fact.valid_to and not (as_of and as_of < fact.valid_to)
    ]


def _successors(db: Reader, facts: Iterable[Drawn]) -> dict[str, Memory]:
    found: dict[str, Memory] = {}
    ids = {fact.superseded_by for fact in facts if fact.superseded_by}
    while step := memories.get_many(db, ids - found.keys()):
        found |= step
        ids = {fact.superseded_by for fact in step.values() if fact.superseded_by}
    return found


def _chain(fact: Drawn, later: Mapping[str, Memory], as_of: datetime | None) -> Iterator[Memory]:
    step = later.get(fact.superseded_by or "")
    while step:
        yield step
        if as_of and step.held_at(as_of):
            return
        step = later.get(step.superseded_by or "")


def _later_rivals(
    db: Reader, hits: Sequence[Hit], as_of: datetime | None
) -> Iterator[tuple[str, Memory]]:
    """Where a conflict was too unsure to retire a fact, the later of the two still ranks first."""
    stating = defaultdict(list)
    for hit in (hit for hit in hits if hit.bears or hit.outdated_since):
        own_id = [] if hit.memory.kind is Kind.TURN else [hit.memory.id]
        for id in (*own_id, *(fact.id for fact in hit.facts)):
            stating[id].append(hit.memory.id)
    conflicts = links.conflicts_of(db, stating)
    facts = memories.get_many(db, (id for k in conflicts for id in (k.memory_id, k.other_id)))
    for link in conflicts:
        own, rival = facts.get(link.memory_id), facts.get(link.other_id)
        if not (own and rival) or own.scope != rival.scope or rival.is_breach_of(own):
            continue
        is_later = (own.last_stated, own.arrival) < (rival.last_stated, rival.arrival)
        stands = rival.status is Status.ACTIVE or own.status is rival.status is Status.SUPERSEDED
        if is_later and stands and not (as_of and as_of < rival.valid_from):
            yield from ((id, rival) for id in stating[own.id])


def _missing_replacements(
    db: Reader, query: Query, hits: Sequence[Hit], successions: _Successions, keep: Keep
) -> Iterator[Hit]:
    """News often shares no word with the question: "I moved to Porto", "Where do I live?"."""
    current = {
        chain[-1].id: chain[-1]
        for chains in successions.values()
        for chain in chains
        if keep(chain[-1]) or chain[-1].status is Status.ACTIVE
    }
    told = {fact.id for hit in hits for fact in hit.facts}
    latest = {edge.derived_id: edge.source_id for edge in lineage.into(db, current.keys() - told)}
    turns = (m for m in memories.get_many(db, latest.values()).values() if m.kind is Kind.TURN)
    found = {hit.memory.id for hit in hits}
    missing = [
        m for m in (*current.values(), *turns) if m.id not in found and m.searchable and keep(m)
    ]
    embeddings = vectors.read(db, (memory.id for memory in missing), query.model)
    for memory in missing:
        hit = unranked(memory, embeddings.get(memory.id), query.vector)
        yield hit.raised("order_in_time", min(each.points for each in hits) - _STEP)


def _put_current_first(hits: dict[str, Hit], successions: _Successions) -> None:
    # The oldest first, so that each replacement passes on the place that it took.
    outdated = sorted(successions, key=lambda id: hits[id].memory.valid_from)
    current = {id: {chain[-1].id for chain in successions[id]} for id in outdated}
    for at, id in enumerate(outdated, 1):
        heirs = _stating(hits, {fact.id for chain in successions[id] for fact in chain})
        # Two values that one fact replaced need never have been compared with each other.
        heirs += [
            other
            for other in outdated[at:]
            if current[id] & current[other]
            if hits[id].memory.valid_from < hits[other].memory.valid_from
        ]
        for heir in heirs:
            if heir != id:
                _put_ahead(hits, heir, id)


def _put_earlier_first(hits: dict[str, Hit], successions: _Successions) -> None:
    for id, chains in successions.items():
        for heir in _stating(hits, {chain[-1].id for chain in chains}):
            if heir != id:
                _put_ahead(hits, id, heir)


def _stating(hits: Mapping[str, Hit], fact_ids: set[str]) -> list[str]:
    return [
        id for id, hit in hits.items() if id in fact_ids or any(f.id in fact_ids for f in hit.facts)
    ]


def _put_ahead(hits: dict[str, Hit], first: str, second: str) -> None:
    if hits[first].points <= hits[second].points:
        hits[first] = hits[first].raised("order_in_time", hits[second].points + _STEP)
    hits[first].bears |= hits[second].bears


def without_copies(hits: Iterable[Hit]) -> list[Hit]:
    """A text and a fact that was drawn from it say the same, so the better one speaks for both."""
    kept: list[Hit] = []
    shown: set[str] = set()
    drawn: set[str] = set()
    for hit in hits:
        id, own = hit.memory.public_id, [fact.id for fact in hit.facts]
        if id not in shown and id not in drawn and shown.isdisjoint(own):
            kept.append(hit)
            shown.add(id)
            drawn.update(own)
    return kept
