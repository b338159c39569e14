"""What happened in runs, and the procedures that were learned from them."""

from starlette.responses import Response

from runlore.server.console.rendering import counted
from runlore.server.console.visit import PAGE_SIZE, Visit
from runlore.wire import routes

_EVENTS_A_PAGE = 100
_RUNS_SHOWN = 10


def episodes(visit: Visit) -> Response:
    status = visit.query("status") or "consolidated"
    query = visit.query("q") or None
    page = visit.ask(routes.LIST_EPISODES, status=status, query=query, **visit.narrowed)
    return visit.render("episodes.html", page=page, status=status)


def episode(visit: Visit) -> Response:
    shown = visit.ask(routes.GET_EPISODE, id=visit.id)
    return visit.render(
        "episode.html",
        episode=shown,
        events=visit.page_of(shown.events, _EVENTS_A_PAGE),
        facts=visit.memories(shown.fact_ids[:PAGE_SIZE]),
    )


def close(visit: Visit) -> Response:
    closed = visit.ask(routes.CLOSE_EPISODE, id=visit.id)
    return visit.redirect(
        visit.here, f"Consolidated, with {counted(len(closed.fact_ids), 'fact')}."
    )


def procedures(visit: Visit) -> Response:
    return visit.render("procedures.html", page=visit.ask(routes.LIST_PROCEDURES, **visit.narrowed))


def procedure(visit: Visit) -> Response:
    shown = visit.ask(routes.GET_PROCEDURE, id=visit.id)
    runs = [visit.ask(routes.GET_EPISODE, id=id) for id in shown.episode_ids[::-1][:_RUNS_SHOWN]]
    return visit.render("procedure.html", procedure=shown, runs=runs)
