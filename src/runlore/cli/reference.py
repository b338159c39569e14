"""The manual of the commands: `python -m runlore.cli.reference > docs/commands.md`."""

import inspect
from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from runlore.cli.app import app
from runlore.cli.output import ExitCode
from runlore.client import environment

_OPENING = f"""\
# Commands

<!-- Generated: python -m runlore.cli.reference > docs/commands.md -->

A command that takes `--workspace` talks to a server when `{environment.BASE_URL}` is set, with
the key in `{environment.API_KEY}`. With `--data` or `--database-url`, or with no server
configured, it opens the store itself, and needs no key. That works beside a running server.

Answers go to standard output; notes, progress and errors go to standard error. `--json` prints the
HTTP API's answer.

| Exit code | Meaning |
|---|---|
| 0 | Done. An empty list or recall is no failure. |
| {ExitCode.FAILED} | Failed: not found, not allowed, or the server or store cannot be reached. |
| {ExitCode.BAD_INPUT} | Wrong usage or bad input. |
| {ExitCode.PARTLY} | Done in part: something was quarantined, left out or not erased. |
"""


def reference() -> str:
    sections = (_section(path, command) for path, command in _commands("runlore", get_command(app)))
    return "\n".join((_OPENING, *sections))


def _commands(path: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield path, command
        return
    for name, inner in command.commands.items():
        if not inner.hidden:
            yield from _commands(f"{path} {name}", inner)


def _section(path: str, command: Any) -> str:
    shown = [parameter for parameter in command.params if not parameter.hidden]
    arguments = [
        _name(each) if each.required else f"[{_name(each)}]"
        for each in shown
        if each.param_type_name == "argument"
    ]
    lines = [f"## `{' '.join((path, *arguments))}`", "", inspect.cleandoc(command.help)]
    if shown:
        lines += ["", "| Argument or option | Meaning |", "|---|---|"]
        lines += [f"| `{_name(each)}` | {_meaning(each)} |" for each in shown]
    return "\n".join(lines) + "\n"


def _name(parameter: Any) -> str:
    value: str = parameter.metavar or parameter.opts[0].lstrip("-").upper().replace("-", "_")
    if parameter.param_type_name == "argument":
        return value
    names = ", ".join((*parameter.opts, *parameter.secondary_opts))
    return names if parameter.is_flag else f"{names} {value}"


def _meaning(parameter: Any) -> str:
    parts = [parameter.help or ""]
    if choices := parameter.type_descriptor.choices:
        parts.append(f"One of {', '.join(f'`{choice}`' for choice in choices)}.")
    if parameter.required and parameter.param_type_name == "option":
        parts.append("Required.")
    elif parameter.default:
        parts.append(f"The default is `{parameter.default}`.")
    return " ".join(parts).replace("|", "\\|")


if __name__ == "__main__":
    print(reference(), end="")
