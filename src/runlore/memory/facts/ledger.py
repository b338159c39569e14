"""The one way by which a fact enters a scope, appended or extracted."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from runlore.index.shelf import Shelf
from runlore.memory.consolidate.finalise import refresh_episodes_of
from runlore.memory.facts import drafts, nearby, reconcile
from runlore.memory.facts.comparisons import Comparisons
from runlore.memory.facts.expiry import withdraw_proposals
from runlore.memory.facts.nearby import Near
from runlore.memory.facts.reconcile import Neighbour, Placement
from runlore.memory.policy import workspace_settings
from runlore.model.lineage import Edge
from runlore.model.memory import Kind, Memory, Status
from runlore.model.records import Event
from runlore.model.scopes import CONVENTIONS
from runlore.store import lineage, links, memories
from runlore.store.session import Reader, Writer
from runlore.store.webhooks import announce
from runlore.understanding.judgement import Relation


@contextmanager
def open_ledger(
    comparisons: Comparisons, tx: Writer, scope: str, *, alone: bool = False
) -> Iterator["Ledger"]:
    """With `alone`, facts are compared only with conventions."""
    ledger = Ledger(comparisons, tx, scope, alone)
    yield ledger
    ledger.settle()


def current_confidence(db: Reader, fact_id: str) -> float:
    against = any(
        link.conflict and link.other_scope == CONVENTIONS
        for link in links.of(db, [fact_id])[fact_id]
    )
    return drafts.confidence(lineage.count_sources(db, fact_id), against)


class Ledger:
    """Applies `reconcile`'s decisions within one transaction."""

    def __init__(self, comparisons: Comparisons, tx: Writer, scope: str, alone: bool) -> None:
        self._comparisons, self._tx = comparisons, tx
        self._settings = workspace_settings(tx, scope)
        committed, self.conventions = comparisons.shelves(scope)
        # The index cannot see this transaction, so what it adds and changes is tracked here.
        self._added = Shelf()
        self._shelves = [] if alone else [committed, self._added]
        self._changed: dict[str, Memory] = {}
        self._facts_of_source: defaultdict[str, set[str]] = defaultdict(set)
        self._superseded: set[str] = set()
        self._conflicts: list[dict[str, str]] = []
        # New facts are written together, or as soon as something needs them in the store.
        self._unsaved: dict[str | None, Memory] = {}
        self._unsaved_edges: list[Edge] = []

    def enter(self, fact: Memory, *edges: Edge, unjudged: Collection[str] = ()) -> Memory:
        """Store a fact with its sources. Returns it, or the memory that it merged into.

        The memories in `unjudged` are taken to be compatible with it.
        """
        if fact.digest in self._unsaved:
            self._save()
        if fact.status is Status.QUARANTINED:
            return self._add(fact, edges)
        twin = memories.twin(self._tx, fact)
        if twin and (fact.status is Status.CANDIDATE or twin.valid_from <= fact.valid_from):
            return self.merge(twin, fact, edges)
        if fact.status is Status.CANDIDATE:
            return self._add(fact, edges)

        neighbours = self._neighbours(fact, unjudged)
        placed = reconcile.place(fact, neighbours)
        same, ended = twin or reconcile.same_among(neighbours), placed.fact.valid_to
        # What ended before the same thing held again is a span of its own.
        if same and not (ended and ended <= same.valid_from):
            self._comparisons.waiting.pop(fact.id, None)
            same = self.merge(same, fact, edges)
            self.apply(reconcile.place_again(same, neighbours))
            return same
        opposed = self._comparisons.opposed(self.conventions, fact)
        confidence = drafts.confidence(len(edges), bool(opposed))
        fact = self._add(replace(placed.fact, confidence=confidence), edges)
        self.apply(Placement(fact, placed.superseded, [*placed.links, *opposed]))
        return fact

    def confirm(self, fact: Memory, edge: Edge, again: Memory) -> Memory:
        """Mark an appended memory as consolidated. Its own entry is no further source."""
        assert again.episode_id
        self._save()
        lineage.confirm(self._tx, edge, again.episode_id)
        fact = drafts.restated(self.current(fact), again, self._settings)
        self.update(fact)
        return fact

    def merge(self, fact: Memory, again: Memory, edges: Sequence[Edge]) -> Memory:
        """Give `fact` the sources of another that says the same."""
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
        self.update(fact)
        return fact

    def apply(self, placed: Placement, announced: Collection[str] = ()) -> None:
        """End the neighbours that a stored fact replaces, and draw its links.

        Webhooks hear of each conflict but those with the memories in `announced`.
        """
        self.update(*placed.superseded)
        self._superseded.update(memory.id for memory in placed.superseded)
        links.add(self._tx, placed.fact, placed.links)
        self._conflicts += [
            {"memoryId": placed.fact.id, "otherId": other.id, "scope": placed.fact.scope}
            for other, conflict in placed.links
            if conflict and other.id not in announced
        ]

    def near(self, fact: Memory, keep: Callable[[Memory], bool] = bool) -> list[Near]:
        """The nearest facts that still held when this one was stated."""

        def could_matter(indexed: Memory) -> bool:
            known = self.current(indexed)
            had_ended = known.valid_to is not None and known.valid_to <= fact.last_stated
            return known.kind is Kind.FACT and not had_ended and known.id != fact.id and keep(known)

        found = nearby.nearest(self._shelves, fact, self._comparisons.embeddings, could_matter)
        return [(self.current(memory), cosine) for memory, cosine in found]

    def current(self, memory: Memory) -> Memory:
        return self._changed.get(memory.id, memory)

    def note_sibling(self, edge: Edge) -> None:
        self._facts_of_source[edge.source_id].add(edge.derived_id)

    def siblings(self, edges: Sequence[Edge]) -> set[str]:
        """The ids of the other facts that these edges' sources gave."""
        self._save()
        for edge in lineage.out_of(self._tx, (edge.source_id for edge in edges)):
            self.note_sibling(edge)
        return {id for edge in edges for id in self._facts_of_source[edge.source_id]}

    def facts_of(self, source_id: str) -> Collection[str]:
        """The ids of those that were noted or entered."""
        return self._facts_of_source[source_id]

    def update(self, *changed: Memory) -> None:
        if changed:
            self._save()
        memories.update(self._tx, *changed)
        self._changed.update((memory.id, memory) for memory in changed)

    def settle(self) -> None:
        self._save()
        refresh_episodes_of(self._tx, self._superseded)
        withdraw_proposals(self._tx, self._superseded)
        announce(self._tx, Event.CONFLICT, *self._conflicts)

    def _neighbours(self, fact: Memory, unjudged: Collection[str]) -> list[Neighbour]:
        near = self.near(fact)
        judged = nearby.worth_judging(fact, near, unjudged)
        neighbours = []
        for known, cosine in near:
            # At equal times the new one is later.
            is_later = known.last_stated > fact.last_stated
            relation: Relation | None = Relation.COMPATIBLE
            if known.id in judged:
                older, newer = (fact, known) if is_later else (known, fact)
                relation = self._comparisons.relation(older, newer, cosine, of=fact)
            neighbours.append(Neighbour(known, cosine, relation, is_later))
        return neighbours

    def _add(self, fact: Memory, edges: Sequence[Edge]) -> Memory:
        fact = replace(fact, arrival=self._tx.arrival())
        self._unsaved[fact.digest] = fact
        self._unsaved_edges += edges
        for edge in edges:
            self.note_sibling(edge)
        if fact.searchable and self._shelves:
            self._added.put(fact, self._comparisons.embeddings.get(fact.content))
        return fact

    def _save(self) -> None:
        memories.add(self._tx, list(self._unsaved.values()), self._comparisons.embeddings)
        lineage.add(self._tx, self._unsaved_edges)
        self._unsaved, self._unsaved_edges = {}, []
