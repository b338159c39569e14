"""The one ranker: a weighted sum of signals over the candidates that the indexes give."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from runlore.index.candidates import Indices, Keep, Probe, Searchable
from runlore.index.columns import best
from runlore.memory.recall.pool import Pool, pool_of
from runlore.memory.recall.query import Query
from runlore.memory.recall.signals import measure
from runlore.model.memory import Memory

# `python -m bench.fit` writes this file.
_FITTED = json.loads(files(__package__).joinpath("weights.json").read_bytes())
WEIGHTS: Mapping[str, float] = _FITTED["signals"]
_ANSWERED: Mapping[str, float] = _FITTED["answered"]

_DEPTH = 32
# Each so many points behind the best hit divide relevance by e.
_POINTS_A_STEP = 5.0
_LEADERS = 3
# A longer text is shown by its best passage, with some of what surrounds it.
_SHOWN_WHOLE = 4_000
_SHOWN_AROUND = 200


@dataclass(frozen=True, slots=True)
class Hit:
    memory: Memory
    passage: str
    cosine: float
    # For the best hit, the chance that it answers the query. Less for each one behind it.
    relevance: float
    # The points that each signal gave it or took from it, if that was asked for.
    signals: Mapping[str, float]
    # Where in `passage` the best match starts.
    focus: int = 0


def rank(
    query: Query, shelves: Sequence[Searchable], *, limit: int, keep: Keep, explain: bool = False
) -> list[Hit]:
    pool = gather(query, shelves, limit, keep)
    if pool is None:
        return []
    signals = measure(query, pool)
    weights = np.array([WEIGHTS[name] for name in signals], np.float32)
    values = np.array(list(signals.values()), np.float32)
    scores = weights @ values
    top = best(scores, limit)
    odds = sum(_ANSWERED[name] * value for name, value in evidence(pool, top).items())
    sure, first = 1 / (1 + math.exp(-odds)), float(scores[top[0]])
    hits = []
    columns = (top, scores[top], pool.span[top], pool.cosine[top])
    for at, score, (start, end), cosine in zip(*(each.tolist() for each in columns), strict=True):
        shares = {}
        if explain:
            shares = dict(zip(signals, (weights * values[:, at]).tolist(), strict=True))
        memory, relevance = pool.memories[at], sure * math.exp((score - first) / _POINTS_A_STEP)
        passage, focus = _shown(memory.content, start, end)
        hits.append(Hit(memory, passage, min(cosine, 1.0), relevance, shares, focus))
    return hits


def confidence(hits: Sequence[Hit]) -> float:
    """The chance that the hits hold an answer."""
    return max((hit.relevance for hit in hits), default=0.0)


def gather(query: Query, shelves: Sequence[Searchable], limit: int, keep: Keep) -> Pool | None:
    probe = Probe(query.terms, query.vector, query.periods, max(_DEPTH, limit), keep)
    found = [candidates for shelf in shelves if (candidates := shelf.candidates(probe))]
    return pool_of(query, found) if found else None


def evidence(pool: Pool, top: Indices) -> dict[str, float]:
    """How well the leading hits match in themselves, where signals say only which is better."""
    leaders = top[:_LEADERS]
    return {
        "base": 1.0,
        "meaning": max(pool.meaning[leaders].tolist()),
        "coverage": max(pool.coverage[leaders].tolist()),
        # Among many texts, one is near by chance.
        "crowd": math.log(min(len(pool.memories), 2 * _DEPTH)),
    }


def _shown(text: str, start: int, end: int) -> tuple[str, int]:
    if len(text) <= _SHOWN_WHOLE:
        return text, start
    # From the start of a word to the end of one.
    first = text.find(" ", start - _SHOWN_AROUND, start) + 1 if start > _SHOWN_AROUND else 0
    first = first or (start if start > _SHOWN_AROUND else 0)
    last = max(end, text.rfind(" ", end, end + _SHOWN_AROUND))
    return text[first:last], start - first
