"""Which records are searched together."""

from dataclasses import dataclass
from enum import Enum

from runlore.model.memory import Kind, Memory, Status
from runlore.model.scopes import workspace_of

CONVENTION_TYPES = ("decision", "approved_pattern")


class Group(Enum):
    TURNS = "turns"
    FACTS = "facts"
    # The Session entries of one open run.
    SESSION = "session"
    HEADINGS = "headings"
    FRAGMENTS = "fragments"
    CONVENTIONS = "conventions"
    # The facts of all a tenant's workspaces that could become conventions.
    DECISIONS = "decisions"


KINDS = {
    Group.TURNS: (Kind.TURN,),
    Group.FACTS: (Kind.FACT, Kind.OBSERVATION),
    Group.SESSION: (Kind.ENTRY,),
    Group.HEADINGS: (Kind.HEADING,),
    Group.FRAGMENTS: (Kind.FRAGMENT,),
    Group.CONVENTIONS: (Kind.CONVENTION,),
    Group.DECISIONS: (Kind.FACT,),
}


def could_be_convention(fact: Memory) -> bool:
    return (
        fact.status is Status.ACTIVE
        and fact.type in CONVENTION_TYPES
        and fact.episode_id is not None
        and not fact.imported
        and workspace_of(fact.scope) is not None
    )


@dataclass(frozen=True, slots=True)
class ShelfKey:
    tenant: str
    # None for the one group that spans the tenant.
    scope: str | None
    group: Group
    run_id: str | None = None

    def holds(self, memory: Memory) -> bool:
        """Whether a record of the group's kinds belongs here in its present state."""
        return could_be_convention(memory) if self.group is Group.DECISIONS else memory.searchable
