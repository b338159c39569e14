"""The candidates of all shelves in one table, each compared with the query."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runlore.index.candidates import NOBODY, Candidates, Floats, Indices
from runlore.index.vectors import dots
from runlore.language.terms import is_identifier
from runlore.memory.recall.query import Query
from runlore.model.memory import Memory

# A passage with no vector is taken to be this near if it holds all of the query's words.
_NEAR_BY_WORDS = 0.6
_SITTINGS_A_SHELF = 1 << 48
# A term with less than this share of the rarest one's rarity identifies nothing: a year, say.
_IDENTIFYING = 0.5
_ALL = np.ones(1, np.float32)


@dataclass(frozen=True, slots=True, kw_only=True)
class Pool:
    """Each array has a row for each memory. What is measured on passages is the best one's."""

    memories: list[Memory]
    before: Indices
    after: Indices
    sitting: Indices
    day: Indices
    traits: Indices
    passages: Indices
    # The start and end of the passage that matches best, and its vector.
    span: NDArray[np.int32]
    vector: NDArray[np.float16]
    cosine: Floats
    # The cosine once what all the shelf's texts have in common is taken out.
    meaning: Floats
    opening: Floats
    # BM25, and the terms that are there at all, both as shares of the topic's total rarity.
    words: Floats
    coverage: Floats
    identifiers: Floats
    names_speaker: NDArray[np.bool_]
    # A column for each of the topic's terms, and for each facet, weighted by its rarity.
    by_term: Floats
    by_facet: Floats


def pool_of(query: Query, shelves: Sequence[Candidates]) -> Pool:
    pools = [_compare(query, found) for found in shelves]
    if len(pools) == 1:
        return pools[0]
    start, width = 0, max(pool.vector.shape[1] for pool in pools)
    for number, pool in enumerate(pools):
        pools[number] = replace(
            pool,
            before=np.where(pool.before == NOBODY, NOBODY, pool.before + start),
            after=np.where(pool.after == NOBODY, NOBODY, pool.after + start),
            sitting=np.where(pool.sitting < 0, NOBODY, pool.sitting + number * _SITTINGS_A_SHELF),
            vector=pool.vector if pool.vector.size else np.zeros((len(pool.day), width), "f2"),
        )
        start += len(pool.memories)
    columns: dict[str, Any] = {
        field.name: np.concatenate([getattr(pool, field.name) for pool in pools])
        for field in fields(Pool)
        if field.name != "memories"
    }
    return Pool(memories=[memory for pool in pools for memory in pool.memories], **columns)


def _compare(query: Query, found: Candidates) -> Pool:
    topic, firsts = query.topic_terms, found.first_passage
    share = _shares(found.rarity[:topic])
    impacts = found.impacts[:topic]
    held = (found.impacts > 0).astype(np.float32)
    exact = np.array([is_identifier(term) for term in query.terms[:topic]], np.float32)
    exact *= found.rarity[:topic] > _IDENTIFYING * found.rarity.max(initial=0)
    words, coverage = share @ impacts, share @ held[:topic]
    cosine, meaning, by_facet = _by_vector(query, found, coverage * np.float32(_NEAR_BY_WORDS))
    table = np.vstack(
        [
            *(cosine, meaning, words, coverage, _shares(exact) @ held[:topic]),
            *(held[topic:].sum(axis=0), impacts * share[:, None], by_facet),
        ]
    ).T
    passages = np.append(firsts[1:], len(words)) - firsts
    shown = firsts
    if len(words) > len(firsts):
        table = np.maximum.reduceat(table, firsts)
        owner = np.arange(len(firsts)).repeat(passages)
        shown = (8 * owner - meaning - coverage).argsort()[firsts]
    return Pool(
        memories=found.memories,
        before=found.before,
        after=found.after,
        sitting=found.sitting,
        day=found.day,
        traits=found.traits,
        passages=passages,
        span=found.spans.take(shown, axis=0),
        vector=found.vectors.take(shown, axis=0),
        cosine=table[:, 0],
        meaning=table[:, 1],
        opening=meaning[firsts],
        words=table[:, 2],
        coverage=table[:, 3],
        identifiers=table[:, 4],
        names_speaker=table[:, 5] > 0,
        by_term=table[:, 6 : 6 + topic],
        by_facet=table[:, 6 + topic :],
    )


def _by_vector(query: Query, found: Candidates, guess: Floats) -> tuple[Floats, Floats, Floats]:
    """For each passage: its cosine, its centred cosine, and a centred row for each facet."""
    share = _shares(found.rarity[list(query.facet_terms)]) if query.facet_terms else _ALL
    if query.vector is None or not found.vectors.size:
        return np.zeros_like(guess), guess, share[:, None] * guess
    facets = query.vector if query.facets is None else query.facets
    asked = np.vstack([found.centre, query.vector, facets])
    products, of_centre = dots(asked, found.vectors), asked @ found.centre
    # a·(p - c) / |p - c|, where the passage's vector p has unit length and c is the centre.
    along = products[1:] - of_centre[1:, None]
    # The whole query is a text like the others, so it is centred too. A word is not.
    along[0] = (along[0] - products[0] + of_centre[0]) / np.sqrt(
        1 + of_centre[0] - 2 * of_centre[1]
    )
    along = np.where(products[1] == 0, guess, along / np.sqrt(1 + of_centre[0] - 2 * products[0]))
    return products[1], along[0], share[:, None] * along[1:]


def _shares(weights: Floats) -> Floats:
    return weights / max(float(weights.sum()), 1e-6)
