"""How much there is, how runs went, and what waits."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from runlore.access.callers import visible_scopes
from runlore.memory.review.quarantine import reviewed_scopes
from runlore.memory.service import Service
from runlore.model.access import Caller, Capability
from runlore.model.episode import Outcome
from runlore.model.memory import Status
from runlore.model.records import JobKind, JobStatus
from runlore.model.scopes import CONVENTIONS
from runlore.store import episodes, helix_marks, jobs, memories, procedures
from runlore.store.session import Reader
from runlore.wire.admin import DayOfRuns, Overview, Waiting
from runlore.wire.base import Nothing

_DAYS = 30


def overview(service: Service, caller: Caller, request: Nothing) -> Overview:
    """Count what the caller sees and what waits for it. Needs `memory:read` or `tenant:admin`."""
    caller.require(Capability.READ, Capability.ADMIN)
    with service.store.read(caller.tenant) as db:
        scopes = visible_scopes(db, caller)
        shows_backlog = service.helix and caller.can(Capability.ADMIN)
        return Overview(
            scopes=scopes,
            memories=memories.count(db, Status.ACTIVE, scopes),
            episodes=episodes.count(db, scopes, open=False),
            open_episodes=episodes.count(db, scopes, open=True),
            procedures=procedures.count(db, scopes),
            conventions=memories.count(db, Status.ACTIVE, [CONVENTIONS]),
            waiting=_waiting(db, caller, scopes),
            runs=_runs(db, scopes, service.now()),
            helix_backlog=helix_marks.backlog(db) if shows_backlog else None,
            model_problem=service.backbone.problem,
        )


def _waiting(db: Reader, caller: Caller, scopes: Sequence[str]) -> Waiting:
    """Only what this caller could act on."""
    held = reviewed_scopes(db, caller) if caller.can(Capability.CURATE) else []
    admin = caller.can(Capability.ADMIN)
    return Waiting(
        quarantined=memories.count(db, Status.QUARANTINED, held),
        workspace_candidates=memories.count(db, Status.CANDIDATE, scopes) if admin else 0,
        convention_candidates=memories.count(db, Status.CANDIDATE, [CONVENTIONS]) if admin else 0,
        failed_jobs=jobs.count(db, None, JobStatus.FAILED) if admin else 0,
        judge_jobs=jobs.count(db, JobKind.JUDGE, JobStatus.QUEUED) if admin else 0,
    )


def _runs(db: Reader, scopes: Sequence[str], now: datetime) -> list[DayOfRuns]:
    closed = episodes.outcomes_since(db, scopes, now - timedelta(days=_DAYS))
    seen = Counter((at.date(), outcome) for at, outcome in closed)
    days = (now.date() - timedelta(days=ago) for ago in reversed(range(_DAYS)))
    return [DayOfRuns(day=day, **{o.value: seen[day, o] for o in Outcome}) for day in days]
