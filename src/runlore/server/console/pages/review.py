"""What people decide: the inbox, conflicts, and the conventions that came of it."""

from dataclasses import dataclass
from typing import Any

from starlette.responses import Response

from runlore.model.errors import Conflict, InvalidInput, NotFound
from runlore.server.console.rendering import counted
from runlore.server.console.visit import Visit
from runlore.wire import routes
from runlore.wire.base import Items
from runlore.wire.memories import MemoryView
from runlore.wire.routes import Route

_PREVIEWED = 5
_EVIDENCE_SHOWN = 3
_DONE = {"approve": "Approved", "release": "Released", "reject": "Rejected"}


@dataclass(frozen=True)
class Queue:
    listed_by: Route[Any, Items[MemoryView]]
    filter: dict[str, str]
    decided_by: Route[Any, MemoryView]
    accept: str
    noun: str


QUEUES = {
    "conventions": Queue(
        routes.LIST_CANDIDATES,
        {"level": "tenant"},
        routes.REVIEW_CANDIDATE,
        "approve",
        "convention",
    ),
    "candidates": Queue(
        routes.LIST_CANDIDATES, {"level": "workspace"}, routes.REVIEW_CANDIDATE, "approve", "fact"
    ),
    "quarantine": Queue(routes.LIST_QUARANTINE, {}, routes.REVIEW, "release", "held write"),
}


def inbox(visit: Visit) -> Response:
    """The first few of every queue, or one queue page by page."""
    chosen = visit.query("queue") if visit.query("queue") in QUEUES else ""
    paging = visit.paging if chosen else {"limit": _PREVIEWED}
    waiting = {
        name: visit.ask_if_allowed(queue.listed_by, **queue.filter, **paging)
        for name, queue in QUEUES.items()
        if chosen in ("", name)
    }
    evidence = {
        memory.id: visit.memories(memory.sources[:_EVIDENCE_SHOWN])
        for page in filter(None, waiting.values())
        for memory in page.items
    }
    return visit.render(
        "review.html", chosen=chosen, waiting=waiting, queues=QUEUES, evidence=evidence
    )


def decide(visit: Visit) -> Response:
    """Each item is decided by itself, so one that a colleague took first stops no other."""
    queue, action, ids = QUEUES.get(visit.field("queue")), visit.field("action"), visit.fields("id")
    if queue is None or not ids:
        raise InvalidInput("Nothing was selected. Tick at least one item first.")
    faults = []
    for id in ids:
        try:
            visit.ask(queue.decided_by, id=id, action=action)
        except (Conflict, NotFound) as error:
            faults.append(error.message)
    decided = len(ids) - len(faults)
    return visit.redirect(
        visit.here,
        notice=f"{_DONE.get(action, 'Decided')} {counted(decided, queue.noun)}." if decided else "",
        problem=f"{counted(len(faults), 'item')} did not change. {faults[0]}" if faults else "",
    )


def conflicts(visit: Visit) -> Response:
    return visit.render("conflicts.html", page=visit.ask(routes.LIST_CONFLICTS, **visit.narrowed))


def conventions(visit: Visit) -> Response:
    status = visit.query("status") or "active"
    page = visit.ask(routes.LIST_CONVENTIONS, status=status, **visit.paging)
    return visit.render("conventions.html", page=page, status=status)


def retire(visit: Visit) -> Response:
    visit.ask(routes.RETIRE_CONVENTION, id=visit.id)
    return visit.redirect(visit.here, "The convention is retired. No workspace recalls it now.")
