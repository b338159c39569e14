"""Restoring an archive's records. It only adds: what the scope has or has forgotten stays so."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from runlore.memory.archive.episodes import restore_episode, restore_procedure, texts_of_episode
from runlore.memory.archive.facts import Facts, settle_successions
from runlore.memory.archive.landing import Landing
from runlore.memory.archive.names import Move, as_turn
from runlore.memory.embedding import embed, embed_stored
from runlore.memory.facts.comparisons import Comparisons
from runlore.memory.policy import tenant_settings
from runlore.memory.service import Service
from runlore.memory.write.screen import announce_held
from runlore.model.access import Caller, Capability
from runlore.model.ids import heading_id
from runlore.model.lineage import Derivation, Edge
from runlore.model.memory import Memory, Status
from runlore.model.records import RetiredTurn
from runlore.model.scopes import user_scope
from runlore.store import archive, audit, lineage, memories
from runlore.store.memories import RETIRED_TURNS, Embeddings
from runlore.store.session import Reader, Writer
from runlore.wire import archive as wire


def restore(service: Service, caller: Caller, request: wire.Restore) -> wire.Restored:
    """Store records of an archive in a scope. Safe to repeat. Needs `memory:write`.

    They are in other people's names and hold episodes, so any scope but the caller's own also
    needs `memory:curate`.
    """
    caller.require(Capability.WRITE)
    scope = caller.require_scope(request.scope)
    if scope != user_scope(caller.user):
        caller.require(Capability.CURATE)
    move, records = Move(caller.tenant, request.origin, scope), request.records
    with service.store.read(caller.tenant) as db:
        image_hosts = tenant_settings(db).screening.allowed_image_hosts
        landing = Landing.survey(db, move, image_hosts, records)
        written = (r for r in records if isinstance(r, wire.SourceRecord | wire.FactRecord))
        drafts = {r.id: landing.memory(r) for r in written if landing.is_new(r.id)}
        texts = list(_texts(db, landing, records, drafts))
    comparisons = Comparisons(service, caller.tenant, embed(service, texts))

    def store(tx: Writer) -> wire.Restored:
        # Surveyed again, so that a forget wins a race.
        landing = Landing.survey(tx, move, image_hosts, records)
        landing.done.had_facts = archive.has_facts(tx, scope)
        _apply(comparisons, tx, landing, request, drafts)
        if landing.done.stored:
            audit.record(tx, caller, "scope.restore", scope, records=landing.done.stored)
        return landing.done

    done = comparisons.write(scope, store)
    done.warnings += comparisons.warnings
    closed = (move.id(record.id) for record in records if isinstance(record, wire.EpisodeRecord))
    embed_stored(service, caller.tenant, map(heading_id, closed))
    if request.finished:
        settle_successions(service, caller.tenant, scope)
    return done


def _texts(
    db: Reader, landing: Landing, records: Sequence[wire.Record], drafts: Mapping[str, Memory]
) -> Iterator[str]:
    yield from (draft.content for draft in drafts.values() if draft.searchable)
    for record in records:
        if isinstance(record, wire.EpisodeRecord) and landing.is_new(record.id):
            yield from texts_of_episode(db, landing, record)


def _apply(
    comparisons: Comparisons,
    tx: Writer,
    landing: Landing,
    request: wire.Restore,
    drafts: Mapping[str, Memory],
) -> None:
    facts, embeddings = Facts(comparisons, tx, landing, request.compare), comparisons.embeddings
    for _, group in groupby(request.records, key=type):
        records = list(group)
        if stated := [record for record in records if isinstance(record, wire.FactRecord)]:
            facts.restore(stated, drafts)
        for record in records:
            match record:
                case wire.Tombstone():
                    _restore_tombstone(tx, landing, record)
                case wire.EpisodeRecord():
                    restore_episode(tx, landing, record, embeddings)
                case wire.ProcedureRecord():
                    restore_procedure(tx, landing, record)
                case wire.EntryRecord() | wire.TurnRecord():
                    _restore_source(tx, landing, record, drafts.get(record.id), embeddings)


def _restore_source(
    tx: Writer,
    landing: Landing,
    record: wire.SourceRecord,
    source: Memory | None,
    embeddings: Embeddings,
) -> None:
    if source is None or not landing.is_new(record.id):
        landing.count_known(record.id)
        return
    if isinstance(record, wire.ObservationRecord):
        turn_id = landing.move.id(record.turn)
        if turn_id not in landing.present:
            landing.leave_out(record.id, [record.turn], "an observation whose turn is missing")
            return
        lineage.add(tx, [Edge(source.id, turn_id, Derivation.ATTACHED)])
    memories.add(tx, [replace(source, arrival=tx.arrival())], embeddings)
    landing.count_stored(source.id)
    # A Workspace entry is reviewed as the fact that it made.
    if not (isinstance(record, wire.EntryRecord) and record.layer == "Workspace"):
        announce_held(tx, [source])
        landing.done.quarantined += source.status is Status.QUARANTINED


def _restore_tombstone(tx: Writer, landing: Landing, record: wire.Tombstone) -> None:
    move = landing.move
    id = move.id(record.id)
    if id in landing.present:
        why = "forgotten in the archive, but stored here: use `runlore forget`"
        landing.done.left_out.append(wire.LeftOut(id=id, why=why))
        return
    if memories.buried(tx, [id]):
        landing.done.present += 1
        return
    archive.bury(tx, move.scope, [id])
    if turn := as_turn(record.id):
        # Under its fragment id, a turn is barred from this scope alone.
        owner, replaced_by = move.owner(turn[1]), tuple(record.replaced_by or ()) or None
        bar = RetiredTurn(tenant=tx.tenant, owner=owner, turn_id=id, replaced_by=replaced_by)
        if not memories.retired(tx, owner, [turn[0]]):
            RETIRED_TURNS.save(tx, bar)
        archive.note_retired(tx, [(move.scope, owner, turn[0])])
    landing.forgotten.add(id)
    landing.done.stored += 1
