"""What a user's type checker sees. mypy checks this file, and fails on an unneeded ignore."""

from typing import assert_type

from runlore import AsyncClient, Client, Memory
from runlore.wire.memories import MemoryView
from runlore.wire.recall import Recalled


def blocking(memory: Memory, client: Client) -> None:
    assert_type(memory.for_user("guest").recall("query"), Recalled)
    with client.run() as run:
        assert_type(run.append("text", type="fact"), MemoryView)
    client.append("text", tpye="fact")  # type: ignore[call-arg]


async def awaiting(client: AsyncClient) -> None:
    assert_type(await client.recall("query"), Recalled)
    async with client.run() as run:
        assert_type(await run.append("text"), MemoryView)
    print(client.recall("query").context)  # type: ignore[attr-defined]
