"""The options that commands share."""

from pathlib import Path
from typing import Annotated

import typer


def _home_expanded(path: Path | None) -> Path | None:
    # MCP hosts start a command without a shell, so nothing else would read the tilde.
    return path and path.expanduser()


Data = Annotated[
    Path | None,
    typer.Option(
        "--data",
        metavar="DIR",
        callback=_home_expanded,
        help="The folder of the embedded store; else RUNLORE_DATA, else ./runlore-data.",
    ),
]
DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        "--database-url",
        metavar="URL",
        help="A PostgreSQL URL, which wins over --data; else RUNLORE_DATABASE_URL.",
    ),
]
Helix = Annotated[
    str | None,
    typer.Option(
        "--helix", metavar="DIR_OR_URL", help="Also write to HelixDB; else RUNLORE_HELIX."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")]
Scope = Annotated[
    str | None,
    typer.Option(metavar="KIND:VALUE", help="A scope such as team:eng, in place of the workspace."),
]
