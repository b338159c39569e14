"""What the ranker knows of each candidate, as numbers. Most run from 0 to 1."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runlore.index.candidates import DAYS_TO_TELL, NOBODY, Floats, Indices
from runlore.index.columns import best
from runlore.index.vectors import dots
from runlore.language.questions import Asks
from runlore.language.traits import SUBSTANCE_SHIFT, Trait
from runlore.memory.recall.pool import Pool
from runlore.memory.recall.query import Query
from runlore.model.memory import Memory

Signals = Iterator[tuple[str, NDArray[Any]]]
Marks = NDArray[np.bool_]

# A match is measured against the best one, unless even that is weaker than this.
_WEAKEST_BEST = 0.1
_READ_FOR_PHRASES = 24
_ECHOED = 16
# How much of a match a turn takes over: its own, from the four before it, from the two after it.
_CARRIED = np.array([1, 0.85, 0.8, 0.6, 0.6, 0.6, 0.5], np.float32)[:, None, None]
# How surely a turn answers a question that is one, two or three turns back.
_ANSWERS = np.array([1, 0.8, 0.6], np.float32)[:, None]
_FIRST_NOT_LATIN = "\u0370"
_MOST_SUBSTANCE = 20
_SHORT_ANSWER = 3
_MOST_PASSAGES = 16
_TELLING = (
    (Asks.WHEN, Trait.TELLS_TIME, "tells_when"),
    (Asks.COUNT, Trait.COUNTS, "tells_count"),
    (Asks.NAME, Trait.NAMES, "tells_name"),
)


def measure(query: Query, pool: Pool) -> dict[str, NDArray[Any]]:
    """A signal that would be zero for every candidate may be left out."""
    meaning, words = _of_best(pool.meaning), _of_best(pool.words)
    match, is_turn = (meaning + words) / 2, pool.sitting >= 0
    voice, voices = _voices(pool)
    signals: dict[str, NDArray[Any]] = {"meaning": meaning, "words": words}
    signals.update(_own_text(query, pool, meaning, words, match))
    signals.update(_speakers(query, pool, voice, voices, is_turn))
    signals.update(_kind_of_text(query, pool, meaning, is_turn))
    wanted = _wanted(signals, len(match))
    turns = np.count_nonzero(is_turn)
    if turns:
        signals.update(_in_conversation(query, pool, match, wanted, voice, is_turn))
    else:
        signals.update(_alone(pool, match * wanted))
    if turns < len(match):
        signals["fact"] = ~is_turn
        signals["words_of_fact"] = words * ~is_turn
        signals["doubt"] = 1 - np.array([memory.confidence for memory in pool.memories])
    if query.periods:
        signals.update(_dates(query, pool))
    return signals


def _own_text(query: Query, pool: Pool, meaning: Floats, words: Floats, match: Floats) -> Signals:
    # Shared words bring two vectors closer too, and this keeps that from counting twice.
    yield "overlap", np.maximum(meaning, 0) * words
    yield "all_words", pool.coverage**4 * min(query.topic_terms / 3, 1)
    # The default model reads other scripts hardly at all, so there the words must decide.
    if foreign := sum(term[0] >= _FIRST_NOT_LATIN for term in query.terms):
        yield "other_script", words * (foreign / len(query.terms))
    if np.count_nonzero(pool.identifiers):
        yield "identifier", pool.identifiers
    if np.count_nonzero(pool.passages > 1):
        yield "buried", (pool.meaning - pool.opening) / max(pool.meaning.max(), _WEAKEST_BEST)
        yield "length", np.log(np.minimum(pool.passages, _MOST_PASSAGES))
    phrases = np.zeros(len(match), np.float32)
    read = best(match, _READ_FOR_PHRASES)
    read = read[words[read] > 0]
    passages = (
        pool.memories[at].content[start:end].lower()
        for at, (start, end) in zip(read.tolist(), pool.span[read].tolist(), strict=True)
    )
    phrases[read] = [sum(map(passage.__contains__, query.phrases)) for passage in passages]
    yield "phrases", phrases / (len(query.phrases) + 1)


def _voices(pool: Pool) -> tuple[Indices, list[Memory]]:
    """A number for each candidate's speaker, and for each number one thing that they said."""
    keys = [(memory.role, memory.owner) for memory in pool.memories]
    said = dict(zip(keys, pool.memories, strict=True))
    numbers = {key: number for number, key in enumerate(said)}
    return np.fromiter(map(numbers.__getitem__, keys), np.intp), list(said.values())


def _speakers(
    query: Query, pool: Pool, voice: Indices, voices: list[Memory], is_turn: Marks
) -> Signals:
    machine = [each.by_machine for each in voices]
    if query.speakers:
        first = np.array([each.role == query.speakers[0] for each in voices])[voice]
        # A fact says whom it is about.
        first |= pool.names_speaker & ~is_turn
        yield "named_first", first
        if len(query.speakers) == 1:
            yield "named_alone", first
    if any(machine):
        name = "assistant_asked_for" if Asks.ASSISTANT in query.asks else "assistant"
        yield name, np.array(machine)[voice]
    if Asks.OF_SELF in query.asks:
        asker = [each.speaker.casefold() == query.asker.casefold() for each in voices]
        if any(asker):
            other = ~(np.array(asker) | machine)[voice]
            yield "someone_else", other & (is_turn | _has(pool, Trait.FIRST_PERSON))


def _wanted(signals: Mapping[str, NDArray[Any]], count: int) -> Marks:
    """The candidates whose speaker the answer is expected from."""
    if "named_first" in signals and np.count_nonzero(signals["named_first"]):
        return signals["named_first"]
    return ~signals.get("assistant", np.zeros(count, np.bool_))


def _kind_of_text(query: Query, pool: Pool, meaning: Floats, is_turn: Marks) -> Signals:
    for asked, trait, name in _TELLING:
        if asked in query.asks:
            yield name, _has(pool, trait)
    if np.count_nonzero(wishes := _has(pool, Trait.STANDING) & is_turn):
        yield "standing_wish", wishes * np.sqrt(np.maximum(meaning, 0))


def _alone(pool: Pool, match: Floats) -> Signals:
    """What `_in_conversation` comes to where no candidate is a turn."""
    words, meaning = _of_best(pool.by_term.sum(axis=1)), _of_best(pool.by_facet.sum(axis=1))
    yield from {"nearby_words": words, "nearby_meaning": meaning}.items()
    yield from {"session_words": words, "session_meaning": meaning, "session_best": match}.items()


def _in_conversation(
    query: Query, pool: Pool, match: Floats, wanted: Marks, voice: Indices, is_turn: Marks
) -> Signals:
    """People spread one subject over several turns. What is no turn has only itself around it."""
    count, terms = pool.by_term.shape
    steps = _steps(pool)
    # One more row, of nothing, is where NOBODY leads.
    parts = np.zeros((count + 1, terms + pool.by_facet.shape[1] + 1), np.float32)
    parts[:-1, :terms], parts[:-1, terms:-1] = pool.by_term, pool.by_facet
    parts[:-1, -1] = match * wanted
    nearby = np.maximum.reduce(parts.take(steps, axis=0) * _CARRIED)
    # Multiplying by this sums the columns of the terms, and those of the facets.
    sums = np.zeros((2, parts.shape[1]), np.float32)
    sums[0, :terms] = sums[1, terms:-1] = 1
    yield from zip(("nearby_words", "nearby_meaning"), _of_bests(sums @ nearby.T), strict=True)

    order, starts, sitting = _sittings(pool, match, is_turn)
    together = np.maximum.reduceat(parts.take(order, axis=0), starts)
    in_session = _of_bests(sums @ together.T).take(sitting, axis=1)
    yield from zip(("session_words", "session_meaning"), in_session, strict=True)
    yield "session_best", together[:, -1][sitting]
    # These spread the hits over sessions, since a question often spans several.
    rivals = np.log1p(order.argsort() - starts[sitting])
    yield "session_rivals", rivals
    if Asks.SEVERAL in query.asks:
        yield "session_rivals_in_list", rivals
        yield "session_meaning_in_list", in_session[1]
    yield "session_crowd", np.log(np.bincount(sitting))[sitting]

    yield from _in_dialogue(pool, match, wanted, voice, steps)
    yield "opens_session", (pool.before == NOBODY) & is_turn
    # These tell news from small talk.
    yield "first_person", _has(pool, Trait.FIRST_PERSON) & is_turn
    substance = np.minimum(pool.traits >> SUBSTANCE_SHIFT, _MOST_SUBSTANCE) * is_turn
    if pool.vector.size:
        yield "echo", _echo(pool, match * is_turn) * (is_turn & ~_has(pool, Trait.CHANGES))
    yield "substance", np.sqrt(substance / _MOST_SUBSTANCE)
    yield "small_talk", is_turn / (1 + substance)


def _in_dialogue(
    pool: Pool, match: Floats, wanted: Marks, voice: Indices, steps: Indices
) -> Signals:
    asked, replied = np.zeros((2, len(match) + 1), np.float32)
    asked[:-1] = match * _has(pool, Trait.ASKS) / (2 - _has(pool, Trait.ENDS_ASKING))
    replied[:-1] = match * ~wanted
    # People send a question, or its answer, as several messages in a row.
    speakers = voice[steps[:4]]
    is_answer = np.add.accumulate(speakers[1:] != speakers[:-1]) == 1
    yield "answers_match", np.maximum.reduce(asked[steps[1:4]] * _ANSWERS * is_answer)
    # "yeah shellfish" has no subject but its question's.
    substance = pool.traits >> SUBSTANCE_SHIFT
    is_short = (substance > 0) & (substance <= _SHORT_ANSWER) & ~_has(pool, Trait.ASKS)
    yield "short_answer", asked[pool.before] * (is_answer[0] & is_short & wanted)
    yield "only_asks", asked[:-1] * ~wanted
    yield "reply_matches", replied[pool.after]


def _echo(pool: Pool, match: Floats) -> Floats:
    """How much each one resembles a good match that was said before it."""
    leaders = best(match, _ECHOED)
    alike = dots(pool.vector.take(leaders, axis=0), pool.vector)
    alike -= np.add.reduce(alike, axis=1, keepdims=True) / len(match)
    when = pool.day * len(match) + np.arange(len(match))
    echo: Floats = np.maximum.reduce(alike * (when[leaders, None] < when))
    return echo


def _steps(pool: Pool) -> Indices:
    """Seven rows: each candidate, the four turns before it, and the two after it."""
    steps = np.full((7, len(pool.day) + 1), NOBODY)
    steps[0, :-1], steps[1, :-1], steps[5, :-1] = np.arange(len(pool.day)), pool.before, pool.after
    steps[2] = steps[1][steps[1]]
    steps[3:5] = steps[2][steps[1:3]]
    steps[6] = steps[5][steps[5]]
    return steps[:, :-1]


def _sittings(pool: Pool, match: Floats, is_turn: Marks) -> tuple[Indices, Indices, Indices]:
    """The candidates by sitting, best first; where each sitting starts; and each one's sitting."""
    keys = np.where(is_turn, pool.sitting, np.arange(-len(match), 0))
    order = np.lexsort((-match, keys))
    ordered = keys[order]
    starts = np.concatenate([[True], ordered[1:] != ordered[:-1]]).nonzero()[0]
    return order, starts, ordered[starts].searchsorted(keys)


def _dates(query: Query, pool: Pool) -> Signals:
    first, last = np.array(query.periods).T[:, :, None]
    late = np.maximum(pool.day - last, 0)
    near = ((pool.day >= first) * np.exp(-late / DAYS_TO_TELL)).max(axis=0)
    yield "date", near
    yield "dated_news", near * _has(pool, Trait.TELLS_TIME)


def _has(pool: Pool, trait: Trait) -> Marks:
    return pool.traits & int(trait) > 0


def _of_best(values: Floats) -> Floats:
    return values / max(float(values[values.argmax()]), _WEAKEST_BEST)


def _of_bests(rows: Floats) -> Floats:
    bests: Floats = np.maximum.reduce(rows, axis=1, keepdims=True, initial=_WEAKEST_BEST)
    return rows / bests
