"""The commands that decide what is believed: review and forget."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from runlore.cli.options import Json
from runlore.cli.output import counted, note, partly, say, say_json, say_sections
from runlore.cli.place import Place, placed
from runlore.model.access import Capability
from runlore.model.errors import InvalidInput

if TYPE_CHECKING:
    from runlore import Client, Memory
    from runlore.wire.memories import MemoryView

Action = Literal["release", "approve", "reject", "restore", "retire"]


@placed
def review(
    place: Place,
    id: Annotated[str | None, typer.Argument(help="What to decide on.")] = None,
    action: Annotated[Action | None, typer.Argument(help="The decision.")] = None,
    as_json: Json = False,
) -> None:
    """Show what waits for review, or decide on one item.

    Release or reject what is quarantined; approve or reject a candidate; restore a superseded
    memory; retire a convention.
    """
    if id and not action:
        raise InvalidInput("Add a decision: release, approve, reject, restore or retire.")
    with place.open(create=False) as memory:
        if id and action:
            decided = _decide(memory, id, action)
            say_json(decided) if as_json else say(f"{decided.id} is now {decided.status}.")
        else:
            _show_waiting(memory, place.workspace, as_json)


def _decide(memory: "Memory | Client", id: str, action: Action) -> "MemoryView":
    if action == "retire":
        return memory.retire_convention(id)
    if action == "approve":
        return memory.review_candidate(id, action)
    if action == "reject" and memory.get(id).status == "candidate":
        return memory.review_candidate(id, action)
    return memory.review(id, action)


def _show_waiting(memory: "Memory | Client", workspace: str | None, as_json: bool) -> None:
    from runlore.cli import tables
    from runlore.wire.base import Items
    from runlore.wire.memories import MemoryView

    held = memory.whoami().tenant.capabilities
    queues = {}
    # A key with neither capability asks for the quarantine, and is told what it lacks.
    if Capability.CURATE in held or Capability.ADMIN not in held:
        queues["quarantine"] = memory.list_quarantine(workspace=workspace)
    if Capability.ADMIN in held:
        queues["candidates"] = memory.list_candidates(workspace=workspace)
    if as_json:
        say_json(Items[MemoryView](items=[m for page in queues.values() for m in page.items]))
    else:
        sections = [(name.title(), page.items, tables.waiting) for name, page in queues.items()]
        say_sections(sections, empty="Nothing waits for review.")
    for name, page in queues.items():
        if page.next_cursor:
            note(f"There are more: runlore list {name} --cursor {page.next_cursor}")


@placed
def forget(
    place: Place,
    id: Annotated[
        str, typer.Argument(metavar="ID", help="A memory, a turn, an episode or a procedure.")
    ],
    with_sources: Annotated[
        bool,
        typer.Option("--with-sources", help="Also erase the entries and turns that it came from."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Erase one thing, and all that was derived from it.

    It cannot be undone.
    """
    with place.open(create=False) as memory:
        done = memory.forget(id, with_sources=with_sources)
    say_json(done) if as_json else say(f"Erased {counted(len(done.erased), 'item')}.")
    if done.restored:
        note(f"What it had superseded stands again: {', '.join(done.restored)}")
    if not done.forgotten:
        partly("The memory stays, because others wrote it too. Their sources need memory:curate.")
    if done.remaining_sources:
        partly(f"What it came from is still stored: {', '.join(done.remaining_sources)}")
