"""Restoring episodes and procedures. What they show is made again from what came in."""

from collections.abc import Sequence
from dataclasses import replace

from runlore.memory.archive.landing import Landing
from runlore.memory.consolidate.finalise import finalise
from runlore.memory.consolidate.fragments import choose_fragments, store_fragments
from runlore.memory.consolidate.procedures import rebuild_procedures
from runlore.memory.policy import workspace_settings
from runlore.memory.write import threads
from runlore.model.episode import Episode, Procedure
from runlore.model.lineage import Derivation, Edge
from runlore.model.memory import Memory, Status
from runlore.store import episodes, lineage, memories, procedures
from runlore.store.memories import Embeddings
from runlore.store.session import Reader, Writer
from runlore.wire.archive import EpisodeRecord, ProcedureRecord


def texts_of_episode(db: Reader, landing: Landing, record: EpisodeRecord) -> list[str]:
    """What is to be embedded before the transaction."""
    events = _events(db, landing, record) if record.closed_at else []
    return [text for text, _ in _fragments(db, landing.move.scope, events)]


def restore_episode(
    tx: Writer, landing: Landing, record: EpisodeRecord, embeddings: Embeddings
) -> None:
    episode, events = _episode(tx, landing, record), _events(tx, landing, record)
    latest = episodes.latest(tx, episode.thread)
    going_on = latest if latest and not latest.closed_at else None
    if episode.id in landing.forgotten:
        landing.count_known(record.id)
    elif not events:
        landing.leave_out(record.id, record.events, "an episode whose events are missing")
    elif episode.id in landing.present or (going_on and not episode.closed_at):
        _join(tx, episode, events)
        landing.done.present += 1
    else:
        episodes.add_events(tx, episode.id, (event.id for event in events))
        if episode.closed_at:
            _close(tx, landing, record, episode, events, embeddings)
        else:
            threads.schedule(tx, episode)
        if going_on:
            # A thread's open episode has to be its latest.
            episodes.save(tx, replace(going_on, arrival=tx.arrival()))
        tx.touched.add(episode.scope)
        landing.count_stored(episode.id)


def _episode(tx: Writer, landing: Landing, record: EpisodeRecord) -> Episode:
    move, clean = landing.move, landing.unless_flagged
    id = move.id(record.id)
    # As with a goal, a name that the screen flags is left out.
    run_id, owner = clean(record.run_id) or id, clean(move.owner(record.owner)) or id
    thread = threads.Thread(move.scope, run_id, owner, clean(record.agent_id), record.conversation)
    goal = clean(record.goal)
    if goal != record.goal:
        landing.done.warnings.append(f"The goal of {record.id} was flagged and left out.")
    return replace(
        thread.new_episode(tx, id),
        opened_at=record.opened_at,
        last_write_at=min(record.last_write_at, tx.now),
        idle_seconds=record.idle_seconds,
        goal=goal,
        closed_at=record.closed_at,
        outcome=record.outcome,
        score=record.score,
        extractor=record.extractor or ("local" if record.closed_at else None),
    )


def _events(db: Reader, landing: Landing, record: EpisodeRecord) -> list[Memory]:
    ids = dict.fromkeys(map(landing.move.id, record.events))
    found = memories.get_many(db, ids)
    return [found[id] for id in ids if id in found]


def _fragments(db: Reader, scope: str, events: Sequence[Memory]) -> list[tuple[str, Memory]]:
    return choose_fragments(events, workspace_settings(db, scope).consolidation.max_fragments)[0]


def _join(tx: Writer, episode: Episode, events: Sequence[Memory]) -> None:
    """The run has gone on since an earlier archive, or goes on here too."""
    placed = {id for id, _ in episodes.holding(tx, (event.id for event in events))}
    if ids := [event.id for event in events if event.id not in placed]:
        threads.join(tx, threads.Thread.of(episode), ids)


def _close(
    tx: Writer,
    landing: Landing,
    record: EpisodeRecord,
    episode: Episode,
    events: Sequence[Memory],
    embeddings: Embeddings,
) -> None:
    previous = episodes.last_closed(tx, episode.scope)
    episode = replace(episode, previous_id=previous.id if previous else None)
    # A summary may repeat anything of its episode, so it is kept only if all of that came in.
    facts = {edge.derived_id for edge in lineage.drawn_in(tx, [episode.id])}
    intact = facts == set(map(landing.move.id, record.facts)) and len(record.events) == sum(
        event.status is Status.ACTIVE for event in events
    )
    finalise(tx, episode, embeddings, landing.unless_flagged(record.summary) if intact else None)
    store_fragments(tx, episode, _fragments(tx, episode.scope, events), embeddings)


def restore_procedure(tx: Writer, landing: Landing, record: ProcedureRecord) -> None:
    move = landing.move
    id = move.id(record.id)
    if id in landing.forgotten:
        landing.count_known(record.id)
        return
    runs = {move.id(run.episode_id): Derivation(run.how) for run in record.runs}
    closed = {e.id for e in episodes.get_many(tx, runs).values() if e.closed_at}
    closed -= {edge.source_id for edge in lineage.into(tx, [id])}
    edges = [Edge(id, run, how) for run, how in runs.items() if run in closed]
    lineage.add(tx, edges)
    if id in landing.present:
        rebuild_procedures(tx, [id] if edges else [])
        landing.count_known(record.id)
        return
    procedure = Procedure(
        tenant=tx.tenant,
        id=id,
        scope=move.scope,
        family=move.id(record.family),
        general=record.general,
        path=(),
        created_at=record.created_at,
        arrival=tx.arrival(),
    )
    procedures.save(tx, procedure)
    if rebuild_procedures(tx, [id]):
        needs = [run.episode_id for run in record.runs]
        landing.leave_out(record.id, needs, "a procedure whose successful runs are missing")
    else:
        tx.touched.add(move.scope)
        landing.count_stored(id)
