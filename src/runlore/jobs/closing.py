"""Consolidating the episodes that were queued, or whose idle time ran out."""

from dataclasses import replace

from runlore.jobs import leases
from runlore.memory.consolidate.pipeline import consolidate_episode
from runlore.memory.service import Service
from runlore.model.records import Job, JobKind
from runlore.store import episodes, jobs


def close_episodes(service: Service) -> bool:
    # Facts are compared by their vectors, so a model that is on its way is worth the wait.
    if service.embedder.state == "loading":
        return False
    return leases.run_next(service, JobKind.CONSOLIDATE, _consolidate) or _queue_idle(service)


def _queue_idle(service: Service) -> bool:
    """As a job it is taken by one worker, retried, and shown if it fails."""
    with service.store.connect() as connection:
        due = episodes.next_due(connection, service.now())
    if due is None:
        return False
    tenant, id = due
    with service.store.write(tenant) as tx:
        episode = episodes.get(tx, id)
        if episode and episode.due_at and episode.due_at <= tx.now:
            episodes.save(tx, replace(episode, due_at=None))
            jobs.enqueue(tx, JobKind.CONSOLIDATE, {"episodeId": id, "scope": episode.scope})
    return True


def _consolidate(service: Service, job: Job) -> str:
    with service.store.read(job.tenant) as db:
        episode = episodes.get(db, job.payload["episodeId"])
    if episode is None:
        return "The episode was forgotten."
    if not episode.closed_at:
        is_last_attempt = job.attempts > len(leases.BACK_OFF_SECONDS)
        # Turns are read only once, so the job is put off while the model that reads them is down.
        reader, *_ = service.extractors()
        if episode.conversation and reader.name == "local" and not is_last_attempt:
            service.backbone.require()
        consolidate_episode(service, episode)
    return "Consolidated."
