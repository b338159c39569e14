"""An administrator's erasure of a memory, a scope or a user, and its receipt."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, StringConstraints

from runlore.wire.base import Id, Phrase, Snake, storable


class Target(Snake):
    kind: Literal["memory", "user_scope", "scope", "user"]
    value: Annotated[
        str, StringConstraints(min_length=1, max_length=264), BeforeValidator(storable)
    ]
    owner_user_id: Id | None = None
    """For a turn id, whose copies to erase."""


class Erase(Snake):
    target: Target
    mode: Literal["soft", "purge"] = "soft"
    """Either erases at once."""
    reason: Phrase | None = None
    """Echoed in this answer and not stored: it could repeat what is being erased."""
    idempotency_key: Id | None = None


class GetReceipt(Snake):
    request_id: Id


class Tier(Snake):
    status: str = "ok"
    errors: list[str] = []


class LongTermTier(Tier):
    """Long-term memory, whether or not HelixDB holds a copy."""

    deleted: int


class ActiveTier(Tier):
    fragments_deleted: int
    episodes_deleted: int


class AccessTier(Tier):
    scope_memberships_deleted: int


class Tiers(Snake):
    helixdb: LongTermTier
    active_memory: ActiveTier
    auth_db: AccessTier


class NotCovered(Snake):
    tier: str
    reason: str


class Receipt(Snake):
    request_id: str
    org_id: str
    target: Target
    mode: str
    status: Literal["completed"] = "completed"
    requested_by: str
    reason: str | None = None
    created_at: datetime
    completed_at: datetime
    purge_after: None = None
    replayed: bool = False
    tiers: Tiers
    not_covered: list[NotCovered]
    residue_note: str
