"""What a new fact means for its neighbours, and they for it. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from runlore.language.facts.person import quoted_speaker
from runlore.model.memory import Kind, Memory, Status
from runlore.understanding.judgement import CONFLICTS, Pair, Relation
from runlore.understanding.phrasing import common_subject

# They hold no word of either text, as a link outlives a change to either.
REASONS = {
    Relation.SUPERSEDES: "the later one replaces the earlier",
    Relation.CONFLICT: "they may not both hold",
}

_RELATED_COSINE = 0.5
_MOST_RELATED = 3
# A wrong clock or time zone explains this much of a date in the future.
_CLOCK_ERROR = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Neighbour:
    memory: Memory
    cosine: float
    # None while no judge has said.
    relation: Relation | None
    # Whether it was stated after the fact.
    is_later: bool = False


@dataclass(frozen=True, slots=True)
class Placement:
    fact: Memory
    # Neighbours whose span the fact ends.
    superseded: list[Memory]
    # With the reason of the conflict, or None where they are only related.
    links: list[tuple[Memory, str | None]]


def pair_of(older: Memory, newer: Memory) -> Pair:
    # A relayed message is stored under its sender's name, and quotes another.
    first, second = (quoted_speaker(each.content) or each.speaker for each in (older, newer))
    # Who wrote a convention down does not matter to what it says.
    return Pair(
        older.content, newer.content, second if older.kind is Kind.CONVENTION else first, second
    )


def allowed(relation: Relation, older: Memory, newer: Memory) -> Relation:
    """A judge reads only the words. Who said them, when, and as what, can weaken its answer."""
    if relation is Relation.COMPATIBLE:
        return relation
    # Outside a team, one person's "we" is not another's.
    is_personal = older.scope == newer.scope and newer.scope.startswith("user:")
    if is_personal and common_subject(pair_of(older, newer)) is None:
        return Relation.CONFLICT if relation in CONFLICTS else Relation.COMPATIBLE
    # Neither a breach of a rule nor what has yet to happen ends what holds.
    is_future = newer.valid_from - max(older.created_at, newer.created_at) > _CLOCK_ERROR
    if relation is Relation.SUPERSEDES and (is_future or newer.is_breach_of(older)):
        return Relation.CONFLICT
    return relation


def same_among(neighbours: Sequence[Neighbour]) -> Memory | None:
    """Only an active memory merges, so restating a superseded one makes it current again."""
    same = (n.memory for n in neighbours if n.relation is Relation.SAME)
    return next((memory for memory in same if memory.status is Status.ACTIVE), None)


def place(fact: Memory, neighbours: Sequence[Neighbour]) -> Placement:
    """Fit a fact into the history of its subject."""
    at = fact.last_stated
    rivals = [n for n in neighbours if n.relation is Relation.SUPERSEDES]
    later = [n.memory for n in rivals if n.is_later or n.memory.last_stated > at]
    if later and fact.status is Status.ACTIVE:
        successor = min(later, key=lambda rival: rival.valid_from)
        ends = successor.valid_from if successor.valid_from > at else successor.last_stated
        fact = replace(fact, status=Status.SUPERSEDED, valid_to=ends, superseded_by=successor.id)
    ended = [
        replace(rival, status=Status.SUPERSEDED, valid_to=at, superseded_by=fact.id)
        for rival in (n.memory for n in rivals)
        if rival not in later and (rival.valid_to is None or rival.valid_to > at)
    ]

    involved = {fact.superseded_by, *(memory.id for memory in ended)}
    standing = [
        n for n in neighbours if n.memory.status is Status.ACTIVE or n.memory.id in involved
    ]
    links: list[tuple[Memory, str | None]] = [
        (n.memory, REASONS[n.relation]) for n in standing if n.relation in REASONS
    ]
    related = [
        n.memory
        for n in sorted(standing, key=lambda n: -n.cosine)
        if n.relation is Relation.COMPATIBLE and n.cosine >= _RELATED_COSINE
    ]
    return Placement(fact, ended, links + [(memory, None) for memory in related[:_MOST_RELATED]])


def place_again(fact: Memory, neighbours: Sequence[Neighbour]) -> Placement:
    """A fact that was just restated in other words ends what those words replace."""
    rivals = [
        n
        for n in neighbours
        if n.relation is Relation.SUPERSEDES and n.memory.status is Status.ACTIVE
        if n.memory.id != fact.id and not n.is_later
    ]
    return place(fact, rivals)
