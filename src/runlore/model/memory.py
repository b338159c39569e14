"""The one record that everything written or learned is kept as."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from enum import StrEnum
from typing import Any


class Kind(StrEnum):
    """What a record is. The first three are sources; the rest are derived from sources."""

    ENTRY = "entry"
    TURN = "turn"
    OBSERVATION = "observation"
    # A workspace memory, whether it was appended or extracted.
    FACT = "fact"
    CONVENTION = "convention"
    # What an episode is found by in recall: its goal, else its summary.
    HEADING = "heading"
    # A sentence that an episode is found by in episode search.
    FRAGMENT = "fragment"


SOURCE_KINDS = frozenset({Kind.ENTRY, Kind.TURN, Kind.OBSERVATION})


class Layer(StrEnum):
    SESSION = "Session"
    WORKSPACE = "Workspace"
    TENANT = "Tenant"


class Status(StrEnum):
    ACTIVE = "active"
    CANDIDATE = "candidate"
    QUARANTINED = "quarantined"
    SUPERSEDED = "superseded"
    REJECTED = "rejected"
    EXPIRED = "expired"


TOOL_ROLES = frozenset(
    {"system", "developer", "function", "tool", "tool_call", "tool_result", "tool_use"}
)
# Roles whose words are never a source of facts.
MACHINE_ROLES = TOOL_ROLES.union(
    {"assistant", "ai", "agent", "bot", "chatbot", "chatgpt", "gpt", "llm", "model"}
)
# Roles that stand for the writer and name nobody.
WRITER_ROLES = frozenset({"user", "human"})
# A turn takes no metadata from its sender, so this key there is our own.
FACT_FORGOTTEN = "factForgotten"
# Types that tell of something gone wrong, and not of how things are meant to be.
_INCIDENTS = frozenset({"error", "violation"})


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    tenant: str
    id: str
    scope: str
    kind: Kind
    content: str
    owner: str
    valid_from: datetime
    created_at: datetime
    type: str = "note"
    layer: Layer = Layer.WORKSPACE
    status: Status = Status.ACTIVE
    confidence: float = 1.0
    # A turn's or an observation's public id; for a fact, the hash that identical text merges by.
    digest: str | None = None
    # A turn's role as it was sent. An observation or a fact keeps the role of its turn.
    role: str | None = None
    agent_id: str | None = None
    # The run or the session that it was first written in.
    run_id: str | None = None
    # Set by consolidation.
    episode_id: str | None = None
    # Grows with each write, and orders records whose times are equal.
    arrival: int = 0
    time_uncertain: bool = False
    # Minutes east of UTC where it was said, which decide what day "yesterday" was.
    utc_offset: int = 0
    # When a source last restated it, if later than `valid_from`.
    restated_at: datetime | None = None
    valid_to: datetime | None = None
    superseded_by: str | None = None
    # Why the screen holds it.
    reason: str | None = None
    # Imported, or copied from a convention: no evidence for a new convention.
    imported: bool = False
    # True of an observation once its facts stand in for it in recall.
    promoted: bool = False
    metadata: Mapping[str, Any] = field(default_factory=dict)

    @property
    def by_machine(self) -> bool:
        return self.role is not None and self.role.casefold() in MACHINE_ROLES

    @property
    def speaker(self) -> str:
        """Who "I" is: the named speaker, else the writer."""
        if not self.role or self.role.casefold() in WRITER_ROLES:
            return self.owner
        return self.role

    @property
    def local_time(self) -> datetime:
        return self.valid_from.astimezone(timezone(timedelta(minutes=self.utc_offset)))

    @property
    def last_stated(self) -> datetime:
        return self.restated_at or self.valid_from

    @property
    def public_id(self) -> str:
        """The id that callers know it by."""
        return self.digest if self.digest and self.kind in SOURCE_KINDS else self.id

    @property
    def lost_a_fact(self) -> bool:
        """Whether a fact that was drawn from this turn or observation has been forgotten."""
        return FACT_FORGOTTEN in self.metadata and self.kind in (Kind.TURN, Kind.OBSERVATION)

    @property
    def searchable(self) -> bool:
        """Whether an index holds it, and so whether it needs vectors."""
        if self.kind is Kind.CONVENTION:
            return True  # a rejected one too, so that it is not proposed again
        if self.status not in (Status.ACTIVE, Status.SUPERSEDED) or self.promoted:
            return False
        return self.kind is not Kind.ENTRY or (self.layer is Layer.SESSION and not self.episode_id)

    def is_breach_of(self, earlier: "Memory") -> bool:
        """Whether, in contradicting the other, it reports a fault and no change."""
        return self.type in _INCIDENTS and earlier.type not in _INCIDENTS

    def held_at(self, moment: datetime) -> bool:
        return self.valid_from <= moment and (self.valid_to is None or moment < self.valid_to)
