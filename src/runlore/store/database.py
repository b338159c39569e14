"""The store: connections, transactions and their locks."""

import secrets
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from runlore.model.clock import Clock
from runlore.model.errors import ConfigurationError, Unavailable
from runlore.store import engines, migrations, scopes
from runlore.store.schema import tenants
from runlore.store.session import TENANT, Reader, Writer

_NEXT_SEQUENCE = (
    tenants.update()
    .where(tenants.c.tenant == TENANT)
    .values(sequence=tenants.c.sequence + 1)
    .returning(tenants.c.sequence)
)
# An arbitrary number that names the lock for what concerns no single tenant.
_STORE_LOCK = 0x52756E6C


class Store:
    def __init__(self, engine: sa.Engine, clock: Clock) -> None:
        self.engine = engine
        self.clock = clock
        self.embedded = engine.dialect.name == "sqlite"
        # Set when a write leaves something for the worker.
        self.work_waits = threading.Event()
        # Threads queue here, where waiting is cheap, and not in the database.
        self._turns: defaultdict[str | None, threading.Lock] = defaultdict(threading.Lock)

    @classmethod
    def open(cls, folder: Path, database_url: str | None, clock: Clock) -> "Store":
        engine = (
            engines.postgres_engine(database_url) if database_url else engines.sqlite_engine(folder)
        )
        store = cls(engine, clock)
        try:
            store._migrate(folder)
        except (Unavailable, sa.exc.DatabaseError) as error:
            engine.dispose()
            cause = getattr(error.__cause__, "orig", error.__cause__)
            raise ConfigurationError(
                f"The store cannot be opened: {str(cause).splitlines()[0]}."
            ) from None
        return store

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """A connection on which each statement stands alone."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise Unavailable(
                f"The store is unavailable ({cause}). Try again shortly.", code="store_unavailable"
            ) from error

    @contextmanager
    def read(self, tenant: str) -> Iterator[Reader]:
        with self.connect() as connection:
            yield Reader(connection, tenant)

    @contextmanager
    def write(self, tenant: str) -> Iterator[Writer]:
        """One transaction. A tenant's writes take turns, so none sees another half done."""
        with self.transaction(tenant) as connection:
            sequence = Reader(connection, tenant).run(_NEXT_SEQUENCE).scalar_one()
            tx = Writer(connection, tenant, self.clock(), sequence)
            yield tx
            scopes.mark_changed(tx)
        if tx.left_work:
            self.work_waits.set()

    @contextmanager
    def transaction(self, tenant: str | None = None) -> Iterator[sa.Connection]:
        with self._turns[None if self.embedded else tenant], self.connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.embedded else "BEGIN")
            try:
                if tenant is None and not self.embedded:
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_STORE_LOCK)))
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                # After a full disk or a lost connection there is nothing left to roll back.
                with suppress(sa.exc.SQLAlchemyError):
                    connection.exec_driver_sql("ROLLBACK")
                raise

    def ensure_tenant(self, tenant: str) -> None:
        with self.transaction() as connection:
            if not connection.execute(tenants.select().where(tenants.c.tenant == tenant)).first():
                connection.execute(
                    tenants.insert().values(
                        tenant=tenant,
                        sequence=0,
                        settings={},
                        token_secret=secrets.token_hex(32),
                        created_at=self.clock(),
                    )
                )

    def scrub(self) -> None:
        """Take what was erased out of the embedded store's files."""
        if not self.embedded:
            return
        with self._turns[None], self.connect() as connection:
            # secure_delete zeroes a deleted row, but not the copies that page splits left of it.
            connection.exec_driver_sql("VACUUM")
            busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        if busy:
            raise Unavailable("A long read keeps the store's log from being emptied.")

    def _migrate(self, folder: Path) -> None:
        if self.embedded:
            # SQLite does not wait for its own lock when it changes the journal mode.
            with FileLock(folder / "open.lock"), self.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with self.connect() as connection:
            if migrations.stored_format(connection) == migrations.FORMAT:
                return
        with self.transaction() as connection:
            migrations.upgrade(connection)
