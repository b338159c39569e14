"""An administrator's erasure of a memory, a scope or a user."""

from dataclasses import dataclass, field, replace

from runlore.memory.embedding import embed_stored
from runlore.memory.forget.erase import Erasure, erase
from runlore.memory.forget.memories import erase_memory
from runlore.memory.forget.residue import residue_note
from runlore.memory.forget.turns import bar_from_scope
from runlore.memory.lookup import not_found
from runlore.memory.service import Service
from runlore.model.access import Caller, Capability
from runlore.model.errors import Forbidden, NotFound
from runlore.model.ids import digest, new_id
from runlore.model.memory import SOURCE_KINDS, Layer
from runlore.model.scopes import kind_of, user_scope
from runlore.store import audit, episodes, keys, links, memories, receipts, scopes
from runlore.store.session import Writer
from runlore.wire import deletions as wire
from runlore.wire.base import Located


@dataclass
class _Done:
    erasure: Erasure
    grants: int = 0
    not_covered: list[wire.NotCovered] = field(default_factory=list)


def erase_target(service: Service, caller: Caller, request: wire.Erase) -> wire.Receipt:
    """Erase a memory, a scope or a user at once, anywhere in the tenant. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    key, target = request.idempotency_key, request.target
    id = f"del_{digest('deletion', key)}" if key else new_id("del")
    request_digest = digest(target.model_dump_json())
    with service.store.write(caller.tenant) as tx:
        if earlier := receipts.find(tx, id, request_digest):
            return wire.Receipt.parse({**earlier, "replayed": True, "reason": request.reason})
        done = _ERASERS[target.kind](tx, caller, target)
        receipt = _receipt(service, tx, caller, id, request, done)
        receipts.keep(tx, id, request_digest, receipt.model_dump(mode="json"))
        erased = len(done.erasure.ids)
        audit.record(tx, caller, f"{target.kind}.erase", target.value, erased=erased, receipt=id)
    embed_stored(service, caller.tenant, done.erasure.rebuilt)
    return receipt.model_copy(update={"reason": request.reason})


def get_receipt(service: Service, caller: Caller, request: wire.GetReceipt) -> wire.Receipt:
    """Read the receipt of an earlier erasure. Needs `tenant:admin`."""
    caller.require(Capability.ADMIN)
    with service.store.read(caller.tenant) as db:
        answer = receipts.find(db, request.request_id)
    if not isinstance(answer, dict):
        raise not_found("deletion", request.request_id)
    return wire.Receipt.parse(answer)


def _memory(tx: Writer, caller: Caller, target: wire.Target) -> _Done:
    exact = links.follow(tx, [target.value]).get(target.value)
    named = [exact] if exact else memories.copies(tx, [target.value])
    named = [memory for memory in named if exact or target.owner_user_id in (None, memory.owner)]
    if not named:
        raise not_found("memory", target.value)
    if len({memory.owner for memory in named}) > 1:
        raise NotFound("Several users have a turn with this id. Add target.owner_user_id.")
    eraser = replace(caller, capabilities=caller.capabilities | {Capability.CURATE})
    erasure, remaining = erase_memory(tx, eraser, named[0])
    reason = f"These sources still hold its words: {', '.join(remaining)}."
    return _Done(erasure, 0, [wire.NotCovered(tier="sources", reason=reason)] if remaining else [])


def _user_scope(tx: Writer, caller: Caller, target: wire.Target) -> _Done:
    return _Done(_erase_scope(tx, user_scope(target.value)))


def _scope(tx: Writer, caller: Caller, target: wire.Target) -> _Done:
    scope = str(Located.parse({"scope": target.value}).scope)
    if kind_of(scope) == "org":
        raise Forbidden("The org: scope cannot be erased in one call. Delete its memories by id.")
    return _Done(_erase_scope(tx, scope), keys.remove_grants(tx, scope=scope))


def _user(tx: Writer, caller: Caller, target: wire.Target) -> _Done:
    user, personal = target.value, user_scope(target.value)
    grants = keys.remove_grants(tx, user=user)
    has_key = keys.user_has_key(tx, user)
    if not (grants or has_key or scopes.changed(tx, [personal]) or memories.scopes_of(tx, user)):
        raise NotFound(f"This tenant has no record of the user {user!r}.")

    still_open = episodes.all_open(tx)
    events = episodes.events_of(tx, (e.id for e in still_open if not e.conversation)).values()
    unfinished = [
        e.id for run in events for e in run if (e.owner, e.layer) == (user, Layer.SESSION)
    ]
    theirs = [
        episode.id
        for episode in still_open
        if episode.owner == user and (episode.conversation or _alone_in(tx, episode.id, user))
    ]
    done = _Done(_erase_scope(tx, personal, unfinished, theirs), grants)
    if shared := memories.scopes_of(tx, user):
        counts = ", ".join(f"{count} in {scope}" for scope, count in sorted(shared.items()))
        reason = f"What the user gave to shared scopes stays: {counts}."
        done.not_covered.append(wire.NotCovered(tier="shared_scopes", reason=reason))
    if has_key:
        reason = "The user's keys are left as they are. Revoke them to end their access."
        done.not_covered.append(wire.NotCovered(tier="keys", reason=reason))
    return done


_ERASERS = {"memory": _memory, "user_scope": _user_scope, "scope": _scope, "user": _user}


def _alone_in(tx: Writer, episode_id: str, user: str) -> bool:
    return all(event.owner == user for event in episodes.events_of(tx, [episode_id])[episode_id])


def _erase_scope(
    tx: Writer, scope: str, more: list[str] | None = None, episode_ids: list[str] | None = None
) -> Erasure:
    erasure = erase(tx, memories.ids_in(tx, scope) + (more or []), episode_ids=episode_ids or [])
    bar_from_scope(tx, erasure.memories.values())
    return erasure


def _receipt(
    service: Service, tx: Writer, caller: Caller, id: str, request: wire.Erase, done: _Done
) -> wire.Receipt:
    gone = done.erasure.memories.values()
    backups = wire.NotCovered(tier="backups", reason="Backups made before now still hold it.")
    return wire.Receipt(
        request_id=id,
        org_id=caller.tenant,
        target=request.target,
        mode=request.mode,
        requested_by=caller.user,
        created_at=tx.now,
        completed_at=service.now(),
        tiers=wire.Tiers(
            helixdb=wire.LongTermTier(deleted=len(gone)),
            active_memory=wire.ActiveTier(
                fragments_deleted=sum(memory.kind in SOURCE_KINDS for memory in gone),
                episodes_deleted=len(done.erasure.episodes),
            ),
            auth_db=wire.AccessTier(scope_memberships_deleted=done.grants),
        ),
        not_covered=[*done.not_covered, backups],
        residue_note=residue_note(service),
    )
