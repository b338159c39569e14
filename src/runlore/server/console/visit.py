"""One request to the console: who asks, what they sent, and the ways to answer."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from runlore.memory.operations import perform
from runlore.memory.service import Service
from runlore.model.access import Caller
from runlore.model.errors import Forbidden, NotFound
from runlore.server.console import cookies
from runlore.server.console.rendering import TEMPLATES
from runlore.wire import routes
from runlore.wire.admin import Overview
from runlore.wire.base import Items, Paged
from runlore.wire.memories import MemoryView
from runlore.wire.routes import In, Out, Route

T = TypeVar("T")

PAGE_SIZE = 25
# A cookie holds 4 kB, and a character can take 12 bytes there.
_MESSAGE_CHARACTERS = 300


@dataclass
class Arrival:
    """A request from someone who may not have signed in."""

    service: Service
    request: Request
    form: FormData

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def field(self, name: str) -> str:
        return str(self.form.get(name, "")).strip()

    def fields(self, name: str) -> list[str]:
        return [str(value) for value in self.form.getlist(name)]

    def url(self, /, *segments: str, **query: object) -> str:
        path = "/".join(quote(segment, safe="") for segment in segments)
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{self.request.scope['root_path']}/{path}" + (f"?{given}" if given else "")

    @property
    def here(self) -> str:
        """The page to come back to: this one, or the one that sent this form."""
        if self.request.method == "POST":
            back = self.field("back")
            return back if back.startswith(self.url()) else self.url()
        return self.here_with()

    def here_with(self, /, **changes: object) -> str:
        path = self.request.scope["path"].removeprefix(self.url())
        return self.url(*path.split("/"), **{**self.request.query_params, **changes})

    @cached_property
    def csrf_token(self) -> str:
        return cookies.read(self.request, cookies.CSRF) or cookies.new_csrf_token()

    def render(self, template: str, status_code: int = 200, /, **shown: Any) -> Response:
        messages = {
            "notice": cookies.read(self.request, cookies.NOTICE),
            "problem": cookies.read(self.request, cookies.PROBLEM),
        }
        common = {
            "visit": self,
            "url": self.url,
            "now": self.service.now(),
            "theme": cookies.read(self.request, cookies.THEME),
        }
        page = TEMPLATES.get_template(template).render(common | messages | shown)
        response = HTMLResponse(page, status_code)
        cookies.keep(self.request, response, cookies.CSRF, self.csrf_token)
        for told in self.request.cookies.keys() & {cookies.NOTICE, cookies.PROBLEM}:
            cookies.drop(self.request, response, told)
        return response

    def redirect(self, to: str, notice: str = "", problem: str = "") -> Response:
        """The next page shows the message. It may hold ids and counts, never a memory's text."""
        response = RedirectResponse(to, 303)
        for name, message in ((cookies.NOTICE, notice), (cookies.PROBLEM, problem)):
            if message:
                short = shorten(message, _MESSAGE_CHARACTERS, placeholder="…")
                cookies.keep(self.request, response, name, short, seconds=60)
        return response


@dataclass
class Visit(Arrival):
    """A request from someone who has signed in."""

    caller: Caller

    @property
    def id(self) -> str:
        return str(self.request.path_params["id"])

    def ask(self, route: Route[In, Out], /, **fields: object) -> Out:
        return perform(self.service, self.caller, route, route.request.parse(fields))

    def ask_if_allowed(self, route: Route[In, Out], /, **fields: object) -> Out | None:
        """For a part of a page, which a key with fewer capabilities goes without."""
        try:
            return self.ask(route, **fields)
        except Forbidden:
            return None

    def memories(self, ids: Iterable[str]) -> list[MemoryView]:
        """Those that the caller can see."""
        found = []
        for id in ids:
            with suppress(NotFound, Forbidden):
                found.append(self.ask(routes.GET_MEMORY, id=id))
        return found

    @property
    def paging(self) -> dict[str, object]:
        return {"limit": PAGE_SIZE, "cursor": self.query("cursor") or None}

    @property
    def narrowed(self) -> dict[str, object]:
        """The page and the scope that the visitor chose."""
        return {**self.paging, "scope": self.query("scope") or None}

    def page_of(self, whole: list[T], size: int = PAGE_SIZE) -> Items[T]:
        """Paging for what an operation answers in one piece."""
        first = int(Paged.parse(self.paging).cursor or 0)
        last = first + size
        return Items(items=whole[first:last], next_cursor=str(last) if last < len(whole) else None)

    @cached_property
    def overview(self) -> Overview | None:
        return self.ask_if_allowed(routes.OVERVIEW)

    @cached_property
    def scopes(self) -> list[str]:
        return self.ask(routes.VERIFY).tenant.scopes


Page = Callable[[Visit], Response]
