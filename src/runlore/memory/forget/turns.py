"""Forgetting turns, so that their owners cannot send them again."""

from collections.abc import Iterable, Sequence

from runlore.memory.embedding import embed_stored
from runlore.memory.forget.erase import Erasure, erase
from runlore.memory.forget.residue import residue_note
from runlore.memory.lookup import not_found
from runlore.memory.service import Service
from runlore.model.access import Caller, Capability
from runlore.model.memory import Kind, Memory
from runlore.model.records import RetiredTurn
from runlore.store import archive, audit, memories
from runlore.store.memories import RETIRED_TURNS
from runlore.store.session import Writer
from runlore.wire.conversations import ForgetTurn, TurnForgotten

TURN_KINDS = (Kind.TURN, Kind.OBSERVATION)


def forget_turn(service: Service, caller: Caller, request: ForgetTurn) -> TurnForgotten:
    """Forget one of the caller's turns, in every scope. Safe to repeat. Needs `memory:write`."""
    caller.require(Capability.WRITE)
    turn_id = request.turn_id
    with service.store.write(caller.tenant) as tx:
        own = [copy for copy in memories.copies(tx, [turn_id]) if copy.owner == caller.user]
        if not own and not memories.retired(tx, caller.user, [turn_id]):
            raise not_found("turn of the caller's", turn_id)
        erasure = retire_turns(tx, own) if own else Erasure()
        # One that was only superseded could have come back. Now it cannot.
        final = RetiredTurn(tenant=tx.tenant, owner=caller.user, turn_id=turn_id, replaced_by=None)
        RETIRED_TURNS.save(tx, final)
        audit.record(tx, caller, "turn.forget", turn_id, erased=len(erasure.ids))
    embed_stored(service, caller.tenant, erasure.rebuilt)
    return TurnForgotten(
        turn_id=turn_id,
        forgotten=True,
        items_retired=sum(memory.kind in TURN_KINDS for memory in erasure.memories.values()),
        residue=[],
        residue_note=residue_note(service),
        errors=[],
    )


def retire_turns(
    tx: Writer, copies: Sequence[Memory], replaced_by: tuple[str, ...] | None = None
) -> Erasure:
    erasure = erase(tx, (copy.id for copy in copies))
    bar(tx, erasure.memories.values(), replaced_by)
    return erasure


def bar(tx: Writer, gone: Iterable[Memory], replaced_by: tuple[str, ...] | None = None) -> None:
    """Refuse these turns from now on: everywhere, unless a copy stays in another scope."""
    turns = [memory for memory in gone if memory.kind in TURN_KINDS]
    left = {(m.owner, m.public_id) for m in memories.copies(tx, (t.public_id for t in turns))}
    _save(
        tx,
        ((t.owner, t.id if (t.owner, t.public_id) in left else t.public_id) for t in turns),
        replaced_by,
    )
    archive.note_retired(tx, ((t.scope, t.owner, t.public_id) for t in turns))


def bar_from_scope(tx: Writer, gone: Iterable[Memory]) -> None:
    turns = [memory for memory in gone if memory.kind in TURN_KINDS]
    _save(tx, ((turn.owner, turn.id) for turn in turns), None)
    archive.note_retired(tx, ((t.scope, t.owner, t.public_id) for t in turns))


def _save(
    tx: Writer, barred: Iterable[tuple[str, str]], replaced_by: tuple[str, ...] | None
) -> None:
    turns = (
        RetiredTurn(tenant=tx.tenant, owner=owner, turn_id=id, replaced_by=replaced_by)
        for owner, id in set(barred)
    )
    RETIRED_TURNS.save(tx, *turns)
