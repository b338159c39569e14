"""The candidates of all shelves in one table, each compared with the query."""

import math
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


@dataclass(frozen=True, slots=True, kw_only=True)
class Pool:
    """Each array has a row for each memory. What is measured on passages is the best one's."""

    memories: list[Memory]
    # Of the shelves as a whole: each term's weight, and how many memories lack vectors.
    rarity: Floats
    unembedded: int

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
        if field.name not in ("memories", "rarity", "unembedded")
    }
    return Pool(
        memories=[memory for pool in pools for memory in pool.memories],
        rarity=max(pools, key=lambda pool: len(pool.memories)).rarity,
        unembedded=sum(pool.unembedded for pool in pools),
        **columns,
    )


def _compare(query: Query, found: Candidates) -> Pool:
    topic, firsts = query.topic_terms, found.first_passage
    plain = found.rarity.tolist()
    least = _IDENTIFYING * max(plain, default=0)
    exact = [
        is_identifier(term) and plain[at] > least for at, term in enumerate(query.terms[:topic])
    ]
    weighted = found.rarity * np.sqrt(query.necessity)
    rarity = weighted.tolist()
    share = _shares(rarity[:topic])
    others = [0] * (len(rarity) - topic)
    weights = [share + others, _shares(exact) + others, [0] * topic + [1] * len(others)]
    # A row for each measure, and a column for each passage.
    table = np.empty((6 + topic + (len(query.facet_terms) or 1), len(found.spans)), np.float32)
    weighing = np.array(weights, np.float32)
    table[:3] = weighing @ np.sign(found.impacts)
    table[6 : 6 + topic] = found.impacts[:topic] * weighing[0, :topic, None]
    table[3] = np.add.reduce(table[6 : 6 + topic])
    facet_shares = _shares([rarity[at] for at in query.facet_terms] or [1])
    table[4], table[5], by_facet = _by_vector(query, found, table[0])
    table[6 + topic :] = by_facet * np.array(facet_shares, np.float32)[:, None]

    opening, span, vector = table[5], found.spans, found.vectors
    passages = np.ones(len(firsts), np.intp)
    if len(span) > len(firsts):
        passages = np.diff(firsts, append=len(span))
        owner = np.arange(len(firsts)).repeat(passages)
        shown = (8 * owner - table[5] - table[0]).argsort()[firsts]
        opening, span, vector = opening[firsts], span[shown], vector[shown]
        table = np.maximum.reduceat(table, firsts, axis=1)
    return Pool(
        memories=found.memories,
        rarity=weighted,
        unembedded=found.unembedded,
        before=found.before,
        after=found.after,
        sitting=found.sitting,
        day=found.day,
        traits=found.traits,
        passages=passages,
        span=span,
        vector=vector,
        coverage=table[0],
        identifiers=table[1],
        names_speaker=table[2] > 0,
        words=table[3],
        cosine=table[4],
        meaning=table[5],
        opening=opening,
        by_term=table[6 : 6 + topic].T,
        by_facet=table[6 + topic :].T,
    )


def _by_vector(query: Query, found: Candidates, coverage: Floats) -> tuple[Floats, Floats, Floats]:
    """For each passage: its cosine, its centred cosine, and a centred row for each facet."""
    guess = coverage * np.float32(_NEAR_BY_WORDS)
    if query.vector is None or not found.vectors.size:
        return np.zeros_like(guess), guess, guess[None]
    facets = query.vector[None] if query.facets is None else query.facets
    asked = np.concatenate([found.centre[None], query.vector[None], facets])
    products, of_centre = dots(asked, found.vectors), asked @ found.centre
    centre_squared, query_on_centre = of_centre[:2].tolist()
    # a·(p - c) / |p - c|, where the passage's vector p has unit length and c is the centre.
    along = products[1:] - of_centre[1:, None]
    # The whole query is a text like the others, so it is centred too. A word is not.
    along[0] += centre_squared - products[0]
    along[0] /= math.sqrt(1 + centre_squared - 2 * query_on_centre)
    along /= np.sqrt(1 + centre_squared - 2 * products[0])
    if np.count_nonzero(products[1]) < len(guess):
        along = np.where(products[1] == 0, guess, along)
    return products[1], along[0], along[1:]


def _shares(weights: Sequence[float]) -> list[float]:
    total = sum(weights) or 1
    return [weight / total for weight in weights]
