"""The commands that read: recall, profile and list."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import typer

from runlore.cli.options import Json, Scope
from runlore.cli.output import note, say, say_json, say_sections
from runlore.cli.place import Place, placed
from runlore.model.errors import InvalidInput

Listed = Literal[
    "memories", "episodes", "procedures", "conventions", "quarantine", "candidates", "conflicts"
]
Agent = Annotated[str | None, typer.Option(metavar="ID", help="Only what this agent wrote.")]
Since = Annotated[
    str | None, typer.Option(metavar="TIME", help="Only what was said then or later.")
]
Until = Annotated[
    str | None, typer.Option(metavar="TIME", help="Only what was said then or earlier.")
]

_JSON_SCALAR = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?")


@placed
def recall(
    place: Place,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="A question, or a task.")],
    run: Annotated[
        str | None, typer.Option(metavar="ID", help="Also search this run's Session entries.")
    ] = None,
    types: Annotated[
        list[str] | None, typer.Option("--type", "-t", help="Only this type. It can be repeated.")
    ] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", help="The most in each list.")] = 10,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="What held at this time, in ISO 8601.")
    ] = None,
    metadata: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE",
            help="Only what has this metadata. A key that is repeated may have any of its values.",
        ),
    ] = None,
    agent: Agent = None,
    since: Since = None,
    until: Until = None,
    scope: Scope = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Also show why each hit ranks where it does.")
    ] = False,
    context: Annotated[
        bool, typer.Option("--context", help="Print the text that is ready for a prompt.")
    ] = False,
    max_tokens: Annotated[int | None, typer.Option(help="The budget of that text.")] = None,
    as_json: Json = False,
) -> None:
    """Find what memory holds about a query."""
    from runlore.cli import tables
    from runlore.client.methods.base import Filter
    from runlore.wire.conversations import Found
    from runlore.wire.recall import Recalled

    if scope and (run or types or place.workspace):
        raise InvalidInput("--scope does not go with --workspace, --run or --type.")
    wanted = Filter(metadata=_allowed_values(metadata), agent_id=agent, since=since, until=until)
    options: dict[str, Any] = {"as_of": as_of, "max_tokens": max_tokens, "explain": explain}
    if any(value is not None for value in wanted.values()):
        options["filter"] = wanted
    answer: Found | Recalled
    sections: list[tuple[str, Sequence[Any], Callable[[Any], None]]]
    with place.open(create=False) as memory:
        if scope:
            answer = memory.search(query, scope=scope, top_k=limit, **options)
            problem = answer.active_tier_error
            sections = [
                ("Facts", answer.hits.observations, tables.hits),
                ("Turns", answer.hits.turns, tables.hits),
            ]
        else:
            answer = memory.recall(query, run_id=run, types=types, limit=limit, **options)
            problem = answer.degraded
            sections = [
                ("Tenant conventions", answer.tenant_entries, tables.memories),
                ("This run", answer.session_entries, tables.memories),
                ("Workspace", answer.workspace_entries, tables.memories),
                ("Procedures", answer.procedures, tables.procedures),
                ("Episodes", answer.episodes, tables.episodes),
            ]
    if as_json:
        say_json(answer)
    elif context:
        say(answer.context)
    else:
        if answer.legend:
            hits = [hit for _, items, _ in sections for hit in items]
            sections.append(("Points", hits, tables.points))
            sections.append(("Signals", list(answer.legend.items()), tables.legend))
        say_sections(sections, empty="Nothing was found.")
    if problem:
        note(problem)


def _allowed_values(pairs: Sequence[str] | None) -> dict[str, Any] | None:
    """A shell has only text, so `n=3` matches both the text and the number."""
    allowed: dict[str, list[Any]] = {}
    for pair in pairs or ():
        key, equals, text = pair.partition("=")
        if not (key and equals):
            raise InvalidInput(f"--metadata: write {pair!r} as KEY=VALUE.")
        allowed.setdefault(key, []).append(text)
        if _JSON_SCALAR.fullmatch(text):
            allowed[key].append(json.loads(text))
    return allowed or None


@placed
def profile(
    place: Place,
    scope: Scope = None,
    max_tokens: Annotated[int | None, typer.Option(help="The budget of the text.")] = None,
    as_json: Json = False,
) -> None:
    """Print the lasting facts of a workspace or a user, ready for a prompt."""
    if scope and place.workspace:
        raise InvalidInput("--scope does not go with --workspace.")
    with place.open(create=False) as memory:
        answer = memory.profile(scope=scope, max_tokens=max_tokens)
    if as_json:
        say_json(answer)
    elif answer.context:
        say(answer.context)
    else:
        note("No lasting fact is remembered that fits the budget.")


@placed
def list_(
    place: Place,
    what: Annotated[Listed, typer.Argument(help="What to list.")] = "memories",
    status: Annotated[
        str | None,
        typer.Option(help="For memories and conventions, such as superseded; for episodes, open."),
    ] = None,
    type: Annotated[
        str | None, typer.Option("--type", "-t", help="For memories: only this type.")
    ] = None,
    query: Annotated[
        str | None,
        typer.Option(help="For memories: words that they hold. For episodes: search them."),
    ] = None,
    owner: Annotated[
        str | None, typer.Option(metavar="USER", help="Only what this user wrote.")
    ] = None,
    agent: Agent = None,
    since: Since = None,
    until: Until = None,
    scope: Scope = None,
    limit: Annotated[int, typer.Option("--limit", "-n", help="The most to show.")] = 50,
    cursor: Annotated[str | None, typer.Option(help="Go on from an earlier page.")] = None,
    as_json: Json = False,
) -> None:
    """List memories, episodes, procedures, or what waits for review.

    Quarantine, candidates and conflicts cover every scope unless one is named. Only memories
    can be narrowed by owner, agent and time.
    """
    from runlore.cli import tables

    of_memories = {"owner": owner, "agent": agent, "since": since, "until": until}
    listings: dict[Listed, tuple[Callable[[Any], None], set[str]]] = {
        "memories": (tables.memories, {"scope", "status", "type", "query", *of_memories}),
        "episodes": (tables.episodes, {"scope", "status", "query"}),
        "procedures": (tables.procedures, {"scope"}),
        "conventions": (tables.memories, {"status"}),
        "quarantine": (tables.waiting, {"scope"}),
        "candidates": (tables.waiting, {"scope"}),
        "conflicts": (tables.conflicts, {"scope"}),
    }
    table, allowed = listings[what]
    given = {"status": status, "type": type, "query": query, "scope": scope} | of_memories
    filters = {name: value for name, value in given.items() if value is not None}
    if misplaced := filters.keys() - allowed:
        raise InvalidInput(f"--{min(misplaced)} does not apply to {what}.")
    if agent is not None:
        filters["agent_id"] = filters.pop("agent")
    if place.workspace and "scope" in allowed:
        filters["workspace"] = place.workspace
    with place.open(create=False) as memory:
        page = getattr(memory, f"list_{what}")(limit=limit, cursor=cursor, **filters)
    if as_json:
        say_json(page)
        return
    table(page.items) if page.items else note("There is nothing to list.")
    if page.next_cursor:
        note(f"There are more: add --cursor {page.next_cursor}")
