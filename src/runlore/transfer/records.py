"""What a reader finds in a file, whatever its format."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeAlias


@dataclass(frozen=True, slots=True)
class Turn:
    """One event of a conversation. Its timestamp is as the file gives it."""

    session: str
    role: str
    text: str
    timestamp: str | float | None


@dataclass(frozen=True, slots=True)
class Note:
    """A memory that someone has already distilled."""

    text: str
    type: str
    occurred_at: datetime | None = None
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Skipped:
    """A part of the file that is not imported. Neither field holds its text."""

    where: str
    why: str


Record: TypeAlias = Turn | Note | Skipped
