"""Comparing facts that are already stored: those that waited for a job, or all in `rejudge`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

from runlore.memory.consolidate.finalise import refresh_episodes_of
from runlore.memory.embedding import embed
from runlore.memory.facts import nearby, reconcile
from runlore.memory.facts.comparisons import Comparisons
from runlore.memory.facts.ledger import Ledger, current_confidence, open_ledger
from runlore.memory.facts.reconcile import Neighbour, Placement
from runlore.memory.facts.verdicts import PAIRS_A_REQUEST, Verdicts
from runlore.memory.service import Service
from runlore.model.lineage import Edge
from runlore.model.memory import Kind, Memory, Status
from runlore.store import audit, lineage, links, memories, vectors
from runlore.store.session import Writer
from runlore.understanding.judgement import Relation


class Change(NamedTuple):
    what: Literal["superseded", "merged", "marked", "unmarked", "restored", "dropped"]
    fact: Memory
    # The memory that it was compared with.
    other: Memory | None = None


def of_stored(
    service: Service, tenant: str, ids: Sequence[str], *, with_llm: bool = False
) -> Comparisons:
    """What `revisit` needs for these facts."""
    with service.store.read(tenant) as db:
        stored = memories.get_many(db, ids)
        known = vectors.read(db, ids, service.embedder.name)
    embeddings = {
        **embed(service, (memory.content for id, memory in stored.items() if id not in known)),
        **{memory.content: known[id] for id, memory in stored.items() if id in known},
    }
    verdicts = Verdicts(service.judges(with_llm=with_llm), PAIRS_A_REQUEST * len(ids))
    return Comparisons(service, tenant, embeddings, verdicts)


def revisit(comparisons: Comparisons, tx: Writer, scope: str, ids: Sequence[str]) -> list[Change]:
    """Compare each with what arrived before it, as if it were being written."""
    stored = sorted(memories.get_many(tx, ids).values(), key=lambda memory: memory.arrival)
    with open_ledger(comparisons, tx, scope) as ledger:
        visit = _Visit(comparisons, tx, ledger)
        for memory in map(ledger.current, stored):
            if memory.kind is Kind.FACT and memory.searchable:
                visit.compare(memory)
            elif memory.status in (Status.ACTIVE, Status.CANDIDATE) and memory.searchable:
                links.add(tx, memory, comparisons.opposed(ledger.conventions, memory))
    return visit.changes


class _Visit:
    def __init__(self, comparisons: Comparisons, tx: Writer, ledger: Ledger) -> None:
        self._comparisons, self._tx, self._ledger = comparisons, tx, ledger
        self._merged: set[str] = set()
        self.changes: list[Change] = []

    def compare(self, fact: Memory) -> None:
        edges = lineage.into(self._tx, [fact.id])
        marked = {k.other_id for k in links.of(self._tx, [fact.id])[fact.id] if k.conflict}
        # A conflict that an archive let stand may be a curator's ruling.
        settled = self._entry_siblings(edges) | (marked if fact.imported else set())
        neighbours = self._neighbours(fact, settled)

        placed, same = reconcile.place(fact, neighbours), reconcile.same_among(neighbours)
        if same and placed.fact.status is Status.ACTIVE:
            self.changes.append(Change("merged", fact, same))
            self._apply(reconcile.place_again(self._merge(fact, same), neighbours), ())
            return
        for other in (n.memory for n in neighbours if n.relation is Relation.COMPATIBLE):
            if other.id in marked:
                self.changes.append(Change("unmarked", fact, other))
                links.remove_between(self._tx, fact.id, other.id)
        if placed.fact.status is not fact.status:
            heir = next(n.memory for n in neighbours if n.memory.id == placed.fact.superseded_by)
            self.changes.append(Change("superseded", fact, heir))
            self._ledger.apply(Placement(heir, [placed.fact], []))
            marked.add(heir.id)
        opposed = [] if fact.valid_to else self._comparisons.opposed(self._ledger.conventions, fact)
        self._apply(replace(placed, links=[*placed.links, *opposed]), marked)
        # Saving it is also how HelixDB learns of its new links.
        if placed.links or opposed:
            confidence = current_confidence(self._tx, fact.id) if opposed else fact.confidence
            self._ledger.update(replace(placed.fact, confidence=confidence))

    def _apply(self, placed: Placement, marked: Collection[str]) -> None:
        """A conflict that is already marked is not reported again."""
        self.changes += [Change("superseded", old, placed.fact) for old in placed.superseded]
        known = {*marked, *(old.id for old in placed.superseded)}
        self.changes += [
            Change("marked", placed.fact, other)
            for other, conflict in placed.links
            if conflict and other.id not in known
        ]
        self._ledger.apply(placed, announced=marked)

    def _neighbours(self, fact: Memory, settled: Collection[str]) -> list[Neighbour]:
        near = self._ledger.near(
            fact, lambda m: m.arrival < fact.arrival and m.id not in self._merged
        )
        judged = nearby.worth_judging(fact, near, settled)
        # Of two facts with equal times, the later is the one whose last source arrived later.
        told = lineage.last_arrivals(self._tx, [fact.id, *judged])
        neighbours = []
        for known, cosine in (each for each in near if each[0].id in judged):
            is_later = (known.last_stated, told[known.id]) > (fact.last_stated, told[fact.id])
            older, newer = (fact, known) if is_later else (known, fact)
            relation = self._comparisons.relation(older, newer, cosine, of=fact)
            hides = relation in (Relation.SUPERSEDES, Relation.SAME)
            # A curator outranks the models.
            if hides and not self._restored.isdisjoint((fact.id, known.id)):
                relation = Relation.CONFLICT if relation is Relation.SUPERSEDES else None
            neighbours.append(Neighbour(known, cosine, relation, is_later))
        return neighbours

    @cached_property
    def _restored(self) -> set[str]:
        return audit.subjects(self._tx, "memory.restore")

    def _entry_siblings(self, edges: Sequence[Edge]) -> set[str]:
        sources = memories.get_many(self._tx, (edge.source_id for edge in edges)).values()
        entries = (source.id for source in sources if source.kind is not Kind.TURN)
        return {edge.derived_id for edge in lineage.out_of(self._tx, entries)}

    def _merge(self, fact: Memory, into: Memory) -> Memory:
        """`into` takes over the fact's sources, its id and its place in history."""
        tx = self._tx
        self._merged.add(fact.id)
        self._comparisons.waiting.pop(fact.id, None)
        lineage.move(tx, fact.id, into.id)
        proposals = lineage.out_of(tx, [fact.id])
        lineage.remove_touching(tx, [fact.id])
        lineage.add(tx, (replace(edge, source_id=into.id) for edge in proposals))
        ended = memories.superseded_by(tx, [fact.id])
        self._ledger.update(*(replace(older, superseded_by=into.id) for older in ended))
        links.redirect(tx, fact, into)
        memories.remove(tx, [fact])
        refresh_episodes_of(tx, [into.id])
        return self._ledger.merge(into, fact, ())
