"""Memory for AI agents. `Memory` keeps it in this process; `Client` asks a server."""

from importlib import import_module
from typing import TYPE_CHECKING

from runlore.model.errors import (
    ConfigurationError,
    Conflict,
    Forbidden,
    InvalidInput,
    NotFound,
    RateLimited,
    RunloreError,
    TooLarge,
    Unauthenticated,
    Unavailable,
)

__all__ = [
    "AsyncClient",
    "AsyncRun",
    "Client",
    "ConfigurationError",
    "Conflict",
    "Forbidden",
    "InvalidInput",
    "Memory",
    "NotFound",
    "RateLimited",
    "Run",
    "RunloreError",
    "TooLarge",
    "Unauthenticated",
    "Unavailable",
]

# These load on first use, so that a client never pays for the store, nor `--help` for either.
_MODULES = {
    "AsyncClient": "remote",
    "AsyncRun": "run",
    "Client": "remote",
    "Memory": "embedded",
    "Run": "run",
}

if TYPE_CHECKING:
    from runlore.client.embedded import Memory
    from runlore.client.remote import AsyncClient, Client
    from runlore.client.run import AsyncRun, Run
else:

    def __getattr__(name: str) -> type:
        if name not in _MODULES:
            raise AttributeError(f"module 'runlore' has no attribute {name!r}")
        return getattr(import_module(f"runlore.client.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
