"""The one way by which a fact enters a scope, appended or extracted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from runlore.index.catalog import AnyShelf
from runlore.index.shelf import Shelf
from runlore.memory.consolidate.finalise import refresh_episodes_of
from runlore.memory.facts import drafts, reconcile
from runlore.memory.facts.expiry import withdraw_proposals
from runlore.memory.facts.reconcile import CONFLICTS, NEIGHBOURS, Neighbour, Rulings
from runlore.memory.policy import workspace_settings
from runlore.memory.service import Service
from runlore.model.lineage import Edge
from runlore.model.memory import Kind, Memory, Status
from runlore.model.records import Event
from runlore.model.scopes import CONVENTIONS
from runlore.model.shelves import Group, ShelfKey
from runlore.store import lineage, links, memories
from runlore.store.memories import Embeddings
from runlore.store.session import Reader, Writer
from runlore.store.webhooks import announce


def warm_up(service: Service, tenant: str, scope: str) -> list[AnyShelf]:
    """Load a ledger's shelves. Called before the transaction too, to keep that short."""
    return service.index.shelves(
        [ShelfKey(tenant, scope, Group.FACTS), ShelfKey(tenant, CONVENTIONS, Group.CONVENTIONS)]
    )


@contextmanager
def open_ledger(
    service: Service, tx: Writer, scope: str, embeddings: Embeddings, rulings: Rulings | None = None
) -> Iterator["Ledger"]:
    facts, conventions = warm_up(service, tx.tenant, scope)
    ledger = Ledger(tx, scope, facts, conventions, embeddings, rulings)
    yield ledger
    ledger.settle()


def nearest(shelf: AnyShelf, text: str, embeddings: Embeddings) -> list[tuple[Memory, float]]:
    if not len(shelf):
        return []
    embedding = embeddings.get(text)
    found = shelf.neighbours(text, embedding.vectors[0] if embedding else None, NEIGHBOURS)
    # A cosine of 0 stands for a vector that is yet to be made.
    return [(m, cosine) for m, cosine in found if not cosine or reconcile.is_near(m, text, cosine)]


def opposed_conventions(
    conventions: AnyShelf, memory: Memory, embeddings: Embeddings
) -> list[tuple[Memory, str | None]]:
    """The active conventions that it conflicts with, each with the reason."""
    verdicts = (
        (convention, reconcile.judge(convention, memory))
        for convention, _ in nearest(conventions, memory.content, embeddings)
        if convention.status is Status.ACTIVE
    )
    return [(convention, v.reason) for convention, v in verdicts if v.relation in CONFLICTS]


def current_confidence(db: Reader, fact_id: str) -> float:
    against = any(
        link.conflict and link.other_scope == CONVENTIONS
        for link in links.of(db, [fact_id])[fact_id]
    )
    return drafts.confidence(lineage.count_sources(db, fact_id), against)


class Ledger:
    """Applies `reconcile`'s decisions within one transaction."""

    def __init__(
        self,
        tx: Writer,
        scope: str,
        facts: AnyShelf,
        conventions: AnyShelf,
        embeddings: Embeddings,
        rulings: Rulings | None,
    ) -> None:
        self._tx = tx
        self._settings = workspace_settings(tx, scope)
        self._committed = facts
        self._conventions = conventions
        self._embeddings = embeddings
        self._rulings = rulings
        # The index cannot see this transaction, so what it adds and changes is tracked here.
        self._added = Shelf()
        self._changed: dict[str, Memory] = {}
        self._facts_of_source: defaultdict[str, set[str]] = defaultdict(set)
        self._superseded: set[str] = set()
        self._conflicts: list[dict[str, str]] = []
        # New facts are written together, or as soon as something needs them in the store.
        self._unsaved: dict[str | None, Memory] = {}
        self._unsaved_edges: list[Edge] = []

    def enter(self, fact: Memory, *edges: Edge) -> Memory:
        """Store a fact with its sources. Returns it, or the memory that it merged into."""
        if fact.digest in self._unsaved:
            self._save()
        if fact.status is Status.QUARANTINED:
            return self._add(fact, edges)
        twin = memories.twin(self._tx, fact)
        if twin and (fact.status is Status.CANDIDATE or twin.valid_from <= fact.valid_from):
            return self._merge(twin, fact, edges)
        if fact.status is Status.CANDIDATE:
            return self._add(fact, edges)

        neighbours = self._neighbours(fact)
        siblings = {id for edge in edges for id in self._facts_of_source[edge.source_id]}
        placed = reconcile.place(fact, neighbours, siblings)
        same, ended = twin or reconcile.same_among(neighbours), placed.fact.valid_to
        # What ended before the same thing held again is a span of its own.
        if same and not (ended and ended <= same.valid_from):
            return self._merge(same, fact, edges)
        opposed = opposed_conventions(self._conventions, fact, self._embeddings)
        confidence = drafts.confidence(len(edges), bool(opposed))
        fact = self._add(replace(placed.fact, confidence=confidence), edges)
        self._update(*placed.superseded)
        self._superseded.update(memory.id for memory in placed.superseded)
        self._link(fact, [*placed.links, *opposed])
        return fact

    def confirm(self, fact: Memory, edge: Edge, again: Memory) -> Memory:
        """Mark an appended memory as consolidated. Its own entry is no further source."""
        assert again.episode_id
        self._save()
        lineage.confirm(self._tx, edge, again.episode_id)
        fact = drafts.restated(self._changed.get(fact.id, fact), again, self._settings)
        self._update(fact)
        return fact

    def note_sibling(self, edge: Edge) -> None:
        self._facts_of_source[edge.source_id].add(edge.derived_id)

    def settle(self) -> None:
        self._save()
        refresh_episodes_of(self._tx, self._superseded)
        withdraw_proposals(self._tx, self._superseded)
        announce(self._tx, Event.CONFLICT, *self._conflicts)

    def _neighbours(self, fact: Memory) -> list[Neighbour]:
        found = [
            pair
            for shelf in (self._committed, self._added)
            for pair in nearest(shelf, fact.content, self._embeddings)
        ]
        known = ((self._changed.get(memory.id, memory), cosine) for memory, cosine in found)
        return [
            Neighbour(memory, cosine, reconcile.judge(memory, fact, self._rulings))
            for memory, cosine in known
            if memory.kind is Kind.FACT
        ]

    def _add(self, fact: Memory, edges: Sequence[Edge]) -> Memory:
        fact = replace(fact, arrival=self._tx.arrival())
        self._unsaved[fact.digest] = fact
        self._unsaved_edges += edges
        for edge in edges:
            self.note_sibling(edge)
        if fact.searchable:
            self._added.put(fact, self._embeddings.get(fact.content))
        return fact

    def _save(self) -> None:
        memories.add(self._tx, list(self._unsaved.values()), self._embeddings)
        lineage.add(self._tx, self._unsaved_edges)
        self._unsaved, self._unsaved_edges = {}, []

    def _merge(self, fact: Memory, again: Memory, edges: Sequence[Edge]) -> Memory:
        self._save()
        new = [edge for edge in edges if fact.id not in self._facts_of_source[edge.source_id]]
        new = [replace(edge, derived_id=fact.id) for edge in new]
        lineage.add(self._tx, new)
        for edge in new:
            self.note_sibling(edge)
        fact = drafts.restated(fact, again, self._settings)
        if again.valid_from < fact.valid_from and not memories.superseded_by(self._tx, [fact.id]):
            fact = replace(fact, valid_from=again.valid_from)
        fact = replace(fact, confidence=current_confidence(self._tx, fact.id))
        self._update(fact)
        return fact

    def _update(self, *changed: Memory) -> None:
        if changed:
            self._save()
        memories.update(self._tx, *changed)
        self._changed.update((memory.id, memory) for memory in changed)

    def _link(self, fact: Memory, others: Sequence[tuple[Memory, str | None]]) -> None:
        links.add(self._tx, fact, others)
        self._conflicts += [
            {"memoryId": fact.id, "otherId": other.id, "scope": fact.scope}
            for other, conflict in others
            if conflict
        ]
