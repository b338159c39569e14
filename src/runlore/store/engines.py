"""Connecting to SQLite or PostgreSQL."""

import selectors
import sqlite3
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import DBAPIConnection

from runlore.model.errors import ConfigurationError

DATABASE_FILE = "runlore.db"
LOCK_WAIT_SECONDS = 60

_PRAGMAS = (
    # A write is on disk before it is acknowledged.
    "synchronous = FULL",
    "secure_delete = ON",
    "journal_size_limit = 16777216",
)


# The URL can set each of these otherwise. They find out a server that vanished without a word.
_CONNECTION_DEFAULTS = {
    "application_name": "runlore",
    "connect_timeout": "5",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}
_SESSION = (
    "client_encoding = 'UTF8'",
    # A write waits for its tenant's row, and then must see what the write before it left.
    "default_transaction_isolation = 'read committed'",
    f"lock_timeout = '{LOCK_WAIT_SECONDS}s'",
    # A replica that hangs in a write must not hold its tenant's lock for good.
    f"idle_in_transaction_session_timeout = '{2 * LOCK_WAIT_SECONDS}s'",
    # Queries are short, and each has an index. A plan that was cached while a table was small
    # would go on reading all of it.
    "enable_seqscan = off",
    "enable_hashjoin = off",
    "enable_mergejoin = off",
    # Planned for its own values, a query takes a tenant that is newer than the statistics for
    # one row, and reads all of that tenant to find anything in it.
    "plan_cache_mode = force_generic_plan",
    "jit = off",
    "max_parallel_workers_per_gather = 0",
)


def _engine(url: sa.URL, **connect_args: object) -> sa.Engine:
    return sa.create_engine(
        url,
        connect_args=connect_args,
        # Reads need no transaction, and writes begin their own.
        isolation_level="AUTOCOMMIT",
        # Parameters are users' text, which must not reach an error message or a log.
        hide_parameters=True,
        pool_size=16,
        max_overflow=32,
        pool_use_lifo=True,
    )


def existing_file(folder: Path) -> Path:
    """For work that would be pointless on the empty store that opening a wrong folder makes."""
    if not (folder / DATABASE_FILE).is_file():
        raise ConfigurationError(f"There is no store in {folder}. Name its folder with --data.")
    return folder / DATABASE_FILE


def sqlite_engine(folder: Path) -> sa.Engine:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigurationError(
            f"The data folder {folder} cannot be made: {error.strerror}."
        ) from error
    url = sa.URL.create("sqlite", database=str(folder.resolve() / DATABASE_FILE))
    engine = _engine(url, timeout=LOCK_WAIT_SECONDS, check_same_thread=False)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def postgres_engine(database_url: str) -> sa.Engine:
    mend = "It should look like postgresql://user:password@host:5432/database."
    try:
        url = sa.make_url(database_url)
    except (sa.exc.ArgumentError, ValueError):
        raise ConfigurationError(f"The database URL is malformed. {mend}") from None
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise ConfigurationError(f"The database URL does not name PostgreSQL. {mend}")
    # Part of such a password would be taken for the host, and quoted by the error.
    if database_url.split(":", 2)[-1].count("@") > 1:
        raise ConfigurationError("The database URL is malformed: write an @ in a password as %40.")
    url = url.set(drivername="postgresql+psycopg", query={**_CONNECTION_DEFAULTS, **url.query})
    engine = _engine(url)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: DBAPIConnection, _: object) -> None:
        connection.cursor().execute("; ".join(f"SET {setting}" for setting in _SESSION))
        connection.commit()

    @sa.event.listens_for(engine, "checkout")
    def check(connection: DBAPIConnection, *_: object) -> None:
        """An idle connection has something to read only if it was ended. A ping costs a trip."""
        with selectors.DefaultSelector() as selector:
            selector.register(connection.fileno(), selectors.EVENT_READ)
            if selector.select(0):
                raise sa.exc.InvalidatePoolError

    return engine
