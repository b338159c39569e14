"""The commands for HelixDB."""

from contextlib import closing
from typing import Annotated

import typer

from runlore.cli.options import Data, DatabaseUrl
from runlore.cli.output import counted, progress_bar, say
from runlore.cli.place import Place

app = typer.Typer(help="Look after the copy of the store in HelixDB.", no_args_is_help=True)


@app.command()
def rebuild(
    data: Data = None,
    database_url: DatabaseUrl = None,
    helix: Annotated[
        str | None,
        typer.Option(metavar="DIR_OR_URL", help="The HelixDB to rebuild; else RUNLORE_HELIX."),
    ] = None,
) -> None:
    """Empty HelixDB, and fill it from the store.

    An embedded engine's files are replaced, so nothing forgotten stays in them. Stop the server
    that has its folder first. If a rebuild is stopped, a worker finishes the filling.
    """
    from runlore.jobs import helix as carrying
    from runlore.memory.service import Service

    settings = Place(data=data, database_url=database_url).settings()
    settings = settings.model_copy(update={"helix": helix or settings.helix})
    with closing(Service.open(settings)) as service, progress_bar("Filling HelixDB") as progress:
        carried = carrying.rebuild(service, progress)
    say(f"HelixDB is rebuilt, from {counted(carried, 'record')}.")
