"""Recall in a workspace: every level of memory that bears on a task."""

from collections.abc import Mapping, Sequence
from functools import partial

from runlore.index.candidates import Keep
from runlore.language.screening import screen
from runlore.memory.recall import finding
from runlore.memory.recall.context import Item, Section, render
from runlore.memory.recall.procedures import GOALS_READ, procedure_item, recall_procedures
from runlore.memory.recall.query import read_query
from runlore.memory.recall.rank import Hit, confidence, rank
from runlore.memory.recall.standing import current_first
from runlore.memory.service import Service
from runlore.memory.views import WITHHELD, memory_fields
from runlore.model.access import Caller, Capability
from runlore.model.lineage import Link
from runlore.model.scopes import CONVENTIONS, workspace_scope
from runlore.model.shelves import Group, ShelfKey
from runlore.store import episodes, lineage, links
from runlore.store.session import Reader
from runlore.wire.recall import DEFAULT_TOKENS, Recall, Recalled, RecalledEpisode, RecalledMemory


def recall(service: Service, caller: Caller, request: Recall) -> Recalled:
    """Find the memories, conventions, procedures and episodes for a task. Needs `memory:read`."""
    caller.require(Capability.READ)
    scope, limit = caller.require_scope(workspace_scope(request.workspace_id)), request.limit
    keys = [ShelfKey(caller.tenant, scope, g) for g in (Group.FACTS, Group.TURNS, Group.HEADINGS)]
    keys.append(ShelfKey(caller.tenant, CONVENTIONS, Group.CONVENTIONS))
    if request.run_id:
        keys.append(ShelfKey(caller.tenant, scope, Group.SESSION, request.run_id))
    facts, turns, headings, conventions, *session = service.index.shelves(keys)

    now = request.as_of or service.now()
    query = read_query(request.query, service.embedder.embed_words, now, [turns], caller.user)
    holds = finding.standing(request.as_of)
    keep = _of_types(finding.standing(request.as_of, query), request.types)
    ranked = partial(rank, query, explain=request.explain)
    in_workspace = ranked([facts, turns], limit=limit + finding.SPARE_HITS, keep=keep)
    in_session = ranked(session, limit=limit, keep=keep)
    in_tenant = ranked([conventions], limit=limit, keep=holds)
    goals = ranked([headings], limit=max(limit, GOALS_READ), keep=holds)

    ids = [hit.memory.id for hit in (*in_workspace, *in_tenant)]
    with service.store.read(caller.tenant) as db:
        sources, linked = lineage.sources_of(db, ids), links.of(db, ids)
        disputed = links.standing_conflicts(db, linked)
        in_workspace = current_first(db, query, in_workspace, request.as_of)
        in_workspace = finding.without_copies(in_workspace, sources)[:limit]
        procedures = recall_procedures(db, goals, limit)
        past = _episodes(db, [*goals, *in_workspace], request)
    said = {hit.memory.content for hit in in_workspace}
    in_session = [hit for hit in in_session if hit.memory.content not in said]

    def shown(hits: Sequence[Hit]) -> list[RecalledMemory]:
        return [
            RecalledMemory.model_validate(
                memory_fields(caller, hit.memory, sources[hit.memory.id], linked[hit.memory.id])
                | {"relevance": hit.relevance, "explain": hit.signals if request.explain else None}
            )
            for hit in hits
        ]

    # Only another convention casts doubt on one.
    rivals = {
        id: [k for k in each if k.other_scope == CONVENTIONS] for id, each in disputed.items()
    }
    sections = [
        _section("Tenant conventions", in_tenant, rivals),
        _section("This run", in_session, {}),
        _section("Workspace memory", in_workspace, disputed),
        Section("Procedures", [procedure_item(procedure) for procedure in procedures]),
        Section("Past episodes", [_episode_item(episode) for episode in past]),
    ]
    return Recalled(
        session_entries=shown(in_session),
        workspace_entries=shown(in_workspace),
        tenant_entries=shown(in_tenant),
        procedures=procedures,
        episodes=past,
        context=render(sections, request.max_tokens or DEFAULT_TOKENS),
        confidence=max(map(confidence, (in_workspace, in_session, in_tenant, goals))),
        degraded=finding.degraded(service, query),
    )


def _of_types(keep: Keep, types: Sequence[str] | None) -> Keep:
    return (lambda memory: memory.type in types and keep(memory)) if types else keep


def _episodes(db: Reader, hits: Sequence[Hit], request: Recall) -> list[RecalledEpisode]:
    """An episode is as relevant as its goal, or as the best memory that it left."""
    best: dict[str, float] = {}
    for hit in sorted(hits, key=lambda hit: -hit.relevance):
        if hit.memory.episode_id and len(best) < request.limit:
            best.setdefault(hit.memory.episode_id, hit.relevance)
    found = episodes.get_many(db, best)
    return [
        RecalledEpisode(
            id=id,
            run_id=WITHHELD if screen(episode.run_id) else episode.run_id,
            goal=episode.goal,
            outcome=episode.outcome,
            success_score=episode.score,
            summary=episode.summary,
            closed_at=episode.closed_at,
            relevance=relevance,
        )
        for id, relevance in best.items()
        if (episode := found.get(id)) and episode.closed_at
        if request.as_of is None or episode.closed_at <= request.as_of
    ]


def _section(title: str, hits: Sequence[Hit], disputed: Mapping[str, Sequence[Link]]) -> Section:
    return Section(title, [finding.context_item(h, disputed.get(h.memory.id, ())) for h in hits])


def _episode_item(episode: RecalledEpisode) -> Item:
    text = f"Goal: {episode.goal} – {episode.summary}" if episode.goal else episode.summary or ""
    return Item(episode.id, text, episode.closed_at, episode.outcome)
