"""The commands that read: recall and list."""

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
    scope: Scope = None,
    context: Annotated[
        bool, typer.Option("--context", help="Print the text that is ready for a prompt.")
    ] = False,
    max_tokens: Annotated[int | None, typer.Option(help="The budget of that text.")] = None,
    as_json: Json = False,
) -> None:
    """Find what memory holds about a query."""
    from runlore.cli import tables
    from runlore.wire.conversations import Found
    from runlore.wire.recall import Recalled

    if scope and (run or types or place.workspace):
        raise InvalidInput("--scope does not go with --workspace, --run or --type.")
    answer: Found | Recalled
    sections: list[tuple[str, Sequence[Any], Callable[[Any], None]]]
    with place.open(create=False) as memory:
        if scope:
            answer = memory.search(
                query, scope=scope, top_k=limit, as_of=as_of, max_tokens=max_tokens
            )
            problem = answer.active_tier_error
            sections = [
                ("Facts", answer.hits.observations, tables.hits),
                ("Turns", answer.hits.turns, tables.hits),
            ]
        else:
            answer = memory.recall(
                query, run_id=run, types=types, limit=limit, as_of=as_of, max_tokens=max_tokens
            )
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
        say_sections(sections, empty="Nothing was found.")
    if problem:
        note(problem)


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
    query: Annotated[str | None, typer.Option(help="For episodes: search them.")] = None,
    scope: Scope = None,
    limit: Annotated[int, typer.Option("--limit", "-n", help="The most to show.")] = 50,
    cursor: Annotated[str | None, typer.Option(help="Go on from an earlier page.")] = None,
    as_json: Json = False,
) -> None:
    """List memories, episodes, procedures, or what waits for review.

    Quarantine, candidates and conflicts cover every scope unless one is named.
    """
    from runlore.cli import tables

    listings: dict[Listed, tuple[Callable[[Any], None], set[str]]] = {
        "memories": (tables.memories, {"scope", "status", "type"}),
        "episodes": (tables.episodes, {"scope", "status", "query"}),
        "procedures": (tables.procedures, {"scope"}),
        "conventions": (tables.memories, {"status"}),
        "quarantine": (tables.waiting, {"scope"}),
        "candidates": (tables.waiting, {"scope"}),
        "conflicts": (tables.conflicts, {"scope"}),
    }
    table, allowed = listings[what]
    given = {"status": status, "type": type, "query": query, "scope": scope}
    filters = {name: value for name, value in given.items() if value is not None}
    if misplaced := filters.keys() - allowed:
        raise InvalidInput(f"--{min(misplaced)} does not apply to {what}.")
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
