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
from runlore.store.search import shelving
from runlore.store.session import TENANT, Reader, Writer

_NEXT_SEQUENCE = (
    tenants.update()
    .where(tenants.c.tenant == TENANT)
    .values(sequence=tenants.c.sequence + 1)
    .returning(tenants.c.sequence)
)
_IDLE_CONNECTIONS = 4
# An arbitrary number that names the lock for what concerns no single tenant.
_STORE_LOCK = 0x52756E6C
# PostgreSQL calls it an internal error when a standby is written to, as during a failover.
_OUTAGES = (
    sa.exc.OperationalError,
    sa.exc.InterfaceError,
    sa.exc.InternalError,
    sa.exc.TimeoutError,
)


def _first_line(error: BaseException) -> str:
    """The driver's own words, without the statement or the row that they concern."""
    return str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")


def _unavailable(error: BaseException) -> Unavailable:
    message = f"The store is unavailable ({_first_line(error)}). Try again shortly."
    return Unavailable(message, code="store_unavailable")


@contextmanager
def atomically(connection: sa.Connection, begin: str) -> Iterator[None]:
    connection.exec_driver_sql(begin)
    try:
        yield
        connection.exec_driver_sql("COMMIT")
    except BaseException:
        # After a full disk or a lost connection there is nothing left to roll back.
        with suppress(sa.exc.SQLAlchemyError):
            connection.exec_driver_sql("ROLLBACK")
        raise


class Store:
    def __init__(self, engine: sa.Engine, clock: Clock) -> None:
        self.engine = engine
        self.clock = clock
        self.embedded = engine.dialect.name == "sqlite"
        self._idle: list[sa.Connection] = []
        # Threads queue here, where waiting is cheap, and not in the database.
        self._turns: defaultdict[str | None, threading.Lock] = defaultdict(threading.Lock)
        # Grows when a connection is lost. The server that answers next may have an older state,
        # after a failover or a restore, so what was read before cannot be trusted.
        self.era = 0
        sa.event.listen(engine, "invalidate", self._begin_era)

    @classmethod
    def open(cls, folder: Path, database_url: str | None, clock: Clock) -> "Store":
        engine = (
            engines.postgres_engine(database_url) if database_url else engines.sqlite_engine(folder)
        )
        store = cls(engine, clock)
        try:
            store._migrate(folder)
        except ConfigurationError:
            store.close()
            raise
        except (Unavailable, sa.exc.DBAPIError, sa.exc.ArgumentError) as error:
            store.close()
            cause = _first_line(error.__cause__ or error)
            raise ConfigurationError(f"The store cannot be opened: {cause}.") from None
        return store

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        self.engine.dispose()

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """A connection on which each statement stands alone."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except _OUTAGES as error:
            raise _unavailable(error) from error

    @contextmanager
    def read(self, tenant: str) -> Iterator[Reader]:
        if not self.embedded:
            with self.connect() as pooled:
                yield Reader(pooled, tenant)
            return
        connection: sa.Connection | None
        # A few connections stay out of the pool, which takes longer to lend one than a read takes.
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = None
        try:
            connection = connection or self.engine.connect()
            yield Reader(connection, tenant)
            if len(self._idle) < _IDLE_CONNECTIONS and not connection.invalidated:
                self._idle.append(connection)
                connection = None
        except _OUTAGES as error:
            raise _unavailable(error) from error
        finally:
            if connection:
                connection.close()

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """A connection whose reads all see one state of the store. It holds up no write."""
        begin = "BEGIN" if self.embedded else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        with self.connect() as connection, atomically(connection, begin):
            yield connection

    @contextmanager
    def write(self, tenant: str) -> Iterator[Writer]:
        """One transaction. A tenant's writes take turns, so none sees another half done."""
        with self.transaction(tenant) as connection:
            sequence = Reader(connection, tenant).run(_NEXT_SEQUENCE).scalar_one()
            tx = Writer(connection, tenant, self.clock(), sequence)
            yield tx
            scopes.mark_changed(tx)
            if not self.embedded:
                shelving.follow(tx)

    @contextmanager
    def transaction(self, tenant: str | None = None) -> Iterator[sa.Connection]:
        with (
            self._turns[None if self.embedded else tenant],
            self.connect() as connection,
            atomically(connection, "BEGIN IMMEDIATE" if self.embedded else "BEGIN"),
        ):
            if tenant is None and not self.embedded:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_STORE_LOCK)))
            yield connection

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

    def _begin_era(self, *_: object) -> None:
        self.era += 1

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
