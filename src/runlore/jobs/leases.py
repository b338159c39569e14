"""Running a job under a lease, and settling it: done, due again later, or failed."""

import logging
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime, timedelta

from runlore.memory.service import Service
from runlore.model.errors import RunloreError
from runlore.model.records import Job, JobKind, JobStatus
from runlore.store import jobs

# A job that outlasts its lease may run twice, so every job is safe to repeat.
LEASE = timedelta(seconds=60)
# The wait after each failed attempt. After the last, the job has failed.
BACK_OFF_SECONDS = (2, 5, 15, 60, 300, 1_800, 7_200, 18_000, 36_000)

# Does a job, and says what it came to.
Handler = Callable[[Service, Job], str]

log = logging.getLogger(__name__)


def claim(
    service: Service, kind: JobKind, due_by: datetime, busy_webhooks: Collection[str] = ()
) -> Job | None:
    while True:
        with service.store.connect() as connection:
            job = jobs.next_due(connection, kind, due_by, busy_webhooks)
        if job is None:
            return None
        if job.status is JobStatus.RUNNING and job.attempts > len(BACK_OFF_SECONDS):
            # It may be what ends the process, and would then do so at every start.
            _swap(service, job, _after_failure(job, "Its worker died.", service.now()))
            continue
        ends = service.now() + LEASE
        mine = replace(job, status=JobStatus.RUNNING, attempts=job.attempts + 1, due_at=ends)
        if _swap(service, job, mine):
            return mine


def run(service: Service, job: Job, handler: Handler) -> None:
    try:
        outcome = handler(service, job)
        settled = replace(job, status=JobStatus.DONE, finished_at=service.now(), outcome=outcome)
    except RunloreError as error:
        settled = _after_failure(job, error.message, service.now())
    except Exception as error:
        log.exception("job crashed", extra={"job_id": job.id})
        # The error's own words might quote a memory.
        settled = _after_failure(job, f"It crashed with {type(error).__name__}.", service.now())
    _swap(service, job, settled)
    log.info("job", extra={"job_id": job.id, "kind": job.kind, "status": settled.status})


def run_next(service: Service, kind: JobKind, handler: Handler) -> bool:
    job = claim(service, kind, service.now())
    if job:
        run(service, job, handler)
    return job is not None


def _after_failure(job: Job, outcome: str, now: datetime) -> Job:
    if job.attempts > len(BACK_OFF_SECONDS):
        return replace(job, status=JobStatus.FAILED, finished_at=now, outcome=outcome)
    due_at = now + timedelta(seconds=BACK_OFF_SECONDS[job.attempts - 1])
    return replace(job, status=JobStatus.QUEUED, due_at=due_at, outcome=outcome)


def _swap(service: Service, seen: Job, wanted: Job) -> bool:
    with service.store.transaction(seen.tenant) as connection:
        return jobs.swap(connection, seen, wanted)
