"""Webhooks, and queueing their deliveries with the change that they tell of."""

from collections.abc import Mapping
from typing import Any

from runlore.model.records import Event, JobKind, Webhook
from runlore.store import jobs
from runlore.store.records import Records
from runlore.store.schema import webhooks
from runlore.store.session import Writer

WEBHOOKS = Records(webhooks, Webhook)


def announce(tx: Writer, event: Event, *each: Mapping[str, Any]) -> None:
    """Queue one delivery for each mapping of ids, to each webhook that asked for the event."""
    for webhook in WEBHOOKS.where(tx) if each else ():
        for data in each if event in webhook.events else ():
            payload = {"webhookId": webhook.id, "type": event, "data": data}
            jobs.enqueue(tx, JobKind.WEBHOOK, payload)
