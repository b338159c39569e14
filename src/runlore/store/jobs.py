"""Jobs: rows that are written with the change that causes them, and claimed under a lease."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from runlore.model.ids import new_id
from runlore.model.records import Job, JobKind, JobStatus
from runlore.store.records import Page, Paging, Records
from runlore.store.schema import jobs
from runlore.store.session import Reader, Writer

JOBS = Records(jobs, Job)

_c = jobs.c
# A running job whose lease has ended belonged to a worker that died.
_UNFINISHED = _c.status.in_([JobStatus.QUEUED, JobStatus.RUNNING])
_WEBHOOK_ID = _c.payload["webhookId"].as_string()


def enqueue(
    tx: Writer, kind: JobKind, payload: Mapping[str, Any], delay: timedelta = timedelta()
) -> Job:
    job = Job(
        tenant=tx.tenant,
        id=new_id("job"),
        kind=kind,
        payload=payload,
        status=JobStatus.QUEUED,
        due_at=tx.now + delay,
        created_at=tx.now,
        arrival=tx.arrival(),
    )
    JOBS.save(tx, job)
    return job


def is_queued(db: Reader, kind: JobKind) -> bool:
    return JOBS.count(db, _c.status == JobStatus.QUEUED, _c.kind == kind) > 0


def next_due(
    connection: sa.Connection, kind: JobKind, now: datetime, busy_webhooks: Collection[str] = ()
) -> Job | None:
    query = sa.select(*JOBS.columns).where(_UNFINISHED, _c.kind == kind, _c.due_at <= now)
    if busy_webhooks:
        query = query.where(_WEBHOOK_ID.not_in(busy_webhooks))
    rows = connection.execute(query.order_by(_c.due_at, _c.arrival).limit(1))
    return next(iter(JOBS.read(rows)), None)


def unfinished(connection: sa.Connection, kind: JobKind) -> list[Job]:
    query = sa.select(*JOBS.columns).where(_UNFINISHED, _c.kind == kind)
    return JOBS.read(connection.execute(query))


def swap(connection: sa.Connection, seen: Job, wanted: Job) -> bool:
    """Change a job unless another worker changed it first."""
    unchanged = (_c.status == seen.status) & (_c.attempts == seen.attempts)
    statement = jobs.update().where(_c.tenant == seen.tenant, _c.id == seen.id, unchanged)
    statement = statement.where(_c.due_at == seen.due_at).values(JOBS.row(wanted))
    return connection.execute(statement).rowcount == 1


def prune(connection: sa.Connection, before: datetime) -> None:
    connection.execute(jobs.delete().where(_c.status == JobStatus.DONE, _c.finished_at < before))


def _matching(kind: JobKind | None, status: JobStatus | None) -> list[sa.ColumnElement[bool]]:
    given = {_c.kind: kind, _c.status: status}
    return [column == value for column, value in given.items() if value is not None]


def page(db: Reader, paging: Paging, kind: JobKind | None, status: JobStatus | None) -> Page[Job]:
    return JOBS.page(db, paging, *_matching(kind, status))


def deliveries(db: Reader, paging: Paging, webhook_id: str) -> Page[Job]:
    return JOBS.page(db, paging, _c.kind == JobKind.WEBHOOK, webhook_id == _WEBHOOK_ID)


def count(db: Reader, kind: JobKind | None, status: JobStatus | None) -> int:
    return JOBS.count(db, *_matching(kind, status))
