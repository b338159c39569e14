"""Bringing a store to this release's format."""

from pathlib import Path

import sqlalchemy as sa

from runlore.model.errors import ConfigurationError

# The newest file in versions/. Knowing it here spares most starts the import of Alembic.
FORMAT = "0001"


def stored_format(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def upgrade(connection: sa.Connection) -> None:
    """Migrate within the caller's transaction, which keeps other processes out."""
    found = stored_format(connection)
    if found is not None and found > FORMAT:
        raise ConfigurationError(
            f"This store has format {found}, from a newer Runlore; this one reads up to {FORMAT}."
            " Upgrade Runlore to open it."
        )
    if connection.dialect.name == "postgresql":
        _prepare_postgres(connection)
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(settings, "head")


def _prepare_postgres(connection: sa.Connection) -> None:
    if connection.exec_driver_sql("SHOW server_encoding").scalar() != "UTF8":
        raise ConfigurationError("The database must be created with ENCODING 'UTF8'.")
    try:
        connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
    except (sa.exc.NotSupportedError, sa.exc.ProgrammingError) as error:
        raise ConfigurationError(
            f"The database lacks pgvector ({str(error.orig).splitlines()[0]}): install it, and run"
            " CREATE EXTENSION vector there as a superuser."
        ) from None
    if not connection.exec_driver_sql("SELECT to_regtype('halfvec')").scalar():
        raise ConfigurationError("Runlore needs pgvector 0.7 or newer, on the search path.")
