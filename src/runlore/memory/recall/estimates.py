"""How well the best hits match in themselves, where the signals say only which is better.

Three logistic regressions read this evidence: whether anything in memory is related to the query,
whether it answers the query, and whether each hit is of use.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runlore.index.candidates import NOBODY, Indices
from runlore.index.vectors import dots
from runlore.language.terms import terms
from runlore.language.traits import Trait
from runlore.memory.recall import fitted
from runlore.memory.recall.pool import Pool
from runlore.memory.recall.query import Query
from runlore.model.memory import Kind

# At least so many hits are read, so that `confidence` does not depend on the caller's limit.
LEADERS = 20
# Leaving out what an agent needs costs more than a line too many, so these are all below a half.
_LEAST_RELATED = 0.25
# A goal brings a procedure, which is long, and misleads if it is for something else.
_LEAST_RELATED_GOAL = 0.4
# For each hit after the best: that it is related by itself, and that it is of use.
_LEAST_RELATED_HIT = 0.2
_LEAST_USEFUL = 0.018
_LEAST_USEFUL_IF_LONG = 0.04

_PLAINLY_RELATED = 0.6

# With no vectors, a text that holds all of the query's words is taken to have this cosine.
_COSINE_BY_WORDS = 0.7
_FEW = 4
# A workspace's first goals are no likelier to be related to a task than its later ones.
_USUAL_GOALS = 10
_ONE_POINT = 120
_WORD = re.compile(r"\w+(?:['’]\w+)?")

Values = NDArray[Any]


@dataclass(frozen=True, slots=True)
class Evidence:
    of_query: Mapping[str, float]
    # A value for each hit, the best first.
    of_hits: Mapping[str, Values]
    # The chance that each hit is the best, by the ranker's points.
    shares: Values
    of_goals: bool


def estimate(found: Evidence) -> tuple[float, NDArray[np.bool_]]:
    """The chance that the hits answer the query, and which of them belong in `context`."""
    models = (fitted.ANSWERED, fitted.RELATED, fitted.USEFUL)
    weights = np.array([[model.get(name, 0) for name in found.of_hits] for model in models])
    odds = weights @ np.array(list(found.of_hits.values()), np.float64)
    answered, related, useful = (
        sum(model.get(name, 0) * value for name, value in found.of_query.items())
        for model in models
    )
    of_answer, of_relation = (odds[:2] @ found.shares).tolist()
    is_related = _chance(related + of_relation)
    confidence = min(_chance(answered + of_answer), is_related)
    if is_related < (_LEAST_RELATED_GOAL if found.of_goals else _LEAST_RELATED):
        return confidence, np.zeros(len(found.shares), np.bool_)
    # As if each hit were the nearest one.
    nearness = found.of_hits["cosine"] - found.of_query["best_cosine"]
    alone = related + odds[1] + nearness * fitted.RELATED["best_cosine"]
    least = _LEAST_RELATED_GOAL if found.of_goals else _LEAST_RELATED_HIT
    worth = np.where(found.of_hits["long"], _odds(_LEAST_USEFUL_IF_LONG), _odds(_LEAST_USEFUL))
    bears = (alone >= _odds(least)) & (useful + odds[2] >= worth)
    # A task has several sides, so a fact that is plainly about it counts beside a far better hit.
    by_name = found.of_query["names_speaker"] * fitted.RELATED["names_speaker"]
    bears |= (alone - by_name >= _odds(_PLAINLY_RELATED)) & ~found.of_hits["turn"]
    bears[odds[2].argmax()] = True
    return confidence, bears


def evidence(
    query: Query, pool: Pool, signals: Mapping[str, Values], points: Values, leaders: Indices
) -> Evidence:
    before = pool.before[leaders]
    # An answer is read with its question. Any other hit stands in for the question that it lacks.
    is_answer = (before != NOBODY) & (pool.traits[before] & int(Trait.ASKS) > 0)
    pairs = np.array([leaders, np.where(is_answer, before, leaders)])
    around = np.array([before, pool.before[before], pool.after[leaders]])
    around[1, before == NOBODY] = NOBODY

    holds = pool.by_term > 0
    held = holds[pairs[0]] | holds[pairs[1]]
    nearby = held | np.logical_or.reduce(holds[np.where(around == NOBODY, leaders, around)])
    necessity, rarity = query.necessity[: query.topic_terms], pool.rarity[: query.topic_terms]
    matched = np.add.reduce(held * rarity, axis=1)
    coverage = matched / (float(np.add.reduce(rarity)) or 1)

    cosine = np.maximum.reduce(pool.cosine[pairs])
    cosine = np.where(cosine == 0, _COSINE_BY_WORDS * np.sqrt(coverage), cosine)
    meaning = np.maximum.reduce(pool.meaning[pairs])
    usual = np.sort(pool.meaning)[len(points) // 2] if len(points) > _FEW else 0
    behind = points[leaders] - points[leaders[0]]
    shares = np.exp(behind)
    shares /= (rivals := float(np.add.reduce(shares)))
    of_hits = {
        "cosine": cosine,
        "stands_out": meaning - usual,
        "coverage": coverage,
        "rare_words": np.sqrt(matched),
        "any_word": matched > 0,
        # Each missing word multiplies the odds by the chance that an answer would lack it.
        "missing": (missing := np.sqrt(np.add.reduce(~nearby * -np.log1p(-necessity), axis=1))),
        "none_missing": missing == 0,
        "missing_meant": _meant(query, pool, pairs, held, cosine),
        "points": points[leaders] / 10,
        "behind": behind,
        "place": np.log1p(np.arange(len(leaders))),
        "long": pool.passages[leaders] > 1,
        "turn": pool.sitting[leaders] >= 0,
    }
    for name in ("date", "assistant", "only_asks"):
        if name in signals:
            of_hits[name] = signals[name][leaders]
    if query.speakers:
        of_hits["other_speaker"] = ~signals["named_first"][leaders]
    of_goals = pool.memories[0].kind is Kind.HEADING
    unknown = necessity[~np.logical_or.reduce(holds)].tolist()
    of_query = {
        "base": 1.0,
        "best_cosine": max(cosine.tolist()),
        "unknown_word": max(unknown, default=0) ** 3,
        "other_subject": _other_subject(query, pool, int(leaders[0]), held[0]),
        "rivals": math.log(rivals),
        # Among many texts, one is near by chance.
        "crowd": math.log(max(len(points), _USUAL_GOALS * of_goals)),
        "names_speaker": float(bool(query.speakers)),
        "unread_language": float(query.is_unread),
    }
    return Evidence(of_query, of_hits, shares, of_goals)


def _meant(query: Query, pool: Pool, pairs: Indices, held: Values, cosine: Values) -> Values:
    """How near each hit comes in meaning to the query's words that it lacks."""
    if query.facets is None or not pool.vector.size:
        return cosine
    vectors = pool.vector.take(pairs.ravel(), axis=0)
    near = np.maximum.reduce(dots(query.facets, vectors).reshape(-1, *pairs.shape), axis=1)
    places = list(query.facet_terms)
    # The small weight makes it the mean of all the words where none is lacking.
    weights = (~held.T[places] + 1e-3) * query.necessity[places, None]
    meant = np.add.reduce(near * weights) / np.add.reduce(weights)
    return np.where(meant == 0, cosine, meant)


def _other_subject(query: Query, pool: Pool, best: int, held: Values) -> float:
    """The necessity of the one word that a short best hit lacks, if another stands in its place."""
    text, lacking = pool.memories[best].content, (~held).nonzero()[0].tolist()
    if len(lacking) != 1 or len(held) == 1 or len(text) > _ONE_POINT:
        return 0
    term = query.terms[lacking[0]]
    asked, said = _WORD.findall(query.text.lower()), _WORD.findall(text.lower())
    # With the same word before it, or the same word after it.
    for ours, theirs in (asked, said), (asked[::-1], said[::-1]):
        beside = next((one for one, other in pairwise(ours) if term in terms(other)), None)
        in_its_place = (terms(other) for one, other in pairwise(theirs) if one == beside)
        if any(own and own[0] not in query.terms for own in in_its_place):
            return float(query.necessity[lacking[0]])
    return 0


def _chance(odds: float) -> float:
    return 1 / (1 + math.exp(min(-odds, 50)))


def _odds(chance: float) -> float:
    return math.log(chance / (1 - chance))
