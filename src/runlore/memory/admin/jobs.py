"""Watching jobs, webhook deliveries among them, and running one again."""

from dataclasses import replace

from runlore.memory.admin.webhooks import find_webhook
from runlore.memory.lookup import not_found
from runlore.memory.service import Service
from runlore.memory.views import listed, paging
from runlore.model.access import Caller, Capability
from runlore.model.errors import Conflict
from runlore.model.records import Job, JobKind, JobStatus
from runlore.store import audit, jobs
from runlore.wire.admin import JobView, ListDeliveries, ListJobs
from runlore.wire.base import ById, Items


def list_jobs(service: Service, caller: Caller, request: ListJobs) -> Items[JobView]:
    """List jobs, the newest first. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    with service.store.read(caller.tenant) as db:
        page = jobs.page(db, paging(request), request.kind, request.status)
    return listed(page, [_view(job) for job in page.items])


def list_deliveries(service: Service, caller: Caller, request: ListDeliveries) -> Items[JobView]:
    """List a webhook's deliveries with their outcomes. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    with service.store.read(caller.tenant) as db:
        page = jobs.deliveries(db, paging(request), find_webhook(db, request.id).id)
    return listed(page, [_view(job) for job in page.items])


def get_job(service: Service, caller: Caller, request: ById) -> JobView:
    """Read a job. Needs `tenant:admin`, or `memory:curate` for a consolidation."""
    caller.require(Capability.ADMIN, Capability.CURATE)
    with service.store.read(caller.tenant) as db:
        job = jobs.JOBS.get(db, request.id)
    own = job and job.kind is JobKind.CONSOLIDATE and caller.sees(job.payload["scope"])
    if job is None or not (own or caller.can(Capability.ADMIN)):
        raise not_found("job", request.id)
    return _view(job)


def retry_job(service: Service, caller: Caller, request: ById) -> JobView:
    """Run a job again now, or send a delivery again. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    with service.store.write(caller.tenant) as tx:
        job = jobs.JOBS.get(tx, request.id)
        if job is None:
            raise not_found("job", request.id)
        again = replace(job, status=JobStatus.QUEUED, due_at=tx.now, finished_at=None)
        if job.status is JobStatus.RUNNING or not jobs.swap(tx.connection, job, again):
            raise Conflict("This job is running. Try again once it has ended.")
        audit.record(tx, caller, "job.retry", job.id)
    return _view(again)


def _view(job: Job) -> JobView:
    view = JobView.model_validate(job, from_attributes=True)
    kind = JobKind.CONSOLIDATE if job.kind is JobKind.JUDGE else job.kind
    return view.model_copy(update={"kind": kind, "task": job.kind.value})
