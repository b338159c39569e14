"""The commands that write: append, remember and consolidate."""

import json
import sys
from typing import Annotated, Any, cast

import typer

from runlore.cli.options import Json, Scope
from runlore.cli.output import counted, note, partly, say, say_json
from runlore.cli.place import Place, placed
from runlore.model import limits
from runlore.model.errors import InvalidInput

Text = Annotated[str, typer.Argument(metavar="TEXT", help="The text, or - for standard input.")]
Agent = Annotated[str | None, typer.Option(metavar="ID", help="Which agent is writing.")]

_HELD = "Quarantined until a curator releases it with `runlore review`."


@placed
def append(
    place: Place,
    text: Text,
    type: Annotated[
        str | None,
        typer.Option("--type", "-t", help="Such as decision, fact or action; else note."),
    ] = None,
    run: Annotated[
        str | None, typer.Option(metavar="ID", help="The run that this is an event of.")
    ] = None,
    layer: Annotated[
        str | None, typer.Option(help="Workspace, the default, or Session, which needs --run.")
    ] = None,
    agent: Agent = None,
    occurred_at: Annotated[
        str | None, typer.Option(metavar="TIME", help="When it happened, in ISO 8601; else now.")
    ] = None,
    metadata: Annotated[str | None, typer.Option(metavar="JSON", help="A JSON object.")] = None,
    as_json: Json = False,
) -> None:
    """Write one entry, and print its id."""
    content, details = _read(text), _parsed(metadata)
    with place.open() as memory:
        stored = memory.append(
            content,
            type=type,
            run_id=run,
            layer=cast(Any, layer),
            agent_id=agent,
            occurred_at=occurred_at,
            metadata=details,
        )
    say_json(stored) if as_json else say(stored.id)
    for conflict in stored.conflicts:
        note(f"It conflicts with {conflict.memory_id}: {conflict.reason}")
    for warning in stored.warnings:
        note(warning)
    if stored.reason:
        partly(f"{_HELD} {stored.reason}")


@placed
def remember(
    place: Place,
    text: Text,
    role: Annotated[str, typer.Option(help="Who said it: user, assistant or a name.")] = "user",
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="The conversation that it is part of.")
    ] = None,
    timestamp: Annotated[
        str | None,
        typer.Option(metavar="TIME", help='ISO 8601, or words such as "yesterday 3pm"; else now.'),
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="For a time with no offset; else UTC.")
    ] = None,
    agent: Agent = None,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Store one turn of a conversation, and print its id."""
    message = {"role": role, "content": _read(text)}
    with place.open() as memory:
        stored = memory.remember(
            message,
            session_id=session,
            agent_id=agent,
            timestamp=timestamp,
            timezone=timezone,
            workspace=place.workspace,
            scope=scope,
        )
    if as_json:
        say_json(stored)
    elif stored.turn_ids:
        say(stored.turn_ids[0])
    if stored.not_stored_forgotten:
        partly("Not stored: this turn was forgotten or superseded before, and stays so.")
    if stored.quarantined:
        partly(" ".join([_HELD, *stored.quarantine_reasons.values()]))
    if timestamp and stored.turn_times[0].source == "arrival":
        partly("--timestamp could not be read, so the turn is dated now. ISO 8601 always works.")


@placed
def consolidate(
    place: Place,
    run: Annotated[str, typer.Argument(metavar="RUN", help="The run's id.")],
    goal: Annotated[str | None, typer.Option(help="What the run was meant to achieve.")] = None,
    instructions: Annotated[
        str | None, typer.Option(help='Steers extraction, such as "only database decisions".')
    ] = None,
    as_json: Json = False,
) -> None:
    """Close a run into an episode, facts and a procedure."""
    with place.open(create=False) as memory:
        done = memory.consolidate(run, goal=goal, extraction_instructions=instructions)
    if as_json:
        say_json(done)
    else:
        say(
            f"{done.episode_id}: {done.outcome}, scored {done.success_score:.2f}."
            f" {counted(done.event_count, 'event')} gave {counted(len(done.fact_ids), 'fact')}"
            f" and {counted(len(done.procedure_ids), 'procedure')}."
        )
    cuts = [f"The workspace's setting {limit} cut something." for limit in done.limits_hit]
    if shortfalls := [*done.warnings, *cuts]:
        partly("\n".join(shortfalls))


def _read(text: str) -> str:
    if text != "-":
        return text
    # A character takes four bytes at most, so more than this is past the limit whatever it is.
    piped = sys.stdin.buffer.read(4 * limits.TEXT_CHARACTERS + 8)
    return piped.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").strip()


def _parsed(metadata: str | None) -> Any:
    try:
        return None if metadata is None else json.loads(metadata)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"--metadata is not JSON: {error}.") from None
