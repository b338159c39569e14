"""Copying an embedded store into an empty PostgreSQL database, all or nothing."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from runlore.model.errors import Conflict, RunloreError
from runlore.store import scopes
from runlore.store.database import Store
from runlore.store.schema import memories, metadata, tenants
from runlore.store.search import schema as search
from runlore.store.search import shelving
from runlore.store.session import Writer, batched

_ROWS_AT_ONCE = 500
_SEQUENCES = sa.select(tenants.c.tenant, tenants.c.sequence).order_by(tenants.c.tenant)


def copy_store(
    source: Store, target: Store, progress: Callable[[int, int], None]
) -> dict[str, int]:
    """Returns how many rows each table has. `progress` is told the steps done and in all."""
    with source.snapshot() as old, target.transaction() as new:
        if scopes.tenant_names(new):
            raise Conflict("The database already holds a store. Copy into an empty one.")
        counts = {
            table.name: old.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()
            for table in metadata.sorted_tables
        }
        done, total = 0, 2 * sum(counts.values()) + counts[memories.name]

        def advance(steps: int) -> None:
            nonlocal done
            progress(done := done + steps, total)

        for table in metadata.sorted_tables:
            _copy_table(table, old, new, advance)
        for tenant in scopes.tenant_names(old):
            ids = old.execute(sa.select(memories.c.id).where(memories.c.tenant == tenant))
            for some in batched(ids.scalars()):
                shelving.reshelve(Writer(new, tenant, target.clock(), 0), some)
                advance(len(some))
        new.exec_driver_sql(f"ANALYZE {', '.join([*metadata.tables, *search.metadata.tables])}")
        with source.connect() as now:
            if now.execute(_SEQUENCES).all() != old.execute(_SEQUENCES).all():
                raise Conflict(
                    "The store was written to meanwhile, so nothing was copied."
                    " Stop what uses it, and copy again."
                )
    return counts


def _copy_table(
    table: sa.Table, old: sa.Connection, new: sa.Connection, advance: Callable[[int], None]
) -> None:
    """Every row is read back, and the two sides' checksums must agree."""
    sent = received = 0
    for rows in _rows(old, table):
        new.execute(table.insert(), [row._asdict() for row in rows])
        sent += _checksum(rows)
        advance(len(rows))
    for rows in _rows(new, table):
        received += _checksum(rows)
        advance(len(rows))
    if received != sent:
        raise RunloreError(f"The copy of {table.name} differs from it, so nothing was copied.")


def _rows(connection: sa.Connection, table: sa.Table) -> Iterator[Sequence[sa.Row[Any]]]:
    with connection.execute(table.select().execution_options(yield_per=_ROWS_AT_ONCE)) as result:
        yield from result.partitions()


def _checksum(rows: Sequence[sa.Row[Any]]) -> int:
    """A sum, since the two databases give rows in different orders."""
    return sum(int.from_bytes(hashlib.sha256(repr(tuple(row)).encode()).digest()) for row in rows)
