"""Signing in and out. A session is a refresh token, which dies with its key."""

from starlette.responses import Response

from runlore.model.errors import Unauthenticated
from runlore.server.console import cookies
from runlore.server.console.visit import Arrival, Visit
from runlore.server.http import gate
from runlore.wire import routes
from runlore.wire.access import Exchange, Refresh

_WORKING_DAY = 12 * 3_600
_YEAR = 365 * 86_400


def resume(arrival: Arrival) -> Visit:
    token = cookies.read(arrival.request, cookies.SESSION)
    return _admit(arrival, Refresh.parse({"refresh_token": token}))


def _admit(arrival: Arrival, credential: Exchange | Refresh) -> Visit:
    caller = gate.admit_by_body(arrival.service, credential)
    return Visit(arrival.service, arrival.request, arrival.form, caller)


def ask_to_sign_in(arrival: Arrival) -> Response:
    ended = cookies.SESSION in arrival.request.cookies
    response = arrival.redirect(
        arrival.url("sign-in", back=arrival.here if arrival.here != arrival.url() else None),
        problem="Your session has ended: it expired, or its key was revoked." if ended else "",
    )
    cookies.drop(arrival.request, response, cookies.SESSION)
    return response


def sign_in_form(arrival: Arrival) -> Response:
    return arrival.render("sign_in.html", back=arrival.query("back"))


def sign_in(arrival: Arrival) -> Response:
    key = arrival.field("key")
    try:
        visit = _admit(arrival, Exchange.parse({"api_key": key}))
    except Unauthenticated:
        problem = "That key is unknown or revoked. Check that all of it was pasted."
        return arrival.render("sign_in.html", 401, back=arrival.here, problem=problem)
    token = visit.ask(routes.EXCHANGE, api_key=key).refresh_token
    response = arrival.redirect(arrival.here)
    cookies.keep(arrival.request, response, cookies.SESSION, token, _WORKING_DAY)
    cookies.keep(arrival.request, response, cookies.CSRF, cookies.new_csrf_token())
    return response


def sign_out(arrival: Arrival) -> Response:
    response = arrival.redirect(arrival.url("sign-in"), "You are signed out.")
    cookies.drop(arrival.request, response, cookies.SESSION)
    return response


def choose_theme(arrival: Arrival) -> Response:
    response = arrival.redirect(arrival.here)
    cookies.keep(arrival.request, response, cookies.THEME, arrival.field("theme")[:8], _YEAR)
    return response
