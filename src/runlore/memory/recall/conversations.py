"""Recall across the scopes that a caller sees: turns, facts, entities and a timeline."""

from collections.abc import Mapping, Sequence
from itertools import islice

from runlore.access.callers import visible_scopes
from runlore.language.entities import find_entities
from runlore.language.summaries import summarise
from runlore.memory.recall import finding
from runlore.memory.recall.context import Section, render
from runlore.memory.recall.deep import deepen
from runlore.memory.recall.query import read_query
from runlore.memory.recall.rank import Hit, confidence, rank
from runlore.memory.recall.standing import current_first
from runlore.memory.service import Service
from runlore.memory.write.ingest import caller_for
from runlore.model import limits
from runlore.model.access import Caller, Capability
from runlore.model.clock import epoch_ms
from runlore.model.ids import digest
from runlore.model.lineage import Link, Source
from runlore.model.memory import Kind
from runlore.model.shelves import Group, ShelfKey
from runlore.store import lineage, links
from runlore.wire.conversations import EntityView, Found, Hits, HitView, Search
from runlore.wire.recall import DEFAULT_TOKENS

_TOP_K = {"active": 15, "deep": 25}


def search(service: Service, caller: Caller, request: Search) -> Found:
    """Find turns and facts in one scope, or in every visible one. Needs `memory:read`."""
    caller.require(Capability.READ)
    caller = caller_for(service, caller, request.scope)
    scopes = _scopes(service, caller, request)
    keys = [
        ShelfKey(caller.tenant, s, group) for group in (Group.TURNS, Group.FACTS) for s in scopes
    ]
    shelves = service.index.shelves(keys)
    of_turns, of_facts = shelves[: len(scopes)], shelves[len(scopes) :]

    mode, now = request.mode or "active", request.as_of or service.now()
    query = read_query(request.q, service.embedder.embed_words, now, of_turns, caller.user)
    keep = finding.standing(request.as_of, query)
    top_k = request.top_k or _TOP_K[mode]
    # With no model there is no cosine for a floor to cut.
    floor = None if query.vector is None else request.min_score
    limit = (top_k if floor is None else limits.HITS) + finding.SPARE_HITS
    turns = rank(query, of_turns, limit=limit, keep=keep, explain=bool(request.explain))
    facts = rank(query, of_facts, limit=limit, keep=keep, explain=bool(request.explain))
    with service.store.read(caller.tenant) as db:
        turns, facts = (current_first(db, query, hits, request.as_of) for hits in (turns, facts))
    deep_error = None
    if mode == "deep":
        hits, deep_error = deepen(service, caller.tenant, scopes, query, [*turns, *facts], keep)
        turns = [hit for hit in hits if hit.memory.kind is Kind.TURN]
        facts = [hit for hit in hits if hit.memory.kind is not Kind.TURN]

    sources, disputed = _standing_of(service, caller, facts)
    turns, facts = (
        finding.without_copies([h for h in hits if floor is None or h.cosine >= floor], sources)[
            :top_k
        ]
        for hits in (turns, facts)
    )
    both = sorted([*turns, *facts], key=lambda hit: -hit.relevance)
    distinct = finding.without_copies(both, sources)
    return Found(
        hits=Hits(
            turns=[_view(hit, (), request) for hit in turns],
            observations=[_view(hit, disputed.get(hit.memory.id, ()), request) for hit in facts],
            entities=_entities(both, top_k),
        ),
        timeline=_timeline(distinct) if request.include_timeline else None,
        confidence=confidence(both),
        mode=mode,
        context=_context(distinct, disputed, request.max_tokens or DEFAULT_TOKENS),
        active_tier_error=finding.degraded(service, query),
        deep_tier_error=deep_error,
    )


def _scopes(service: Service, caller: Caller, request: Search) -> list[str]:
    if isinstance(request.scope, str):
        return [caller.require_scope(request.scope)]
    with service.store.read(caller.tenant) as db:
        return visible_scopes(db, caller)


def _standing_of(
    service: Service, caller: Caller, facts: Sequence[Hit]
) -> tuple[dict[str, list[Source]], dict[str, list[Link]]]:
    """Each fact's sources, and its conflicts with what still stands."""
    if not (ids := [hit.memory.id for hit in facts]):
        return {}, {}
    with service.store.read(caller.tenant) as db:
        return lineage.sources_of(db, ids), links.standing_conflicts(db, links.of(db, ids))


def _view(hit: Hit, conflicts: Sequence[Link], request: Search) -> HitView:
    memory = hit.memory
    return HitView(
        id=memory.public_id,
        text=hit.passage,
        kind=memory.kind,
        role=memory.role,
        score=hit.cosine,
        relevance=hit.relevance,
        timestamp=memory.valid_from,
        timestamp_ms=epoch_ms(memory.valid_from),
        time_uncertain=memory.time_uncertain,
        scope=memory.scope,
        conflicts=[link.other_id for link in conflicts],
        explain=dict(hit.signals) if request.explain else None,
    )


def _entities(hits: Sequence[Hit], limit: int) -> list[EntityView]:
    best: dict[str, tuple[str, float]] = {}
    for hit in hits:
        for label in find_entities(hit.passage):
            best.setdefault(label.casefold(), (label, hit.relevance))
        if len(best) >= limit:
            break
    return [
        EntityView(id=digest("entity", name), label=label, score=score)
        for name, (label, score) in islice(best.items(), limit)
    ]


def _timeline(hits: Sequence[Hit]) -> str | None:
    lines = []
    for hit in sorted(hits, key=lambda hit: (hit.memory.valid_from, hit.memory.arrival)):
        memory = hit.memory
        when = f"{memory.valid_from:%Y-%m-%d %H:%M}{' (uncertain)' * memory.time_uncertain}"
        who = memory.role if memory.kind is Kind.TURN else memory.kind
        lines.append(f"{when} {who}: {summarise(hit.passage)}")
    return "\n".join(lines) or None


def _context(hits: Sequence[Hit], disputed: Mapping[str, Sequence[Link]], max_tokens: int) -> str:
    items = [(h.memory.kind, finding.context_item(h, disputed.get(h.memory.id, ()))) for h in hits]
    sections = [
        Section("Facts", [item for kind, item in items if kind is not Kind.TURN]),
        Section("Conversation", [item for kind, item in items if kind is Kind.TURN]),
    ]
    return render(sections, max_tokens)
