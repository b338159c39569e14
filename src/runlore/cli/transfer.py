"""The commands that move memory in and out."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from runlore.cli.options import Json, Scope
from runlore.cli.output import ExitCode, counted, note, progress_bar, say, say_json
from runlore.cli.place import Place, placed
from runlore.model.errors import InvalidInput, RunloreError

if TYPE_CHECKING:
    from runlore.transfer.report import Report

Format = Literal["chatgpt", "claude", "mcp-memory", "mem0", "messages", "jsonl", "csv", "markdown"]


@placed
def import_(
    place: Place,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file, or an export's zip.")],
    scope: Scope = None,
    format: Annotated[
        Format | None, typer.Option(help="What the file is, if it is not recognised.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="For times with no offset; else UTC.")
    ] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None,
        typer.Option(help="How to read a date such as 01/02/2024."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what the file holds, and store nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Import conversations, notes or a Runlore archive.

    It reads ChatGPT's and Claude's exports, OpenAI and Anthropic messages, Mem0's listing, the MCP
    reference server's memory file, Markdown, and turns as JSON Lines or CSV. It is safe to repeat.
    """
    from runlore.language.timestamps import read_zone
    from runlore.transfer.importing import FileImport
    from runlore.transfer.readers import detect_format
    from runlore.transfer.report import Report
    from runlore.transfer.times import Calendar

    place, scope = _located(place, scope)
    report = Report(format=format or detect_format(file), scope=scope, dry_run=dry_run)
    with progress_bar("Reading"):
        checked = FileImport(file, format, Calendar(read_zone(timezone), dates), report)
    if not dry_run:
        try:
            with place.open() as memory, progress_bar("Importing") as progress:
                checked.send(memory, progress)
        except (RunloreError, KeyboardInterrupt):
            if report.stored:
                note(f"Stopped with {report.stored:,} stored. The same command carries on.")
            raise
    say_json(report) if as_json else _say_report(report)
    if not report.whole:
        raise typer.Exit(ExitCode.PARTLY)


def _located(place: Place, scope: str | None) -> tuple[Place, str]:
    """Without a server, a personal scope is opened as its user, and an org: one in its tenant."""
    from runlore.client.methods.base import Defaults
    from runlore.model.scopes import workspace_scope
    from runlore.wire.base import Located

    if scope is not None and place.workspace is not None:
        raise InvalidInput("Give --workspace or --scope, not both.")
    scope = workspace_scope(Defaults(place.workspace).workspace) if scope is None else scope
    scope = str(Located.parse({"scope": scope}).scope)
    kind, _, value = scope.partition(":")
    if not place.server and kind == "user":
        place = replace(place, user=place.user or value)
    if not place.server and kind == "org":
        place = replace(place, tenant=place.tenant or value)
    return place, scope


def _say_report(report: "Report") -> None:
    held = ", ".join(counted(number, kind) for kind, number in report.read.items())
    say(f"Read as {report.format}: {held or 'no records'}.")
    if report.dry_run:
        say(f"A dry run: nothing was stored in {report.scope}.")
    else:
        say(f"Stored in {report.scope}: {report.stored:,} new, {report.present:,} already there.")
    if report.facts:
        say(f"The conversations gave {counted(report.facts, 'fact')}.")
    if report.forgotten:
        say(f"Not stored, because they were forgotten here: {report.forgotten:,}.")
    if report.quarantined:
        held = "Would be quarantined" if report.dry_run else "Quarantined"
        say(f"{held} until a curator releases them with `runlore review`: {report.quarantined:,}.")
    for label, remarks in (("Skipped", report.skipped), ("Dated now", report.undated)):
        for each in remarks:
            say(f"{label}, {each.count:,}: {each.why}.")
            more = [f"and {rest:,} more"] if (rest := each.count - len(each.where)) else []
            say("\n".join(f"  {where}" for where in (*each.where, *more)))
    for warning in report.warnings:
        note(warning)
