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
from runlore.language.lexicon import RELATIONS, VERBS, stems, words_of
from runlore.language.statements import Relation, compare
from runlore.language.traits import Trait
from runlore.memory.recall.pool import Pool
from runlore.memory.recall.query import Query
from runlore.model.memory import Memory

_LEADERS = 3
_RIVALS = 4
# A leader this many points behind the best is not what was asked about.
_BEHIND = 2.0
_STEP = 0.25
# Cosines between two statements: on one subject at all, with words of change, and in one mould.
_RELATED, _CHANGED, _RESTATED = 0.2, 0.33, 0.55
# The comparer reads each word, which takes too long for more than a sentence or two.
_COMPARED = 160
# An update need not repeat these: "I moved" answers "where do I live?".
_IMPLIED = frozenset(stems(VERBS | {"favorite", "current", "still", "name", "call"}))
_NAME = re.compile(r"(?<=\w )[A-Z]\w+")


def lifts(query: Query, pool: Pool, scores: Floats) -> Floats:
    """The points that put what is current first, or what it replaced if the query asks for that."""
    lifted = scores.copy()
    if query.periods or (query.asks_event and not query.asks_earlier):
        return lifted - scores
    leaders = best(scores, _LEADERS)
    for leader in leaders[scores[leaders] > scores[leaders[0]] - _BEHIND].tolist():
        rivals = sorted(_rivals(query, pool, leader), key=lambda at: _when(pool.memories[at]))
        for place, rival in enumerate(rivals, 1):
            lifted[rival] = max(lifted[rival], scores[leader] + place * _STEP)
    return lifted - scores


def _rivals(query: Query, pool: Pool, leader: int) -> Iterator[int]:
    """What replaced the leader, or for a question about earlier times what the leader replaced."""
    own = pool.memories[leader]
    if own.by_machine or pool.passages[leader] > 1:
        return
    alike = dots(pool.vector[leader : leader + 1], pool.vector)[0]
    # The turns just before and after it can be a correction that repeats none of its words.
    beside = _beside(pool.before if query.asks_earlier else pool.after, leader)
    possible = (alike >= _RELATED) & (pool.meaning >= 0.4 * pool.meaning[leader])
    nearest = best((alike + pool.meaning) * possible, 3 * _RIVALS)
    tried = 0
    for other in dict.fromkeys([*beside, *nearest[possible[nearest]].tolist()]):
        older, newer = (other, leader) if query.asks_earlier else (leader, other)
        old, new = pool.memories[older], pool.memories[newer]
        if _when(old) >= _when(new) or old.by_machine or new.by_machine:
            continue
        if _replaces(query, pool, older, newer, float(alike[other]), other in beside):
            yield other
        if (tried := tried + 1) >= _RIVALS + len(beside):
            return


def _replaces(query: Query, pool: Pool, older: int, newer: int, alike: float, beside: bool) -> bool:
    old, new = pool.memories[older], pool.memories[newer]
    was, now = int(pool.traits[older]), int(pool.traits[newer])
    if old.superseded_by == new.id:
        return True
    is_personal = was & Trait.FIRST_PERSON.value
    if now & Trait.ENDS_ASKING.value or (is_personal and old.speaker != new.speaker):
        return False
    if not query.asks_earlier and _asks_for(query, old, new):
        return False
    if beside and now & Trait.CORRECTS.value and (alike >= _RELATED or not now & Trait.NAMES.value):
        return True
    if alike < _RELATED or pool.passages[newer] > 1:
        return False
    lost = ((pool.by_term[older] > 0) & (pool.by_term[newer] == 0)).nonzero()[0]
    dropped = [query.terms[at] for at in lost.tolist()]
    if now & (Trait.CHANGES.value | Trait.CORRECTS.value):
        same_person = not is_personal or now & (Trait.FIRST_PERSON.value | Trait.CORRECTS.value)
        keeps_subject = all(term in _IMPLIED or not term.isascii() for term in dropped)
        plain = alike >= _CHANGED and bool(same_person) and keeps_subject
    else:
        plain = alike >= _RESTATED and not dropped
        plain = plain and pool.meaning[newer] >= 0.85 * pool.meaning[older]
    if plain and RELATIONS.intersection(words_of(new.content)) <= set(words_of(old.content)):
        return True
    if max(len(old.content), len(new.content)) > _COMPARED:
        return False
    speakers = {"older_speaker": old.speaker, "newer_speaker": new.speaker}
    verdict = compare(old.content, new.content, **speakers)
    return verdict.relation in (Relation.SUPERSEDES, Relation.CONFLICT)


def _asks_for(query: Query, old: Memory, new: Memory) -> bool:
    """Whether the query names what only the older one holds: "what do I like about Paris?"."""
    return any(
        name in old.content and name not in new.content for name in _NAME.findall(query.text)
    )


def _beside(steps: Indices, start: int) -> list[int]:
    first = int(steps[start])
    return [] if first == NOBODY else [at for at in (first, int(steps[first])) if at != NOBODY]


def _when(memory: Memory) -> tuple[datetime, int]:
    return memory.last_stated, memory.arrival
