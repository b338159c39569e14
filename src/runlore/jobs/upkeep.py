"""Embedding what was stored without vectors, scrubbing the files, and clearing away the old."""

from datetime import timedelta

from runlore.jobs import leases
from runlore.memory.embedding import embed_stored
from runlore.memory.review.conventions import expire_candidates
from runlore.memory.service import Service
from runlore.model.records import Job, JobKind
from runlore.store import feed, jobs, scopes

_EMBEDDED_AT_ONCE = 16
_JOBS_KEPT = timedelta(days=30)


def embed_waiting(service: Service) -> bool:
    if service.embedder.state != "ready":
        return False
    with service.store.connect() as connection:
        waiting = feed.unembedded(connection, _EMBEDDED_AT_ONCE)
    embedded = 0
    for tenant in {tenant for tenant, _ in waiting}:
        ids = [id for owner, id in waiting if owner == tenant]
        embedded += embed_stored(service, tenant, ids, whole=True)
    return embedded > 0


def scrub_when_due(service: Service) -> bool:
    return leases.run_next(service, JobKind.SCRUB, _scrub)


def scrub_now(service: Service) -> None:
    """At a clean stop, whatever was forgotten leaves the files without its usual wait."""
    with service.store.connect() as connection:
        waiting = jobs.unfinished(connection, JobKind.SCRUB)
    if waiting:
        service.store.scrub()
    for job in waiting:
        leases.run(service, job, lambda *_: "Scrubbed at a stop.")


def _scrub(service: Service, job: Job) -> str:
    service.store.scrub()
    return "Scrubbed."


def sweep(service: Service) -> bool:
    with service.store.transaction() as connection:
        jobs.prune(connection, service.now() - _JOBS_KEPT)
        tenants = scopes.tenant_names(connection)
    for tenant in tenants:
        expire_candidates(service, tenant)
    return False
