"""What the ranker knows of each candidate, as numbers. Most run from 0 to 1."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runlore.index.candidates import DAYS_TO_TELL, NOBODY, Floats, Indices
from runlore.index.columns import best
from runlore.language.traits import SUBSTANCE_SHIFT, Trait
from runlore.memory.recall.pool import Pool
from runlore.memory.recall.query import Query

Signals = Iterator[tuple[str, NDArray[Any]]]

# A match is measured against the best one, unless even that is weaker than this.
_WEAKEST_BEST = 0.1
_READ_FOR_PHRASES = 32
# How much of a match a turn takes over: its own, from the four before it, from the two after it.
_CARRIED = np.array([1, 0.85, 0.8, 0.6, 0.6, 0.6, 0.5], np.float32)[:, None, None]
_MOST_SUBSTANCE = 20
_MOST_PASSAGES = 16


def measure(query: Query, pool: Pool) -> dict[str, NDArray[Any]]:
    meaning, words = _of_best(pool.meaning), _of_best(pool.words)
    match = (meaning + words) / 2
    speakers = dict(_speakers(query, pool))
    wanted = speakers["named_first"] if speakers["named_first"].any() else ~speakers["assistant"]
    return {
        "meaning": meaning,
        "words": words,
        **dict(_own_text(query, pool, match)),
        **dict(_surroundings(pool, match, wanted)),
        **speakers,
        **dict(_dates(query, pool)),
        **dict(_kind_of_text(query, pool, meaning)),
    }


def _own_text(query: Query, pool: Pool, match: Floats) -> Signals:
    yield "opening", pool.opening / max(float(pool.meaning.max()), _WEAKEST_BEST)
    yield "all_words", pool.coverage**4 * min(query.topic_terms / 3, 1)
    yield "identifier", pool.identifiers
    phrases = np.zeros(len(match), np.float32)
    read = best(match, _READ_FOR_PHRASES)
    for at, (start, end) in zip(read.tolist(), pool.span[read].tolist(), strict=True):
        passage = pool.memories[at].content[start:end].lower()
        phrases[at] = sum(map(passage.__contains__, query.phrases))
    yield "phrases", phrases / (len(query.phrases) + 1)


def _surroundings(pool: Pool, match: Floats, wanted: NDArray[np.bool_]) -> Signals:
    """People spread one subject over several turns. What is no turn has only itself around it."""
    count, terms = pool.by_term.shape
    # One more row, of nothing, is where NOBODY leads.
    parts = np.zeros((count + 1, terms + pool.by_facet.shape[1] + 1), np.float32)
    parts[:-1, :terms], parts[:-1, terms:-1] = pool.by_term, pool.by_facet
    parts[:-1, -1] = match * wanted
    before, after = np.append(pool.before, NOBODY), np.append(pool.after, NOBODY)
    second = before[pool.before]
    steps = [np.arange(count), pool.before, second, before[second], before[second]]
    steps[-1] = before[steps[-1]]
    nearby = (parts.take([*steps, pool.after, after[pool.after]], axis=0) * _CARRIED).max(axis=0)
    yield "nearby_words", _of_best(nearby[:, :terms].sum(axis=1))
    yield "nearby_meaning", _of_best(nearby[:, terms:-1].sum(axis=1))

    asks = np.add(_has(pool, Trait.ASKS), _has(pool, Trait.ENDS_ASKING), dtype=np.float32)
    asked = np.append(match * asks / 2, 0)
    yield "answers_match", asked[pool.before]
    yield "reply_matches", np.append(match * ~wanted, 0)[pool.after]
    yield "opens_session", (pool.before == NOBODY) & (pool.sitting >= 0)

    order, starts, sitting = _sittings(pool, match)
    together = np.maximum.reduceat(parts.take(order, axis=0), starts)
    yield "session_words", _of_best(together[:, :terms].sum(axis=1))[sitting]
    yield "session_meaning", _of_best(together[:, terms:-1].sum(axis=1))[sitting]
    yield "session_best", together[sitting, -1]
    # These two spread the hits over sessions, since a question often spans several.
    yield "session_rivals", np.log1p(order.argsort() - starts[sitting])
    yield "session_crowd", np.log(np.bincount(sitting))[sitting]


def _sittings(pool: Pool, match: Floats) -> tuple[Indices, Indices, Indices]:
    """The candidates by sitting, best first; where each sitting starts; and each one's sitting."""
    keys = np.where(pool.sitting < 0, -1 - np.arange(len(match)), pool.sitting)
    order = np.lexsort((-match, keys))
    ordered = keys[order]
    starts = np.append(True, ordered[1:] != ordered[:-1]).nonzero()[0]
    return order, starts, ordered[starts].searchsorted(keys)


def _speakers(query: Query, pool: Pool) -> Signals:
    voices: dict[tuple[str | None, str], int] = {}
    voice = [voices.setdefault((m.role, m.owner), at) for at, m in enumerate(pool.memories)]
    facts = np.zeros((len(voice), 4), np.bool_)
    for (role, _), at in voices.items():
        memory = pool.memories[at]
        is_asker = memory.speaker.casefold() == query.asker.casefold()
        facts[at] = role in query.speakers[:1], role in query.speakers, memory.by_machine, is_asker
    first, named, machine, asker = facts.take(voice, axis=0).T
    # A fact says whom it is about.
    about = pool.names_speaker & (pool.sitting < 0)
    yield "named_first", first | about
    yield "named_alone", (named | about) & (len(query.speakers) == 1)
    yield "assistant", machine & (not query.asks_assistant)
    is_theirs = (pool.sitting >= 0) | _has(pool, Trait.FIRST_PERSON)
    yield "assistant_asked_for", machine & query.asks_assistant
    yield "someone_else", ~asker & ~machine & is_theirs & (query.asks_of_self and asker.any())


def _dates(query: Query, pool: Pool) -> Signals:
    near = np.zeros(len(pool.day), np.float32)
    if query.periods:
        first, last = np.array(query.periods).T[:, :, None]
        late = np.maximum(pool.day - last, 0)
        near = ((pool.day >= first) * np.exp(-late / DAYS_TO_TELL)).max(axis=0)
    yield "date", near
    yield "dated_news", near * _has(pool, Trait.TELLS_TIME)


def _kind_of_text(query: Query, pool: Pool, meaning: Floats) -> Signals:
    is_turn = pool.sitting >= 0
    yield "tells_when", _has(pool, Trait.TELLS_TIME) & query.asks_when
    yield "tells_count", _has(pool, Trait.COUNTS) & query.asks_count
    yield "tells_name", _has(pool, Trait.NAMES) & query.asks_name
    yield "standing_wish", (_has(pool, Trait.STANDING) & is_turn) * np.sqrt(meaning.clip(0))
    # These tell news from small talk, and only turns can be small talk.
    yield "first_person", _has(pool, Trait.FIRST_PERSON) | ~is_turn
    yield "names", _has(pool, Trait.NAMES) | ~is_turn
    yield "question", _has(pool, Trait.ENDS_ASKING)
    substance = np.minimum(pool.traits >> SUBSTANCE_SHIFT, _MOST_SUBSTANCE) / _MOST_SUBSTANCE
    yield "substance", np.where(is_turn, np.sqrt(substance), 0.75)
    yield "length", np.log(np.minimum(pool.passages, _MOST_PASSAGES))
    yield "doubt", 1 - np.array([memory.confidence for memory in pool.memories])


def _has(pool: Pool, trait: Trait) -> NDArray[np.bool_]:
    return (pool.traits & trait.value).astype(np.bool_)


def _of_best(values: Floats) -> Floats:
    return values / max(float(values.max()), _WEAKEST_BEST)
