"""Step 5: an episode's summary and heading, drawn only from facts that stand."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from runlore.language.summaries import gist_of, summarise
from runlore.memory.consolidate.procedures import rebuild_procedures, shown_events
from runlore.model.episode import Episode, Outcome
from runlore.model.ids import heading_id
from runlore.model.memory import Kind, Memory, Status
from runlore.store import episodes, lineage, memories
from runlore.store.memories import Embeddings
from runlore.store.session import Reader, Writer

_FACTS_IN_SUMMARY = 3
_ENDINGS = {
    Outcome.SUCCESSFUL: "succeeded",
    Outcome.UNCERTAIN: "ended without a clear outcome",
    Outcome.FAILED: "failed",
}


def finalise(
    tx: Writer, episode: Episode, embeddings: Embeddings | None = None, summary: str | None = None
) -> None:
    """Save the episode with its summary, which is the rules' own unless one is given."""
    ids = list(dict.fromkeys(edge.derived_id for edge in lineage.drawn_in(tx, [episode.id])))
    facts = memories.get_many(tx, ids)
    learned = [facts[id].content for id in ids if facts[id].status is Status.ACTIVE]
    gist = gist_of(learned[:_FACTS_IN_SUMMARY])
    if summary is None or len(learned) < len(ids):
        summary = _summary(episode, gist, len(learned))
    episodes.save(tx, replace(episode, summary=summary))
    _set_heading(tx, episode, episode.goal or gist or _approval(tx, episode), embeddings)


def refresh_episodes(tx: Writer, ids: Collection[str]) -> list[str]:
    """Rebuild what episodes show, after their events or facts changed.

    Returns the ids of the procedures that went.
    """
    for episode in episodes.get_many(tx, ids).values():
        if episode.closed_at:
            finalise(tx, episode)
    return rebuild_procedures(tx, (edge.derived_id for edge in lineage.out_of(tx, ids)))


def refresh_episodes_of(tx: Writer, fact_ids: Iterable[str]) -> None:
    refresh_episodes(tx, {e.episode_id for e in lineage.into(tx, fact_ids) if e.episode_id})


def _summary(episode: Episode, gist: str, count: int) -> str:
    assert episode.outcome
    ending = "The conversation ended." if episode.conversation else None
    ending = ending or f"The run {_ENDINGS[episode.outcome]}."
    more = f" (and {count - _FACTS_IN_SUMMARY} more)" if count > _FACTS_IN_SUMMARY else ""
    if not gist:
        return ending
    learned = f"Learned: {gist}{more}"
    return learned if episode.outcome is Outcome.UNCERTAIN else f"{ending} {learned}"


def _approval(db: Reader, episode: Episode) -> str:
    """With no goal and no fact, a procedure is still found by what was approved."""
    if episode.outcome is not Outcome.SUCCESSFUL:
        return ""
    events: Sequence[Memory] = episodes.events_of(db, [episode.id])[episode.id]
    approved = (e for e in shown_events(db, episode.id, events) if e.type == "approved_pattern")
    return next((summarise(event.content) for event in approved), "")


def _set_heading(tx: Writer, episode: Episode, text: str, embeddings: Embeddings | None) -> None:
    assert episode.closed_at and episode.outcome
    before = memories.get(tx, heading_id(episode.id))
    if before and not text:
        memories.remove(tx, [before])
    elif text and (before is None or before.content != text):
        heading = Memory(
            tenant=tx.tenant,
            id=heading_id(episode.id),
            scope=episode.scope,
            kind=Kind.HEADING,
            content=text,
            type=episode.outcome,
            owner=episode.owner,
            run_id=episode.run_id,
            episode_id=episode.id,
            valid_from=episode.closed_at,
            created_at=episode.closed_at,
            arrival=episode.arrival,
        )
        memories.rewrite(tx, [heading], embeddings)
