"""What a new fact means for its neighbours, and they for it. Pure."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from runlore.language.statements import Relation, Verdict, compare
from runlore.model.memory import Memory, Status

NEIGHBOURS = 10
CONFLICTS = (Relation.SUPERSEDES, Relation.CONFLICT)

_RELATED_COSINE = 0.5
_MOST_RELATED = 3
_SHORT_CHARACTERS = 80
_SHORT_COSINE = 0.3
# A wrong clock or time zone explains this much of a date in the future.
_CLOCK_ERROR = timedelta(days=1)

# An LLM's rulings on pairs of texts, older first, that the rules were unsure of.
Rulings = Mapping[tuple[str, str], Relation]


@dataclass(frozen=True, slots=True)
class Neighbour:
    memory: Memory
    cosine: float
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class Placement:
    fact: Memory
    # Neighbours whose span the fact ends.
    superseded: list[Memory]
    # With the reason of the conflict, or None where they are only related.
    links: list[tuple[Memory, str | None]]


def is_near(known: Memory, text: str, cosine: float) -> bool:
    """Whether to compare the two. One changed value moves only a short text's vector far."""
    is_short = min(len(known.content), len(text)) <= _SHORT_CHARACTERS
    return cosine >= (_SHORT_COSINE if is_short else _RELATED_COSINE)


def in_order(known: Memory, new: Memory) -> tuple[Memory, Memory]:
    """The one that happened first, then the other. At equal times the new one is later."""
    return (new, known) if new.last_stated < known.last_stated else (known, new)


def judge(known: Memory, new: Memory, rulings: Rulings | None = None) -> Verdict:
    older, newer = in_order(known, new)
    verdict = compare(
        older.content, newer.content, older_speaker=older.speaker, newer_speaker=newer.speaker
    )
    if verdict.relation in CONFLICTS and not _may_replace(older, newer):
        return replace(verdict, relation=Relation.CONFLICT)
    if verdict.relation is Relation.CONFLICT and rulings:
        ruling = rulings.get((older.content, newer.content), verdict.relation)
        return replace(verdict, relation=ruling)
    return verdict


def _may_replace(older: Memory, newer: Memory) -> bool:
    """Neither a breach of a rule nor what has yet to happen ends what holds."""
    written = max(older.created_at, newer.created_at)
    return not newer.is_breach_of(older) and newer.valid_from - written <= _CLOCK_ERROR


def same_among(neighbours: Sequence[Neighbour]) -> Memory | None:
    """Only an active memory merges, so restating a superseded one makes it current again."""
    same = (n.memory for n in neighbours if n.verdict.relation is Relation.SAME)
    return next((memory for memory in same if memory.status is Status.ACTIVE), None)


def place(fact: Memory, neighbours: Sequence[Neighbour], siblings: Collection[str]) -> Placement:
    """Fit a fact into the history of its subject. `siblings` came from the same source."""
    rivals = [
        n.memory
        for n in neighbours
        # One text that says both things weighs options more often than it changes its mind.
        if n.verdict.relation is Relation.SUPERSEDES and n.memory.id not in siblings
    ]
    at = fact.last_stated
    later = [rival for rival in rivals if rival.last_stated > at]
    if later:
        successor = min(later, key=lambda rival: rival.valid_from)
        ends = successor.valid_from if successor.valid_from > at else successor.last_stated
        fact = replace(fact, status=Status.SUPERSEDED, valid_to=ends, superseded_by=successor.id)
    ended = [
        replace(rival, status=Status.SUPERSEDED, valid_to=at, superseded_by=fact.id)
        for rival in rivals
        if rival.last_stated <= at and (rival.valid_to is None or rival.valid_to > at)
    ]

    involved = {fact.superseded_by, *(memory.id for memory in ended)}
    standing = [
        n for n in neighbours if n.memory.status is Status.ACTIVE or n.memory.id in involved
    ]
    links: list[tuple[Memory, str | None]] = [
        (n.memory, n.verdict.reason) for n in standing if n.verdict.relation in CONFLICTS
    ]
    related = [
        n.memory
        for n in sorted(standing, key=lambda n: -n.cosine)
        if n.verdict.relation is Relation.COMPATIBLE and n.cosine >= _RELATED_COSINE
    ]
    return Placement(fact, ended, links + [(memory, None) for memory in related[:_MOST_RELATED]])
