"""The real language model with its answers kept on disk, so that each is computed only once."""

import hashlib
import io
import sqlite3
import threading
from pathlib import Path

import numpy as np

from runlore.providers.encoder import DEBERTA
from runlore.understanding.backbone import ADAPTERS, Backbone

CACHE = Path(__file__).parent.parent / ".cache"


class CachedBackbone(Backbone):
    def __init__(self, language="english", adapters=ADAPTERS):
        super().__init__(language, adapters=adapters)
        CACHE.mkdir(exist_ok=True)
        # A new adapter or graph has answers of its own.
        self._versions = {
            file.stem: hashlib.sha256(file.read_bytes() + DEBERTA.graph.read_bytes()).hexdigest()
            for file in (adapters / language).glob("*.safetensors")
        }
        self._lock = threading.Lock()
        self._kept = sqlite3.connect(CACHE / "answers.db", 60, check_same_thread=False)
        self._kept.execute("PRAGMA synchronous = OFF")
        self._kept.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, answer BLOB)")

    def _predict(self, task, ids):
        key = hashlib.sha256(f"{self._versions[task]} {list(ids)}".encode()).digest()
        with self._lock:
            row = self._kept.execute("SELECT answer FROM answers WHERE key = ?", [key]).fetchone()
        if row:
            return np.load(io.BytesIO(row[0]))
        answer = super()._predict(task, ids)
        np.save(written := io.BytesIO(), answer)
        with self._lock, self._kept:
            self._kept.execute("REPLACE INTO answers VALUES (?, ?)", [key, written.getvalue()])
        return answer
