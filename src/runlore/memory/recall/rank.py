"""The one ranker: a weighted sum of signals over the candidates that the indexes give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from runlore.index.candidates import Keep, Probe, Searchable
from runlore.memory.recall.query import Query
from runlore.memory.recall.signals import measure
from runlore.model.memory import Memory


@dataclass(frozen=True, slots=True)
class Hit:
    memory: Memory
    passage: str
    cosine: float
    relevance: float
    signals: Mapping[str, float]


def rank(query: Query, shelves: Sequence[Searchable], *, limit: int, keep: Keep) -> list[Hit]:
    probe = Probe(query.terms, query.vector, query.periods, max(40, limit), keep)
    hits = []
    for found in filter(None, (shelf.candidates(probe) for shelf in shelves)):
        signals = measure(query, found)
        scores = 1 / (1 + np.exp(3 - 6 * (signals["meaning"] + signals["words"])))
        cosines = np.maximum.reduceat(found.cosine, found.first_passage)
        for at in (-scores).argsort()[:limit]:
            memory = found.memories[at]
            shares = {name: float(values[at]) for name, values in signals.items()}
            hits.append(Hit(memory, memory.content, float(cosines[at]), float(scores[at]), shares))
    return sorted(hits, key=lambda hit: -hit.relevance)[:limit]


def confidence(query: Query, hits: Sequence[Hit]) -> float:
    return max((hit.relevance for hit in hits), default=0.0)
