"""An embedder with its answers kept on disk, so that a second run embeds nothing."""

import sqlite3
import threading
from functools import cache, partial

import numpy as np

from runlore.model.ids import digest
from runlore.providers.embedder import Embedder
from runlore.providers.hub import ENGLISH_EMBEDDER
from tests.cached_backbone import CACHE


class CachedEmbedder(Embedder):
    def __init__(self, model=ENGLISH_EMBEDDER):
        super().__init__(model)
        CACHE.mkdir(exist_ok=True)
        self._lock = threading.Lock()
        self._vector = cache(self._from_disk)
        self._kept = sqlite3.connect(CACHE / "vectors.db", 60, check_same_thread=False)
        self._kept.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
        self._kept.execute("PRAGMA synchronous = OFF")
        if not self.wait():
            raise SystemExit(self.problem)

    def _vectors(self, passages):
        return np.array([self._vector(passage) for passage in passages])

    def embed_words(self, text):
        rows = self._kept_or(digest(self.name, "words", text), partial(super().embed_words, text))
        return rows.reshape(-1, len(self._vector("width")))

    def _from_disk(self, passage):
        return self._kept_or(digest(self.name, passage), partial(super()._vectors, [passage]))

    def _kept_or(self, key, compute):
        with self._lock, self._kept:
            row = self._kept.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone()
            if row is None:
                row = [compute().tobytes()]
                self._kept.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", [key, *row])
        return np.frombuffer(row[0], np.float32)
