"""Exporting a scope, a page at a time. Each record comes after those it was derived from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from runlore.language.screening import screen
from runlore.memory.archive.names import as_turn, owned_turn
from runlore.memory.lookup import UNAPPROVED, kept_back, oversees
from runlore.memory.service import Service
from runlore.memory.views import WITHHELD
from runlore.model import limits
from runlore.model.access import Caller, Capability
from runlore.model.ids import fragment_id
from runlore.model.lineage import Edge
from runlore.model.memory import SOURCE_KINDS, Kind, Memory, Status
from runlore.store import archive, audit, episodes, lineage, links, memories, procedures
from runlore.store.session import Reader
from runlore.wire import archive as wire
from runlore.wire.base import Request

T = TypeVar("T", bound=Request)

_PAGE_CHARACTERS = 4_000_000
# Any of them may be a text of the greatest length.
_MEMORIES_AT_ONCE = 20
_SOURCE_STATUSES = (Status.ACTIVE, Status.QUARANTINED, Status.REJECTED)
# Fragments and headings are made again by a restore, and turns have their own part.
_BURIED = ("ent_", "mem_", "ep_", "proc_")

# Records, each with the key after which its part goes on. None stands for one that is withheld.
_Part = Iterator[tuple[object, wire.Record | None]]


def export(service: Service, caller: Caller, request: wire.Export) -> wire.Exported:
    """Read a page of a scope's archive. Needs `memory:read`.

    What the screen holds, and what waits for approval, is given only to those who review it.
    """
    caller.require(Capability.READ)
    scope = caller.require_scope(request.scope)
    if request.cursor is None:
        with service.store.write(caller.tenant) as tx:
            audit.record(tx, caller, "scope.export", scope)
    page, characters = wire.Exported(records=[], withheld=0, next_cursor=None), 0
    with service.store.read(caller.tenant) as db:
        for cursor, record in _Walk(db, caller, scope).after(request.cursor):
            if record is None:
                page.withheld += 1
                continue
            page.records.append(record)
            characters += len(record.model_dump_json())
            if len(page.records) == limits.PAGE_ITEMS or characters > _PAGE_CHARACTERS:
                page.next_cursor = cursor
                break
    return page


@dataclass(frozen=True)
class _Walk:
    db: Reader
    caller: Caller
    scope: str

    def after(self, cursor: str | None) -> Iterator[tuple[str, wire.Record | None]]:
        parts: list[Callable[[str], _Part]] = [
            self._sources, self._facts, self._episodes, self._procedures, self._tombstones,
            self._retired_turns,
        ]  # fmt: skip
        first, _, key = (cursor or "0:").partition(":")
        for number in range(int(first), len(parts)):
            yield from ((f"{number}:{last}", record) for last, record in parts[number](key))
            key = ""

    def _sources(self, after: str) -> _Part:
        found = archive.memories_after(
            self.db, self.scope, int(after or 0), SOURCE_KINDS, _SOURCE_STATUSES
        )
        for source, edges in self._read(found):
            yield source.arrival, self._source(source, edges) if self._shown([source]) else None

    def _source(self, source: Memory, edges: list[Edge]) -> wire.Record:
        if source.kind is Kind.ENTRY:
            return _record(wire.EntryRecord, source, record="entry")
        id = owned_turn(source.public_id, source.owner)
        if source.kind is Kind.TURN:
            return _record(wire.TurnRecord, source, record="turn", id=id)
        turns = archive.sources_named(self.db, (edge.source_id for edge in edges)).values()
        # If its turn was forgotten a moment ago, it names one that no restore will find.
        return _record(
            wire.ObservationRecord,
            source,
            record="observation",
            id=id,
            turn=next(map(_name, turns), id),
        )

    def _facts(self, after: str) -> _Part:
        found = archive.memories_after(self.db, self.scope, int(after or 0), [Kind.FACT], [*Status])
        for fact, edges in self._read(found):
            if not self._shown([fact]):
                yield fact.arrival, None
                continue
            named = archive.sources_named(self.db, (edge.source_id for edge in edges))
            sources = [
                _record(wire.FactSource, e, id=_name(named[e.source_id]), how=e.derivation)
                for e in edges
                if e.source_id in named
            ]
            linked = [
                wire.FactLink(id=link.other_id, conflict=link.conflict)
                for link in sorted(links.of(self.db, [fact.id])[fact.id], key=lambda k: k.other_id)
                if link.other_scope == self.scope
            ]
            if sources:
                yield (
                    fact.arrival,
                    _record(wire.FactRecord, fact, record="fact", sources=sources, links=linked),
                )

    def _episodes(self, after: str) -> _Part:
        for arrival, id in archive.episodes_after(self.db, self.scope, int(after or 0)):
            events = list(map(_name, self._shown(episodes.events_of(self.db, [id])[id])))
            facts = sorted({edge.derived_id for edge in lineage.drawn_in(self.db, [id])})
            if not events or not (episode := episodes.get(self.db, id)):
                continue
            # A run's or an agent's name may be the very reason why its entries are held.
            names = {"run_id": episode.run_id, "agent_id": episode.agent_id or ""}
            flagged = (
                ()
                if self.caller.reviews(self.scope)
                else [k for k, v in names.items() if screen(v)]
            )
            given: dict[str, object] = {"events": events, "facts": facts}
            given |= dict.fromkeys(flagged, WITHHELD)
            if episode.extractor == "local":
                # Earlier clients refuse any name but "rules" and "llm".
                given["extractor"] = None
            yield arrival, _record(wire.EpisodeRecord, episode, record="episode", **given)

    def _procedures(self, after: str) -> _Part:
        for arrival, id in archive.procedures_after(self.db, self.scope, int(after or 0)):
            edges = lineage.into(self.db, [id])
            runs = [{"episode_id": edge.source_id, "how": edge.derivation} for edge in edges]
            if runs and (procedure := procedures.get(self.db, id)):
                steps = [{"text": step.text, "tool": step.tool} for step in procedure.steps]
                yield (
                    arrival,
                    _record(
                        wire.ProcedureRecord, procedure, record="procedure", runs=runs, steps=steps
                    ),
                )

    def _tombstones(self, after: str) -> _Part:
        for id in archive.tombstones_after(self.db, self.scope, after):
            if id.startswith(_BURIED):
                yield id, wire.Tombstone(record="tombstone", id=id)

    def _retired_turns(self, after: str) -> _Part:
        last_turn, last_owner = as_turn(after) or ("", "")
        for owner, turn_id in archive.retired_after(self.db, self.scope, last_owner, last_turn):
            copy_id = fragment_id(self.db.tenant, self.scope, owner, turn_id)
            bars = memories.retired(self.db, owner, [copy_id, turn_id])
            # With no bar, it was superseded and has come back.
            if bar := bars.get(copy_id) or bars.get(turn_id):
                id = owned_turn(turn_id, owner)
                yield id, _record(wire.Tombstone, bar, record="tombstone", id=id)

    def _read(self, found: Iterator[tuple[int, str]]) -> Iterator[tuple[Memory, list[Edge]]]:
        """Each memory, with the edges from its sources."""
        while ids := [id for _, id in islice(found, _MEMORIES_AT_ONCE)]:
            read, edges = memories.get_many(self.db, ids), lineage.into(self.db, ids)
            for id in filter(read.__contains__, ids):
                yield read[id], [edge for edge in edges if edge.derived_id == id]

    def _shown(self, records: Sequence[Memory]) -> list[Memory]:
        reviews, approves = self.caller.reviews(self.scope), oversees(self.caller)
        hidden = kept_back(self.db, self.caller, records)
        return [
            record
            for record in records
            if (reviews or not record.reason) and (approves or record.status not in UNAPPROVED)
            if record.id not in hidden
        ]


def _name(source: Any) -> str:
    return owned_turn(source.digest, source.owner) if source.digest else str(source.id)


def _record(kind: type[T], stored: object, **given: object) -> T:
    """A record's fields have the names that they have in the store."""
    fields = {name: getattr(stored, name) for name in kind.model_fields if hasattr(stored, name)}
    return kind.model_validate(fields | given)
