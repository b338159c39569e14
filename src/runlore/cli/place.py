"""Where a command finds its memory: on a server, or in a store that it opens itself."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from runlore.cli.options import Data, DatabaseUrl
from runlore.client import environment
from runlore.model.errors import InvalidInput, NotFound
from runlore.model.scopes import DEFAULT_TENANT, DEFAULT_USER

if TYPE_CHECKING:
    from runlore import Client, Memory
    from runlore.settings import Settings


@dataclass(frozen=True)
class Place:
    workspace: Annotated[
        str | None,
        typer.Option(
            "--workspace", "-w", help=f"The workspace; else {environment.WORKSPACE}, else default."
        ),
    ] = None
    data: Data = None
    database_url: DatabaseUrl = None
    tenant: Annotated[
        str | None, typer.Option(help=f"Without a server, the tenant; else {DEFAULT_TENANT}.")
    ] = None
    user: Annotated[
        str | None, typer.Option(help=f"Without a server, who is acting; else {DEFAULT_USER}.")
    ] = None

    @property
    def server(self) -> str | None:
        """The configured server's URL, unless the command names a store."""
        return None if self.data or self.database_url else os.getenv(environment.BASE_URL) or None

    @property
    def identity(self) -> tuple[str, str]:
        """The tenant and the user, where no key says who they are."""
        return self.tenant or DEFAULT_TENANT, self.user or DEFAULT_USER

    def settings(self) -> "Settings":
        """The settings of a store that must be there already, so that a typo makes no new one."""
        from runlore.settings import read_settings
        from runlore.store.engines import DATABASE_FILE

        settings = read_settings(data=self.data, database_url=self.database_url)
        if not settings.database_url and not (settings.data / DATABASE_FILE).is_file():
            raise NotFound(
                f"There is no store in {settings.data}. Name one with --data, or a server with"
                f" {environment.BASE_URL}."
            )
        return settings

    def open(self, *, create: bool = True) -> "Memory | Client":
        import runlore

        if not self.server:
            if not create:
                self.settings()
            tenant, user = self.identity
            return runlore.Memory(
                self.data,
                database_url=self.database_url,
                workspace=self.workspace,
                tenant=tenant,
                user=user,
            )
        if self.tenant or self.user:
            raise InvalidInput(
                f"With {environment.BASE_URL} set, the key decides the tenant and the user."
                " Leave out --tenant and --user, or name a store with --data."
            )
        return runlore.Client(workspace=self.workspace)


def placed(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `Place`, gathered into its first parameter."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(Place).parameters

    @wraps(command)
    def gather(**given: Any) -> None:
        command(Place(**{name: given.pop(name) for name in shared}), **given)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
    gather.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gather.__annotations__ = {each.name: each.annotation for each in parameters}
    return gather
