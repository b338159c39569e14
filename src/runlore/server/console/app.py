"""The console's addresses, and the checks that every request passes."""

from collections.abc import Callable
from functools import partial

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from runlore.memory.service import Service
from runlore.model.errors import NotFound, RunloreError, Unauthenticated
from runlore.server.console import cookies, session
from runlore.server.console.pages import (
    access,
    activity,
    episodes,
    memories,
    overview,
    review,
    search,
    settings,
)
from runlore.server.console.visit import Arrival, Page, Visit

Handler = Callable[[Arrival], Response]

_FORM_BYTES = 2**18
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self';"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
}


def _nowhere(visit: Visit) -> Response:
    raise NotFound("The console has no page at this address.")


OPEN: dict[str, Handler] = {
    "GET /sign-in": session.sign_in_form,
    "POST /sign-in": session.sign_in,
    "POST /sign-out": session.sign_out,
    "POST /theme": session.choose_theme,
}

SIGNED_IN: dict[str, Page] = {
    "GET /": overview.overview,
    "GET /review": review.inbox,
    "POST /review": review.decide,
    "GET /conflicts": review.conflicts,
    "GET /conventions": review.conventions,
    "POST /conventions/{id}/retire": review.retire,
    "GET /search": search.search,
    "GET /memories": memories.memories,
    "GET /memories/{id}": memories.memory,
    "POST /memories/{id}/restore": memories.restore,
    "POST /forget/{id}": memories.forget,
    "GET /episodes": episodes.episodes,
    "GET /episodes/{id}": episodes.episode,
    "POST /episodes/{id}/close": episodes.close,
    "GET /procedures": episodes.procedures,
    "GET /procedures/{id}": episodes.procedure,
    "GET /settings": settings.settings,
    "POST /settings/tenant": settings.save_tenant,
    "POST /settings/workspace": settings.save_workspace,
    "GET /keys": access.keys,
    "POST /keys": access.create_key,
    "POST /keys/{id}/revoke": access.revoke_key,
    "GET /grants": access.grants,
    "POST /grants": access.grant,
    "POST /grants/revoke": access.revoke_grant,
    "GET /webhooks": activity.webhooks,
    "POST /webhooks": activity.create_webhook,
    "GET /webhooks/{id}": activity.deliveries,
    "POST /webhooks/{id}/delete": activity.delete_webhook,
    "GET /jobs": activity.jobs,
    "POST /jobs/{id}/retry": activity.retry,
    "GET /audit": activity.audit,
    "GET /{elsewhere:path}": _nowhere,
}


def console(service: Service) -> Starlette:
    """The console, to be mounted under a path of the server."""
    handlers = OPEN | {line: partial(_signed_in, page) for line, page in SIGNED_IN.items()}
    static = Mount("/static", StaticFiles(packages=[("runlore.server.console", "static")]))
    routes = [_route(service, line, handler) for line, handler in handlers.items()]
    return Starlette(routes=[static, *routes], max_body_size=_FORM_BYTES)


def _route(service: Service, line: str, handler: Handler) -> Route:
    method, path = line.split()

    async def endpoint(request: Request) -> Response:
        form = await request.form(max_files=0) if method == "POST" else FormData()
        arrival = Arrival(service, request, form)
        response = await run_in_threadpool(_answer, handler, arrival)
        response.headers.update(_HEADERS)
        return response

    return Route(path, endpoint, methods=[method])


def _answer(handler: Handler, arrival: Arrival) -> Response:
    request = arrival.request
    if request.method == "POST" and not cookies.from_own_form(request, arrival.field("csrf")):
        return arrival.render("refused.html", 403, has_cookie=cookies.CSRF in request.cookies)
    try:
        return handler(arrival)
    except RunloreError as error:
        # The key is past its rate, or the store is down: not even the menu can be drawn.
        return arrival.render("stopped.html", error.status, problem=error.message)


def _signed_in(page: Page, arrival: Arrival) -> Response:
    try:
        visit = session.resume(arrival)
    except Unauthenticated:
        return session.ask_to_sign_in(arrival)
    try:
        return page(visit)
    except RunloreError as error:
        if arrival.request.method == "POST":
            return visit.redirect(visit.here, problem=error.message)
        return visit.render("problem.html", error.status, error=error)
