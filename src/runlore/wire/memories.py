"""Memories: writing, reading, reviewing and deleting them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from runlore.model import limits
from runlore.model.memory import Kind, Layer, Status
from runlore.wire.base import (
    AnyCase,
    ById,
    Camel,
    Id,
    Items,
    LocalMoment,
    Located,
    Metadata,
    Moment,
    Paged,
    Phrase,
    Request,
    Text,
    TypeName,
)


def _writable_layer(value: Any) -> Any:
    layer = value.strip().capitalize() if isinstance(value, str) else value
    if layer == Layer.TENANT:
        raise ValueError(
            "use Workspace or Session: only an administrator's approval makes a convention"
        )
    return layer


WritableLayer = Annotated[Literal["Workspace", "Session"], BeforeValidator(_writable_layer)]


class Entry(Request):
    content: Text
    type: TypeName | None = None
    """One of the workspace's semantic categories; `note` by default."""
    layer: WritableLayer | None = None
    """`Workspace`, the default, is searchable by all. `Session` is seen only within its run."""
    run_id: Id | None = None
    agent_id: Id | None = None
    occurred_at: LocalMoment | None = None
    metadata: Metadata | None = None


class Append(Entry):
    workspace_id: Id
    idempotency_key: Id | None = None
    """Also the header `Idempotency-Key`. A repeat stores nothing, and gets the same answer."""


class AppendBatch(Located):
    entries: list[Entry] = Field(min_length=1, max_length=limits.BATCH_ITEMS)
    run_id: Id | None = None
    agent_id: Id | None = None
    layer: WritableLayer | None = None
    """Like `runId` and `agentId`, the default for entries that give none."""
    idempotency_key: Id | None = None
    imported: bool = False
    """Imported entries never count towards a convention."""


class ConflictMark(Camel):
    memory_id: str
    reason: str


class MemoryView(Camel):
    id: str
    kind: Kind
    content: str
    summary: str
    type: str
    layer: Layer
    status: Status
    confidence: float
    scope: str | None
    workspace_id: str | None
    run_id: str | None
    episode_id: str | None
    agent_id: str | None
    owner: str | None
    role: str | None
    sources: list[str]
    """Ids of what it was derived from: the first 200 of `sourceCount`."""
    source_count: int
    related: list[str]
    conflicts: list[ConflictMark]
    valid_from: datetime
    valid_to: datetime | None
    superseded_by: str | None
    reason: str | None
    """Why the screen quarantined it."""
    metadata: dict[str, Any]
    created_at: datetime
    warnings: list[str] = Field([], exclude_if=lambda warnings: not warnings)
    """Only in the answer to an append, if a job has yet to compare it with its neighbours."""


class AppendedBatch(Items[MemoryView]):
    warnings: list[str] = []
    """Says so if a job has yet to compare some of them with their neighbours."""


class ListMemories(Paged, Located):
    status: Annotated[Status, AnyCase] = Status.ACTIVE
    type: TypeName | None = None
    query: Phrase | None = None
    """Words that it holds, all of them, whatever their letter case and accents."""
    owner: Id | None = None
    agent_id: Id | None = None
    since: Moment | None = None
    """First said at this time or later."""
    until: Moment | None = None
    """First said at this time or earlier."""


class ListLocated(Paged, Located):
    pass


class ListCandidates(Paged, Located):
    level: Annotated[Literal["workspace", "tenant"], AnyCase] | None = None
    """Both levels by default."""


class ListConventions(Paged):
    status: Annotated[Status, AnyCase] = Status.ACTIVE


class ReviewMemory(ById):
    action: Annotated[Literal["release", "reject", "restore"], AnyCase]


class ReviewCandidate(ById):
    action: Annotated[Literal["approve", "reject"], AnyCase]


class ConflictView(Camel):
    memory: MemoryView
    other: MemoryView
    reason: str


class LineageNode(Camel):
    id: str
    kind: str
    """A memory's kind, `episode` or `procedure`."""
    summary: str
    status: Status
    scope: str | None


class LineageEdge(Camel):
    source_id: str
    derived_id: str
    derivation: str


class Provenance(Camel):
    nodes: list[LineageNode]
    edges: list[LineageEdge]
    history: list[MemoryView]
    """The memory with those that it superseded and those that superseded it, oldest first."""


class ForgetMemory(ById):
    with_sources: bool = False
    """Also erase the entries and turns that an extracted fact came from."""


class Erased(Camel):
    id: str
    forgotten: bool
    """False where a memory stays because others are its sources too."""
    erased: list[str]
    """Ids of all that went, what was derived from it included."""
    rebuilt: list[str]
    """Ids of what stays, rebuilt from its other sources."""
    restored: list[str]
    """Ids of facts that it had superseded, which stand again."""
    remaining_sources: list[str]
    """Entries and turns that still hold its words. `withSources=true` erases them too."""
    residue_note: str
