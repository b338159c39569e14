"""Finding what an id names. What the caller cannot see does not exist."""

from runlore.model.access import Caller, Capability
from runlore.model.episode import Episode, Procedure
from runlore.model.errors import NotFound
from runlore.model.memory import Kind, Memory, Status
from runlore.store import episodes, memories, procedures
from runlore.store.session import Reader


def not_found(what: str, id: str) -> NotFound:
    return NotFound(f"No {what} with the id {id!r} is visible to this caller. Check the id.")


def is_visible(caller: Caller, memory: Memory) -> bool:
    if memory.kind is Kind.CONVENTION:
        return memory.status in (Status.ACTIVE, Status.SUPERSEDED) or caller.can(Capability.ADMIN)
    if memory.reason:
        # A writer may know that its own write is held, though not read it back.
        own = memory.owner == caller.user and caller.sees(memory.scope)
        return own or caller.reviews(memory.scope)
    return caller.sees(memory.scope)


def find_memory(db: Reader, caller: Caller, id: str) -> Memory:
    """By its own id, or by a turn id: then the caller's own copy comes first."""
    exact = memories.get(db, id)
    named = [exact] if exact else memories.copies(db, [id])
    visible = [memory for memory in named if is_visible(caller, memory)]
    if not visible:
        raise not_found("memory", id)
    return min(visible, key=lambda memory: (memory.owner != caller.user, memory.arrival))


def find_episode(db: Reader, caller: Caller, id: str) -> Episode:
    episode = episodes.get(db, id)
    if episode is None or not caller.sees(episode.scope):
        raise not_found("episode", id)
    return episode


def find_procedure(db: Reader, caller: Caller, id: str) -> Procedure:
    procedure = procedures.get(db, id)
    if procedure is None or not caller.sees(procedure.scope):
        raise not_found("procedure", id)
    return procedure
