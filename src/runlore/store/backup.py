"""Backing up the embedded store and restoring it, both while other processes use it."""

import os
import secrets
import shutil
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from runlore.model.clock import system_clock
from runlore.model.errors import Conflict, InvalidInput
from runlore.store import engines, migrations, scopes
from runlore.store.database import Store, atomically
from runlore.store.schema import metadata, tenants


@dataclass(frozen=True, slots=True)
class Restored:
    records: int
    # Those among them that had been forgotten since the backup was made.
    forgotten: int


def back_up(folder: Path, file: Path) -> None:
    """Write one consistent copy, in the format that the store has. It holds nothing forgotten."""
    engines.existing_file(folder)
    if file.exists():
        raise InvalidInput(f"{file} exists already. Name a new file.")
    if not file.parent.is_dir():
        raise InvalidInput(f"There is no folder {file.parent}.")
    with (
        closing(Store(engines.sqlite_engine(folder), system_clock)) as store,
        store.connect() as connection,
        TemporaryDirectory(prefix=".runlore-backup-", dir=file.parent) as beside,
    ):
        draft = Path(beside, file.name).resolve()
        draft.touch(0o600)
        connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.rename(file)


def restore(folder: Path, file: Path, *, replace: bool) -> Restored:
    """Put a backup's content in place of the store's, in one transaction."""
    with (
        file.open("rb") as backup,
        closing(Store.open(folder, None, system_clock)) as store,
        TemporaryDirectory(prefix="restoring-", dir=folder) as scratch,
    ):
        # The backup itself stays as it is, and a copy is brought up to this release's format.
        copy = Path(scratch, engines.DATABASE_FILE).resolve()
        with copy.open("wb") as written:
            shutil.copyfileobj(backup, written)
        if not _is_sound_store(copy.parent):
            raise InvalidInput(f"{file} is no Runlore backup, or it is damaged.")
        Store.open(copy.parent, None, system_clock).close()
        with store.connect() as connection:
            connection.exec_driver_sql("ATTACH ? AS backup", (str(copy),))
            with atomically(connection, "BEGIN IMMEDIATE"):
                if scopes.tenant_names(connection) and not replace:
                    raise Conflict(f"{folder} holds a store. Add --replace to overwrite it.")
                restored = _replace_rows(connection)
            connection.exec_driver_sql("DETACH backup")
        store.scrub()
    return restored


def _is_sound_store(folder: Path) -> bool:
    engine = engines.sqlite_engine(folder)
    try:
        with engine.connect() as connection:
            sound = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() == "ok"
            return sound and migrations.stored_format(connection) is not None
    except sa.exc.DatabaseError:
        return False
    finally:
        engine.dispose()


def _replace_rows(connection: sa.Connection) -> Restored:
    run = connection.exec_driver_sql
    restored = Restored(
        run("SELECT count(*) FROM backup.memories").scalar_one(),
        run("SELECT count(*) FROM main.tombstones JOIN backup.memories USING (tenant, id)")
        .scalar_one(),
    )  # fmt: skip
    # Going back in time must not let a revoked key in again.
    run("""
        UPDATE backup.keys AS old SET revoked_at = live.revoked_at FROM main.keys AS live
        WHERE (old.tenant, old.id) = (live.tenant, live.id) AND live.revoked_at IS NOT NULL
    """)
    before = connection.execute(tenants.select()).all()
    for table in metadata.sorted_tables:
        columns = ", ".join(f'"{column.name}"' for column in table.columns)
        run(f"DELETE FROM main.{table.name}")
        run(f"INSERT INTO main.{table.name} ({columns}) SELECT {columns} FROM backup.{table.name}")

    # Running processes follow the sequences, which therefore only ever grow. That is also why a
    # tenant that the backup lacks stays, empty.
    known = set(scopes.tenant_names(connection))
    for tenant in before:
        if tenant.tenant not in known:
            blank = {"settings": {}, "token_secret": secrets.token_hex(32)}
            connection.execute(tenants.insert().values(tenant._asdict() | blank))
        later = sa.func.max(tenants.c.sequence, tenant.sequence) + 1
        this = tenants.update().where(tenants.c.tenant == tenant.tenant)
        connection.execute(this.values(sequence=later, restored=later))
    run("""
        UPDATE main.scopes SET changed = tenants.restored FROM main.tenants
        WHERE tenants.tenant = scopes.tenant AND tenants.restored > scopes.changed
    """)
    return restored
