"""The command that says what is wrong with a setup."""

import typer

from runlore.cli.options import Json
from runlore.cli.output import ExitCode, say_json, say_table
from runlore.cli.place import Place, placed


@placed
def doctor(place: Place, as_json: Json = False) -> None:
    """Check the setup, and say how to mend it.

    It checks the configured server and key, or else the store and the models. A configured LLM
    gets one short request.
    """
    from runlore.cli.checks import examine

    report = examine(place)
    if as_json:
        say_json(report)
    else:
        rows = ((check.name, check.status, check.detail) for check in report.checks)
        say_table(("Check", "Status", "Detail"), rows)
    if not report.ok:
        raise typer.Exit(ExitCode.FAILED)
