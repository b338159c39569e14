"""The commands that move memory in and out."""

import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from runlore.cli.options import Json, Scope
from runlore.cli.output import ExitCode, counted, harmless, note, progress_bar, say, say_json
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
    from runlore.transfer.archive import ArchiveImport
    from runlore.transfer.importing import FileImport
    from runlore.transfer.readers import detect_format
    from runlore.transfer.report import Report
    from runlore.transfer.times import Calendar

    place, scope = _located(place, scope)
    report = Report(format=format or detect_format(file), scope=scope, dry_run=dry_run)
    calendar = Calendar(read_zone(timezone), dates)
    with progress_bar("Reading"):
        is_archive = report.format == "runlore"
        checked = (
            ArchiveImport(file, report)
            if is_archive
            else FileImport(file, format, calendar, report)
        )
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


@placed
def export(
    place: Place,
    scope: Scope = None,
    format: Annotated[
        Literal["jsonl", "markdown"],
        typer.Option(help="An archive that imports back whole, or a page for an AGENTS.md."),
    ] = "jsonl",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A file, in place of standard output."),
    ] = None,
) -> None:
    """Export a scope, as an archive or as Markdown."""
    from runlore.transfer.agents_md import agents_md
    from runlore.transfer.archive import ArchiveExport

    place, scope = _located(place, scope)
    with place.open(create=False) as memory:
        if format == "markdown":
            _write(agents_md(memory, scope), output, private=False)
            return
        archive = ArchiveExport(memory, scope)
        _write(archive, output, private=True)
    note(f"Exported {counted(archive.records, 'record')} of {scope}.")
    if archive.withheld:
        note(f"Left out {archive.withheld:,} quarantined or unapproved, which need a curator.")


def _write(lines: Iterable[str], output: Path | None, *, private: bool) -> None:
    """In UTF-8, whatever the terminal's encoding. A file is replaced only by a whole new one."""
    encoded = (f"{harmless(line)}\n".encode() for line in lines)
    if output is None or output == Path("-"):
        sys.stdout.buffer.writelines(encoded)
        sys.stdout.buffer.flush()
        return
    if output.exists() and not output.is_file():
        raise InvalidInput(f"--output: {output} is not a file. Name one, or leave the option out.")
    output = output.resolve()
    unfinished = output.with_name(f"{output.name}.{os.getpid()}.part")
    try:
        unfinished.touch(0o600 if private else 0o666, exist_ok=False)
        with unfinished.open("wb") as file:
            file.writelines(encoded)
        unfinished.replace(output)
    finally:
        unfinished.unlink(missing_ok=True)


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


def _counted(number: int, kind: str) -> str:
    return f"{number:,} entries" if kind == "entry" and number != 1 else counted(number, kind)


def _say_report(report: "Report") -> None:
    held = ", ".join(_counted(number, kind) for kind, number in report.read.items())
    say(f"Read as {report.format}: {held or 'no records'}.")
    if report.dry_run:
        say(f"A dry run: nothing was stored in {report.scope}.")
    else:
        say(f"Stored in {report.scope}: {report.stored:,} new, {report.present:,} already there.")
    if report.facts:
        say(f"The conversations gave {counted(report.facts, 'fact')}.")
    if report.forgotten:
        say(f"Not stored, because they were forgotten or replaced here: {report.forgotten:,}.")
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
