"""HelixDB: a projection of the store as a graph, which deep recall searches.

The modules that import `helixdb` load only in `open_helix`, so the extra stays optional.
"""

import re
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from runlore.index.helix.graph import Place
from runlore.model.clock import EPOCH
from runlore.model.errors import ConfigurationError

if TYPE_CHECKING:
    from runlore.index.helix.embedded import EmbeddedEngine
    from runlore.index.helix.reads import GraphReader
    from runlore.index.helix.requests import Engine
    from runlore.index.helix.writes import GraphWriter

# A slip in a URL, such as a missing scheme, must not quietly make a folder of that name.
_MEANT_AS_URL = re.compile(r"://|^\s*https?(?::|//)|^[^/\\]+:\d+(?:/|$)", re.IGNORECASE)
_SEARCHES_AT_ONCE = 4


@dataclass
class Progress:
    """Where this process is in carrying writes over. The marks hold all that must last."""

    # The scopes that are behind, which take turns.
    waiting: deque[Place] = field(default_factory=deque)
    # Whether one of those that had their turn is still behind.
    unfinished: bool = False
    # Whether the store's marks were checked against HelixDB's own since the last failure.
    compared: bool = False
    failures: int = 0
    retry_at: datetime = EPOCH


@dataclass(frozen=True)
class Helix:
    engine: "Engine"
    # The same engine, if it runs in this process.
    embedded: "EmbeddedEngine | None"
    reader: "GraphReader"
    writer: "GraphWriter"
    progress: Progress = field(default_factory=Progress)
    # Searches run here, so that a recall can stop waiting for them.
    searches: ThreadPoolExecutor = field(
        default_factory=lambda: ThreadPoolExecutor(_SEARCHES_AT_ONCE, "runlore-helix-search")
    )

    def close(self) -> None:
        self.searches.shutdown(cancel_futures=True)
        self.engine.close()


def open_helix(target: str, api_key: str | None) -> Helix:
    """Check the setting. Nothing is contacted until the first read or write."""
    remote = bool(_MEANT_AS_URL.search(target))
    if not all(map(find_spec, ["helixdb"] if remote else ["helixdb", "helixdb_uniffi"])):
        raise ConfigurationError("HelixDB needs its extra: pip install 'runlore[helix]'.")

    from runlore.index.helix.embedded import EmbeddedEngine
    from runlore.index.helix.reads import GraphReader
    from runlore.index.helix.remote import RemoteEngine
    from runlore.index.helix.writes import GraphWriter

    embedded = None if remote else EmbeddedEngine(Path(target))
    engine = embedded or RemoteEngine(target, api_key)
    return Helix(engine, embedded, GraphReader(engine), GraphWriter(engine))
