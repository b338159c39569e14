"""The shelves that this process holds, kept in step with the store's change sequence."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field

from runlore.index.shelf import Shelf
from runlore.model.shelves import ShelfKey
from runlore.store import feed, scopes
from runlore.store.database import Store
from runlore.store.session import Reader

_MOST_SHELVES = 20_000


@dataclass
class _Held:
    shelf: Shelf = field(default_factory=Shelf)
    sequence: int = 0
    nbytes: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Catalog:
    def __init__(self, store: Store, model: str, max_bytes: int) -> None:
        self._store = store
        self._model = model
        self._max_bytes = max_bytes
        self._held: OrderedDict[ShelfKey, _Held] = OrderedDict()
        self._nbytes = 0
        self._lock = threading.Lock()

    def shelves(self, keys: Sequence[ShelfKey]) -> list[Shelf]:
        """One tenant's shelves, with every write that was committed before this call."""
        with self._store.read(keys[0].tenant) as db:
            changed = scopes.changed(db, (key.scope for key in keys if key.scope))
            return [
                self._follow(
                    db, key, changed.get(key.scope, 0) if key.scope else scopes.tenant_sequence(db)
                )
                for key in keys
            ]

    def shelf(self, key: ShelfKey) -> Shelf:
        return self.shelves([key])[0]

    def _follow(self, db: Reader, key: ShelfKey, sequence: int) -> Shelf:
        with self._lock:
            held = self._held.get(key) or self._held.setdefault(key, _Held())
            self._held.move_to_end(key)
        if held.sequence < sequence:
            with held.lock:
                self._catch_up(db, key, held, sequence)
        if held.nbytes != held.shelf.nbytes or len(self._held) > _MOST_SHELVES:
            self._evict(key, held)
        return held.shelf

    def _catch_up(self, db: Reader, key: ShelfKey, held: _Held, sequence: int) -> None:
        if held.sequence >= sequence:
            return
        for id in feed.removed_since(db, key, held.sequence) if len(held.shelf) else ():
            held.shelf.remove(id)
        for memory, embedding in feed.changed_since(db, key, held.sequence, self._model):
            if key.holds(memory):
                held.shelf.put(memory, embedding)
            else:
                held.shelf.remove(memory.id)
        held.sequence = sequence

    def _evict(self, key: ShelfKey, grown: _Held) -> None:
        with self._lock:
            if self._held.get(key) is grown:
                self._nbytes += grown.shelf.nbytes - grown.nbytes
                grown.nbytes = grown.shelf.nbytes
            while len(self._held) > 1 and (
                self._nbytes > self._max_bytes or len(self._held) > _MOST_SHELVES
            ):
                self._nbytes -= self._held.popitem(last=False)[1].nbytes
