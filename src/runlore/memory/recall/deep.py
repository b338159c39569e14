"""Deep recall: what HelixDB finds, and what the best hits lead to, join the active hits."""

import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from runlore.index.candidates import Keep
from runlore.index.helix import Helix
from runlore.index.helix.errors import HelixUnavailable
from runlore.index.helix.graph import Junction, Label, Place
from runlore.memory.recall.hits import Hit, in_order, points_for, unranked
from runlore.memory.recall.junctions import junctions_in_store
from runlore.memory.recall.query import Query
from runlore.memory.service import Service
from runlore.model.memory import Kind, Memory
from runlore.store import helix_marks, memories, scopes, vectors

WAIT_SECONDS = 2.0

_SEEDS_OF_A_KIND = 3
_SEEDS_FROM_HELIX = 2
_TAKEN_FROM_HELIX = 10
_SCOPES_ASKED = 8
# An entity or an episode that leads to this many memories says nothing about any of them.
_CROWDED = 12
# The share of a hit's relevance that passes to the only other memory at a junction.
_INHERITED = {Label.MEMORY: 0.8, Label.ENTITY: 0.8, Label.EPISODE: 0.5}
_SIGNALS = {Label.MEMORY: "linked", Label.ENTITY: "same_entity", Label.EPISODE: "same_episode"}
_RECALLED = (Kind.TURN, Kind.OBSERVATION, Kind.FACT)
# The confidence in what HelixDB finds where the ranker found nothing.
_UNKNOWN = 0.5


@dataclass
class _Answer:
    """What HelixDB said. Any of it may be out of date."""

    # Each scope's search results, the best first.
    found: list[list[str]] = field(default_factory=list)
    junctions: list[Junction] = field(default_factory=list)
    # The scopes for which it has every write.
    caught_up: set[str] = field(default_factory=set)
    error: str | None = None


def deepen(
    service: Service,
    tenant: str,
    visible: Collection[str],
    query: Query,
    hits: Sequence[Hit],
    keep: Keep,
) -> tuple[list[Hit], str | None]:
    """The hits with what they lead to, best first, and why HelixDB did not answer."""
    turns = [hit.memory for hit in hits if hit.memory.kind is Kind.TURN]
    facts = [hit.memory for hit in hits if hit.memory.kind is not Kind.TURN]
    seeds = turns[:_SEEDS_OF_A_KIND] + facts[:_SEEDS_OF_A_KIND]

    answer = _Answer()
    if service.helix:
        asked = dict.fromkeys([*(hit.memory.scope for hit in hits), *visible])
        answer = _ask(service, service.helix, tenant, list(asked)[:_SCOPES_ASKED], query, seeds)
    unserved = [seed for seed in seeds if seed.scope not in answer.caught_up]
    junctions = [*answer.junctions, *junctions_in_store(service, unserved, _CROWDED)]
    junctions = [j for j in junctions if j.through is Label.MEMORY or len(j.members) < _CROWDED]

    named = [id for ids in (*answer.found, *(j.members for j in junctions)) for id in ids]
    with service.store.read(tenant) as db:
        stored = memories.get_many(db, named).values()
        allowed = {m.id: m for m in stored if m.scope in visible and m.searchable and keep(m)}
        best = {hit.memory.id: hit for hit in hits}
        embeddings = vectors.read(db, allowed.keys() - best.keys(), service.embedder.name)
    for id, signal, points in _claims(hits, answer.found, junctions, allowed):
        if allowed[id].kind in _RECALLED and (id not in best or best[id].points < points):
            hit = best.get(id) or unranked(allowed[id], embeddings.get(id), query.vector)
            best[id] = hit.raised(signal, points)
    ordered = in_order(best.values(), hits[0].relevance if hits else _UNKNOWN)
    # What ranks above a hit that bears on the query does so too.
    least = min((hit.points for hit in hits if hit.bears), default=math.inf)
    ranked = {hit.memory.id: hit.points for hit in hits}
    for hit in ordered:
        hit.bears |= hit.points >= least and hit.points != ranked.get(hit.memory.id)
    return ordered, answer.error


def _ask(
    service: Service,
    helix: Helix,
    tenant: str,
    names: Sequence[str],
    query: Query,
    seeds: Sequence[Memory],
) -> _Answer:
    answer, deadline = _Answer(), time.monotonic() + WAIT_SECONDS
    with service.store.read(tenant) as db:
        changed, marks = scopes.changed(db, names), helix_marks.of(db, names)
    readings = {
        name: helix.searches.submit(
            _read, helix, Place(tenant, name), query, [s.id for s in seeds if s.scope == name]
        )
        for name in names
    }
    for name, reading in readings.items():
        try:
            sequence, found, junctions = reading.result(max(0, deadline - time.monotonic()))
        except TimeoutError:
            reading.cancel()
            answer.error = f"HelixDB did not answer within {WAIT_SECONDS:g} seconds."
        except HelixUnavailable as error:
            answer.error = error.message
        else:
            answer.found.append(found)
            answer.junctions += junctions
            if sequence >= changed.get(name, 0):
                answer.caught_up.add(name)
            elif sequence < marks.get(name, 0):
                # It has lost writes, which the worker sees when it next compares the marks.
                helix.progress.compared = False
    return answer


def _read(
    helix: Helix, place: Place, query: Query, seeds: Sequence[str]
) -> tuple[int, list[str], list[Junction]]:
    """How far the place has been carried, its best results, and where they and the seeds lead."""
    mark = helix.reader.mark(place)
    if not mark.step:
        return 0, [], []
    comparable = query.vector is not None and len(query.vector) == mark.dimensions
    found = helix.reader.search(place, query.terms, query.vector if comparable else None)
    starts = dict.fromkeys([*seeds, *found[:_SEEDS_FROM_HELIX]])
    return mark.sequence, found[:_TAKEN_FROM_HELIX], helix.reader.junctions(place, starts, _CROWDED)


def _claims(
    hits: Sequence[Hit],
    found: Sequence[Sequence[str]],
    junctions: Sequence[Junction],
    allowed: Collection[str],
) -> list[tuple[str, str, float]]:
    """Ids that the store vouches for, each with a reason to show it and its points."""
    # The ranker knows more than HelixDB's two scores, so what it passed over comes after its hits.
    weakest = hits[-1].points if hits else 0.0
    claims = [
        (id, "found_in_helix", weakest + points_for(1 / math.log2(3 + rank)))
        for ids in found
        for rank, id in enumerate(ids)
        if id in allowed
    ]
    worth = {id: points for id, _, points in claims}
    worth |= {hit.memory.id: hit.points for hit in hits}
    for junction in (junction for junction in junctions if junction.seed in worth):
        others = {id for id in junction.members if id in allowed and id != junction.seed}
        share = _INHERITED[junction.through] / math.sqrt(len(others) or 1)
        signal = _SIGNALS[junction.through]
        claims += [(id, signal, worth[junction.seed] + points_for(share)) for id in sorted(others)]
    return claims
