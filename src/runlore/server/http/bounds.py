"""How much of a request is held in memory before any route, or any check of a key, sees it."""

from collections.abc import Iterator
from contextlib import AsyncExitStack

import anyio
import numpy as np
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from runlore.model import limits
from runlore.model.errors import RunloreError, TooLarge, Unavailable
from runlore.server.http.errors import error_answer

# Larger bodies take turns. Those that wait are not read on, so they stay with their senders.
_LARGE_BYTES = 2**20
_LARGE_AT_ONCE = 4
_SILENT_SECONDS = 30


class BoundedHead(HttpToolsProtocol):
    """The parser by itself collects a URL, headers or trailers of any length."""

    _besides_body = 0

    def data_received(self, data: bytes) -> None:
        self._besides_body += len(data)
        super().data_received(data)
        if self._besides_body > limits.HEAD_BYTES:
            self.send_400_response("The URL and headers are past the limit of 1 MiB.")

    def on_body(self, body: bytes) -> None:
        self._besides_body = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._besides_body = 0
        super().on_message_complete()


class BoundedBody:
    """Reads a body before any route does, so that the limits hold for chunked ones too."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._large = anyio.Semaphore(_LARGE_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        async with AsyncExitStack() as held:
            try:
                _require_size(int(Headers(scope=scope).get("content-length") or 0))
                body = await self._read(receive, held)
            except ClientDisconnect:
                return None
            except RunloreError as error:
                return await error_answer(error, scope["state"]["request_id"])(scope, receive, send)
            unread: Iterator[Message] = iter([{"type": "http.request", "body": body}])

            async def replay() -> Message:
                return next(unread, None) or await receive()

            return await self._app(scope, replay, send)

    async def _read(self, receive: Receive, held: AsyncExitStack) -> bytes:
        body, large, more = bytearray(), False, True
        while more:
            part, more = await _next_part(receive)
            body += part
            _require_size(len(body))
            if len(body) > _LARGE_BYTES and not large:
                await held.enter_async_context(self._large)
                large = True
        if large and await anyio.to_thread.run_sync(_count_values, body) > limits.BODY_VALUES:
            raise TooLarge(
                f"body: it is past the limit of {limits.BODY_VALUES:,} JSON values."
                " Send it in parts."
            )
        return bytes(body)


async def _next_part(receive: Receive) -> tuple[bytes, bool]:
    try:
        with anyio.fail_after(_SILENT_SECONDS):
            message = await receive()
    except TimeoutError:
        raise Unavailable(
            f"body: none of it came for {_SILENT_SECONDS} s. Send the request again.",
            code="body_stalled",
        ) from None
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    return message.get("body", b""), message.get("more_body", False)


def _require_size(size: int) -> None:
    if size > limits.BODY_BYTES:
        raise TooLarge(
            f"body: it is past the limit of {limits.BODY_BYTES // 2**20} MiB. Send it in parts."
        )


def _count_values(json: bytearray) -> int:
    """Without parsing, at which 16 MiB of `{}` would take 400 MB and stop every other thread."""
    unescaped = np.frombuffer(json.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    outside_strings = unescaped[~np.logical_xor.accumulate(unescaped == ord('"'))]
    return sum(int(np.count_nonzero(outside_strings == mark)) for mark in b",[{")
