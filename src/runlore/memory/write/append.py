"""Appending entries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC

from runlore.memory.embedding import embed
from runlore.memory.facts.comparisons import Comparisons
from runlore.memory.facts.drafts import draft_fact
from runlore.memory.facts.ledger import open_ledger
from runlore.memory.policy import tenant_settings, workspace_settings
from runlore.memory.service import Service
from runlore.memory.views import memory_views
from runlore.memory.write import threads
from runlore.memory.write.screen import announce_held, screened
from runlore.model.access import Caller, Capability
from runlore.model.clock import utc_offset
from runlore.model.errors import Conflict, InvalidInput
from runlore.model.ids import digest, new_id
from runlore.model.lineage import Derivation, Edge
from runlore.model.memory import Kind, Layer, Memory, Status
from runlore.store import links, memories, receipts
from runlore.store.session import Writer
from runlore.wire.memories import Append, AppendBatch, AppendedBatch, MemoryView


def append(service: Service, caller: Caller, request: Append) -> MemoryView:
    """Write one entry. Needs `memory:write`."""
    batch = AppendBatch(
        workspace_id=request.workspace_id,
        entries=[request],
        idempotency_key=request.idempotency_key,
    )
    done = append_batch(service, caller, batch)
    [memory] = done.items
    return memory.model_copy(update={"warnings": done.warnings}) if done.warnings else memory


def append_batch(service: Service, caller: Caller, request: AppendBatch) -> AppendedBatch:
    """Write up to 1,000 entries, all or none. Needs `memory:write`."""
    caller.require(Capability.WRITE)
    if not request.named_scope:
        raise InvalidInput("workspaceId: this field is required, so add it.")
    scope = caller.require_scope(request.named_scope)
    entries = _read_entries(service, caller, scope, request)
    embeddings = embed(service, (e.content for e in entries if e.status is Status.ACTIVE))
    comparisons = Comparisons(service, caller.tenant, embeddings)

    key = request.idempotency_key and digest("append", caller.user, scope, request.idempotency_key)
    request_digest = digest(request.model_dump_json()) if key else ""

    def store(tx: Writer) -> list[MemoryView]:
        ids = receipts.find(tx, key, request_digest) if key else None
        if ids is None:
            ids = store_entries(comparisons, tx, entries)
            if key:
                receipts.keep(tx, key, request_digest, ids)
        stored = links.follow(tx, ids)
        if len(stored) < len(set(ids)):
            raise Conflict(
                "What this idempotency key stored has since been forgotten, and stays so.",
                code="forgotten",
            )
        return memory_views(tx, caller, [stored[id] for id in ids], just_sent=True)

    return AppendedBatch(items=comparisons.write(scope, store), warnings=comparisons.warnings)


def _read_entries(
    service: Service, caller: Caller, scope: str, request: AppendBatch
) -> list[Memory]:
    with service.store.read(caller.tenant) as db:
        types = workspace_settings(db, scope).semantic_categories
        image_hosts = tenant_settings(db).screening.allowed_image_hosts
    now = service.now()
    entries = []
    for index, sent in enumerate(request.entries):
        entry = Memory(
            tenant=caller.tenant,
            id=new_id("ent"),
            scope=scope,
            kind=Kind.ENTRY,
            content=sent.content,
            type=sent.type or "note",
            layer=Layer(sent.layer or request.layer or Layer.WORKSPACE),
            owner=caller.user,
            agent_id=sent.agent_id or request.agent_id,
            run_id=sent.run_id or request.run_id,
            valid_from=(sent.occurred_at or now).astimezone(UTC),
            utc_offset=utc_offset(sent.occurred_at or now),
            created_at=now,
            imported=request.imported,
            metadata=sent.metadata or {},
        )
        field = "" if isinstance(sent, Append) else f"entries[{index}]."
        if entry.type not in types:
            raise InvalidInput(
                f"{field}type: {entry.type!r} is unknown. Use one of {', '.join(types)}, or add it"
                " to the workspace's semanticCategories."
            )
        if entry.layer is Layer.SESSION and not entry.run_id:
            raise InvalidInput(
                f"{field}runId: a Session entry belongs to a run. Add a runId, or use the layer"
                " Workspace."
            )
        entries.append(screened(entry, image_hosts))
    return entries


def store_entries(comparisons: Comparisons, tx: Writer, entries: Sequence[Memory]) -> list[str]:
    """Returns the id of the memory that each entry became."""
    entries = [replace(entry, arrival=tx.arrival()) for entry in entries]
    scope, owner = entries[0].scope, entries[0].owner
    memories.add(tx, entries, comparisons.embeddings)

    runs = defaultdict(list)
    for entry in entries:
        if entry.run_id:
            runs[entry.run_id].append(entry)
    for run_id, events in runs.items():
        thread = threads.Thread(scope, run_id, owner, events[0].agent_id)
        threads.join(tx, thread, [event.id for event in events])

    became = []
    with open_ledger(comparisons, tx, scope) as ledger:
        for entry in entries:
            if entry.layer is Layer.SESSION:
                became.append(entry)
            else:
                fact = draft_fact(entry, entry.content, tx.now)
                became.append(ledger.enter(fact, Edge(fact.id, entry.id, Derivation.APPENDED)))
    announce_held(tx, became)
    return [memory.id for memory in became]
