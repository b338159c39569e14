"""What surrounds every request: an id, the limit on its body, a log line and its metrics."""

import logging
import time
import uuid
from collections.abc import Iterator

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from runlore.model import limits
from runlore.model.errors import RunloreError, TooLarge
from runlore.server.http.errors import error_answer
from runlore.server.logs import request_id
from runlore.server.metrics import Metrics

log = logging.getLogger("runlore.requests")


class Observed:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        id = scope.setdefault("state", {})["request_id"] = uuid.uuid4().hex
        request_id.set(id)
        started, status = time.perf_counter(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = [(b"x-request-id", id.encode()), (b"x-content-type-options", b"nosniff")]
                message["headers"] = [*message.get("headers", ()), *added]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception:
            log.exception("request crashed")
            if not status:
                error = RunloreError("The server failed. Its log has this request_id.")
                await error_answer(error, id)(scope, receive, send_with_id)
        # The route's pattern, never the path or the query, which are the caller's own words.
        route = getattr(scope.get("route"), "path_format", None) or "other"
        seconds = time.perf_counter() - started
        self._metrics.observe(scope["method"], route, status, seconds)
        ms = round(seconds * 1000, 1)
        log.info(
            "request", extra={"method": scope["method"], "route": route, "status": status, "ms": ms}
        )


class Bounded:
    """Reads a body before any route does, so that the limit holds for chunked ones too."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        declared = int(Headers(scope=scope).get("content-length") or 0)
        body, more = bytearray(), True
        while more and max(declared, len(body)) <= limits.BODY_BYTES:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
        if max(declared, len(body)) > limits.BODY_BYTES:
            error = TooLarge(
                f"body: it is past the limit of {limits.BODY_BYTES // 2**20} MiB. Send it in parts."
            )
            return await error_answer(error, scope["state"]["request_id"])(scope, receive, send)
        unread: Iterator[Message] = iter([{"type": "http.request", "body": bytes(body)}])
        del body

        async def replay() -> Message:
            return next(unread, None) or await receive()

        return await self._app(scope, replay, send)
