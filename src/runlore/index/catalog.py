"""The shelves that this process holds, kept in step with the store's change sequence."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field

from runlore.index.postgres import PostgresShelf
from runlore.index.shelf import Shelf
from runlore.model.shelves import ShelfKey
from runlore.store import feed, scopes
from runlore.store.database import Store
from runlore.store.search import tallies
from runlore.store.search.schema import shelf_number
from runlore.store.session import Reader

AnyShelf = Shelf | PostgresShelf

_MOST_SHELVES = 20_000


@dataclass
class _Held:
    era: int
    shelf: AnyShelf = field(default_factory=Shelf)
    sequence: int = 0
    nbytes: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Catalog:
    def __init__(self, store: Store, model: str, max_bytes: int, max_passages: int) -> None:
        """On PostgreSQL, a shelf of more than `max_passages` is searched there and not loaded."""
        self._store = store
        self._model = model
        self._max_bytes = max_bytes
        self._max_passages = max_passages
        self._held: OrderedDict[ShelfKey, _Held] = OrderedDict()
        self._empty = Shelf()
        self._nbytes = 0
        self._lock = threading.Lock()

    def shelves(self, keys: Sequence[ShelfKey]) -> list[AnyShelf]:
        """One tenant's shelves, with every write that was committed before this call."""
        with self._store.read(keys[0].tenant) as db:
            changed = scopes.changed(db, (key.scope for key in keys if key.scope))
            return [
                self._follow(
                    db, key, changed.get(key.scope, 0) if key.scope else scopes.tenant_sequence(db)
                )
                for key in keys
            ]

    def shelf(self, key: ShelfKey) -> AnyShelf:
        return self.shelves([key])[0]

    def _follow(self, db: Reader, key: ShelfKey, sequence: int) -> AnyShelf:
        if not sequence:
            return self._empty
        with self._lock:
            held = self._held.get(key)
            if held is None or held.era != self._store.era:
                self._nbytes -= held.nbytes if held else 0
                held = self._held[key] = _Held(self._store.era)
            self._held.move_to_end(key)
        if held.sequence < sequence:
            with held.lock:
                if held.sequence < sequence:
                    held.shelf = self._in_database(db, key) or self._caught_up(db, key, held)
                    held.sequence = sequence
        if held.nbytes != held.shelf.nbytes or len(self._held) > _MOST_SHELVES:
            self._evict(key, held)
        return held.shelf

    def _in_database(self, db: Reader, key: ShelfKey) -> PostgresShelf | None:
        if self._store.embedded:
            return None
        shelf = PostgresShelf(self._store, key, self._model, tallies.read(db, shelf_number(key)))
        return shelf if shelf.passages > self._max_passages else None

    def _caught_up(self, db: Reader, key: ShelfKey, held: _Held) -> Shelf:
        shelf, since = held.shelf, held.sequence
        if not isinstance(shelf, Shelf) or not since or since < scopes.restored(db):
            shelf, since = Shelf(), 0
        for id in feed.removed_since(db, key, since) if len(shelf) else ():
            shelf.remove(id)
        for memory, embedding in feed.changed_since(db, key, since, self._model):
            if key.holds(memory):
                shelf.put(memory, embedding)
            else:
                shelf.remove(memory.id)
        return shelf

    def _evict(self, key: ShelfKey, grown: _Held) -> None:
        with self._lock:
            if self._held.get(key) is grown:
                self._nbytes += grown.shelf.nbytes - grown.nbytes
                grown.nbytes = grown.shelf.nbytes
            while len(self._held) > 1 and (
                self._nbytes > self._max_bytes or len(self._held) > _MOST_SHELVES
            ):
                self._nbytes -= self._held.popitem(last=False)[1].nbytes
