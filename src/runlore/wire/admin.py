"""Webhooks, jobs, the audit log and the overview."""

from datetime import date, datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints

from runlore.model.records import Event, JobKind, JobStatus
from runlore.wire.base import Camel, Id, Paged, Request, storable


class CreateWebhook(Request):
    url: Annotated[str, StringConstraints(max_length=2_048), BeforeValidator(storable)]
    events: list[Event] = Field(min_length=1, max_length=20)


class WebhookView(Camel):
    id: str
    url: str
    events: list[Event]
    created_at: datetime


class NewWebhook(WebhookView):
    secret: str
    """Shown this once."""


class ListJobs(Paged):
    kind: JobKind | None = None
    status: JobStatus | None = None


class ListDeliveries(Paged):
    id: Id


class JobView(Camel):
    id: str
    kind: JobKind
    """A job that compares facts shows as `consolidate`, since earlier clients know no other."""
    task: str | None = None
    """What it does: its `kind`, or `judge`."""
    status: JobStatus
    payload: dict[str, Any]
    attempts: int
    outcome: str | None
    """What the last attempt came to."""
    created_at: datetime
    due_at: datetime
    finished_at: datetime | None


class ListAudit(Paged):
    action: Id | None = None
    subject: Id | None = None


class AuditView(Camel):
    id: str
    at: datetime
    user_id: str
    key_id: str | None
    action: str
    subject: str
    details: dict[str, Any]


class DayOfRuns(Camel):
    day: date
    successful: int
    uncertain: int
    failed: int


class Waiting(Camel):
    quarantined: int
    workspace_candidates: int
    convention_candidates: int
    failed_jobs: int
    judge_jobs: int = 0
    """Jobs that have yet to compare stored facts with their neighbours."""


class Overview(Camel):
    scopes: list[str]
    memories: int
    episodes: int
    open_episodes: int
    procedures: int
    conventions: int
    waiting: Waiting
    runs: list[DayOfRuns]
    """The last 30 days, oldest first."""
    helix_backlog: int | None = None
    """Changes that have not reached HelixDB yet. Null without HelixDB."""
    model_problem: str | None = None
    """Why the local language model cannot be used, if it cannot."""
