"""Signing in and out. A session is a token, renewed by each page, which dies with its key."""

from starlette.responses import Response

from runlore.access.callers import authenticate
from runlore.model.errors import Unauthenticated
from runlore.server.console import cookies
from runlore.server.console.visit import Arrival, Visit
from runlore.wire import routes

_YEAR = 365 * 86_400


def identify(arrival: Arrival, credential: str) -> Visit:
    caller = authenticate(arrival.service.store, credential)
    return Visit(arrival.service, arrival.request, arrival.form, caller)


def renew(visit: Visit, response: Response, credential: str) -> Response:
    token = visit.ask(routes.EXCHANGE, api_key=credential).access_token
    cookies.keep(visit.request, response, cookies.SESSION, token)
    return response


def ask_to_sign_in(arrival: Arrival) -> Response:
    ended = cookies.SESSION in arrival.request.cookies
    response = arrival.redirect(
        arrival.url("sign-in", back=arrival.here if arrival.here != arrival.url() else None),
        problem="Your session has ended: it was idle, or its key was revoked." if ended else "",
    )
    cookies.drop(arrival.request, response, cookies.SESSION)
    return response


def sign_in_form(arrival: Arrival) -> Response:
    return arrival.render("sign_in.html", back=arrival.query("back"))


def sign_in(arrival: Arrival) -> Response:
    key = arrival.field("key")
    try:
        visit = identify(arrival, key)
    except Unauthenticated:
        problem = "That key is unknown or revoked. Check that all of it was pasted."
        return arrival.render("sign_in.html", 401, back=arrival.here, problem=problem)
    response = arrival.redirect(arrival.here)
    cookies.keep(arrival.request, response, cookies.CSRF, cookies.new_csrf_token())
    return renew(visit, response, key)


def sign_out(arrival: Arrival) -> Response:
    response = arrival.redirect(arrival.url("sign-in"), "You are signed out.")
    cookies.drop(arrival.request, response, cookies.SESSION)
    return response


def choose_theme(arrival: Arrival) -> Response:
    response = arrival.redirect(arrival.here)
    cookies.keep(arrival.request, response, cookies.THEME, arrival.field("theme")[:8], _YEAR)
    return response
