"""The command that an MCP host starts."""

import json
import os
import sys
from typing import Annotated

import typer

from runlore.cli.output import say
from runlore.cli.place import Place, placed
from runlore.client import environment


@placed
def mcp(
    place: Place,
    config: Annotated[
        bool,
        typer.Option("--config", help="Print a host's configuration for these options, and exit."),
    ] = False,
) -> None:
    """Serve MCP on standard input and output.

    It relays to the configured server, or else opens the store itself. Several editors can have
    one store open at once.
    """
    if config:
        say(json.dumps({"mcpServers": {"runlore": _launch(place)}}, indent=2))
        return
    from runlore.server.mcp.stdio import serve_stdio

    with place.open() as memory:
        serve_stdio(memory)


def _launch(place: Place) -> dict[str, object]:
    """Whole paths, since a host has neither this shell's PATH nor its working directory."""
    from runlore.settings import read_settings, reveal

    settings = read_settings(data=place.data, database_url=place.database_url)
    workspace = place.workspace or os.getenv(environment.WORKSPACE)
    options = {"--workspace": workspace, "--tenant": place.tenant, "--user": place.user}
    if place.server:
        variables = {environment.BASE_URL: place.server, environment.API_KEY: "<your key>"}
    elif url := reveal(settings.database_url):
        variables = {"RUNLORE_DATABASE_URL": url}
    else:
        variables = {}
        options["--data"] = str(settings.data.resolve())
    given = [part for option, value in options.items() if value for part in (option, value)]
    return {"command": sys.executable, "args": ["-m", "runlore", "mcp", *given], "env": variables}
