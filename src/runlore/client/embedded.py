"""Memory in this process."""

import atexit
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from runlore.access import tokens
from runlore.access.callers import act_as, caller_of, holder_of_key, local_caller
from runlore.client.calls import Blocking, closed
from runlore.client.run import Run, WithRuns
from runlore.jobs.worker import Worker
from runlore.memory.operations import perform
from runlore.memory.service import Service
from runlore.model.access import Caller
from runlore.model.scopes import DEFAULT_TENANT, DEFAULT_USER
from runlore.settings import read_settings
from runlore.wire import routes
from runlore.wire.access import Exchange, Refresh
from runlore.wire.base import Id, Snake
from runlore.wire.routes import In, Out, Route


class _Names(Snake):
    tenant: Id
    user: Id


class Memory(WithRuns[Run], Blocking):
    """Memory in a folder or in PostgreSQL, with no server and no key.

    Threads can share one, and several processes can have the same store open. `settings` are
    those of the server, such as `llm_model`; their `RUNLORE_*` variables are read too.
    """

    _block = Run

    def __init__(
        self,
        data: str | os.PathLike[str] | None = None,
        *,
        workspace: str | None = None,
        database_url: str | None = None,
        tenant: str = DEFAULT_TENANT,
        user: str = DEFAULT_USER,
        **settings: Any,
    ) -> None:
        super().__init__(workspace)
        self._names = _Names.parse({"tenant": tenant, "user": user})
        folder = None if data is None else Path(data).expanduser()
        with ExitStack() as opened:
            self._service = Service.open(
                read_settings(data=folder, database_url=database_url, **settings)
            )
            opened.callback(self._service.close)
            self._service.store.ensure_tenant(self._names.tenant)
            worker = Worker(self._service)
            worker.start()
            opened.callback(worker.stop)
            # Shared with the views that `for_user` makes, and empty once it is closed.
            self._opened = [opened.pop_all()]
        atexit.register(self.close)

    def call(self, route: Route[In, Out], request: In) -> Out:
        if not self._opened:
            raise closed()
        service = self._service
        # A server answers by words alone while its model loads. A program would rather wait.
        if service.embedder.state == "loading" and _may_embed(route):
            service.embedder.wait()
        return perform(service, self._caller(request), route, request)

    def _caller(self, request: object) -> Caller:
        store = self._service.store
        if isinstance(request, Exchange):
            return holder_of_key(store, request.api_key)
        if isinstance(request, Refresh):
            return caller_of(store, tokens.read(store, request.refresh_token, "refresh"))
        caller = local_caller(store, self._names.tenant, self._names.user)
        return act_as(store, caller, self._acting_as or caller.user)

    def close(self) -> None:
        """Stop background work, and scrub what was forgotten from the files. Exiting does too."""
        if self._opened and not self._acting_as:
            atexit.unregister(self.close)
            self._opened.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _may_embed(route: Route[Any, Any]) -> bool:
    return route.method != "GET" or route is routes.LIST_EPISODES
