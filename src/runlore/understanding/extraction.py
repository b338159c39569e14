"""What an extractor reads, and what it answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from runlore.language.instructions import parse_instructions


@dataclass(frozen=True, slots=True)
class Message:
    """An entry, an observation or a turn."""

    text: str
    speaker: str
    at: datetime
    type: str = "turn"
    # What is not a turn was written to be remembered.
    is_turn: bool = True
    by_machine: bool = False
    # False for a message that is there only to explain the others.
    wanted: bool = True


@dataclass(frozen=True, slots=True)
class Brief:
    """What steers an extraction."""

    # A message with this many facts is read no further.
    enough: int = 21
    goal: str | None = None
    instructions: str | None = None

    def select(self, facts: Iterable[str], message: Message) -> list[str]:
        """The first distinct facts that the instructions allow."""
        allowed = parse_instructions(self.instructions) if self.instructions else None
        kept: dict[str, None] = {}
        for fact in facts:
            if allowed is None or allowed.allows(fact, message.type):
                kept[fact] = None
            if len(kept) == self.enough:
                break
        return list(kept)


@dataclass(slots=True)
class Reading:
    # The facts of each wanted message that it could read, by the message's place.
    facts: dict[int, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class Extractor(Protocol):
    # What an episode records of it.
    name: str

    def extract(self, messages: Sequence[Message], brief: Brief) -> Reading:
        """What it leaves unread goes to the next extractor. Raises `Unavailable` if it is down."""
