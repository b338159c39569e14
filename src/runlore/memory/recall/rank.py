"""The one ranker: a weighted sum of signals over the candidates that the indexes give."""

from collections.abc import Sequence

import numpy as np

from runlore.index.candidates import NOBODY, Indices, Keep, Probe, Searchable
from runlore.memory.recall import fitted
from runlore.memory.recall.estimates import LEADERS, estimate, evidence
from runlore.memory.recall.hits import Hit, Ranking, in_order
from runlore.memory.recall.pool import Pool, pool_of
from runlore.memory.recall.query import Query
from runlore.memory.recall.signals import measure
from runlore.model.memory import Memory

_DEPTH = 32
# A reply can follow so many messages of so few characters, such as "hmm" and "let me see".
_FILLERS, _FILLER_CHARACTERS = 2, 12


def rank(
    query: Query,
    shelves: Sequence[Searchable],
    *,
    limit: int,
    keep: Keep,
    explain: bool = False,
    of_each_kind: bool = False,
) -> Ranking:
    """`of_each_kind` gives up to `limit` turns, and as many that are no turns."""
    pool = gather(query, shelves, limit, keep)
    if pool is None:
        return Ranking()
    signals = measure(query, pool)
    weights = np.array([fitted.SIGNALS[name] for name in signals])
    values = np.array(list(signals.values()), np.float64)
    points = weights @ values
    order = (-points).argsort(kind="stable")
    leaders = order[: max(limit, LEADERS)]
    confidence, bearing = estimate(evidence(query, pool, signals, points, leaders))
    bears = set(leaders[bearing].tolist())

    top = order[:limit]
    if of_each_kind:
        is_turn = pool.sitting[order] >= 0
        top = np.concatenate([order[is_turn][:limit], order[~is_turn][:limit]])
    shares = (values[:, top].T * weights).tolist() if explain else []
    explained = [dict(zip(signals, row, strict=True)) for row in shares] or [{}] * len(top)
    columns = (top, pool.span[top], np.minimum(pool.cosine[top], 1), points[top])
    hits = [
        Hit(pool.memories[at], span, cosine, total, own, bears=at in bears, previous=previous)
        for at, span, cosine, total, own, previous in zip(
            *(each.tolist() for each in columns), explained, _previous(pool, top), strict=True
        )
    ]
    return Ranking(in_order(hits, confidence), confidence, pool.unembedded)


def gather(query: Query, shelves: Sequence[Searchable], limit: int, keep: Keep) -> Pool | None:
    probe = Probe(query.terms, query.vector, query.periods, max(_DEPTH, limit), keep)
    found = [candidates for shelf in shelves if (candidates := shelf.candidates(probe))]
    return pool_of(query, found) if found else None


def _previous(pool: Pool, places: Indices) -> list[Memory | None]:
    """For each, the turn of another speaker that it replies to."""
    before: list[int] = pool.before.tolist()
    memories = pool.memories

    def by_another(place: int) -> Memory | None:
        own = memories[place]
        for _ in range(1 + _FILLERS):
            if (place := before[place]) == NOBODY:
                break
            if memories[place].role != own.role:
                return memories[place]
            if len(memories[place].content) > _FILLER_CHARACTERS:
                break
        return None

    return list(map(by_another, places.tolist()))
