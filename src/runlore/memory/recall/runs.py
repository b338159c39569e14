"""Recall in a workspace: every level of memory that bears on a task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from runlore.index.candidates import Keep, Searchable
from runlore.language.questions import Asks
from runlore.memory.recall import filters
from runlore.memory.recall.briefing import Briefing, Disputes, stated_ids
from runlore.memory.recall.context import Section, ids_in, render
from runlore.memory.recall.episodes import episode_items, goals_within, recall_episodes
from runlore.memory.recall.explaining import degraded, legend
from runlore.memory.recall.hits import Hit, Ranking
from runlore.memory.recall.procedures import (
    GOALS_READ,
    Match,
    match_procedures,
    procedure_items,
    procedures_shown,
)
from runlore.memory.recall.query import Query, read_query
from runlore.memory.recall.rank import rank
from runlore.memory.recall.standing import SPARE_HITS, with_standing, without_copies
from runlore.memory.service import Service
from runlore.memory.views import memory_fields
from runlore.model.access import Caller, Capability
from runlore.model.lineage import Link, Source
from runlore.model.memory import Kind
from runlore.model.scopes import CONVENTIONS, workspace_scope
from runlore.model.shelves import Group, ShelfKey
from runlore.store import lineage, links
from runlore.wire.recall import (
    DEFAULT_TOKENS,
    ListName,
    Recall,
    Recalled,
    RecalledEpisode,
    RecalledMemory,
    RecalledProcedure,
)

_EVERY_LIST = get_args(ListName)


@dataclass(frozen=True, slots=True)
class _Rankings:
    workspace: Ranking
    session: Ranking
    tenant: Ranking
    goals: Ranking


def recall(service: Service, caller: Caller, request: Recall) -> Recalled:
    """Find the memories, conventions, procedures and episodes for a task. Needs `memory:read`."""
    caller.require(Capability.READ)
    scope, limit = caller.require_scope(workspace_scope(request.workspace_id)), request.limit
    query, keep, ranked = _rank_lists(service, caller, scope, request)
    wanted, goals, in_tenant = request.include or _EVERY_LIST, ranked.goals.hits, ranked.tenant.hits

    with service.store.read(caller.tenant) as db:
        hits = with_standing(db, query, ranked.workspace.hits, keep, request.as_of)
        in_workspace = without_copies(hits)[:limit]
        listed = [
            h.memory.id for h in (*in_workspace, *in_tenant) if h.memory.kind is not Kind.TURN
        ]
        sources, linked = lineage.sources_of(db, listed), links.of(db, listed)
        disputes = links.standing_conflicts(db, stated_ids([*hits, *in_tenant]))
        matches = match_procedures(db, goals, limit) if "procedures" in wanted else []
        procedures = procedures_shown(db, matches, request.explain)
        past = recall_episodes(db, [*goals, *in_workspace], request) if "episodes" in wanted else []
    said = {hit.memory.content for hit in in_workspace}
    in_session = [hit for hit in ranked.session.hits if hit.memory.content not in said]

    briefing = Briefing(query, request.as_of, _among_equals(disputes, in_tenant))
    # Copies take up some places, so a few hits past the list's end are offered too.
    sections = _sections(briefing, ranked, hits[: limit + limit // 2])
    sections += _from_runs(briefing, goals, matches, procedures, past)
    context = render(sections, request.max_tokens or DEFAULT_TOKENS)
    # A goal that is near the query answers nothing, unless its run has something to tell.
    told_of_runs = ranked.goals.confidence if sections[-2].items or sections[-1].items else 0
    of_memories = (ranked.workspace, ranked.session, ranked.tenant)
    answer = Recalled(
        session_entries=_shown(caller, in_session, sources, linked, request.explain),
        workspace_entries=_shown(caller, in_workspace, sources, linked, request.explain),
        tenant_entries=_shown(caller, in_tenant, sources, linked, request.explain),
        procedures=procedures,
        episodes=past,
        context=context,
        omitted=sum(len(section.items) for section in sections) - len(ids_in(context)),
        confidence=max(told_of_runs, *(ranking.confidence for ranking in of_memories)),
        degraded=degraded(service, query, sum(ranking.unembedded for ranking in of_memories)),
    )
    if request.explain:
        entries = (*answer.session_entries, *answer.workspace_entries, *answer.tenant_entries)
        answer.legend = legend(
            each.explain for part in (entries, procedures, past) for each in part
        )
    return answer


def _rank_lists(
    service: Service, caller: Caller, scope: str, request: Recall
) -> tuple[Query, Keep, _Rankings]:
    wanted = request.include or _EVERY_LIST
    groups = [Group.FACTS, Group.TURNS] if "workspaceEntries" in wanted else []
    if "procedures" in wanted or "episodes" in wanted:
        groups.append(Group.HEADINGS)
    keys = [ShelfKey(caller.tenant, scope, group) for group in groups]
    if "tenantEntries" in wanted:
        keys.append(ShelfKey(caller.tenant, CONVENTIONS, Group.CONVENTIONS))
    if "sessionEntries" in wanted and request.run_id:
        keys.append(ShelfKey(caller.tenant, scope, Group.SESSION, request.run_id))
    loaded = service.index.shelves(keys) if keys else []
    by_group = {key.group: shelf for key, shelf in zip(keys, loaded, strict=True) if len(shelf)}

    def shelves(*groups: Group) -> list[Searchable]:
        return [by_group[group] for group in groups if group in by_group]

    def ranked(limit: int, keep: Keep, *groups: Group) -> Ranking:
        return rank(query, shelves(*groups), limit=limit, keep=keep, explain=request.explain)

    embedder, now = service.embedder, request.as_of or service.now()
    query = read_query(
        request.query, embedder.embed_words, now, shelves(Group.TURNS), caller.user, embedder.name
    )
    holds = of_goals = filters.believed(request.as_of)
    keep = filters.believed(request.as_of, or_once=Asks.EARLIER in query.asks)
    keep = filters.narrowed(filters.of_types(keep, request.types), request.filter)
    if request.filter:
        with service.store.read(caller.tenant) as db:
            of_goals = goals_within(db, scope, holds, request.filter)
    rankings = _Rankings(
        workspace=ranked(request.limit + SPARE_HITS, keep, Group.TURNS, Group.FACTS),
        session=ranked(request.limit, keep, Group.SESSION),
        tenant=ranked(request.limit, holds, Group.CONVENTIONS),
        goals=ranked(max(request.limit, GOALS_READ), of_goals, Group.HEADINGS),
    )
    return query, keep, rankings


def _among_equals(disputes: Disputes, conventions: Sequence[Hit]) -> Disputes:
    """Only another convention casts doubt on one."""
    ids = {hit.memory.id for hit in conventions}
    return {
        id: [link for link in each if id not in ids or link.other_scope == CONVENTIONS]
        for id, each in disputes.items()
    }


def _sections(briefing: Briefing, ranked: _Rankings, hits: Sequence[Hit]) -> list[Section]:
    # The workspace is told before the run, so that what is in both is told under its lasting id.
    tenant, workspace, session = (
        [item for _, item in briefing.tell(each)]
        for each in (ranked.tenant.hits, hits, ranked.session.hits)
    )
    return [
        Section("Tenant conventions", tenant, has_priority=True),
        Section("This run", session),
        Section("Workspace memory", workspace),
    ]


def _from_runs(
    briefing: Briefing,
    goals: Sequence[Hit],
    matches: Sequence[Match],
    procedures: Sequence[RecalledProcedure],
    past: Sequence[RecalledEpisode],
) -> list[Section]:
    """A procedure speaks for the runs that it was learned from."""
    items = list(procedure_items(matches, briefing))
    told = {item.id for item in items}
    bearing = {hit.memory.episode_id for hit in goals if hit.bears}
    bearing -= {id for each in procedures if each.id in told for id in each.episode_ids}
    return [
        Section("Procedures", items),
        Section("Past episodes", list(episode_items(past, bearing, briefing))),
    ]


def _shown(
    caller: Caller,
    hits: Sequence[Hit],
    sources: Mapping[str, Sequence[Source]],
    linked: Mapping[str, Sequence[Link]],
    explain: bool,
) -> list[RecalledMemory]:
    return [
        RecalledMemory.model_validate(
            memory_fields(caller, memory, sources.get(memory.id, ()), linked.get(memory.id, ()))
            | {"relevance": hit.relevance, "explain": hit.signals if explain else None}
        )
        for hit in hits
        for memory in [hit.memory]
    ]
