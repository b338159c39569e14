"""Errors as answers."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from runlore.model.errors import RunloreError, Unauthenticated
from runlore.wire.base import Error, storable


def error_answer(error: RunloreError, request_id: str, status: int | None = None) -> Response:
    body = Error(
        code=error.code,
        message=storable(error.message),
        details=error.details,
        request_id=request_id,
        retryable=error.retryable,
    )
    headers = {}
    if isinstance(error, Unauthenticated):
        headers["WWW-Authenticate"] = "Bearer"
    if error.retryable:
        headers["Retry-After"] = str(error.details.get("retry_after_seconds", 1))
    return Response(body.model_dump_json(), status or error.status, headers, "application/json")


async def refused(request: Request, error: Exception) -> Response:
    """For the product's own errors, and for a path or a method that no route has."""
    if isinstance(error, RunloreError):
        return error_answer(error, request.state.request_id)
    assert isinstance(error, HTTPException)
    unrouted = RunloreError(
        f"{error.detail}: {request.method} {request.scope['path'][:300]}. /docs lists the routes.",
        code=error.detail.lower().replace(" ", "_"),
    )
    answer = error_answer(unrouted, request.state.request_id, error.status_code)
    answer.headers.update(error.headers or {})
    return answer
