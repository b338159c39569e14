"""Importing the notes and conversations of another tool."""

from collections.abc import Sequence
from dataclasses import replace

from runlore.memory.archive.names import note_id
from runlore.memory.consolidate.pipeline import consolidate_episode
from runlore.memory.embedding import embed
from runlore.memory.facts.comparisons import Comparisons
from runlore.memory.policy import tenant_settings, workspace_settings
from runlore.memory.service import Service
from runlore.memory.write.append import store_entries
from runlore.memory.write.ingest import DEFAULT_SESSION, ingest
from runlore.memory.write.screen import screened
from runlore.memory.write.threads import Thread
from runlore.model.access import Caller, Capability
from runlore.model.episode import Episode
from runlore.model.ids import heading_id
from runlore.model.memory import Kind, Memory, Status
from runlore.store import episodes, lineage, memories
from runlore.store.session import Reader, Writer, batched
from runlore.wire.conversations import Ingest, Turn
from runlore.wire.imports import Import, Imported, ImportedNote, ImportedTurn

# An agent of its own, so that an import never closes a conversation that is going on.
_AGENT = "import"


def import_records(service: Service, caller: Caller, request: Import) -> Imported:
    """Store notes and a conversation's turns from another tool. Needs `memory:write`.

    A repeat stores nothing twice, and brings back nothing that was forgotten. What is imported
    never counts towards a convention.
    """
    caller.require(Capability.WRITE)
    scope, done = caller.require_scope(request.scope), Imported()
    if request.notes:
        _import_notes(service, caller, scope, request.notes, done)
    session = request.session_id or DEFAULT_SESSION
    thread = Thread(scope, session, caller.user, _AGENT, conversation=True)
    with service.store.read(caller.tenant) as db:
        most = workspace_settings(db, scope).consolidation.max_entries
    # Facts come only from an episode's first entries, so a long conversation becomes several.
    for turns in batched(request.turns, most):
        _close(service, caller, thread, done, beyond=most - len(turns))
        _import_turns(service, caller, thread, turns, done)
    if request.turns and request.finished:
        _close(service, caller, thread, done, beyond=0)
    return done


def _import_notes(
    service: Service, caller: Caller, scope: str, notes: Sequence[ImportedNote], done: Imported
) -> None:
    now = service.now()
    entries = [
        Memory(
            tenant=caller.tenant,
            id=note_id(scope, note.text),
            scope=scope,
            kind=Kind.ENTRY,
            content=note.text,
            type=note.type,
            owner=caller.user,
            agent_id=_AGENT,
            valid_from=note.occurred_at or now,
            time_uncertain=note.occurred_at is None,
            created_at=now,
            imported=True,
            metadata=note.metadata,
        )
        for note in notes
    ]
    with service.store.read(caller.tenant) as db:
        image_hosts = tenant_settings(db).screening.allowed_image_hosts
        new = _unknown(db, entries)
    new = [screened(entry, image_hosts) for entry in new]
    embeddings = embed(service, (entry.content for entry in new if entry.status is Status.ACTIVE))
    comparisons = Comparisons(service, caller.tenant, embeddings)

    def store(tx: Writer) -> tuple[list[Memory], dict[str, Memory]]:
        if still_new := _unknown(tx, new):
            store_entries(comparisons, tx, still_new)
        return still_new, memories.get_many(tx, (entry.id for entry in entries))

    new, kept = comparisons.write(scope, store)
    done.warnings += comparisons.warnings
    forgotten = sum(entry.id not in kept for entry in entries)
    done.stored += len(new)
    done.forgotten += forgotten
    done.present += len(entries) - len(new) - forgotten
    done.quarantined += sum(entry.status is Status.QUARANTINED for entry in kept.values())


def _unknown(db: Reader, entries: Sequence[Memory]) -> list[Memory]:
    """Each entry once, less those that are stored or were forgotten."""
    distinct = {entry.id: entry for entry in entries}
    known = memories.get_many(db, distinct).keys() | memories.buried(db, distinct)
    return [entry for id, entry in distinct.items() if id not in known]


def _import_turns(
    service: Service, caller: Caller, thread: Thread, turns: Sequence[ImportedTurn], done: Imported
) -> None:
    request = Ingest(
        turns=[
            Turn.parse({"role": t.role, "text": t.text, "timestamp": t.occurred_at}) for t in turns
        ],
        scope=thread.scope,
        session_id=thread.run_id,
        agent_id=thread.agent_id,
        imported=True,
    )
    answer = ingest(service, caller, request)
    done.stored += answer.newly_stored
    done.present += len(answer.turn_ids) - answer.newly_stored
    done.forgotten += len(turns) - len(answer.turn_ids)
    done.quarantined += len(answer.quarantined)


def _close(service: Service, caller: Caller, thread: Thread, done: Imported, beyond: int) -> None:
    """Consolidate the open episode, if it has more events than `beyond`.

    It needs no curator, since a conversation would close by itself within the day.
    """
    with service.store.read(caller.tenant) as db:
        episode = episodes.latest(db, thread.key)
        if not episode or episode.closed_at or episodes.count_events(db, episode.id) <= beyond:
            return
    consolidate_episode(service, episode)
    with service.store.write(caller.tenant) as tx:
        if closed := episodes.get(tx, episode.id):
            _backdate(tx, closed)
            done.facts += len({edge.derived_id for edge in lineage.drawn_in(tx, [closed.id])})
            done.warnings += closed.warnings


def _backdate(tx: Writer, episode: Episode) -> None:
    """Recall dates an episode by its end, which was when its last turn was said."""
    events = episodes.events_of(tx, [episode.id])[episode.id]
    if said := [event.valid_from for event in events if not event.time_uncertain]:
        ended = min(max(said), tx.now)
        episodes.save(tx, replace(episode, opened_at=min(*said, ended), closed_at=ended))
        if heading := memories.get(tx, heading_id(episode.id)):
            memories.update(tx, replace(heading, valid_from=ended, created_at=ended))
