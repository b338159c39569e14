"""OpenAI- and Anthropic-style messages, read as the role and the text of turns."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from runlore.language.host_blocks import without_host_blocks
from runlore.model.errors import InvalidInput
from runlore.model.memory import MACHINE_ROLES

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "developer": "system",
    "function": "tool",
    **{role: role for role in ("user", "assistant", "system", "tool")},
}
_THOUGHTS = {"thinking", "redacted_thinking", "reasoning"}


def read_messages(messages: Iterable[object]) -> Iterator[tuple[str, str]]:
    """Yield (role, text) for each message that says something.

    A message is a mapping, an SDK object with `model_dump`, or a string that a user said. A tool
    call reads `name(arguments)`. A tool's result has the role "tool" wherever it stands, so that
    it is never taken for what a person stated. Images, audio, reasoning and a host's
    blocks are left out.
    """
    for number, message in enumerate(messages, 1):
        yield from read_message(message, number)


def read_message(message: object, number: int) -> Iterator[tuple[str, str]]:
    """The turns of one message. `number` is its place, which an error names."""
    fields = _plain(message)
    if isinstance(fields, str):
        fields = {"role": "user", "content": fields}
    if not isinstance(fields, Mapping) or not (fields.get("role") or fields.get("type")):
        raise InvalidInput(
            f"Message {number} has no role: give it as an object with role and content."
        )
    own = ((r, without_host_blocks(text) if r == "user" else text) for r, text in _pieces(fields))
    pieces = (piece for piece in own if piece[1].strip())
    for role, group in groupby(pieces, key=lambda piece: piece[0]):
        texts = [text for _, text in group]
        if role == "tool":
            yield from ((role, text) for text in texts)
        else:
            yield speaker_of(role, fields.get("name")), "\n".join(texts)


def speaker_of(role: str, name: object) -> str:
    """A message's `name` tells apart the people who share the role "user"."""
    named = name.strip() if isinstance(name, str) and read_role(role) == "user" else ""
    # A person called Ai must not be taken for a machine.
    return named if named and named.casefold() not in MACHINE_ROLES else role


def read_role(name: str) -> str:
    """The usual name of a standard role. A person's name stays as it is."""
    return _ROLES.get(name.strip().lower(), name.strip())


def _plain(value: object) -> Any:
    dump = getattr(value, "model_dump", None)
    return dump() if callable(dump) else value


def _pieces(message: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    # LangChain's messages name the role in `type`; the Responses API's tool items have none.
    name = str(message.get("role") or message["type"])
    if not message.get("role") and name not in _ROLES:
        yield from _blocks("assistant", message)
        return
    role = read_role(name)
    yield from _blocks(role, message.get("content") or message.get("text"))
    yield from _blocks(role, message.get("refusal"))
    calls = message.get("tool_calls") or [message.get("function_call")]
    for call in map(_plain, calls if isinstance(calls, list | tuple) else [calls]):
        if isinstance(call, Mapping):
            yield role, _call(call)


def _blocks(role: str, content: object) -> Iterator[tuple[str, str]]:
    for block in map(_plain, content if isinstance(content, list | tuple) else [content]):
        if isinstance(block, Mapping):
            yield _block(role, block)
        elif block is not None:
            yield role, _written(block)


def _block(role: str, block: Mapping[str, Any]) -> tuple[str, str]:
    kind = str(block.get("type") or "")
    if kind.endswith(("tool_result", "_call_output")):
        result = block.get("content", block.get("output"))
        return "tool", "\n".join(text for _, text in _blocks("tool", result) if text)
    if kind.endswith(("tool_use", "_call")):
        return role, _call(block)
    if kind in _THOUGHTS:
        return role, ""
    text = block.get("text") or block.get("refusal") or block.get("transcript")
    if isinstance(text, Mapping):
        text = text.get("value")
    if isinstance(text, str):
        return role, text
    # With no type it is no block but data, such as a tool's answer.
    return role, "" if kind else _written(dict(block))


def _call(call: Mapping[str, Any]) -> str:
    inner = call.get("function") or call.get("custom")
    fields = inner if isinstance(inner, Mapping) else call
    name = fields.get("name") or str(fields.get("type") or "tool").removesuffix("_call")
    arguments = next(filter(None, map(fields.get, ("arguments", "input", "args", "action"))), "")
    return f"{name}({_written(arguments)})"


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
