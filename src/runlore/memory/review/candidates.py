"""An administrator's approval of workspace facts and of conventions."""

from dataclasses import replace

from runlore.access.callers import visible_scopes
from runlore.memory.embedding import embed
from runlore.memory.facts.ledger import opposed_conventions
from runlore.memory.lookup import find_memory
from runlore.memory.review.admit import admit, require_status
from runlore.memory.review.conventions import expire_candidates
from runlore.memory.service import Service
from runlore.memory.views import listed, memory_view, memory_views, paging
from runlore.model.access import Caller, Capability
from runlore.model.memory import Kind, Status
from runlore.model.scopes import CONVENTIONS
from runlore.model.shelves import Group, ShelfKey
from runlore.store import audit, links, memories
from runlore.wire.base import Items
from runlore.wire.memories import ListCandidates, MemoryView, ReviewCandidate


def list_candidates(service: Service, caller: Caller, request: ListCandidates) -> Items[MemoryView]:
    """List the facts and conventions that wait for approval. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    expire_candidates(service, caller.tenant)
    with service.store.read(caller.tenant) as db:
        scopes = [] if request.level == "workspace" else [CONVENTIONS]
        if request.level != "tenant":
            scopes += visible_scopes(db, caller, request.named_scope)
        page = memories.page(db, paging(request), Status.CANDIDATE, scopes)
        return listed(page, memory_views(db, caller, page.items))


def review_candidate(service: Service, caller: Caller, request: ReviewCandidate) -> MemoryView:
    """Approve or reject a waiting fact or convention. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    expire_candidates(service, caller.tenant)
    with service.store.read(caller.tenant) as db:
        texts = [find_memory(db, caller, request.id).content]
    embeddings = embed(service, texts if request.action == "approve" else ())
    with service.store.write(caller.tenant) as tx:
        memory = find_memory(tx, caller, request.id)
        require_status(memory, Status.CANDIDATE, request.action)
        level = "convention" if memory.kind is Kind.CONVENTION else "candidate"
        audit.record(tx, caller, f"{level}.{request.action}", memory.id)
        if request.action == "reject":
            memory = replace(memory, status=Status.REJECTED)
            memories.update(tx, memory)
        elif memory.kind is Kind.CONVENTION:
            memory = replace(memory, status=Status.ACTIVE, valid_from=tx.now)
            conventions = service.index.shelf(ShelfKey(tx.tenant, CONVENTIONS, Group.CONVENTIONS))
            memories.rewrite(tx, [memory], embeddings)
            links.add(tx, memory, opposed_conventions(conventions, memory, embeddings))
        else:
            memory = admit(service, tx, memory, embeddings)
        return memory_view(tx, caller, memory)
