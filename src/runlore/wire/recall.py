"""Recall in a workspace."""

from datetime import datetime

from pydantic import Field

from runlore.model import limits
from runlore.model.episode import Outcome
from runlore.wire.base import Camel, Id, Moment, Query, Request, Tokens, TypeName
from runlore.wire.episodes import ProcedureView
from runlore.wire.memories import MemoryView

DEFAULT_TOKENS = 2_000


class Recall(Request):
    workspace_id: Id
    query: Query
    run_id: Id | None = None
    """Also searches this run's Session entries."""
    limit: int = Field(default=10, ge=1, le=limits.HITS)
    """For each list."""
    types: list[TypeName] | None = Field(default=None, max_length=100)
    as_of: Moment | None = None
    """Recalls what held at that time."""
    max_tokens: Tokens | None = None
    """The budget of `context`; 2,000 by default."""
    explain: bool = False


class RecalledMemory(MemoryView):
    relevance: float
    explain: dict[str, float] | None = None
    """Each signal's share of the ranking, where it was asked for."""


class RecalledEpisode(Camel):
    id: str
    run_id: str
    goal: str | None
    outcome: Outcome | None
    success_score: float | None
    summary: str | None
    closed_at: datetime | None
    relevance: float


class Recalled(Camel):
    session_entries: list[RecalledMemory]
    workspace_entries: list[RecalledMemory]
    tenant_entries: list[RecalledMemory]
    procedures: list[ProcedureView]
    episodes: list[RecalledEpisode]
    context: str
    """Text that is ready for a prompt."""
    confidence: float
    """Low when memory holds no answer."""
    degraded: str | None = None
    """Why this answer was found by words alone."""
