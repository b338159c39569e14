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
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(settings, "head")
