"""Where an archive's records land: what the scope has, has forgotten, and may not touch."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from runlore.language.screening import screen
from runlore.memory.archive.names import Move, as_turn
from runlore.memory.write.screen import screened
from runlore.model.errors import InvalidInput
from runlore.model.memory import Kind, Layer, Memory, Status
from runlore.store import archive, memories
from runlore.store.session import Reader
from runlore.wire import archive as wire

_WAS_HELD = "It was in quarantine when it was exported."


@dataclass
class Landing:
    """Its sets hold the ids that records have here, not their names in the archive."""

    move: Move
    image_hosts: Collection[str]
    present: set[str]
    forgotten: set[str]
    done: wire.Restored = field(default_factory=wire.Restored)

    @classmethod
    def survey(
        cls, db: Reader, move: Move, image_hosts: Collection[str], records: Sequence[wire.Record]
    ) -> "Landing":
        names = {move.id(name): name for record in records for name in _names_in(record)}
        held, buried = archive.scopes_holding(db, names), archive.scopes_burying(db, names)
        for id, scope in (*held.items(), *buried.items()):
            if scope != move.scope:
                raise InvalidInput(
                    f"The archive names {names[id]}, which is not of {move.origin}."
                    " Export the scope again."
                )
        # What was forgotten where it came from does not come back through another scope.
        moves = {move, replace(move, scope=move.origin)}
        gone = {name for each in moves for name in _forgotten(db, each, names.values())}
        return cls(move, image_hosts, set(held), set(map(move.id, gone)) - held.keys())

    def is_new(self, name: str) -> bool:
        id = self.move.id(name)
        return id not in self.present and id not in self.forgotten

    def count_known(self, name: str) -> None:
        if self.move.id(name) in self.present:
            self.done.present += 1
        else:
            self.done.forgotten += 1

    def count_stored(self, id: str) -> None:
        self.present.add(id)
        self.done.stored += 1

    def leave_out(self, name: str, needs: Collection[str], why: str) -> None:
        """A record cannot do without what it needs, and is forgotten with any of that."""
        if self.forgotten.isdisjoint(map(self.move.id, needs)):
            self.done.left_out.append(wire.LeftOut(id=name, why=why))
        else:
            self.forgotten.add(self.move.id(name))
            self.done.forgotten += 1

    def unless_flagged(self, text: str | None) -> str | None:
        return None if text and screen(text, self.image_hosts) else text

    def memory(self, record: wire.SourceRecord | wire.FactRecord) -> Memory:
        """The record as it would be stored, screened like any write."""
        move, turn = self.move, as_turn(record.id)
        memory = Memory(
            tenant=move.tenant,
            id=move.id(record.id),
            scope=move.scope,
            kind=Kind(record.record),
            digest=turn[0] if turn else None,
            layer=Layer(record.layer) if isinstance(record, wire.EntryRecord) else Layer.WORKSPACE,
            status=Status(record.status),
            type=record.type,
            content=record.content,
            owner=move.owner(record.owner),
            role=record.role,
            agent_id=record.agent_id,
            run_id=record.run_id,
            episode_id=record.episode_id and move.id(record.episode_id),
            valid_from=record.valid_from,
            time_uncertain=record.time_uncertain,
            utc_offset=record.utc_offset,
            created_at=record.created_at,
            promoted=isinstance(record, wire.ObservationRecord) and record.promoted,
            metadata=record.metadata,
            imported=True,
        )
        # A file's own word for why it is held would be text that nothing screened.
        reason = screened(memory, self.image_hosts).reason or screen(memory.owner)
        if record.reason or memory.status is Status.QUARANTINED:
            reason = reason or _WAS_HELD
        return held(memory, reason) if reason else memory


def held(memory: Memory, reason: str) -> Memory:
    """A source waits as if it had just been written, so that its release has it consolidated."""
    return replace(
        memory,
        status=Status.REJECTED if memory.status is Status.REJECTED else Status.QUARANTINED,
        reason=reason,
        episode_id=memory.episode_id if memory.kind is Kind.FACT else None,
        promoted=False,
    )


def _names_in(record: wire.Record) -> Iterator[str]:
    """Every id that storing the record could write, or write a reference to."""
    names: list[str | None] = [record.id, getattr(record, "episode_id", None)]
    match record:
        case wire.ObservationRecord():
            names += [record.turn]
        case wire.FactRecord():
            names += [record.superseded_by, *(link.id for link in record.links)]
            names += [name for source in record.sources for name in (source.id, source.episode_id)]
        case wire.EpisodeRecord():
            names += [*record.events, *record.facts]
        case wire.ProcedureRecord():
            names += [run.episode_id for run in record.runs]
    return filter(None, names)


def _forgotten(db: Reader, move: Move, names: Collection[str]) -> Iterator[str]:
    others: dict[str, str] = {}
    turns: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        if turn := as_turn(name):
            turns[move.owner(turn[1])] |= {turn[0]: name, move.id(name): name}
        else:
            others[move.id(name)] = name
    yield from (others[id] for id in memories.buried(db, others))
    for owner, ids in turns.items():
        yield from (ids[id] for id in memories.retired(db, owner, ids))
