"""Past episodes are found by their goals, and by the memories that they left."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from runlore.index.candidates import Keep
from runlore.language.screening import screen
from runlore.memory.recall.briefing import Briefing
from runlore.memory.recall.context import Item
from runlore.memory.recall.filters import is_within
from runlore.memory.recall.hits import Hit, points_for
from runlore.memory.views import WITHHELD
from runlore.store import episodes
from runlore.store.session import Reader
from runlore.wire.recall import Filter, Recall, RecalledEpisode

_IN_CONTEXT = 2
# The same few runs come up again and again, and screening costs more than reading them.
_screened = lru_cache(4_096)(screen)


def goals_within(db: Reader, scope: str, keep: Keep, wanted: Filter) -> Keep:
    """An episode has an agent and a time of closing, and no metadata."""
    if wanted.metadata:
        return lambda _: False
    own = episodes.ids_of_agent(db, scope, wanted.agent_id) if wanted.agent_id else None
    return lambda goal: (
        keep(goal) and is_within(goal, wanted) and (own is None or goal.episode_id in own)
    )


def recall_episodes(db: Reader, hits: Sequence[Hit], request: Recall) -> list[RecalledEpisode]:
    best: dict[str, Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.relevance):
        if hit.memory.episode_id and len(best) < request.limit:
            best.setdefault(hit.memory.episode_id, hit)
    found = episodes.get_many(db, best)
    return [
        RecalledEpisode(
            id=id,
            run_id=WITHHELD if _screened(episode.run_id) else episode.run_id,
            goal=episode.goal,
            outcome=episode.outcome,
            success_score=episode.score,
            summary=episode.summary,
            closed_at=episode.closed_at,
            relevance=hit.relevance,
            explain=_on_one_scale(hit) if request.explain else None,
        )
        for id, hit in best.items()
        if (episode := found.get(id)) and episode.closed_at
        if request.as_of is None or episode.closed_at <= request.as_of
    ]


def episode_items(
    past: Sequence[RecalledEpisode], bearing: Collection[str | None], briefing: Briefing
) -> Iterator[Item]:
    """Without a goal an episode is only its facts, which speak for themselves."""
    with_goals = [episode for episode in past if episode.goal and episode.id in bearing]
    for episode in with_goals[:_IN_CONTEXT]:
        text = f"Goal: {episode.goal}"
        # A summary repeats the run's facts, or else only its outcome.
        if episode.summary and episode.id not in briefing.episode_ids:
            text += f" – {episode.summary}"
        if briefing.is_new(f"{episode.outcome} {text}"):
            yield Item(episode.id, text, episode.closed_at, episode.outcome)


def _on_one_scale(hit: Hit) -> dict[str, float]:
    """Goals and memories are ranked apart, so their own points would not give the order."""
    return dict(hit.raised("confidence_of_list", points_for(hit.relevance)).signals)
