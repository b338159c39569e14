"""Remembering the turns of a conversation."""

import logging
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from runlore.access.callers import act_as
from runlore.language.host_blocks import without_host_blocks
from runlore.language.messages import speaker_of
from runlore.language.timestamps import TurnTime, read_timestamp, read_zone
from runlore.memory.embedding import embed
from runlore.memory.policy import tenant_settings
from runlore.memory.service import Service
from runlore.memory.write import supersede, threads
from runlore.memory.write.screen import announce_held, screened
from runlore.model.access import Caller, Capability
from runlore.model.clock import epoch_ms, utc_offset
from runlore.model.errors import Forbidden
from runlore.model.ids import digest, fragment_id
from runlore.model.lineage import Derivation, Edge
from runlore.model.memory import MACHINE_ROLES, Kind, Memory
from runlore.model.scopes import user_scope
from runlore.store import episodes, lineage, memories
from runlore.store.memories import Embeddings
from runlore.store.session import Writer
from runlore.wire.conversations import Ingest, Ingested, Turn, TurnTimeView, UserScope

DEFAULT_SESSION = "default-session"
DEFAULT_AGENT = "default-agent"

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Item:
    memory: Memory
    # The turn that an observation came with; for a turn, itself.
    turn: Memory


def ingest(service: Service, caller: Caller, request: Ingest) -> Ingested:
    """Store turns with their observations. A resend stores nothing twice. Needs `memory:write`."""
    caller.require(Capability.WRITE)
    caller = caller_for(service, caller, request.scope)
    thread = _thread(caller, request)
    zone, now = read_zone(request.timezone), service.now()
    times = [read_timestamp(turn.timestamp, zone, now) for turn in request.turns]
    items = list(_read_items(service, caller, thread, request, times))

    with service.store.read(caller.tenant) as db:
        known = memories.get_many(db, (item.memory.id for item in items))
    new = (item.memory for item in items if item.memory.id not in known)
    embeddings = embed(service, (memory.content for memory in new if memory.searchable))

    named = list(dict.fromkeys(request.supersedes or ()))
    with service.store.write(caller.tenant) as tx:
        refused = supersede.refuse(tx, caller.user, [item.memory for item in items], named)
        accepted = [item for item in items if refused.isdisjoint({item.memory.id, item.turn.id})]
        stored, newly_stored = _store(tx, accepted, embeddings)
        threads.join(tx, thread, _new_to(tx, thread, stored), request.inactivity_timeout_seconds)
        sent = {item.memory.public_id for item in items}
        superseded, errors = supersede.retire(tx, caller, named, sent, stored)

    job_id = uuid.uuid4().hex
    log.info("ingested", extra={"job_id": job_id, "items": len(stored), "new": newly_stored})
    held = {memory.public_id: memory.reason for memory in stored if memory.reason}
    refusals = (
        (item.turn if item.turn.id in refused else item.memory).public_id
        for item in items
        if item.memory.id in refused
    )
    return Ingested(
        job_id=job_id,
        active_fragment_ids=[memory.id for memory in stored],
        turn_ids=[memory.public_id for memory in stored],
        not_stored_forgotten=list(dict.fromkeys(refusals)),
        superseded=superseded,
        supersede_errors=errors,
        quarantined=list(held),
        quarantine_reasons=held,
        turn_times=list(map(_time_view, range(len(times)), request.turns, times)),
        newly_stored=newly_stored,
    )


def caller_for(service: Service, caller: Caller, scope: UserScope | str | None) -> Caller:
    """Whom a request with this `scope` is made as."""
    if not isinstance(scope, UserScope):
        return caller
    if scope.org_id != caller.tenant:
        raise Forbidden(
            f"scope.org_id must be the caller's own tenant, {caller.tenant!r}.",
            code="scope_not_visible",
        )
    return act_as(service.store, caller, scope.user_id)


def _thread(caller: Caller, request: Ingest) -> threads.Thread:
    named = request.scope
    scope = caller.require_scope(named) if isinstance(named, str) else user_scope(caller.user)
    session = named.session_id if isinstance(named, UserScope) else None
    session = session or request.session_id or caller.session_id or DEFAULT_SESSION
    agent = request.agent_id or DEFAULT_AGENT
    return threads.Thread(scope, session, caller.user, agent, conversation=True)


def _read_items(
    service: Service,
    caller: Caller,
    thread: threads.Thread,
    request: Ingest,
    times: Sequence[TurnTime],
) -> Iterator[_Item]:
    with service.store.read(caller.tenant) as db:
        image_hosts = tenant_settings(db).screening.allowed_image_hosts
    now = service.now()

    def record(kind: Kind, turn_id: str, role: str, text: str, time: TurnTime) -> Memory:
        memory = Memory(
            tenant=caller.tenant,
            id=fragment_id(caller.tenant, thread.scope, caller.user, turn_id),
            digest=turn_id,
            scope=thread.scope,
            kind=kind,
            type=kind.value,
            role=role,
            content=text,
            owner=caller.user,
            agent_id=thread.agent_id,
            run_id=thread.run_id,
            valid_from=time.at,
            time_uncertain=time.uncertain,
            utc_offset=utc_offset(time.local),
            created_at=now,
            imported=bool(request.imported),
        )
        return screened(memory, image_hosts)

    def is_retired(turn_id: str) -> bool:
        ids = turn_id, fragment_id(caller.tenant, thread.scope, caller.user, turn_id)
        with service.store.read(caller.tenant) as db:
            return bool(memories.retired(db, caller.user, ids))

    for sent, time in zip(request.turns, times, strict=True):
        words = None if sent.timestamp is None else str(sent.timestamp)
        when = time.at.isoformat() if time.source == "explicit" else words
        role = speaker_of(sent.role, sent.name)
        # Earlier releases ignored `name`, and what was forgotten under their id must stay so.
        if role != sent.role and is_retired(digest("turn", sent.role, sent.text, when)):
            role = sent.role
        turn_id = digest("turn", role, sent.text, when)
        turn = record(Kind.TURN, turn_id, role, _own_words(role, sent.text), time)
        yield _Item(turn, turn)
        for seen in sent.observations or ():
            own_id = digest("observation", turn_id, seen.text)
            yield _Item(record(Kind.OBSERVATION, own_id, role, seen.text, time), turn)


def _own_words(role: str, text: str) -> str:
    """A person's text without a host's blocks. A turn that is nothing else is stored as it is."""
    return text if role.casefold() in MACHINE_ROLES else without_host_blocks(text) or text


def _store(tx: Writer, items: Sequence[_Item], embeddings: Embeddings) -> tuple[list[Memory], int]:
    """Returns each item as it is now stored, and how many were new."""
    stored = memories.get_many(tx, (item.memory.id for item in items))
    new = {item.memory.id: item for item in items if item.memory.id not in stored}
    added = [replace(item.memory, arrival=tx.arrival()) for item in new.values()]
    memories.add(tx, added, embeddings)
    observations = (item for item in new.values() if item.memory is not item.turn)
    lineage.add(tx, (Edge(o.memory.id, o.turn.id, Derivation.ATTACHED) for o in observations))
    announce_held(tx, added)
    stored.update((memory.id, memory) for memory in added)
    return [stored[item.memory.id] for item in items], len(added)


def _new_to(tx: Writer, thread: threads.Thread, stored: Sequence[Memory]) -> list[str]:
    """The ids that no episode of this session has had yet."""
    events = episodes.holding(tx, (memory.id for memory in stored))
    holders = episodes.get_many(tx, (episode_id for _, episode_id in events))
    ours = {id for id, episode in holders.items() if episode.thread == thread.key}
    had = {memory_id for memory_id, episode_id in events if episode_id in ours}
    return list(dict.fromkeys(memory.id for memory in stored if memory.id not in had))


def _time_view(index: int, turn: Turn, time: TurnTime) -> TurnTimeView:
    return TurnTimeView(
        turn_index=index,
        original=turn.timestamp,
        timestamp=time.at,
        timestamp_ms=epoch_ms(time.at),
        source=time.source,
        uncertain=time.uncertain,
    )
