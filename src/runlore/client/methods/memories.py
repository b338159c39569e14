"""Browsing, reviewing and forgetting memories."""

from typing import Literal, Unpack

from runlore.client.calls import Call, ask, sent
from runlore.client.methods.base import Defaults, Page, Time
from runlore.wire import routes
from runlore.wire.base import Items
from runlore.wire.memories import ConflictView, Erased, MemoryView, Provenance


class MemoryMethods(Defaults):
    @sent
    def list_memories(
        self,
        *,
        status: str = "active",
        type: str | None = None,
        query: str | None = None,
        owner: str | None = None,
        agent_id: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        workspace: str | None = None,
        scope: str | None = None,
        **page: Unpack[Page],
    ) -> Call[Items[MemoryView]]:
        """The memories of a workspace or another scope. `query` is words that they must hold."""
        return ask(
            routes.LIST_MEMORIES,
            scope=self._scope(workspace, scope),
            status=status,
            type=type,
            query=query,
            owner=owner,
            agent_id=agent_id,
            since=since,
            until=until,
            **page,
        )

    @sent
    def get(self, id: str) -> Call[MemoryView]:
        """One memory, entry or turn."""
        return ask(routes.GET_MEMORY, id=id)

    @sent
    def get_lineage(self, id: str) -> Call[Provenance]:
        """What a memory came from, what came from it, and what it superseded."""
        return ask(routes.GET_LINEAGE, id=id)

    @sent
    def forget(self, id: str, *, with_sources: bool = False) -> Call[Erased]:
        """Forget whatever an id names, and all that was derived from it.

        `with_sources` also erases the entries and turns that an extracted fact came from.
        """
        return ask(routes.FORGET, id=id, with_sources=with_sources)

    @sent
    def list_quarantine(
        self, *, workspace: str | None = None, scope: str | None = None, **page: Unpack[Page]
    ) -> Call[Items[MemoryView]]:
        """What the screen holds, in every scope that the caller reviews unless one is named."""
        return ask(routes.LIST_QUARANTINE, workspace_id=workspace, scope=scope, **page)

    @sent
    def review(self, id: str, action: Literal["release", "reject", "restore"]) -> Call[MemoryView]:
        """Release or reject what the screen holds, or restore a superseded memory."""
        return ask(routes.REVIEW, id=id, action=action)

    @sent
    def list_conflicts(
        self, *, workspace: str | None = None, scope: str | None = None, **page: Unpack[Page]
    ) -> Call[Items[ConflictView]]:
        """Memories that contradict each other, in every visible scope unless one is named."""
        return ask(routes.LIST_CONFLICTS, workspace_id=workspace, scope=scope, **page)

    @sent
    def list_candidates(
        self,
        *,
        level: Literal["workspace", "tenant"] | None = None,
        workspace: str | None = None,
        scope: str | None = None,
        **page: Unpack[Page],
    ) -> Call[Items[MemoryView]]:
        """Facts and conventions that wait for an administrator."""
        return ask(routes.LIST_CANDIDATES, level=level, workspace_id=workspace, scope=scope, **page)

    @sent
    def review_candidate(self, id: str, action: Literal["approve", "reject"]) -> Call[MemoryView]:
        """Approve or reject a waiting fact or convention."""
        return ask(routes.REVIEW_CANDIDATE, id=id, action=action)

    @sent
    def list_conventions(
        self, *, status: str = "active", **page: Unpack[Page]
    ) -> Call[Items[MemoryView]]:
        """What holds for the whole tenant."""
        return ask(routes.LIST_CONVENTIONS, status=status, **page)

    @sent
    def retire_convention(self, id: str) -> Call[MemoryView]:
        """End a convention, and keep it as history."""
        return ask(routes.RETIRE_CONVENTION, id=id)
