"""The console: pages for the people who oversee what agents remember."""

from runlore.server.console.app import console

__all__ = ["console"]
