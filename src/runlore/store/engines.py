"""Connecting to SQLite or PostgreSQL."""

import sqlite3
from pathlib import Path

import sqlalchemy as sa

from runlore.model.errors import ConfigurationError

DATABASE_FILE = "runlore.db"
LOCK_WAIT_SECONDS = 60

_PRAGMAS = (
    # A write is on disk before it is acknowledged.
    "synchronous = FULL",
    "secure_delete = ON",
    "journal_size_limit = 16777216",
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
    return _engine(url.set(drivername="postgresql+psycopg"), connect_timeout=5)
