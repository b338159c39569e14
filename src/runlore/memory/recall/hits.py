"""A ranked memory. Its points give its place, and its relevance follows from them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from runlore.language.passages import split_passages
from runlore.model.lineage import Drawn
from runlore.model.memory import Memory
from runlore.model.vectors import Embedding, Vector

# Relevance is the list's confidence times exp(-(best points - points) / this).
_POINTS_A_STEP = 5.0
# A longer text is shown by its best passage, with some of what surrounds it.
_SHOWN_WHOLE = 4_000
_SHOWN_AROUND = 200


@dataclass(slots=True)
class Hit:
    memory: Memory
    # The start and end of the passage that matches best.
    span: Sequence[int]
    cosine: float
    points: float
    # The points that each signal gave it or took from it, if that was asked for.
    signals: Mapping[str, float]
    relevance: float = 0.0
    # Whether it bears on the query enough to be in `context`.
    bears: bool = False
    # The turn of someone else that this one replies to.
    previous: Memory | None = None

    # The rest is filled in by `standing`.
    facts: Sequence[Drawn] = ()
    outdated_since: datetime | None = None
    # Its words are those of a fact that waits for review, or was rejected, forgotten or expired.
    withheld: bool = False

    @property
    def passage(self) -> str:
        """The text, or as much of a very long one as is shown."""
        text, (start, end) = self.memory.content, self.span
        if len(text) <= _SHOWN_WHOLE:
            return text
        # From the start of a word to the end of one.
        first = text.find(" ", start - _SHOWN_AROUND, start) + 1 if start > _SHOWN_AROUND else 0
        first = first or (start if start > _SHOWN_AROUND else 0)
        return text[first : max(end, text.rfind(" ", end, end + _SHOWN_AROUND))]

    def raised(self, signal: str, to: float) -> "Hit":
        """With one more signal, which brings its points to a total."""
        signals = {**self.signals, signal: self.signals.get(signal, 0.0) + to - self.points}
        # Added up as a caller would, so that rounding cannot put two hits out of order.
        is_explained = math.isclose(sum(self.signals.values()), self.points, abs_tol=1e-6)
        return replace(self, signals=signals, points=sum(signals.values()) if is_explained else to)


@dataclass(slots=True)
class Ranking:
    hits: list[Hit] = field(default_factory=list)
    # The chance that the hits answer the query.
    confidence: float = 0.0
    # How many memories could be found only by their words, for want of a vector.
    unembedded: int = 0


def in_order(hits: Iterable[Hit], confidence: float) -> list[Hit]:
    """The best first, each with its relevance."""
    ordered = sorted(hits, key=lambda hit: -hit.points)
    for hit in ordered:
        hit.relevance = confidence * math.exp((hit.points - ordered[0].points) / _POINTS_A_STEP)
    return ordered


def points_for(factor: float) -> float:
    """The points that multiply relevance by a factor."""
    return _POINTS_A_STEP * math.log(max(factor, 1e-300))


def unranked(memory: Memory, embedding: Embedding | None, vector: Vector | None) -> Hit:
    """A memory that the search did not find, with no points yet."""
    if not embedding or vector is None or embedding.vectors.shape[1] != len(vector):
        return Hit(memory, next(split_passages(memory.content)), 0.0, 0.0, {})
    cosines = embedding.vectors @ vector
    return Hit(memory, embedding.spans[int(cosines.argmax())], min(float(cosines.max()), 1), 0, {})
