"""The answers that a repeated request gets again."""

from typing import Any

from runlore.model.errors import Conflict
from runlore.store.schema import receipts
from runlore.store.session import TENANT, Reader, Writer


def find(db: Reader, id: str, request_digest: str | None = None) -> Any:
    """The stored answer or None. With a digest, the request must be the one that got it."""
    row = db.run(receipts.select().where(receipts.c.tenant == TENANT, receipts.c.id == id)).first()
    if row and request_digest not in (None, row.request_digest):
        raise Conflict(
            "This idempotency key was already used for a different request. Send a new key.",
            code="idempotency_key_reused",
        )
    return row.answer if row else None


def keep(tx: Writer, id: str, request_digest: str, answer: Any) -> None:
    row = {"id": id, "request_digest": request_digest, "answer": answer, "created_at": tx.now}
    tx.put(receipts, [row])
