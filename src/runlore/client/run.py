"""The `run()` block: one task, consolidated when the block ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from traceback import format_exception_only
from types import TracebackType
from typing import Any, Generic, Self, TypeVar, Unpack

from runlore.client.calls import Awaiting, Blocking, Call, ask, sent
from runlore.client.methods import Methods
from runlore.client.methods.base import EntryOptions, RecallOptions
from runlore.model.errors import RunloreError
from runlore.model.ids import new_id
from runlore.wire import routes
from runlore.wire.episodes import Consolidation
from runlore.wire.memories import MemoryView
from runlore.wire.recall import Recalled
from runlore.wire.routes import In, Out, Route

Owner = TypeVar("Owner", Blocking, Awaiting)
Block = TypeVar("Block", "Run", "AsyncRun")

_EXCEPTION_CHARACTERS = 1_000


@dataclass
class _Run(Generic[Owner]):
    _owner: Owner = field(repr=False)
    workspace: str
    goal: str | None
    id: str
    extraction_instructions: str | None
    # What consolidation made of the run, once the block has ended. None if nothing was appended.
    result: Consolidation | None = None

    def __post_init__(self) -> None:
        # A goal or an id that would be refused is refused now, and not after the work is done.
        self._consolidation()

    @sent
    def append(self, content: str, **options: Unpack[EntryOptions]) -> Call[MemoryView]:
        """Write one event of this run."""
        return self._ask(routes.APPEND, content=content, **options)

    @sent
    def recall(self, query: str, **options: Unpack[RecallOptions]) -> Call[Recalled]:
        """Recall from the workspace, and from this run's Session entries."""
        return self._ask(routes.RECALL, query=query, **options)

    def _ask(self, route: Route[In, Out], **fields: object) -> Call[Out]:
        return ask(route, workspace_id=self.workspace, run_id=self.id, **fields)

    def _consolidation(self) -> Call[Consolidation]:
        instructions = self.extraction_instructions
        return self._ask(routes.CONSOLIDATE, goal=self.goal, extraction_instructions=instructions)

    def _last_calls(self, error: BaseException | None) -> Iterator[Call[Any]]:
        if isinstance(error, Exception):
            # An exception's text can hold anything, so it does not become a workspace memory.
            text = "".join(format_exception_only(error)).strip()[:_EXCEPTION_CHARACTERS]
            yield self._ask(routes.APPEND, content=text, type="violation", layer="Session")
        elif error:
            # An interrupt says nothing of how the task went. The run stays open, to be resumed.
            return
        yield self._consolidation()

    @contextmanager
    def _ending(self, error: BaseException | None) -> Iterator[None]:
        """A failure to close the run never hides the exception that ended it."""
        try:
            yield
        except RunloreError as failure:
            if error:
                error.add_note(f"The run {self.id} could not be consolidated: {failure}")
            elif failure.code != "run_not_found":
                raise


class Run(_Run[Blocking], Blocking):
    """One task of an agent. `Memory.run()` and `Client.run()` make it."""

    def call(self, route: Route[In, Out], request: In) -> Out:
        return self._owner.call(route, request)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with self._ending(error):
            answers = [self.call(call.route, call.request) for call in self._last_calls(error)]
            self.result = answers[-1] if answers else None


class AsyncRun(_Run[Awaiting], Awaiting):
    """One task of an agent. `AsyncClient.run()` makes it."""

    async def call(self, route: Route[In, Out], request: In) -> Out:
        return await self._owner.call(route, request)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with self._ending(error):
            calls = self._last_calls(error)
            answers = [await self.call(call.route, call.request) for call in calls]
            self.result = answers[-1] if answers else None


class WithRuns(Methods, Generic[Block]):
    _block: Callable[..., Block]

    def run(
        self,
        goal: str | None = None,
        *,
        run_id: str | None = None,
        extraction_instructions: str | None = None,
        workspace: str | None = None,
    ) -> Block:
        """A block for one task. Leaving it consolidates the run; an exception is a violation."""
        id = new_id("run") if run_id is None else run_id
        return self._block(self, self._workspace(workspace), goal, id, extraction_instructions)
