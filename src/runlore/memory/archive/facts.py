"""Restoring facts, with their sources, links and places in history."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from runlore.memory.archive.landing import Landing, held
from runlore.memory.embedding import embed
from runlore.memory.facts import drafts
from runlore.memory.facts.comparisons import Comparisons
from runlore.memory.facts.ledger import Ledger, open_ledger
from runlore.memory.forget.erase import erase
from runlore.memory.policy import workspace_settings
from runlore.memory.review.admit import admit
from runlore.memory.service import Service
from runlore.memory.write.screen import announce_held
from runlore.model.errors import InvalidInput
from runlore.model.lineage import Derivation, Edge
from runlore.model.memory import Kind, Layer, Memory, Status
from runlore.store import archive, lineage, links, memories
from runlore.store.session import Reader, Writer
from runlore.wire.archive import FactRecord

_UNNAMED_CONFLICT = "They were in conflict when they were exported."

_Sources = Sequence[tuple[Edge, Memory]]


@dataclass(frozen=True)
class Facts:
    comparisons: Comparisons
    tx: Writer
    landing: Landing
    # Whether the scope has facts of its own, with which these are to be compared.
    compare: bool

    def restore(self, records: Iterable[FactRecord], drafted: Mapping[str, Memory]) -> None:
        tx, landing, entered = self.tx, self.landing, []
        # How the archive's own facts bear on each other is settled.
        with open_ledger(
            self.comparisons, tx, landing.move.scope, alone=not self.compare
        ) as ledger:
            for record in records:
                sources = self._sources(record)
                if record.id not in drafted or not landing.is_new(record.id):
                    self._follow_known(record, sources)
                    landing.count_known(record.id)
                elif sources:
                    fact = self._fact(record, drafted[record.id], sources)
                    entered.append((record, self._store(ledger, record, fact, sources)))
                else:
                    why = "a fact whose sources are missing or quarantined"
                    landing.leave_out(record.id, [source.id for source in record.sources], why)
        for record, fact in entered:
            _refuse_a_circle(tx, fact)
            self._link(record, fact)
            landing.done.quarantined += fact.status is Status.QUARANTINED
        announce_held(tx, [fact for _, fact in entered])

    def _sources(self, record: FactRecord) -> _Sources:
        """Those that are here. What the screen holds gives no fact but the one in its words."""
        move = self.landing.move
        stated = {move.id(source.id): source for source in record.sources}
        found, sources = memories.get_many(self.tx, stated), []
        for id in filter(found.__contains__, stated):
            said, source = stated[id], found[id]
            episode_id = said.episode_id and move.id(said.episode_id)
            edge = Edge(move.id(record.id), id, Derivation(said.how), said.wording, episode_id)
            if edge.derivation is Derivation.APPENDED:
                if (source.kind, source.layer) == (Kind.ENTRY, Layer.WORKSPACE):
                    sources.append((replace(edge, wording=None), source))
            elif source.status is Status.ACTIVE and (
                said.wording in (None, record.content) or self.landing.unless_flagged(said.wording)
            ):
                sources.append((edge, source))
        return sources

    def _follow_known(self, record: FactRecord, sources: _Sources) -> None:
        """An appended entry that is new here shares the fate of its fact."""
        appended = [
            (e, s) for e, s in sources if e.derivation is Derivation.APPENDED and s.imported
        ]
        tied = lineage.out_of(self.tx, (source.id for _, source in appended))
        tied_ids = {edge.source_id for edge in tied if edge.derivation is Derivation.APPENDED}
        loose = [edge for edge, source in appended if source.id not in tied_ids]
        if self.landing.move.id(record.id) in self.landing.present:
            lineage.add(self.tx, loose)
        elif loose:
            gone = erase(self.tx, (edge.source_id for edge in loose)).memories
            self.landing.present.difference_update(gone)
            self.landing.forgotten.update(gone)

    def _fact(self, record: FactRecord, fact: Memory, sources: _Sources) -> Memory:
        fact = replace(
            fact,
            digest=drafts.draft_fact(fact, fact.content, fact.created_at).digest,
            restated_at=record.restated_at,
        )
        if len(sources) < len(record.sources):
            # It may be in the words of a source that is gone.
            rebuilt = drafts.rebuilt(fact, sources, workspace_settings(self.tx, fact.scope))
            fact = replace(rebuilt, reason=fact.reason)
        if reason := next((source.reason for _, source in sources if source.reason), None):
            fact = held(fact, reason)
        if fact.status is Status.SUPERSEDED and record.superseded_by:
            successor = self.landing.move.id(record.superseded_by)
            fact = replace(fact, valid_to=record.valid_to, superseded_by=successor)
        return replace(fact, confidence=drafts.confidence(len(sources)))

    def _store(self, ledger: Ledger, record: FactRecord, fact: Memory, sources: _Sources) -> Memory:
        """Returns the fact, or the memory that it merged into."""
        tx, edges = self.tx, [edge for edge, _ in sources]
        if fact.status in (Status.SUPERSEDED, Status.REJECTED):
            stored = replace(fact, arrival=tx.arrival())
            memories.add(tx, [stored], self.comparisons.embeddings)
            lineage.add(tx, edges)
        else:
            # A conflict that the archive lets stand may be a curator's ruling.
            rivals = {self.landing.move.id(link.id) for link in record.links if link.conflict}
            stored = ledger.enter(fact, *edges, unjudged=rivals | ledger.siblings(edges))
        if stored.id == fact.id:
            self.landing.count_stored(fact.id)
        else:
            # Its id is spent. Else a repeat could bring it back, once the other is forgotten.
            archive.bury(tx, fact.scope, [fact.id])
            self.landing.done.present += 1
        return stored

    def _link(self, record: FactRecord, fact: Memory) -> None:
        """Both ends name a link, and whichever comes second draws it."""
        wanted = {self.landing.move.id(link.id): link.conflict for link in record.links}
        others = memories.get_many(self.tx, wanted.keys() & self.landing.present - {fact.id})
        linked = [
            (others[id], why and (self.landing.unless_flagged(why) or _UNNAMED_CONFLICT))
            for id, why in wanted.items()
            if id in others and others[id].searchable and fact.searchable
        ]
        links.add(self.tx, fact, linked)


def settle_successions(service: Service, tenant: str, scope: str) -> None:
    """A fact whose successor did not come in finds its place anew, and may stand again."""
    while True:
        with service.store.read(tenant) as db:
            waiting = archive.without_successor(db, scope)
        if not waiting:
            return
        for read in waiting:
            comparisons = Comparisons(service, tenant, embed(service, [read.content]))
            comparisons.write(scope, partial(_place_anew, comparisons, read))


def _place_anew(comparisons: Comparisons, read: Memory, tx: Writer) -> None:
    fact = memories.get(tx, read.id)
    if fact and fact.superseded_by == read.superseded_by:
        placed = admit(comparisons, tx, replace(fact, valid_to=None, superseded_by=None))
        _refuse_a_circle(tx, placed)
        links.remove_touching(tx, {fact.id} - {placed.id})


def _refuse_a_circle(db: Reader, fact: Memory) -> None:
    """Whatever follows a fact's history counts on its having an end."""
    if not memories.superseded_by(db, [fact.id]):
        return
    seen, step = set(), memories.get(db, fact.id)
    while step and step.superseded_by:
        if step.id in seen:
            raise InvalidInput("The archive has facts that supersede each other in a circle.")
        seen.add(step.id)
        step = memories.get(db, step.superseded_by)
