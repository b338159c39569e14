"""Searching the graph. It gives only ids, which the store must vouch for."""

from runlore.index.helix.requests import Engine


class GraphReader:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
