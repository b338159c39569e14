"""The shape of the graph in HelixDB, and of one change to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import quote

from runlore.model.episode import Episode
from runlore.model.ids import digest
from runlore.model.memory import Memory
from runlore.model.vectors import Vector


class Label(StrEnum):
    MEMORY = "Memory"
    # Text and vectors sit apart from the memory, so that rewording it keeps its edges.
    PASSAGE = "Passage"
    ENTITY = "Entity"
    EPISODE = "Episode"
    MARK = "Mark"


class Relation(StrEnum):
    PASSAGE_OF = "PASSAGE_OF"
    DERIVED_FROM = "DERIVED_FROM"
    RELATED_TO = "RELATED_TO"
    CONFLICTS_WITH = "CONFLICTS_WITH"
    MENTIONS = "MENTIONS"
    BELONGS_TO = "BELONGS_TO"
    FOLLOWS = "FOLLOWS"


BETWEEN_MEMORIES = (Relation.DERIVED_FROM, Relation.RELATED_TO, Relation.CONFLICTS_WITH)


def vector_property(dimensions: int) -> str:
    """An index has one length of vector, and the embedder can be changed."""
    return f"vector_{dimensions}"


@dataclass(frozen=True, slots=True)
class Place:
    """One scope of one tenant, which is a partition of HelixDB's indexes."""

    tenant: str
    scope: str

    @property
    def stamp(self) -> str:
        """The `scope` property and the `X-Scope-Id` header. No two places share one."""
        return f"{quote(self.tenant, safe='')}/{quote(self.scope, safe=':@')}"

    def key(self, name: str = "") -> str:
        """A node's unique key. Since it hashes the place too, no edge can leave the place."""
        return digest(self.tenant, self.scope, name)


@dataclass(frozen=True, slots=True)
class Mark:
    """How far a place has been carried, kept in HelixDB and moved in the same transaction."""

    # Every change up to this sequence is there, and those of the next up to the id `after`.
    sequence: int = 0
    after: str = ""
    # Tells the store that it follows from another that has a tenant of the same name.
    origin: str = ""
    # Counts the writes, so that one which comes late or twice is refused.
    step: int = 0
    # The length of the vectors last written, for which there is an index. 0 before any.
    dimensions: int = 0


@dataclass(frozen=True, slots=True)
class Held:
    """What HelixDB has of a memory."""

    # A hash of its text and of the state of its vectors.
    version: str
    passages: int
    entities: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Passage:
    memory_id: str
    start: int
    text: str
    vector: Vector | None


@dataclass(frozen=True, slots=True)
class Junction:
    """What one memory leads to: by its own edges, or through one entity or episode."""

    seed: str
    through: Label
    members: Sequence[str]


@dataclass
class Change:
    """One transaction. Each memory in it loses its edges, and gets those in `edges`."""

    memories: list[tuple[Memory, Held]] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    episodes: dict[str, Episode] = field(default_factory=dict)
    # From one id to another, or to an entity's name. One whose end is not there yet is left out.
    edges: set[tuple[Relation, str, str]] = field(default_factory=set)
    # The memories whose old passages go.
    reworded: list[str] = field(default_factory=list)
    gone_memories: list[str] = field(default_factory=list)
    gone_episodes: list[str] = field(default_factory=list)
    # The entities that lose a mention, and go if it was their last.
    unmentioned: set[str] = field(default_factory=set)
