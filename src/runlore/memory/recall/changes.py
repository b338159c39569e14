"""Current before outdated: a statement that replaces one of the best hits goes above it.

Turns are never superseded, and some facts change too unclearly to be. This changes only the order,
so it can afford to act on less than it takes to hide a fact.
"""

import re
from collections.abc import Iterator
from datetime import datetime

from runlore.index.candidates import NOBODY, Floats, Indices
from runlore.index.columns import best
from runlore.index.vectors import dots
from runlore.language.attributes import (
    in_one_mould,
    is_about_speaker,
    relations_in,
    share_an_attribute,
)
from runlore.language.lexicon import VERBS, stems
from runlore.language.questions import Asks
from runlore.language.statements import Relation, compare
from runlore.language.traits import SUBSTANCE_SHIFT, TRAITS, Trait
from runlore.memory.recall.pool import Pool
from runlore.memory.recall.query import Query
from runlore.model.memory import Memory

_LEADERS = 3
_RIVALS = 5
# A leader this many points behind the best is not what was asked about.
_BEHIND = 2.0
_STEP = 0.25
# Cosines between two statements: on one subject at all, with words of change, and in one mould.
_RELATED, _CHANGED, _RESTATED = 0.12, 0.33, 0.55
# A longer text says so much that its words of change may be about anything.
_ONE_POINT = 160
# "Sorry, make that 4" has no more words of substance than this.
_BARE = 3
# An update need not repeat these: "I moved" answers "where do I live?".
_IMPLIED = frozenset(stems(VERBS | {"favorite", "current", "still", "name", "call", "day"}))
_NAME = re.compile(r"(?<=\w )[A-Z]\w+")
_ANY_CHANGE = int(Trait.CHANGES | Trait.CORRECTS)


def lifts(query: Query, pool: Pool, scores: Floats) -> dict[int, float]:
    """The points that put what is current first, or what it replaced if the query asks for that."""
    backwards = Asks.EARLIER in query.asks
    if query.periods or (Asks.EVENT in query.asks and not backwards):
        return {}
    lifted: dict[int, float] = {}
    leaders = best(scores, _LEADERS)
    leaders = leaders[scores[leaders] > scores[leaders[0]] - _BEHIND]
    cosines = dots(pool.vector[leaders], pool.vector)
    for leader, alike in zip(leaders.tolist(), cosines, strict=True):
        rivals = _rivals(query, pool, leader, alike, backwards)
        for place, rival in enumerate(sorted(rivals, key=lambda at: _when(pool.memories[at])), 1):
            behind = float(scores[leader] - scores[rival]) + place * _STEP
            lifted[rival] = max(lifted.get(rival, 0.0), behind)
    return lifted


def _rivals(query: Query, pool: Pool, leader: int, alike: Floats, backwards: bool) -> Iterator[int]:
    """What replaced the leader, or for a question about earlier times what the leader replaced."""
    own = pool.memories[leader]
    if own.by_machine or pool.passages[leader] > 1:
        return
    changes = (pool.traits[leader] if backwards else pool.traits) & _ANY_CHANGE > 0
    possible = (alike >= _RESTATED) | (changes & (alike >= _RELATED))
    possible &= pool.day <= pool.day[leader] if backwards else pool.day >= pool.day[leader]
    others = possible.nonzero()[0]
    nearest = others[best((alike + pool.meaning)[others], 2 * _RIVALS)].tolist()
    # The turns just before and after it can be a correction that repeats none of its words.
    beside = _beside(pool.before if backwards else pool.after, leader)
    tried = 0
    for other in dict.fromkeys([*beside, *nearest]):
        older, newer = (other, leader) if backwards else (leader, other)
        old, new = pool.memories[older], pool.memories[newer]
        if _when(old) >= _when(new) or pool.memories[other].by_machine:
            continue
        replaces = _replaces(query, pool, older, newer, float(alike[other]), other in beside)
        if replaces and (backwards or not _asks_for(query, old, new)):
            yield other
        if (tried := tried + 1) >= _RIVALS + len(beside):
            return


def _replaces(query: Query, pool: Pool, older: int, newer: int, alike: float, beside: bool) -> bool:
    old, new = pool.memories[older], pool.memories[newer]
    if old.superseded_by == new.id:
        return True
    if new.is_breach_of(old):
        return False
    was, now = Trait(int(pool.traits[older]) & TRAITS), Trait(int(pool.traits[newer]) & TRAITS)
    is_personal = Trait.FIRST_PERSON in was
    if Trait.ENDS_ASKING in now or (is_personal and old.speaker != new.speaker):
        return False
    is_bare = pool.traits[newer] >> SUBSTANCE_SHIFT <= _BARE
    if beside and is_bare and Trait.CORRECTS in now and was & now & (Trait.COUNTS | Trait.NAMES):
        return True
    if alike < _RELATED or pool.passages[newer] > 1 or old.content == new.content:
        return False

    is_short = max(len(old.content), len(new.content)) <= _ONE_POINT
    terms = zip(query.terms, *pool.by_term[[older, newer]].tolist(), strict=False)
    matched = {term: bool(after) for term, before, after in terms if before}
    keeps_subject = all(kept or _is_implied(term) for term, kept in matched.items())
    if not now & _ANY_CHANGE:
        plain = is_short and alike >= _RESTATED and all(matched.values())
        plain = plain and in_one_mould(old.content, new.content)
    else:
        plain = is_short or Trait.REPLACES in now
        plain = plain and (is_about_speaker(new.content) if is_personal else keeps_subject)
        plain = plain and (
            alike >= (_CHANGED if matched and keeps_subject else _RESTATED)
            or share_an_attribute(old.content, new.content)
        )
    if plain and relations_in(new.content) == relations_in(old.content):
        return True
    return is_short and alike >= _RESTATED and _conflict(old, new)


def _is_implied(term: str) -> bool:
    return term in _IMPLIED or not term.isascii()


def _conflict(old: Memory, new: Memory) -> bool:
    speakers = {"older_speaker": old.speaker, "newer_speaker": new.speaker}
    verdict = compare(old.content, new.content, **speakers)
    return verdict.relation in (Relation.SUPERSEDES, Relation.CONFLICT)


def _asks_for(query: Query, old: Memory, new: Memory) -> bool:
    """Whether the query names what only the older one holds: "what do I like about Paris?"."""
    return any(
        name in old.content and name not in new.content and name not in query.speakers
        for name in _NAME.findall(query.text)
    )


def _beside(steps: Indices, start: int) -> list[int]:
    first = int(steps[start])
    return [] if first == NOBODY else [at for at in (first, int(steps[first])) if at != NOBODY]


def _when(memory: Memory) -> tuple[datetime, int]:
    return memory.last_stated, memory.arrival
