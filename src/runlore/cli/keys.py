"""Making a key straight in the store, which is how a tenant begins."""

from contextlib import closing
from typing import Annotated

import typer

from runlore.cli.options import Data, DatabaseUrl
from runlore.cli.output import say
from runlore.model.access import Capability

app = typer.Typer(help="Make API keys.", no_args_is_help=True)


@app.command()
def create(
    tenant: Annotated[str, typer.Option(help="The tenant, which is made if it is new.")],
    user: Annotated[str, typer.Option(help="The user whom the key belongs to.")],
    capabilities: Annotated[
        str, typer.Option(metavar="A,B", help=f"Any of {', '.join(Capability)}.")
    ],
    workspaces: Annotated[
        str | None, typer.Option(metavar="X,Y", help="Without it, the key has them all.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="A name to know the key by.")] = None,
    data: Data = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Make a key, and print it alone.

    It is shown this once. This works beside a running server.
    """
    from runlore.access.keys import issue_key
    from runlore.model.clock import system_clock
    from runlore.settings import read_settings, reveal
    from runlore.store.database import Store
    from runlore.wire.access import CreateKey
    from runlore.wire.base import Id

    class FirstKey(CreateKey):
        tenant: Id

    asked = FirstKey.parse(
        {
            "tenant": tenant,
            "user_id": user,
            "capabilities": _names(capabilities),
            "workspaces": None if workspaces is None else _names(workspaces),
            "label": label,
        }
    )
    settings = read_settings(data=data, database_url=database_url)
    with closing(Store.open(settings.data, reveal(settings.database_url), system_clock)) as store:
        store.ensure_tenant(asked.tenant)
        with store.write(asked.tenant) as tx:
            _, secret = issue_key(
                tx, None, asked.user_id, asked.capabilities, asked.workspaces, asked.label
            )
    say(secret)


def _names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",") if name.strip()]
