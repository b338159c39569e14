"""Asking for a consolidation, now or in the background."""

from dataclasses import replace

from runlore.language.screening import screen
from runlore.memory.consolidate.pipeline import consolidate_episode
from runlore.memory.lookup import find_episode
from runlore.memory.policy import tenant_settings
from runlore.memory.service import Service
from runlore.memory.write.threads import Thread
from runlore.model.access import Caller, Capability
from runlore.model.episode import Episode
from runlore.model.errors import NotFound
from runlore.model.records import JobKind
from runlore.model.scopes import workspace_of, workspace_scope
from runlore.store import episodes, jobs, lineage
from runlore.store.session import Reader
from runlore.wire.base import ById
from runlore.wire.episodes import Consolidate, Consolidation


def consolidate(service: Service, caller: Caller, request: Consolidate) -> Consolidation:
    """Close a run into an episode, facts and a procedure. Needs `memory:curate`."""
    caller.require(Capability.CURATE)
    scope = caller.require_scope(workspace_scope(request.workspace_id))
    if not request.wait:
        with service.store.write(caller.tenant) as tx:
            episode = _instructed(tx, _latest(tx, caller, scope, request), request)
            episodes.save(tx, episode)
            job = jobs.enqueue(tx, JobKind.CONSOLIDATE, {"episodeId": episode.id, "scope": scope})
        return Consolidation(
            status="queued",
            job_id=job.id,
            episode_id=episode.id,
            run_id=episode.run_id,
            workspace_id=request.workspace_id,
            warnings=list(episode.warnings),
        )
    with service.store.read(caller.tenant) as db:
        episode = _instructed(db, _latest(db, caller, scope, request), request)
    return _close(service, caller, episode)


def close_episode(service: Service, caller: Caller, request: ById) -> Consolidation:
    """Consolidate any open episode now, a conversation's too. Needs `memory:curate`."""
    caller.require(Capability.CURATE)
    with service.store.read(caller.tenant) as db:
        episode = find_episode(db, caller, request.id)
    return _close(service, caller, episode)


def _latest(db: Reader, caller: Caller, scope: str, request: Consolidate) -> Episode:
    episode = episodes.latest(db, Thread(scope, request.run_id, caller.user).key)
    episode = episode or episodes.latest_session(db, scope, request.run_id)
    if episode is None:
        raise NotFound(
            f"runId: the workspace {request.workspace_id!r} has no run {request.run_id!r}."
            " Append an entry with this runId first.",
            code="run_not_found",
        )
    return episode


def _instructed(db: Reader, episode: Episode, request: Consolidate) -> Episode:
    """An open episode with the request's goal and instructions, less whichever is flagged."""
    if episode.closed_at:
        return episode
    image_hosts = tenant_settings(db).screening.allowed_image_hosts
    warnings = []

    def unless_flagged(field: str, text: str | None) -> str | None:
        if text and (reason := screen(text, image_hosts)):
            warnings.append(f"{field} was flagged and left out. {reason}")
            return None
        return (text or "").strip() or None

    goal = unless_flagged("goal", request.goal)
    instructions = unless_flagged("extractionInstructions", request.extraction_instructions)
    return replace(
        episode,
        goal=goal or episode.goal,
        instructions=instructions or episode.instructions,
        warnings=tuple(warnings),
    )


def _close(service: Service, caller: Caller, episode: Episode) -> Consolidation:
    if not episode.closed_at:
        consolidate_episode(service, episode)
    with service.store.read(caller.tenant) as db:
        episode = find_episode(db, caller, episode.id)
        return Consolidation(
            status="consolidated",
            episode_id=episode.id,
            run_id=episode.run_id,
            workspace_id=workspace_of(episode.scope),
            outcome=episode.outcome,
            success_score=episode.score,
            summary=episode.summary,
            event_count=episodes.count_events(db, episode.id),
            fact_ids=list(dict.fromkeys(e.derived_id for e in lineage.drawn_in(db, [episode.id]))),
            procedure_ids=[edge.derived_id for edge in lineage.out_of(db, [episode.id])],
            extractor=episode.extractor,
            limits_hit=list(episode.limits_hit),
            warnings=list(episode.warnings),
        )
