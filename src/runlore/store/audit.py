"""The audit log: who approved, released, changed or erased what."""

from typing import Any

from runlore.model.access import Caller
from runlore.model.ids import new_id
from runlore.model.records import AuditRecord
from runlore.store.records import Page, Paging, Records
from runlore.store.schema import audit
from runlore.store.session import Reader, Writer

AUDIT = Records(audit, AuditRecord)


def record(tx: Writer, caller: Caller | None, action: str, subject: str, **details: Any) -> None:
    """With no caller, Runlore itself acted. `subject` and `details` are ids and counts."""
    entry = AuditRecord(
        tenant=tx.tenant,
        id=new_id("aud"),
        at=tx.now,
        user_id=caller.user if caller else "runlore",
        key_id=caller.key_id if caller else None,
        action=action,
        subject=subject,
        details=details,
        arrival=tx.arrival(),
    )
    AUDIT.save(tx, entry)


def subjects(db: Reader, action: str) -> set[str]:
    return {entry.subject for entry in AUDIT.where(db, audit.c.action == action)}


def page(db: Reader, paging: Paging, action: str | None, subject: str | None) -> Page[AuditRecord]:
    given = {audit.c.action: action, audit.c.subject: subject}
    return AUDIT.page(db, paging, *(column == value for column, value in given.items() if value))
