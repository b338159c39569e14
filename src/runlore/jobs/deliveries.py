"""Delivering webhooks. Each receiver has a thread of its own, so a slow one delays no other."""

import json
import threading
from contextlib import suppress

from runlore.jobs import leases
from runlore.memory.service import Service
from runlore.model.errors import Unavailable
from runlore.model.records import Job, JobKind
from runlore.store.webhooks import WEBHOOKS

_RECEIVERS_AT_ONCE = 32


class Deliveries:
    def __init__(self, ended: threading.Event) -> None:
        """`ended` is set whenever a receiver is free for its next delivery."""
        self._ended = ended
        self._busy: set[str] = set()

    def start_next(self, service: Service) -> bool:
        busy = list(self._busy)
        if len(busy) >= _RECEIVERS_AT_ONCE:
            return False
        job = leases.claim(service, JobKind.WEBHOOK, service.now(), busy)
        if job:
            self._busy.add(job.payload["webhookId"])
            threading.Thread(target=self._run, args=(service, job), daemon=True).start()
        return job is not None

    def _run(self, service: Service, job: Job) -> None:
        try:
            # If the store is down, the lease ends and the delivery is made again.
            with suppress(Unavailable):
                leases.run(service, job, deliver)
        finally:
            self._busy.discard(job.payload["webhookId"])
            self._ended.set()


def deliver(service: Service, job: Job) -> str:
    with service.store.read(job.tenant) as db:
        webhook = WEBHOOKS.get(db, job.payload["webhookId"])
    if webhook is None:
        return "Not sent: the webhook was removed."
    timestamp = job.created_at.isoformat().replace("+00:00", "Z")
    message = {"type": job.payload["type"], "timestamp": timestamp, "data": job.payload["data"]}
    status = service.courier.send(webhook, job.id, json.dumps(message), service.now())
    if not 200 <= status < 300:
        raise Unavailable(f"The receiver answered {status}.")
    return f"The receiver answered {status}."
