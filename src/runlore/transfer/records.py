"""What a reader finds in a file, whatever its format. `where` names its place there."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

# As the file gives it.
Timestamp: TypeAlias = str | float | None


@dataclass(frozen=True, slots=True)
class Turn:
    """One event of a conversation."""

    session: str
    role: str
    text: str
    timestamp: Timestamp
    where: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class Note:
    """A memory that someone has already distilled."""

    text: str
    type: str
    timestamp: Timestamp = None
    metadata: dict[str, Any] = field(default_factory=dict)
    where: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class Skipped:
    """A part of the file that is not imported. Neither field holds its text."""

    where: str
    why: str
    # False of what is never a memory, such as a system prompt or an empty message.
    lost: bool = True


Record: TypeAlias = Turn | Note | Skipped
