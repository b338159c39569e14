"""Memories: the list, one memory's page, and forgetting."""

from starlette.responses import Response

from runlore.server.console.lineage import draw
from runlore.server.console.visit import Visit
from runlore.wire import routes

_LINKS_SHOWN = 20


def memories(visit: Visit) -> Response:
    status = visit.query("status") or "active"
    type = visit.query("type") or None
    page = visit.ask(routes.LIST_MEMORIES, status=status, type=type, **visit.narrowed)
    return visit.render("memories.html", page=page, status=status)


def memory(visit: Visit) -> Response:
    shown = visit.ask(routes.GET_MEMORY, id=visit.id)
    provenance = visit.ask(routes.GET_LINEAGE, id=visit.id)
    reasons = {mark.memory_id: mark.reason for mark in shown.conflicts[:_LINKS_SHOWN]}
    return visit.render(
        "memory.html",
        memory=shown,
        history=provenance.history,
        drawing=draw(provenance, shown.id) if provenance.edges else None,
        conflicts=[(other, reasons.get(other.id)) for other in visit.memories(reasons)],
        related=visit.memories(shown.related[:_LINKS_SHOWN]),
    )


def restore(visit: Visit) -> Response:
    visit.ask(routes.REVIEW, id=visit.id, action="restore")
    return visit.redirect(visit.here, "The memory is restored, and agents recall it again.")


def forget(visit: Visit) -> Response:
    """A memory, an episode or a procedure: the operation tells them apart by id."""
    erased = visit.ask(routes.FORGET, id=visit.id, with_sources=bool(visit.field("with_sources")))
    return visit.render("forgotten.html", erased=erased)
