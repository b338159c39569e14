"""A method is written once, as the call that it makes. Its owner sends it, blocking or not."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, overload

from runlore.model.errors import RunloreError
from runlore.wire.routes import In, Out, Route

P = ParamSpec("P")


@dataclass(frozen=True)
class Call(Generic[Out]):
    route: Route[Any, Out]
    request: Any


def ask(route: Route[Any, Out], /, **fields: object) -> Call[Out]:
    """The request is checked here, so bad input reads the same in process and over HTTP."""
    given = {name: value for name, value in fields.items() if value is not None}
    return Call(route, route.request.parse(given))


def closed() -> RunloreError:
    return RunloreError("This memory is closed. Open a new one.", code="closed")


class Blocking(ABC):
    @abstractmethod
    def call(self, route: Route[In, Out], request: In) -> Out:
        """Send any route of `runlore.wire.routes` its request."""


class Awaiting(ABC):
    @abstractmethod
    async def call(self, route: Route[In, Out], request: In) -> Out:
        """Send any route of `runlore.wire.routes` its request."""


class sent(Generic[P, Out]):
    """Turns a method that returns a `Call` into one that returns the call's answer."""

    def __init__(self, build: Callable[Concatenate[Any, P], Call[Out]]) -> None:
        @wraps(build)
        def blocking(owner: Blocking, /, *args: P.args, **kwargs: P.kwargs) -> Out:
            call = build(owner, *args, **kwargs)
            return owner.call(call.route, call.request)

        @wraps(build)
        async def awaiting(owner: Awaiting, /, *args: P.args, **kwargs: P.kwargs) -> Out:
            call = build(owner, *args, **kwargs)
            return await owner.call(call.route, call.request)

        self._blocking: Any = blocking
        self._awaiting: Any = awaiting

    @overload
    def __get__(self, owner: Blocking, kind: type) -> Callable[P, Out]: ...
    @overload
    def __get__(self, owner: Awaiting, kind: type) -> Callable[P, Coroutine[Any, Any, Out]]: ...
    @overload
    def __get__(self, owner: None, kind: type) -> Callable[..., Any]: ...
    def __get__(self, owner: object, kind: type) -> Any:
        function = self._awaiting if issubclass(kind, Awaiting) else self._blocking
        return function.__get__(owner, kind)
