"""How far HelixDB has followed each scope, and what it has yet to hear of."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout

from runlore.model.memory import Kind
from runlore.store.database import Store
from runlore.store.schema import episodes, helix_marks, memories, scopes, tenants, tombstones
from runlore.store.session import ARRIVALS_IN_A_WRITE, IDS, TENANT, Reader, Writer

# An entry reaches HelixDB as the fact that it makes, and a fragment only repeats an event.
CARRIED_KINDS = (Kind.TURN, Kind.OBSERVATION, Kind.FACT, Kind.HEADING)

# An arbitrary number that names the lock of the one process that writes to HelixDB.
_WRITER_LOCK = 0x48656C78

_MARKED = scopes.outerjoin(
    helix_marks, (helix_marks.c.tenant == scopes.c.tenant) & (helix_marks.c.scope == scopes.c.scope)
)
_MARK = sa.func.coalesce(helix_marks.c.sequence, 0)
_BEHIND = sa.select(scopes.c.tenant, scopes.c.scope, _MARK).select_from(_MARKED)
_BEHIND = _BEHIND.where(scopes.c.changed > _MARK)

_SCOPE: sa.BindParameter[str] = sa.bindparam("scope")
_FIRST = sa.bindparam("first", type_=sa.BigInteger)
_LAST = sa.bindparam("last", type_=sa.BigInteger)


def behind(connection: sa.Connection) -> list[tuple[str, str]]:
    """Tenants and names of the scopes that changed after their marks."""
    return [(tenant, scope) for tenant, scope, _ in connection.execute(_BEHIND)]


def backlog(db: Reader) -> int:
    """How many of the tenant's written or forgotten records HelixDB has yet to hear of."""
    late = _BEHIND.where(scopes.c.tenant == TENANT).subquery()
    tenant, scope, mark = late.c

    def count(table: sa.Table, *more: sa.ColumnElement[bool]) -> int:
        c = table.c
        since = (c.tenant == tenant) & (c.scope == scope) & (c.changed > mark)
        query = sa.select(sa.func.count()).select_from(late.join(table, since)).where(*more)
        return int(db.run(query).scalar_one())

    return count(memories, memories.c.kind.in_(CARRIED_KINDS)) + count(tombstones)


def of(db: Reader, names: Iterable[str]) -> dict[str, int]:
    """Each scope's mark. One that was never carried is absent."""
    query = helix_marks.select().where(helix_marks.c.tenant == TENANT, helix_marks.c.scope.in_(IDS))
    return {row.scope: row.sequence for row in db.run_for(names, query)}


def all_marks(connection: sa.Connection) -> dict[tuple[str, str], int]:
    return {
        (row.tenant, row.scope): row.sequence for row in connection.execute(helix_marks.select())
    }


def ever_used(connection: sa.Connection) -> bool:
    """Whether any process has carried any of this store to a HelixDB."""
    return connection.execute(helix_marks.select().limit(1)).first() is not None


def origin(db: Reader) -> str:
    """When the tenant was made: the same in a copy of the store, and in no other store."""
    query = sa.select(tenants.c.created_at).where(tenants.c.tenant == TENANT)
    return str(db.run(query).scalar_one().isoformat())


def save(store: Store, tenant: str, marks: Mapping[str, int]) -> None:
    """Marks take no number of the tenant's sequence, since no index follows them."""
    with store.transaction(tenant) as connection:
        rows = [{"scope": scope, "sequence": sequence} for scope, sequence in marks.items()]
        Writer(connection, tenant, store.clock(), 0).put(helix_marks, rows)


def start_over(store: Store) -> None:
    with store.transaction() as connection:
        connection.execute(helix_marks.update().values(sequence=0))


def changes(
    db: Reader, scope: str, *, first: int, after: str, last: int, limit: int
) -> list[tuple[int, str]]:
    """The next sequences and ids of what was written, closed or forgotten, in order.

    They start past the id `after` in the sequence `first`, and end with the sequence `last`.
    """
    query = _changes(db.connection.dialect.name, limit)
    rows = db.run(query, scope=scope, first=first, after=after, last=last)
    return sorted({(int(sequence), id) for sequence, id in rows})[:limit]


@cache
def _changes(dialect: str, limit: int) -> sa.Executable:
    def part(
        table: sa.Table, sequence: sa.ColumnElement[int], *where: sa.ColumnElement[bool]
    ) -> sa.Select[Any]:
        # In the order of bytes, as Python sorts them.
        id = table.c.id.collate("BINARY" if dialect == "sqlite" else "C")
        query = sa.select(sequence.label("sequence"), table.c.id).where(
            table.c.tenant == TENANT,
            table.c.scope == _SCOPE,
            (sequence > _FIRST) | (id > sa.bindparam("after")),
            *where,
        )
        order = [table.c.arrival] if table is episodes else [sequence, id]
        return query.order_by(*order).limit(limit).subquery().select()

    m, t, e = memories.c, tombstones.c, episodes.c
    # An episode takes a new arrival when it closes, and an arrival tells its write's sequence.
    each = sa.literal(ARRIVALS_IN_A_WRITE, sa.BigInteger)
    closed = e.closed_at.is_not(None) & e.arrival.between(_FIRST * each, (_LAST + 1) * each)
    return sa.union_all(
        # One part for each kind, so that each reads its index in order and stops at the limit.
        *(
            part(memories, m.changed, m.kind == kind, m.changed.between(_FIRST, _LAST))
            for kind in CARRIED_KINDS
        ),
        part(tombstones, t.changed, t.changed.between(_FIRST, _LAST)),
        part(episodes, e.arrival // each, closed),
    )


@contextmanager
def writer_turn(store: Store) -> Iterator[bool]:
    """Whether this process may write to HelixDB now. The lock dies with its holder."""
    if store.embedded:
        lock = FileLock(Path(str(store.engine.url.database)).with_name("helix-writer.lock"))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()
        return
    with store.connect() as connection:
        taken = connection.scalar(sa.select(sa.func.pg_try_advisory_lock(_WRITER_LOCK)))
        try:
            yield bool(taken)
        finally:
            if taken:
                connection.execute(sa.select(sa.func.pg_advisory_unlock(_WRITER_LOCK)))
