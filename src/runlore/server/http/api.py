"""Serving each route: read the request, admit the caller, perform, and answer."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import anyio
from starlette import routing
from starlette.requests import Request
from starlette.responses import Response

from runlore.memory.operations import perform
from runlore.memory.service import Service
from runlore.model import limits
from runlore.model.errors import InvalidInput
from runlore.server.http import gate
from runlore.wire import routes
from runlore.wire.episodes import Consolidation
from runlore.wire.routes import Route

# Writes queue for their tenant's lock, and must not use up the threads that reads need.
_READING_THREADS = 16
_WRITING_THREADS = 16
_POSTS_THAT_READ = (routes.RECALL, routes.SEARCH, routes.EXCHANGE, routes.REFRESH)


class Api:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._reading = anyio.CapacityLimiter(_READING_THREADS)
        self._writing = anyio.CapacityLimiter(_WRITING_THREADS)

    def routes(self) -> list[routing.Route]:
        by_path: defaultdict[str, dict[str, Route[Any, Any]]] = defaultdict(dict)
        for route in routes.ROUTES:
            by_path[route.path][route.method] = route
        return [self._served(path, by_method) for path, by_method in by_path.items()]

    def _served(self, path: str, by_method: Mapping[str, Route[Any, Any]]) -> routing.Route:
        async def endpoint(request: Request) -> Response:
            route = by_method["GET" if request.method == "HEAD" else request.method]
            reads = route.method == "GET" or route in _POSTS_THAT_READ
            limiter = self._reading if reads else self._writing
            body = await request.body()
            return await anyio.to_thread.run_sync(
                self._answer, route, request, body, limiter=limiter
            )

        # A workspace's id is the caller's own choice, and may hold a slash.
        pattern = path.replace("/workspaces/{id}", "/workspaces/{id:path}")
        return routing.Route(pattern, endpoint, methods=list(by_method))

    def _answer(self, route: Route[Any, Any], request: Request, body: bytes) -> Response:
        if route in routes.CREDENTIAL_IN_BODY:
            asked = route.request.parse(_fields(route, request, body))
            caller = gate.admit_by_body(self._service, asked)
        else:
            caller = gate.admit(self._service, gate.bearer(request.headers.get("authorization")))
            asked = route.request.parse(_fields(route, request, body))
        answer = perform(self._service, caller, route, asked)
        queued = isinstance(answer, Consolidation) and answer.status == "queued"
        return Response(answer.model_dump_json(), 202 if queued else 200, None, "application/json")


def _fields(route: Route[Any, Any], request: Request, body: bytes) -> dict[str, Any]:
    known = route.request.model_fields
    if route.has_body:
        fields = _json_object(body)
    else:
        names = {*known, *(field.alias for field in known.values())}
        fields = {k: v for k, v in request.query_params.items() if k in names and v}
    if "idempotency_key" in known and (key := request.headers.get("idempotency-key")):
        fields[known["idempotency_key"].alias or "idempotency_key"] = key
    return fields | request.path_params


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body or b"{}")
    except RecursionError:
        raise InvalidInput(
            f"body: it is nested too deeply. Keep metadata within {limits.METADATA_LEVELS} levels."
        ) from None
    except ValueError as error:
        raise InvalidInput(
            f"body: it is not valid JSON ({error}). Send a JSON object in UTF-8.",
            code="malformed_json",
        ) from None
    if not isinstance(fields, dict):
        raise InvalidInput("body: send a JSON object.")
    return fields
