"""The commands that keep running: the server and the worker."""

from typing import Annotated

import typer

from runlore.cli.options import Data, DatabaseUrl, Helix


def serve(
    data: Data = None,
    database_url: DatabaseUrl = None,
    helix: Helix = None,
    host: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Where to listen; else RUNLORE_HOST, else 127.0.0.1."),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="The port; else RUNLORE_PORT, else 8750."),
    ] = None,
) -> None:
    """Serve the HTTP API, MCP and the console.

    The first start on a new store prints a key.
    """
    from runlore.server import serve as server
    from runlore.settings import read_settings

    server.serve(
        read_settings(data=data, database_url=database_url, helix=helix, host=host, port=port)
    )


def worker(data: Data = None, database_url: DatabaseUrl = None, helix: Helix = None) -> None:
    """Do background jobs, without serving.

    A server has a worker of its own. Start more where jobs pile up.
    """
    from runlore.server.serve import work
    from runlore.settings import read_settings

    work(read_settings(data=data, database_url=database_url, helix=helix))
