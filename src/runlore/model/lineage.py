"""What was derived from what, and how memories bear on each other."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from runlore.model.memory import Status


class Derivation(StrEnum):
    # A workspace memory in the very words of the entry that was appended.
    APPENDED = "appended"
    EXTRACTED = "extracted"
    # An observation of a turn, or a fragment of an event.
    ATTACHED = "attached"
    # A convention, from a fact.
    PROPOSED = "proposed"
    # A procedure, from an episode.
    SUCCEEDED = "succeeded"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Edge:
    derived_id: str
    source_id: str
    derivation: Derivation
    # How this source put an extracted fact, so that the fact can be rebuilt from it alone.
    wording: str | None = None
    # The consolidation that drew or confirmed the edge.
    episode_id: str | None = None


@dataclass(frozen=True, slots=True)
class Source:
    """A source, by the id that callers know it by."""

    id: str
    how: Derivation


@dataclass(frozen=True, slots=True)
class Drawn:
    """How a fact that was drawn from some source stands now."""

    id: str
    status: Status
    valid_to: datetime | None
    superseded_by: str | None


@dataclass(frozen=True, slots=True)
class Link:
    """One direction of a link. The other direction is stored too."""

    memory_id: str
    other_id: str
    other_scope: str
    # Why the two conflict; None where they are only related.
    conflict: str | None = None
