"""Step 1: closing an episode over the events that were read. And the clearing of step 7."""

from collections.abc import Sequence
from dataclasses import replace

from runlore.memory.write import threads
from runlore.model.episode import Episode
from runlore.model.memory import Kind, Memory, Status
from runlore.store import episodes, memories
from runlore.store.session import Writer


def record(tx: Writer, episode: Episode, read: Sequence[Memory]) -> tuple[Episode, list[Memory]]:
    """Returns the closed episode and its events, less any that were forgotten meanwhile.

    What arrived or was released meanwhile stays, for the thread's next episode.
    """
    was_active = {event.id: event.status is Status.ACTIVE for event in read}
    events: list[Memory] = []
    later: list[Memory] = []
    for event in episodes.events_of(tx, [episode.id])[episode.id]:
        unchanged = was_active.get(event.id) == (event.status is Status.ACTIVE)
        (events if unchanged else later).append(event)

    previous = episodes.last_closed(tx, episode.scope)
    closed = replace(
        episode,
        closed_at=tx.now,
        due_at=None,
        instructions=None,
        previous_id=previous.id if previous else None,
        arrival=tx.arrival(),
    )
    episodes.save(tx, closed)
    tx.touched.add(closed.scope)
    carry_over(tx, closed, [event.id for event in later])
    return closed, events


def carry_over(tx: Writer, closed: Episode, memory_ids: Sequence[str]) -> None:
    """Move events from a closed episode to its thread's open one."""
    episodes.remove_events(tx, memory_ids, closed.id)
    threads.join(tx, threads.Thread.of(closed), memory_ids, closed.idle_seconds)


def clear_session(tx: Writer, episode: Episode, events: Sequence[Memory]) -> None:
    """A Session entry that belongs to a closed episode leaves recall. A turn stays."""
    fresh = [event for event in events if event.status is Status.ACTIVE and not event.episode_id]
    # Read again, since promoting an observation changes it.
    done = [
        replace(event, episode_id=episode.id)
        for event in memories.get_many(tx, (event.id for event in fresh)).values()
    ]
    memories.rewrite(tx, [event for event in done if event.kind is Kind.ENTRY])
    memories.update(tx, *(event for event in done if event.kind is not Kind.ENTRY))
