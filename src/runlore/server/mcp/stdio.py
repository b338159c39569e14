"""MCP on standard I/O, for a host that starts `runlore mcp`."""

import os
import signal
from functools import cache
from typing import TYPE_CHECKING

import anyio
from mcp.server.stdio import stdio_server

from runlore.model.scopes import DEFAULT_WORKSPACE
from runlore.server.mcp.tools import Backend, tool_server

if TYPE_CHECKING:
    from runlore import Client, Memory


def serve_stdio(memory: "Memory | Client") -> None:
    """Serve until the host closes standard input, or signals."""

    @cache
    def workspace() -> str:
        if memory.workspace != DEFAULT_WORKSPACE:
            return memory.workspace
        own = memory.whoami().tenant.workspaces or []
        return own[0] if len(own) == 1 else DEFAULT_WORKSPACE

    def stop(*_: object) -> None:
        # A thread is blocked reading standard input, and an ordinary exit would wait for it.
        memory.close()
        os._exit(0)

    async def serve() -> None:
        server = tool_server(lambda _: Backend(memory.call, workspace))
        # The SDK points file descriptor 1 at standard error, so no library can write on the wire.
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    anyio.run(serve)
    # Hosts follow the closing of the input with SIGTERM, which must not cut the scrub short.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
